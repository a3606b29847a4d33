"""Scoring a resample's assessment rows."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import pick
from tidyimb.data.levels import new_levels
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import EQUIVOCAL, class_predictions, event_columns, for_classes, set_column
from tidyimb.data.training import missing_rows
from tidyimb.metrics.columns import ClassColumns, NumberColumns, find_columns
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.request import MetricArguments
from tidyimb.models.engine import RawPredictions
from tidyimb.models.predictor import Predictor
from tidyimb.tuning.execution.study import Scoring
from tidyimb.workflows.estimator import SharedFit

KnownMetrics = dict[tuple[Metric, str], float | None]  # by metric and estimator


@attrs.frozen(eq=False)
class Score:
    estimates: Sequence[float | None]  # in the order of the metric set's `members`
    estimators: Sequence[str]
    unscored: Ints  # the positions of the assessment rows that the metrics left out
    threshold: float | None
    predictions: pl.DataFrame | None  # with the truth, if they are saved
    follows_threshold: bool = True  # whether the probabilities and `threshold` alone give the classes


@attrs.frozen(eq=False)
class Assessment:
    """The rows, with what each size of one model predicts for them."""

    rows: pl.DataFrame
    truth: pl.Series
    by_size: Mapping[int | None, RawPredictions]
    weights: WeightColumn | None
    # A threshold leaves the probabilities as they were, so candidates that differ only in it share their metrics.
    _of_probabilities: dict[int | None, KnownMetrics] = attrs.field(factory=dict, init=False)

    def score(self, shared: SharedFit, fit: Predictor, size: int | None, scoring: Scoring) -> Score:
        predictions = shared.adjusted(fit, self.by_size[size])
        frame, threshold = self._frame(fit, predictions, scoring)
        is_shared = predictions.values is self.by_size[size].values and not fit._decision_types
        known = self._of_probabilities.setdefault(size, {}) if is_shared else None
        score = score_predictions(frame, threshold, self.weights, scoring, known)
        return attrs.evolve(score, follows_threshold=fit._follows_threshold)

    def _frame(
        self, fit: Predictor, predictions: RawPredictions, scoring: Scoring
    ) -> tuple[pl.DataFrame, float | None]:
        """The predictions, the truth and whatever else the metrics read; and the threshold that was applied."""
        columns, outcome, threshold = fit._columns_of(predictions, self.rows), scoring.outcome, fit.threshold
        if isinstance(outcome, Classes) and fit.classes != outcome.levels:  # the analysis rows lacked a class
            threshold = threshold if outcome.is_named and fit.event == outcome.event else None
            columns |= _for_every_class(fit, predictions, columns, outcome, threshold)
        predicted = [column for type, of_type in columns.items() if type != "residuals" for column in of_type]
        needed = [name for metric in scoring.metrics._members for name in metric.by]
        needed += [name for name in scoring.metrics._other_columns() if name != EQUIVOCAL]
        needed += [self.weights.column] if self.weights else []
        others = [self.rows.get_column(name) for name in dict.fromkeys(needed) if name != outcome.name]
        return pl.DataFrame(
            [*predicted, *event_columns(outcome, len(self.truth)), self.truth, *others]
        ), threshold


def _for_every_class(
    fit: Predictor,
    predictions: RawPredictions,
    columns: dict[str, list[pl.Series]],
    outcome: Classes,
    threshold: float | None,
) -> dict[str, list[pl.Series]]:
    """A class that the fit has never seen gets no probability. Like any with too few rows, it is in every set."""
    widened = for_classes(predictions.values, fit.classes, outcome.levels)
    predicted, *probabilities = class_predictions(outcome, widened, threshold)
    own, *equivocal = columns["class"]
    predicted = predicted if fit._follows_threshold else own.cast(pl.String).cast(predicted.dtype)
    found = {"class": [predicted, *equivocal], "prob": probabilities}
    if sets := {column.name: column for column in columns.get("set", ())}:
        always = probabilities[0] >= 0
        found["set"] = [sets.get(name, always.alias(name)) for name in map(set_column, outcome.event_first)]
    return found


def score_predictions(
    frame: pl.DataFrame,
    threshold: float | None,
    weights: WeightColumn | None,
    scoring: Scoring,
    of_probabilities: KnownMetrics | None = None,
) -> Score:
    """`of_probabilities` has, and gets, the metrics that do not depend on the threshold."""
    if EQUIVOCAL in scoring.metrics._other_columns() and EQUIVOCAL not in frame:  # a candidate without a zone
        frame = frame.clone().insert_column(1, pl.repeat(False, frame.height, eager=True).alias(EQUIVOCAL))
    found = prediction_columns(frame, weights, scoring)
    plan, scored = scoring.metrics._plan(found, [], None, {}), found.read(frame)

    def estimate(metric: Metric, estimator: str) -> float | None:
        if scored is None:
            return None
        known = {} if of_probabilities is None or metric.needs.classes else of_probabilities
        key = metric, estimator
        if known.get(key) is None:  # a missing value comes with a warning, which each candidate must get
            known[key] = metric._value(metric._add_groups(scored, found, frame), estimator)
        return known[key]

    unscored = missing_rows(pick(frame, dict.fromkeys(found.used)))
    return Score(
        [estimate(*pair) for pair in plan],
        [estimator for _, estimator in plan],
        np.flatnonzero(unscored if weights is None else unscored & (weights.read(frame) > 0)),
        threshold,
        frame if scoring.control.save_pred else None,
    )


def prediction_columns(
    frame: pl.DataFrame, weights: WeightColumn | None, scoring: Scoring
) -> ClassColumns | NumberColumns:
    name = scoring.outcome.name
    try:
        return find_columns(
            frame,
            MetricArguments(name, case_weights=weights),
            scoring.metrics._joint_needs,
            scoring.metrics._other_columns(),
        )
    except DataError:
        _refuse_new_classes(frame.get_column(name), scoring.outcome)
        raise


def _refuse_new_classes(truth: pl.Series, outcome: Outcome) -> None:
    if isinstance(outcome, Classes) and (unknown := new_levels(truth, outcome.levels)):
        raise DataError(
            f"The rows to assess have the class {format_list(unknown)} of {outcome.name!r}, but no training rows reach "
            "the model with it. A recipe filters only training rows, so drop the class before splitting the data."
        ) from None
