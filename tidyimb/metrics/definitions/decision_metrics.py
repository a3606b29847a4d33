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
    """How much less the predicted classes cost than giving every row the class `baseline`.

    `costs` are as in `decision_cost`, so they may name columns. By default the baseline flags no row, and with three
    or more classes it is the cheapest class. `scale` is "total", "row" for the mean, or "share" for the part of the
    baseline's cost. To tune by it, set its costs with :func:`metric_tweak`.

    >>> rows = pl.DataFrame({"y": [1, 1, 0, 0], ".pred_class": [1, 0, 1, 0], "amount": [300, 20, 50, 70]})
    >>> ti.money_saved(rows, "y", costs={"fn": "amount", "fp": 5, "tp": 5})[".estimate"].item()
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

    As in R it also takes one vector, and then gives a number: the column `.equivocal`, or the classes that
    :func:`make_two_class_pred` gives with a `buffer`.

    >>> ti.reportable_rate(ti.make_two_class_pred([0.1, 0.45, 0.7, 0.9], ["yes", "no"], buffer=0.1))
    0.75
    """,
)


@metric("maximize", _SETS)
def set_coverage(scored: ScoredClasses, estimator: str) -> float:
    """The share of rows whose conformal set holds their true class. With `by=` the outcome, that of each class.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": 0, ".set_1": False, ".set_0": True})
    >>> ti.metric_set(ti.set_coverage, ti.min_class_coverage, ti.set_size)(rows, "y")[".estimate"].to_list()
    [0.75, 0.0, 1.0]
    """
    return float(_covered(scored).sum() / scored.class_totals.sum())


@metric("maximize", _SETS)
def min_class_coverage(scored: ScoredClasses, estimator: str) -> float:
    """The `set_coverage` of the class for which it is lowest, which the common classes cannot hide."""
    return float(np.nanmin(_covered(scored) / scored.class_totals))


@metric("minimize", _SETS, range=(0, math.inf))
def set_size(scored: ScoredClasses, estimator: str) -> float:
    """The mean number of classes in a conformal set. At the same level, a better model has smaller sets."""
    return sum(scored.mean(scored.numbers(set_column(level))) for level in scored.levels)


def _covered(scored: ScoredClasses) -> Floats:
    """For each class, the weight of its rows whose sets hold it."""
    is_covered = np.zeros(len(scored.truth), bool)
    for code, level in enumerate(scored.levels):
        is_covered |= (scored.truth == code) & (scored.numbers(set_column(level)) > 0)
    return count_classes(np.where(is_covered, scored.truth, -1), len(scored.levels), scored.weights)
