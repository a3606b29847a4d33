"""Scores on held-out rows with their intervals, alone and against another model's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from tidyimb.core.errors import without_warnings
from tidyimb.metrics.bootstrap.intervals import compare_metrics, metric_intervals
from tidyimb.metrics.bootstrap.related import TooFewUnitsError
from tidyimb.metrics.metric import Metric
from tidyimb.postprocess.tailor import Tailor
from tidyimb.postprocess.threshold import Search
from tidyimb.report.parts.advice import format_score
from tidyimb.report.parts.held_out import HeldOutRows, ScoredRows


class Estimate(NamedTuple):
    """With its 95% interval, unless the groups or the times are too few for one."""

    value: float | None
    lower: float | None = None
    upper: float | None = None

    def describe_range(self, sign: str = "") -> str:
        if self.lower is None or self.upper is None:
            return ""
        return f"{format_score(self.lower, sign)} to {format_score(self.upper, sign)}"


class Score(NamedTuple):
    metric: Metric
    own: Estimate


class Contrast(NamedTuple):
    metric: Metric
    other: float | None
    difference: Estimate  # the model's score less the other's

    @property
    def finding(self) -> str:
        _, lower, upper = self.difference
        if lower is None or upper is None or lower <= 0 <= upper:
            return "unclear"
        return "better" if (lower > 0) == (self.metric.direction == "maximize") else "worse"


def score_rows(
    rows: HeldOutRows | ScoredRows, metrics: Sequence[Metric], seed: int, times: int = 2000
) -> list[Score]:
    try:
        with without_warnings():  # an undefined score is left blank
            table = metric_intervals(
                rows.frame,
                rows.truth,
                list(metrics),
                times=times,
                group=rows.group,
                time=rows.time,
                seed=seed,
            )
    except TooFewUnitsError:
        return [Score(metric, Estimate(_value(rows, metric))) for metric in metrics]
    found = _by_metric(table, ".estimate", ".lower", ".upper")
    return [Score(metric, Estimate(*found[metric.label])) for metric in metrics]


def contrast_rows(
    rows: HeldOutRows, other: HeldOutRows, metrics: Sequence[Metric], seed: int
) -> list[Contrast]:
    """`other` has another model's predictions for the same rows."""
    try:
        with without_warnings():
            table = compare_metrics(
                rows.frame,
                other.frame,
                rows.classes.name,
                list(metrics),
                group=rows.group,
                time=rows.time,
                seed=seed,
            )
    except TooFewUnitsError:
        pairs = {metric: (_value(rows, metric), _value(other, metric)) for metric in metrics}
        return [
            Contrast(metric, second, Estimate(None if first is None or second is None else first - second))
            for metric, (first, second) in pairs.items()
        ]
    found = _by_metric(table, ".second", ".difference", ".lower", ".upper")
    return [
        Contrast(metric, found[metric.label][0], Estimate(*found[metric.label][1:])) for metric in metrics
    ]


def threshold_metrics(tailor: Tailor | None) -> list[Metric]:
    """The metric that the threshold serves, and then those that it keeps within limits."""
    searches = (each for each in (tailor.adjustments if tailor else ()) if isinstance(each, Search))
    return [metric for each in searches for metric in (each.goal, *each.at_least, *each.at_most)]


def _value(rows: HeldOutRows | ScoredRows, metric: Metric) -> float | None:
    with without_warnings():
        value: float | None = metric(rows.frame, rows.truth)[".estimate"].item()
    return value


def _by_metric(table: pl.DataFrame, *columns: str) -> dict[str, list[Any]]:
    label = pl.col(".metric")
    if ".by" in table:
        label = pl.coalesce(pl.format("{} ({})", ".metric", ".by"), ".metric")
    return {name: values for name, *values in table.select(label, *columns).rows()}
