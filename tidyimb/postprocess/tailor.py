"""A list of adjustments, before and after it has learned."""

from typing import overload

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, public, public_methods
from tidyimb.core.errors import ArgumentError, DataError, error_context
from tidyimb.core.placeholders import refuse_placeholders
from tidyimb.core.random import SEED
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, indented
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import AnyFrame, EagerFrame, as_frame, in_batches, pick, values_of
from tidyimb.data.outcome import Classes, EventChoice, EventLevel, Label, Outcome
from tidyimb.data.predictions import event_columns, probability_column
from tidyimb.data.schema import Schema
from tidyimb.data.training import missing_rows
from tidyimb.metrics.columns import find_class_columns, read_probabilities
from tidyimb.metrics.request import MetricArguments, MetricInputs
from tidyimb.postprocess import (
    budget,
    calibration,
    class_thresholds,
    conformal,
    costs,
    equivocal,
    prior,
    threshold,
)
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, HeldOut, SourceRows, TailorInputs
from tidyimb.postprocess.decisions import Decisions
from tidyimb.selectors import Columns
from tidyimb.verbs.methods import Tunable

_RULE_STAGE = threshold.ThresholdAdjustment.stage  # of the adjustments that choose each row's class


@saved_as("tailor")
@public_methods
@attrs.frozen(repr=False)
class Tailor(Tunable):
    """Adjustments to a classifier's predictions, before they have learned anything.

    Start one with :func:`tailor`, and give it to a workflow. Each `adjust_` method returns a new tailor.

    >>> ti.tailor().adjust_prior().adjust_probability_threshold(0.3)
    Tailor
      1. adjust_prior()
      2. adjust_probability_threshold(threshold=0.3)
    """

    folds: int = attrs.field(validator=Number(at_least=2, at_most=100, whole=True))
    seed: int | None = attrs.field(validator=SEED)
    adjustments: tuple[Adjustment, ...] = ()

    adjust_prior = prior.adjust_prior
    adjust_probability_calibration = calibration.adjust_probability_calibration
    adjust_probability_threshold = threshold.adjust_probability_threshold
    adjust_class_thresholds = class_thresholds.adjust_class_thresholds
    adjust_costs = costs.adjust_costs
    adjust_budget = budget.adjust_budget
    adjust_equivocal_zone = equivocal.adjust_equivocal_zone
    adjust_conformal_sets = conformal.adjust_conformal_sets

    def _add(self, adjustment: Adjustment) -> "Tailor":
        self._check_order(adjustment)
        return attrs.evolve(self, adjustments=(*self.adjustments, adjustment))

    def _check_order(self, adjustment: Adjustment) -> None:
        if self.adjustments and (last := self.adjustments[-1]).stage >= adjustment.stage:
            raise ArgumentError(
                f"It cannot come after {last.name}(), whose work it would undo. The order is adjust_prior(), "
                "adjust_probability_calibration(), one of adjust_probability_threshold(), adjust_class_thresholds() "
                "and adjust_costs(), then adjust_budget(), adjust_equivocal_zone(), adjust_conformal_sets(), "
                "each at most once."
            )

    @property
    def _held_out_columns(self) -> list[str]:
        return [name for each in self.adjustments for name in each.held_out_columns]

    def _check_frequencies(self, weights: str | WeightColumn | None) -> None:
        has_frequencies = isinstance(weights, WeightColumn) and weights.is_frequency
        if has_frequencies and any(isinstance(each, budget.Budget) for each in self.adjustments):
            raise ArgumentError(
                "adjust_budget() counts rows, but with frequency weights a row stands for several cases. "
                "Give each case its own row."
            )

    def _with_threshold(self, value: float) -> "Tailor":
        """With this threshold in place of a search for one."""
        fixed = threshold.Threshold(threshold=value)
        return attrs.evolve(
            self,
            adjustments=tuple(
                fixed if isinstance(each, threshold.Search) else each for each in self.adjustments
            ),
        )

    def _needs_rows(self, follows_shares: bool = False) -> bool:
        """Whether it learns from held-out rows. By default, whether it does so for any model."""
        return any(adjustment.needs_rows(follows_shares) for adjustment in self.adjustments)

    def fit(
        self,
        data: AnyFrame,
        outcome: str,
        estimate: str | None = None,
        probabilities: Columns = (),
        *,
        case_weights: str | WeightColumn | None = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
    ) -> "FittedTailor":
        """Learn from predictions that you already have, for rows that the model did not see.

        A workflow does this by itself, so it is needed only for predictions from elsewhere.

        Args:
            data: A frame with the true classes and the predicted probabilities.
            outcome: The name of the column of true classes.
            estimate: The column of predicted classes, which R needs. It is not used, since the class follows from
                the probability.
            probabilities: The event's column of probabilities, or one for each class. By default, the
                `.pred_<class>` columns.
            case_weights: The name of a column of weights, or `frequency_weights(name)` for counts.
            event: The class that counts as the event. By default it is found as a metric finds it.
            event_level: R's way to choose the event: the "first" or the "second" level.

        Returns:
            A :class:`FittedTailor`, whose `predict` adjusts other predictions.

        >>> scores = pl.DataFrame({"y": [1, 1, 0, 0, 0], ".pred_1": [0.6, 0.3, 0.2, 0.1, 0.1]})
        >>> fitted = ti.tailor().adjust_probability_threshold(maximize=ti.f_meas).fit(scores, "y")
        >>> 0.2 < fitted.threshold <= 0.3
        True
        """
        refuse_placeholders(self)
        self._check_frequencies(case_weights)
        if estimate is not None and values_of(as_frame(data), estimate).dtype.is_float():
            raise ArgumentError(f"`estimate` is the column of classes. Pass probabilities={estimate!r}.")
        frame = as_frame(data)
        request = MetricArguments(
            outcome, (probabilities,), None, case_weights, EventChoice(event, event_level)
        )
        found = find_class_columns(frame, request, MetricInputs(scores=True, probabilities=True, event=True))
        is_named = len(found.levels) > 2 and found.event_only
        if len(found.levels) > 2:
            found = attrs.evolve(found, event_only=False)
            if len(found.probabilities) < len(found.levels):
                raise DataError(
                    f"A tailor needs a column of probabilities for each of {format_list(found.levels)}."
                )
        if (scored := found.read(frame)) is None:
            raise DataError("There are no complete rows to learn from.")
        classes, sources = Classes(outcome, found.levels, found.levels[0], is_named), found.probabilities
        raw = SourceRows.of(frame).where(~missing_rows(pick(frame, dict.fromkeys(found.used))))
        rows = HeldOut.of(classes, scored.truth, _every_class(scored.probabilities), scored.weights, raw=raw)
        rows = rows if request.has_frequencies else attrs.evolve(rows, cases=None)
        return attrs.evolve(
            self._learn(TailorInputs(classes, rows.counts / rows.counts.sum(), None, rows)), sources=sources
        )

    def _check_outcome(self, outcome: Outcome) -> Classes:
        if not isinstance(outcome, Classes):
            raise ArgumentError(f"A tailor adjusts class probabilities, but {outcome.name!r} is an amount.")
        for adjustment in self.adjustments:
            adjustment.check(outcome)
        return outcome

    def _learn(self, inputs: TailorInputs) -> "FittedTailor":
        """Each adjustment learns from the probabilities as the last one left them."""
        self._check_outcome(inputs.classes)
        fitted: list[FittedAdjustment] = []
        for adjustment in self.adjustments:
            inputs = attrs.evolve(inputs, threshold=FittedTailor(inputs.classes, tuple(fitted)).threshold)
            with error_context(f"{adjustment.name}()"):
                fitted.append(adjustment.fit(inputs))
            inputs = attrs.evolve(inputs, has_rule=adjustment.stage >= _RULE_STAGE)
            if (rows := inputs.held_out) is not None and len(fitted) < len(self.adjustments):
                inputs = attrs.evolve(inputs, held_out=fitted[-1].for_next(rows))
        learns = inputs.held_out is not None and self._needs_rows(inputs.follows_shares)
        return FittedTailor(
            inputs.classes, tuple(fitted), held_out=inputs.rows().describe() if learns else None
        )

    def __repr__(self) -> str:
        return "\n".join(
            ["Tailor", *(f"  {number}. {each!r}" for number, each in enumerate(self.adjustments, 1))]
        )


