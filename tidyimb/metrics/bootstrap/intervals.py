"""Confidence intervals for metrics, and for their differences between two models."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.checks import public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import pluralize
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.data.relations import times_of
from tidyimb.metrics.bootstrap.related import RelatedRows
from tidyimb.metrics.bootstrap.resampling import Bootstrap
from tidyimb.metrics.bootstrap.scorer import IntervalScorer
from tidyimb.metrics.groups import MetricData, map_groups, read_grouped
from tidyimb.metrics.metric import Metrics
from tidyimb.metrics.request import MetricArguments
from tidyimb.selectors import Columns

_SAME_ROWS = "A paired comparison needs the same rows in the same order: augment one frame with both models."


@public
def metric_intervals(
    data: MetricData,
    truth: str,
    metrics: Metrics,
    *columns: Columns,
    times: int = 2000,
    level: float = 0.95,
    stratify: bool | None = None,
    estimate: str | None = None,
    estimator: str | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
    group: str | None = None,
    time: str | None = None,
    block_length: float | dt.timedelta | None = None,
    seed: int | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Metrics with bootstrap confidence intervals.

    The interval shows how a metric would vary with other test rows, for this fitted model. Each resample also gets a
    row that the sample could have missed, so the interval holds with few events or few mistakes too. To compare two
    models, use :func:`compare_metrics`. `autoplot` draws the result.

    Rows are taken to be independent, unless `group` or `time` says how they are related. That takes at least 10
    groups or blocks, and events in 3.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        metrics: A metric, a :func:`metric_set` or a list of metrics.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        times: The number of resamples.
        level: The confidence level.
        stratify: Keep the size of each class in every resample. Use it only if those sizes were fixed by design: the
            interval then leaves out the luck in the share of events, which moves precision, F1 and most others. It
            cannot go with `time`, or with a `group` in which the class varies.
        estimate: The column of predicted classes or numbers. By default `.pred_class` or `.pred`.
        estimator: How to average over more than two classes, such as "macro".
        na_rm: Drop rows that have a missing value, with a warning. With False, they make the result null.
        case_weights: `frequency_weights("n")` equal repeated rows. With a plain column name, each row is one case
            and keeps its weight when it is drawn.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns of subgroups, such as sex, each of which gets its own result. One with too few groups or blocks
            gets null limits, with a warning.
        group: The column of units, such as patients, whose rows are resampled together. The interval is then for
            other patients. A missing or blank value is a group of its own.
        time: A column of dates, date-times or numbers, in any order. Blocks of consecutive times are resampled, so
            the interval is for another stretch of time like this one. With `group` too, it allows for both.
        block_length: The span of a block: a `timedelta`, or a number of days for dates, or of the units of `time`.
            By default 10 to 20 blocks, as long as the autocorrelation asks, by Politis and White's (2004) rule.
        seed: Fixes the resamples. By default it comes from the stream of `set_seed`.
        options: The metrics' own arguments, such as `beta`.

    Returns:
        A row for each `.metric`, with `.lower`, `.estimate` and `.upper`. `.alpha` is 1 minus the level. `.method`
        is "widened", followed by any units that were resampled, as in "widened, 40 groups of 'patient'".

    >>> found = pl.DataFrame({"y": [1] * 12 + [0] * 88, ".pred_class": [0] * 100})
    >>> ti.metric_intervals(found, "y", ti.recall).select(".lower", ".estimate", ".upper").row(0)
    (0.0, 0.0, 0.2646...)

    If those 12 events are the visits of three patients, they prove less:

    >>> visits = found.with_columns(patient=pl.int_range(100) // 4)
    >>> ti.metric_intervals(visits, "y", ti.recall, group="patient").select(".upper", ".method").row(0)
    (0.76..., "widened, 25 groups of 'patient'")
    """
    frame, keys = read_grouped(data, by)
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    bootstrap, related = Bootstrap(times, level, stratify), RelatedRows.of(frame, group, time, block_length)
    scorer = IntervalScorer.of([frame], keys, metrics, request, bootstrap, related, estimator, options, seed)
    return _in_groups(scorer, [frame], keys)


