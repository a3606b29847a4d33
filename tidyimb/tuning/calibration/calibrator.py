"""A calibration that has been learned, for each group of rows, and its use on new predictions."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Literal, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError, error_context
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import require_columns
from tidyimb.data.levels import label_of
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import PRED, PRED_CLASS, class_predictions, probability_column
from tidyimb.metrics.columns import ClassColumns, NumberColumns, find_columns, read_probabilities
from tidyimb.metrics.curves.risks import effective_counts
from tidyimb.metrics.groups import group_ids
from tidyimb.metrics.request import MetricArguments, MetricInputs
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.postprocess.calibrators import CalibrationMap, CalibrationRows
from tidyimb.selectors import Columns
from tidyimb.tuning.calibration.predictions import PredictionData, Predictions
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.results.predictions import Values
from tidyimb.tuning.results.tune_results import TuneResults

Kind = Literal["classes", "numbers", "either"]
GroupKey = tuple[str | None, ...]


@saved_as("calibrator")
@attrs.frozen(eq=False, repr=False)
class Calibrator:
    """What the `cal_estimate_*` functions learn, for :func:`cal_apply`. :func:`save` takes it.

    >>> scores = pl.DataFrame({"y": [0, 1, 0, 1], ".pred_1": [0.1, 0.2, 0.3, 0.4]})
    >>> ti.cal_estimate_isotonic(scores, "y")
    Calibration of '.pred_1', '.pred_0': isotonic, from 4 rows
    """

    method: str
    truth: str
    levels: tuple[str, ...]  # the event first; none for regression
    columns: tuple[str, ...]  # of the predictions for each level
    by: tuple[str, ...]
    rows: int
    _maps: dict[GroupKey, CalibrationMap]

    @classmethod
    def _learn(
        cls,
        method: str,
        given: Predictions,
        estimate: "Columns | None",
        fit: Callable[[CalibrationRows], CalibrationMap],
        kind: Kind = "classes",
    ) -> Self:
        frame, columns = given.frame, () if estimate is None else (estimate,)
        request = MetricArguments(given.truth, columns, case_weights=given.case_weights)
        is_numeric = kind == "numbers" or (kind == "either" and PRED in frame)
        if not is_numeric and PRED in frame and estimate is None:
            raise ArgumentError(
                f"This is for classes, but {PRED!r} holds numbers. Use cal_estimate_linear()."
            )
        needs = MetricInputs(numbers=True) if is_numeric else MetricInputs(scores=True, probabilities=True)
        found, maps, count = find_columns(frame, request, needs), {}, 0
        for key, positions in _groups(frame, given.keys):
            with error_context(_describe(given.keys, key)) if key else nullcontext():
                rows = _rows_of(frame[positions], found)
                maps[key], count = fit(rows), count + len(rows.truth)
        if isinstance(found, NumberColumns):
            return cls(method, given.truth, (), (found.estimate,), tuple(given.keys), count, maps)
        names = tuple(found.probabilities.get(level, probability_column(level)) for level in found.levels)
        return cls(method, given.truth, found.levels, names, tuple(given.keys), count, maps)

    def _apply(self, frame: pl.DataFrame, pred_class: str | None) -> pl.DataFrame:
        if CONFIG in self.by and CONFIG not in frame:
            raise DataError(
                f"Each candidate has its own calibration, but these rows have no {CONFIG!r} to say which. "
                "Learn it for one candidate, with parameters=results.select_best()."
            )
        require_columns(frame.columns, self.by)
        before = self._read(frame)
        after, is_known = np.full(before.shape, np.nan), np.asarray(np.isfinite(before).all(axis=1))
        for key, positions in _groups(frame, self.by):
            if len(rows := positions[is_known[positions]]):
                if key not in self._maps:
                    raise DataError(f"No calibration was learned for {_describe(self.by, key)}.")
                after[rows] = self._maps[key].apply(before[rows])
        columns = [
            pl.Series(name, values, nan_to_null=True)
            for name, values in zip(self.columns, after.T, strict=True)
            if name in frame
        ]
        if pred_class is not None and self.levels:
            columns.append(class_predictions(self._classes(frame, pred_class), after)[0].alias(pred_class))
        return frame.with_columns(columns)

    def _classes(self, frame: pl.DataFrame, pred_class: str) -> Classes:
        """Predicted classes list the event first, and the new ones must keep it."""
        dtype = frame.schema.get(pred_class)
        is_ordered = isinstance(dtype, pl.Enum) and set(dtype.categories) == set(self.levels)
        return Classes(self.truth, self.levels, dtype.categories[0] if is_ordered else self.levels[0])  # type: ignore[union-attr]

    def _read(self, frame: pl.DataFrame) -> Floats:
        """Of two classes, either column gives the other."""
        if len(self.levels) == 2 and len(present := [name for name in self.columns if name in frame]) == 1:
            p = read_probabilities(frame, present[0])
            return np.column_stack([p if name in present else 1 - p for name in self.columns])
        require_columns(frame.columns, self.columns)
        return np.column_stack(
            [read_probabilities(frame, name, bounded=bool(self.levels)) for name in self.columns]
        )

    def __repr__(self) -> str:
        groups = f", in {pluralize(len(self._maps), 'group')} by {format_list(self.by)}" if self.by else ""
        return f"Calibration of {format_list(self.columns)}: {self.method}, from {pluralize(self.rows, 'row')}{groups}"


@public
def cal_apply(
    data: PredictionData, object: Calibrator, pred_class: str | None = None, parameters: Values = None
) -> pl.DataFrame:
    """Replace the predictions in `data` by calibrated ones. The rows keep their order, and null stays null.

    Args:
        data: A frame with the columns that the calibrator learned from, though it needs no outcome. Or resampling
            results with saved predictions.
        object: The result of a function such as :func:`cal_estimate_beta`.
        pred_class: A column to set to the likeliest class after calibration, such as ".pred_class". As in R, a frame's
            classes are otherwise left as they were, and those of resampling results are always set.
        parameters: The candidates to take from tuning results, as from `select_best`.

    >>> scores = pl.DataFrame({"y": [1, 0, 0, 0, 1, 1, 1, 0], ".pred_1": [0.1] * 4 + [0.9] * 4})
    >>> calibrator = ti.cal_estimate_isotonic(scores, "y")
    >>> ti.cal_apply(pl.DataFrame({".pred_1": [0.1, 0.9]}), calibrator)[".pred_1"].to_list()
    [0.25, 0.75]
    """
    if isinstance(data, Calibrator):
        raise ArgumentError("cal_apply() takes the predictions first, and then the calibrator.")
    check_type("object", object, Calibrator, "made by a function such as cal_estimate_beta()")
    check_type("pred_class", pred_class, (str, type(None)), "a column name")
    if isinstance(data, TuneResults):
        pred_class = pred_class or PRED_CLASS
    return object._apply(Predictions.of(data, parameters=parameters).frame, pred_class)


def _groups(frame: pl.DataFrame, by: Sequence[str]) -> list[tuple[GroupKey, Ints]]:
    """Keys are labels, so that a group is found again whatever the type of its column."""
    if not by or frame.is_empty():
        return [((), np.arange(frame.height))]
    keys, ids = group_ids(frame, by)
    positions = np.split(ids.argsort(kind="stable"), np.bincount(ids).cumsum()[:-1])
    labels = [tuple(None if value is None else label_of(value) for value in key) for key in keys.rows()]
    return list(zip(labels, positions, strict=True))


def _describe(by: Sequence[str], key: GroupKey) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in zip(by, key, strict=True))


def _rows_of(frame: pl.DataFrame, found: ClassColumns | NumberColumns) -> CalibrationRows:
    if (scored := found.read(frame)) is None:
        raise DataError(f"No row has both {found.request.truth!r} and a prediction.")
    if isinstance(scored, ScoredClasses):
        totals = zip(scored.levels, scored.class_totals, strict=True)
        if absent := [level for level, total in totals if not total]:
            raise DataError(f"The rows have no {format_list(absent)} to learn from. Use more rows.")
        predictions = np.column_stack(scored.all_probabilities())
    else:
        predictions = scored.predicted[:, None]
    weights = np.ones(len(predictions)) if scored.weights is None else scored.weights
    kept = weights > 0
    counts = effective_counts(weights[kept], is_frequency=found.request.has_frequencies)
    return CalibrationRows(scored.truth[kept], predictions[kept], counts)