@saved_as("fitted_tailor")
@public_methods
@attrs.frozen(repr=False)
class FittedTailor:
    """Adjustments that have learned what they need.

    It comes from :meth:`Tailor.fit`, or from `extract_tailor()` on a fitted workflow.

    >>> post = ti.tailor().adjust_probability_threshold(0.3)
    >>> ti.workflow("Survival ~ .", ti.logistic_reg(), post).fit(ti.datasets.haberman()).extract_tailor().threshold
    0.3
    """

    classes: Classes
    adjustments: tuple[FittedAdjustment, ...]
    sources: dict[str, str] | None = None  # the columns that it was fitted to, by class
    held_out: str | None = None  # the rows from which a workflow had it learn

    @property
    def threshold(self) -> float | None:
        """The probability from which a row is called an event. None if no one threshold decides."""
        if not all(each.has_threshold for each in self.adjustments):
            return None
        found = (each.threshold for each in self.adjustments if isinstance(each, threshold.FittedThreshold))
        return next(found, self.classes.default_threshold)

    @property
    def held_out_metrics(self) -> dict[str, float]:
        """What a searched threshold reached on the held-out rows: its goal and limits, precision and recall.

        >>> post = ti.tailor(seed=1).adjust_probability_threshold(maximize=ti.j_index)
        >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg(), post).fit(ti.datasets.haberman())
        >>> list(fit.extract_tailor().held_out_metrics)
        ['j_index', 'precision', 'recall']
        """
        searched = threshold.FittedThreshold | class_thresholds.FittedClassThresholds
        return dict(next((each.reached for each in self.adjustments if isinstance(each, searched)), {}))

    @property
    def _columns(self) -> Schema:
        """Those that its decisions read."""
        return {name: dtype for each in self.adjustments[::-1] for name, dtype in each.columns.items()}

    @property
    def _compares_rows(self) -> bool:
        return any(each.compares_rows for each in self.adjustments)

    @property
    def _follows_threshold(self) -> bool:
        """Whether a row's class follows from its probabilities and `threshold` alone."""
        return all(each.has_threshold and not each.compares_rows for each in self.adjustments)

    @property
    def _extra_types(self) -> list[str]:
        return ["set" for each in self.adjustments if isinstance(each, conformal.FittedSets)]

    def tidy(self) -> pl.DataFrame:
        """A row for each adjustment: its `number`, its `name` and what it has `learned`.

        >>> scores = pl.DataFrame({"y": [1, 0, 0], ".pred_1": [0.4, 0.2, 0.1]})
        >>> ti.tailor().adjust_probability_threshold(0.3).fit(scores, "y").tidy().rows()
        [(1, 'probability_threshold', 'Threshold: 0.3')]
        """
        rows = [(number, each.name, each.describe()) for number, each in enumerate(self.adjustments, 1)]
        return pl.DataFrame(rows, {"number": pl.Int64, "name": pl.String, "learned": pl.String}, orient="row")

    def _apply(self, probabilities: Floats) -> Floats:
        for adjustment in self.adjustments:
            probabilities = adjustment.apply(probabilities)
        return probabilities

    def _decide(self, probabilities: Floats, frame: pl.DataFrame | None) -> dict[str, list[pl.Series]]:
        """The columns of each type of prediction, from the result of `_apply`. Without a `frame`, all but the class."""
        decisions = Decisions.at_threshold(self.classes, probabilities, self.threshold)
        for adjustment in self.adjustments:
            if frame is not None or not (adjustment.columns or adjustment.compares_rows):
                with error_context(f"adjust_{adjustment.name}()"):
                    decisions = adjustment.decide(decisions, pl.DataFrame() if frame is None else frame)
        return {
            type: own for type, own in decisions.columns().items() if type != "class" or frame is not None
        }

    @overload
    def predict(self, new_data: pl.LazyFrame) -> pl.LazyFrame: ...
    @overload
    def predict(self, new_data: EagerFrame) -> pl.DataFrame: ...
    def predict(self, new_data: AnyFrame) -> pl.DataFrame | pl.LazyFrame:
        """Adjust a model's predictions.

        Args:
            new_data: A frame with the columns of probabilities that the tailor was fitted to, and any that its
                costs or budget read. A `LazyFrame` stays lazy.

        Returns:
            The frame with `.pred_class` and the probabilities adjusted, and any new columns such as `.equivocal`.

        >>> scores = pl.DataFrame({"y": [1, 0, 0], ".pred_1": [0.4, 0.2, 0.1]})
        >>> fitted = ti.tailor().adjust_probability_threshold(0.3).fit(scores, "y")
        >>> fitted.predict(pl.DataFrame({".pred_1": [0.35, 0.25]}))[".pred_class"].to_list()
        ['1', '0']
        """
        if isinstance(new_data, pl.LazyFrame):
            return in_batches(new_data, self.predict, whole=self._compares_rows)
        frame, levels = as_frame(new_data, "new_data"), self.classes.levels
        sources = self.sources or {level: probability_column(level) for level in levels}
        if len(levels) == 2 and len(sources) == 2:
            sources = {self.classes.event: sources[self.classes.event]}
        given = {level: read_probabilities(frame, name) for level, name in sources.items()}
        rest = 1 - sum(given.values())
        probabilities = np.array([given.get(level, rest) for level in levels]).T
        if (missing := np.isnan(rest)).any():
            probabilities[missing] = np.nan
        by_type = self._decide(self._apply(probabilities), frame)
        predicted = [column for columns in by_type.values() for column in columns]
        return frame.with_columns(*predicted, *event_columns(self.classes, frame.height))

    def __repr__(self) -> str:
        lines = [adjustment.describe() for adjustment in self.adjustments]
        lines += [f"Learned from {self.held_out}."] if self.held_out else []
        return "\n".join(["Fitted tailor", *map(indented, lines)])


