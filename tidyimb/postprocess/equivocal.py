"""Marking the rows that are too close to the threshold to call."""

from typing import TYPE_CHECKING

import attrs
import polars as pl

from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Classes
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, TailorInputs, require_event
from tidyimb.postprocess.decisions import Decisions
from tidyimb.postprocess.threshold import Threshold, ThresholdAdjustment

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor


def adjust_equivocal_zone(self: "Tailor", value: float = 0.1, threshold: float | None = None) -> "Tailor":
    """Mark a row as `.equivocal` if the event's probability is within `value` of the threshold.

    `.equivocal` comes beside `.pred_class`, and is null for a row that cannot be scored. An equivocal row keeps the
    class that it leans to, where R has none, so ordinary metrics score every row and no candidate can gain by
    abstaining. `by=".equivocal"` scores the two kinds apart, and :data:`reportable_rate` gives their share. To tune
    `value`, give :data:`decision_cost` the cost of an "equivocal" row.

    Args:
        value: Half the width of the zone, from 0 to 0.5.
        threshold: The middle of the zone, and so the threshold for the class. By default that of
            :meth:`adjust_probability_threshold`, which may be learned, or else 0.5.

    Returns:
        The tailor with the adjustment added.

    >>> scores = pl.DataFrame({"y": [1, 0, 0], ".pred_1": [0.9, 0.45, 0.1]})
    >>> ti.tailor().adjust_equivocal_zone(0.1).fit(scores, "y").predict(scores)[".equivocal"].to_list()
    [False, True, False]
    """
    zone = EquivocalZone(value=value)
    self._check_order(zone)
    for each in self.adjustments:
        if not each.has_threshold:
            raise ArgumentError(f"A zone lies around one threshold, which there is not after {each.name}().")
    if threshold is None:
        return self._add(zone)
    if any(isinstance(each, ThresholdAdjustment) for each in self.adjustments):
        raise ArgumentError(
            "The tailor has a threshold already. Leave `threshold` out, and the zone uses it."
        )
    return self._add(Threshold(threshold=threshold))._add(zone)


@saved_as("adjustment.equivocal_zone")
@attrs.frozen(kw_only=True, repr=False)
class EquivocalZone(Adjustment):
    name = "adjust_equivocal_zone"
    stage = 5

    value: float = attrs.field(validator=Number(at_least=0, at_most=0.5), metadata=searched(0, 0.5))

    def check(self, classes: Classes) -> None:
        require_event(classes, "An equivocal zone")

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        if (threshold := inputs.threshold) is None:
            raise ArgumentError("With three or more classes, the zone needs a `threshold`.")
        low, high = threshold - self.value, threshold + self.value
        if self.value and (low <= 0 or high >= 1):
            warn(
                f"The equivocal zone is {self.value:.4g} either side of {threshold:.4g}, so no row can be clearly "
                f"{'below' if low <= 0 else 'above'} it. Lower `value`."
            )
        return FittedZone(float(low), float(high))


@saved_as("adjusted.equivocal_zone")
@attrs.frozen
class FittedZone(FittedAdjustment):
    name = "equivocal_zone"

    low: float
    high: float

    def decide(self, decisions: Decisions, frame: pl.DataFrame) -> Decisions:
        p = decisions.of_event
        return attrs.evolve(decisions, equivocal=(self.low <= p) & (p <= self.high))

    def describe(self) -> str:
        return f"Equivocal: from {max(self.low, 0):.4g} to {min(self.high, 1):.4g}"