@public
def compare_metrics(
    first: MetricData,
    second: MetricData,
    truth: str,
    metrics: Metrics,
    *columns: Columns,
    times: int = 2000,
    level: float = 0.95,
    stratify: bool | None = None,
    estimate: str | None = None,
    estimator: str | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
    group: str | None = None,
    time: str | None = None,
    block_length: float | dt.timedelta | None = None,
    seed: int | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Compare two models' predictions for the same rows, with a bootstrap interval for the difference.

    Both models are scored on each resample, so luck that they share cancels: two intervals from
    :func:`metric_intervals` can overlap although one model is surely better. That function describes the resampling.
    A row that either model has not scored is left out of both. `autoplot` draws the result.

    Args:
        first: One model's predictions with the outcome, such as `augment` returns.
        second: The other model's, for the same rows in the same order.
        truth: The column of true outcomes.
        metrics: A metric, a :func:`metric_set` or a list of metrics.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        times: The number of resamples.
        level: The confidence level.
        stratify: Keep the size of each class in every resample, if the design fixed those sizes.
        estimate: The column of predicted classes or numbers. By default `.pred_class` or `.pred`.
        estimator: How to average over more than two classes, such as "macro".
        na_rm: Drop rows that have a missing value, with a warning. With False, they make the result null.
        case_weights: `frequency_weights("n")` equal repeated rows. With a plain column name, each row is one case
            and keeps its weight when it is drawn.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns of subgroups, such as sex, each of which gets its own result.
        group: The column of units, such as patients, whose rows are resampled together.
        time: A column of dates, date-times or numbers, of which consecutive blocks are resampled.
        block_length: The span of a block of `time`. By default it comes from the data.
        seed: Fixes the resamples. By default it comes from the stream of `set_seed`.
        options: The metrics' own arguments, such as `beta`.

    Returns:
        A row for each `.metric`, with the models' scores `.first` and `.second`, and the `.difference`, which is
        first minus second, between `.lower` and `.upper`. If those exclude 0, it is unlikely to be luck.

    >>> first = pl.DataFrame({"y": [1] * 40 + [0] * 60, ".pred_class": [1] * 30 + [0] * 70})
    >>> second = pl.DataFrame({"y": [1] * 40 + [0] * 60, ".pred_class": [1] * 20 + [0] * 80})
    >>> found = ti.compare_metrics(first, second, "y", ti.recall, seed=1)
    >>> found.select(".first", ".second", ".difference", pl.col(".lower") > 0).row(0)
    (0.75, 0.5, 0.25, True)
    """
    (one, keys), (other, other_keys) = read_grouped(first, by), read_grouped(second, by)
    if keys != other_keys:
        raise ArgumentError(f"`first` is grouped by {keys} but `second` by {other_keys}. Use `by` for both.")
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    if one.height != other.height:
        raise DataError(
            f"`first` has {pluralize(one.height, 'row')} but `second` has {other.height:,}. {_SAME_ROWS}"
        )
    weights = case_weights.column if isinstance(case_weights, WeightColumn) else case_weights
    row_numbers = [".row"] if ".row" in one and ".row" in other else []
    related = RelatedRows.of(one, group, time, block_length)
    relations = [name for name in related.columns if name in other]
    if time in relations and np.array_equal(times_of(one, time), times_of(other, time)):
        relations.remove(time)  # whatever their types: pandas turns dates into date-times
    for name in filter(None, [truth, *keys, weights, *row_numbers, *relations]):
        _check_same(name, one, other)
    frames, bootstrap = [one, other], Bootstrap(times, level, stratify)
    scorer = IntervalScorer.of(frames, keys, metrics, request, bootstrap, related, estimator, options, seed)
    for name in dict.fromkeys(name for metric, _ in scorer.plan for name in metric.by):
        _check_same(name, one, other)
    return _in_groups(scorer, frames, keys)


def _check_same(name: str, one: pl.DataFrame, other: pl.DataFrame) -> None:
    first, second = values_of(one, name), values_of(other, name)
    if first.dtype == second.dtype or (first.dtype.is_numeric() and second.dtype.is_numeric()):
        differs = first.ne_missing(second)
    else:
        levels = list(dict.fromkeys([*observed_levels(first), *observed_levels(second)]))
        differs = pl.Series(codes_of(first, levels) != codes_of(second, levels))
    if len(rows := differs.arg_true()):
        raise DataError(
            f"Column {name!r} differs in {pluralize(len(rows), 'row')}: row {rows[0]:,} has "
            f"{first[rows[0]]!r} in `first` but {second[rows[0]]!r} in `second`. {_SAME_ROWS}"
        )


def _in_groups(scorer: IntervalScorer, frames: Sequence[pl.DataFrame], keys: Sequence[str]) -> pl.DataFrame:
    def results(parts: Sequence[pl.DataFrame], subgroup: int) -> pl.DataFrame:
        usable = scorer.usable_rows(parts)
        return scorer.results(usable, scorer.read(usable), subgroup)

    return map_groups(frames[0], keys, [scorer.related.marked(frames[0]), *frames[1:]], results)