def _every_class(probabilities: list[Floats]) -> Floats:
    return np.array(probabilities if len(probabilities) > 1 else [probabilities[0], 1 - probabilities[0]]).T


@public
def tailor(*, folds: int = 5, seed: int | None = None) -> Tailor:
    """Start a list of adjustments to a classifier's predictions, for `workflow` or `add_tailor`.

    Chain its `adjust_` methods in this order, each at most once: :meth:`Tailor.adjust_prior`;
    :meth:`Tailor.adjust_probability_calibration`; one of :meth:`Tailor.adjust_probability_threshold`,
    :meth:`Tailor.adjust_class_thresholds` and :meth:`Tailor.adjust_costs`; :meth:`Tailor.adjust_budget`;
    :meth:`Tailor.adjust_equivocal_zone`; :meth:`Tailor.adjust_conformal_sets`.

    Calibration, a threshold search and conformal sets learn from rows that the model has not seen: those passed to
    `fit` as `data_calibration`, or else out-of-fold predictions. For those, the whole workflow is fitted `folds` more
    times, on stratified folds drawn with `seed`, or by group or time if the rows have those (see :meth:`Workflow.fit`).
    A forest's out-of-bag predictions serve instead, where nothing makes them leak.

    Args:
        folds: How many folds give the out-of-fold predictions.
        seed: Fixes the folds. By default it comes from the stream of `set_seed`.

    Returns:
        A :class:`Tailor` without adjustments.

    >>> post = ti.tailor().adjust_prior().adjust_probability_threshold(0.3)
    >>> fit = ti.workflow(ti.recipe("Survival ~ .").step_smote(), ti.logistic_reg(), post).fit(ti.datasets.haberman())
    >>> fit.extract_tailor()
    Fitted tailor
      Prior: the share of 'Died' moves from 0.5 to 0.2647
      Threshold: 0.3
    """
    return Tailor(folds, seed)
