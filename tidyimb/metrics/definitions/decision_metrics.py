"""Metrics of a tailor's decisions: the money that they save, the rows that they leave open, and their sets."""

import math
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.data.outcome import Label, count_classes, find_class
from tidyimb.data.predictions import EQUIVOCAL, PRED_CLASS, set_column
from tidyimb.metrics.definitions.costs import Costs, costs_by_estimate, total_cost
from tidyimb.metrics.metric import Metric, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ConfusionTables, ScoredClasses

_CELLS = (-2, -1)
_SETS = MetricInputs(classes=True, sets=True)


@metric(
    "maximize",
    MetricInputs(classes=True, event=True),
    range=(-math.inf, math.inf),
    undefined_when="the baseline costs nothing",
)
def money_saved(
    tables: ConfusionTables,
    estimator: str,
    *,
    costs: "Costs | None" = None,
    baseline: Label | None = None,
    scale: str = "total",
) -> Any:
    """How much less the predicted classes cost than giving every row one class: `baseline cost - model's cost`.

    It is in the units of the costs, and higher is better. Below 0, the model does worse than the baseline. With rare
    events and costs that depend on the row, a few large amounts can decide it, so give it an interval with
    :func:`metric_intervals`. To tune by it, fix its costs with :func:`metric_tweak`. :meth:`Tailor.adjust_costs`
    makes the decisions that are expected to save most.

    Args:
        costs: The cost of each kind of decision, as in :func:`decision_cost`. It must be given. A cost may be a
            number, the name of a column or a :func:`row_cost`.
        baseline: The class that every row would get without the model. By default no row is flagged, and with three
            or more classes it is the cheapest class.
        scale: "total" for the sum over the rows, "row" for the mean, or "share" for the part of the baseline's cost.

    >>> rows = pl.DataFrame({"y": [1, 1, 0, 0], ".pred_class": [1, 0, 1, 0], "amount": [300, 20, 50, 70]})
    >>> round(ti.money_saved(rows, "y", costs={"fn": "amount", "fp": 5, "tp": 5})[".estimate"].item(), 3)
    290.0
    """
    OneOf("total", "row", "share").check("scale", scale)
    if costs is None:
        raise ArgumentError(
            'money_saved needs `costs`, such as {"fn": "amount", "fp": 5}. For a metric set, give them with '
            'metric_tweak("saved", money_saved, costs=...).'
        )
    every_row_as_each = tables.map(lambda cells: np.broadcast_to(cells.sum(-2, keepdims=True), cells.shape))
    options = costs_by_estimate(every_row_as_each, costs)
    if baseline is not None:
        before = options[..., tables.levels.index(find_class(baseline, tables.levels, "baseline"))]
    else:
        before = options[..., 1] if len(tables.levels) == 2 else options.min(axis=-1)
    saved = before - total_cost(tables, costs)
    if scale == "share":
        return np.where(before > 0, saved / before, np.nan)
    return saved / tables.counts.sum(axis=_CELLS) if scale == "row" else saved


class _ReportableRate(Metric):
    """R's function takes a vector of classes, so this metric does too."""

    def __call__(self, data: Any, *columns: Any, **options: Any) -> Any:
        if not isinstance(data, pl.Series | pl.Expr | list) or columns or options:
            return super().__call__(data, *columns, **options)
        if isinstance(data, pl.Expr):
            return data.map_batches(lambda values: self(values), pl.Float64, returns_scalar=True)
        values = pl.Series(data)
        if values.name == EQUIVOCAL:
            return (~values).mean()
        if values.name == PRED_CLASS and not values.has_nulls():
            warn(f"A tailor marks equivocal rows in {EQUIVOCAL!r}. Pass that column, not {PRED_CLASS!r}.")
        return values.is_not_null().mean()


def _reportable_share(tables: ConfusionTables, estimator: str) -> Any:
    return 1 - tables.sum_of(EQUIVOCAL).sum(axis=_CELLS) / tables.counts.sum(axis=_CELLS)


reportable_rate = _ReportableRate(
    "reportable_rate",
    "maximize",
    (0, 1),
    MetricInputs(classes=True),
    ("multiclass",),
    _reportable_share,
    reads=(EQUIVOCAL,),
    doc="""The share of the scored rows that lie outside the zone of :meth:`Tailor.adjust_equivocal_zone`.

    It runs from 0 to 1, and higher is better. With rare events it can be high although many events are left
    undecided, which passing the outcome as `by` shows.

    As in R, `data` may also be one vector, and the result is then a number. The vector is the column `.equivocal`,
    or the classes that :func:`make_two_class_pred` gives with a `buffer`.

    >>> rows = pl.DataFrame({"y": [1, 0], ".pred_class": [1, 0], ".equivocal": [True, False]})
    >>> round(ti.reportable_rate(rows, "y")[".estimate"].item(), 3)
    0.5
    >>> ti.reportable_rate(ti.make_two_class_pred([0.1, 0.45, 0.7, 0.9], ["yes", "no"], buffer=0.1))
    0.75
    """,
)


@metric("maximize", _SETS)
def set_coverage(scored: ScoredClasses, estimator: str) -> float:
    """The share of rows whose conformal set holds their true class.

    It runs from 0 to 1, and higher is better. It should be near the level of :meth:`Tailor.adjust_conformal_sets`,
    whose columns `.set_<level>` it reads. With rare events it can be high although no event is covered, so also use
    :func:`min_class_coverage`, or pass the outcome as `by`. Larger sets always cover more, so read it with
    :func:`set_size`.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": 0, ".set_1": False, ".set_0": True})
    >>> round(ti.set_coverage(rows, "y")[".estimate"].item(), 3)
    0.75
    """
    return float(_covered(scored).sum() / scored.class_totals.sum())


@metric("maximize", _SETS)
def min_class_coverage(scored: ScoredClasses, estimator: str) -> float:
    """The :func:`set_coverage` of the class for which it is lowest.

    It runs from 0 to 1, and higher is better. The common classes cannot hide a rare one in it. It reads the columns
    `.set_<level>` of :meth:`Tailor.adjust_conformal_sets`.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": 0, ".set_1": False, ".set_0": True})
    >>> round(ti.min_class_coverage(rows, "y")[".estimate"].item(), 3)
    0.0
    """
    return float(np.nanmin(_covered(scored) / scored.class_totals))


@metric("minimize", _SETS, range=(0, math.inf))
def set_size(scored: ScoredClasses, estimator: str) -> float:
    """The mean number of classes in a row's conformal set.

    It runs from 0 to the number of classes, and at the same coverage lower is better. The common class has most
    rows, and so decides it. It reads the columns `.set_<level>` of :meth:`Tailor.adjust_conformal_sets`. Read it
    with :func:`min_class_coverage`.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": 0, ".set_1": False, ".set_0": True})
    >>> round(ti.set_size(rows, "y")[".estimate"].item(), 3)
    1.0
    """
    return sum(scored.mean(scored.numbers(set_column(level))) for level in scored.levels)


def _covered(scored: ScoredClasses) -> Floats:
    """For each class, the weight of its rows whose sets hold it."""
    is_covered = np.zeros(len(scored.truth), bool)
    for code, level in enumerate(scored.levels):
        is_covered |= (scored.truth == code) & (scored.numbers(set_column(level)) > 0)
    return count_classes(np.where(is_covered, scored.truth, -1), len(scored.levels), scored.weights)
