"""Giving each row the class that is expected to cost least."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text, format_list, pluralize
from tidyimb.data.frames import values_of
from tidyimb.data.outcome import Classes
from tidyimb.data.schema import Schema
from tidyimb.metrics.definitions.costs import (
    REFERRAL,
    Costs,
    RowCost,
    as_mapping,
    cell_costs,
    cost_columns,
    read_cost,
)
from tidyimb.metrics.scored import one_vs_rest_levels
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, TailorInputs
from tidyimb.postprocess.calibration import Calibration, Method
from tidyimb.postprocess.decisions import Decisions, best_classes

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor


def adjust_costs(self: "Tailor", costs: "Costs", *, calibration: Method | None = "logistic") -> "Tailor":
    """Give each row the class whose expected cost is lowest (Elkan, 2001). Costs may depend on the row.

    Args:
        costs: For two classes or a named event, a mapping with the keys "fn", "fp", "tp" and "tn", where a mistake
            that is left out costs 1. For any classes, a mapping from `(truth, estimate)` pairs or R's frame of
            `truth`, `estimate` and `cost`, where a pair that is left out costs 0. A cost is a number, `tune()`, the
            name of a column or a :func:`row_cost`. New rows need those columns, and one without a value gets no class.
        calibration: Expected costs need true probabilities, which samplers, weights and many models do not give. So
            unless the tailor has a calibration already, it gets one with this method. None trusts them as they are.

    Returns:
        The tailor with the adjustment added.

    >>> credit = ti.datasets.credit_data().select("Status", "Amount", "Seniority", "Records")
    >>> post = ti.tailor(seed=1).adjust_costs({"fn": "Amount", "fp": 300})
    >>> fit = ti.workflow(ti.recipe("Status ~ .").step_downsample(), ti.logistic_reg(), post).fit(credit)
    >>> applicant = pl.DataFrame({"Amount": [200, 3000], "Seniority": 5, "Records": "no"})
    >>> fit.predict(applicant)[".pred_class"].to_list()
    ['good', 'bad']
    """
    OneOf("logistic", "isotonic", "beta", None).check("calibration", calibration)
    if not isinstance(costs, Mapping) and not hasattr(costs, "columns"):
        raise ArgumentError(f'`costs` must be a mapping such as {{"fn": "amount", "fp": 5}}, not {costs!r}.')
    least_cost = LeastCost(costs=as_mapping(costs))
    self._check_order(least_cost)
    if calibration is None or any(isinstance(each, Calibration) for each in self.adjustments):
        return self._add(least_cost)
    return self._add(Calibration(method=calibration))._add(least_cost)


@saved_as("adjustment.costs")
@attrs.frozen(kw_only=True, repr=False)
class LeastCost(Adjustment):
    name = "adjust_costs"
    stage = 3
    has_threshold = False

    costs: dict[Any, Any] = attrs.field(metadata=searched(0, 2, log10=True))

    def __attrs_post_init__(self) -> None:
        if not self.costs:
            raise ArgumentError('`costs` is empty. Pass a mapping such as {"fn": "amount", "fp": 5}.')
        if REFERRAL in self.costs:
            raise ArgumentError(f"The cost {REFERRAL!r} is for metrics, by which to tune an equivocal zone.")
        for key, cost in self.costs.items():
            read_cost(key, cost)

    def check(self, classes: Classes) -> None:
        _cells(self.costs, classes)

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        return FittedLeastCost(self.costs)

    def __repr__(self) -> str:
        return call_text(self.name, self.costs)


@saved_as("adjusted.costs")
@attrs.frozen
class FittedLeastCost(FittedAdjustment):
    name = "costs"
    has_threshold = False

    costs: dict[Any, float | str | RowCost]

    @property
    def columns(self) -> Schema:
        return dict.fromkeys(cost_columns(self.costs), pl.Float64())

    def decide(self, decisions: Decisions, frame: pl.DataFrame) -> Decisions:
        classes, probabilities = decisions.classes, decisions.probabilities
        values = {name: _amounts(frame, name) for name in self.columns}
        expected = np.zeros(probabilities.shape, order="F") + 0 * decisions.of_event[:, None]
        for (guess, truth), cost in _cells(self.costs, classes).items():
            expected[:, guess] += probabilities[:, truth] * cost.of(values)
        chosen = best_classes(-expected, classes.event_index)
        if _is_event_against_rest(self.costs, classes):  # the others all cost the same, so take the likeliest
            likeliest = np.where(np.arange(len(classes.levels)) == classes.event_index, -1, probabilities)
            chosen = np.where(
                (chosen < 0) | (chosen == classes.event_index), chosen, likeliest.argmax(axis=1)
            )
        if lacking := int(np.sum((chosen < 0) & (decisions.chosen >= 0))):
            names = format_list(name for name, each in values.items() if np.isnan(each).any())
            warn(
                f"{lacking:,} of {pluralize(frame.height, 'row')} got no class, for lack of a cost in {names}."
            )
        return attrs.evolve(decisions, chosen=chosen, expected_costs=expected)

    def describe(self) -> str:
        return f"Class: the lowest expected cost, with {self.costs!r}"


def _is_event_against_rest(costs: dict[Any, Any], classes: Classes) -> bool:
    return classes.is_named and all(isinstance(key, str) for key in costs)


def _cells(costs: dict[Any, Any], classes: Classes) -> dict[tuple[int, int], RowCost]:
    """By the positions of the estimate and the truth in `classes.levels`."""
    levels = classes.event_first
    members = [[classes.levels.index(level)] for level in levels]
    if _is_event_against_rest(costs, classes):
        members = [members[0], [code for (code,) in members[1:]]]
        levels, _ = one_vs_rest_levels(levels, levels)
    return {
        (guess, truth): cost
        for (guesses, truths), cost in cell_costs(costs, levels).items()
        for guess in members[guesses]
        for truth in members[truths]
    }


def _amounts(frame: pl.DataFrame, name: str) -> Floats:
    """NaN where a value is missing or infinite."""
    values = values_of(frame, name)
    if not values.dtype.is_numeric() and values.dtype != pl.Boolean and values.null_count() < len(values):
        raise DataError(f"The costs in {name!r} must be numbers, not {values.dtype}.")
    numbers = values.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)
