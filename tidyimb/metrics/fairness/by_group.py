"""A model's metrics for each group, with intervals and counts."""

import datetime as dt
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import public
from tidyimb.core.errors import ArgumentError, DataError, without_warnings
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.metrics.bootstrap.related import RelatedRows
from tidyimb.metrics.bootstrap.resampling import Bootstrap
from tidyimb.metrics.bootstrap.sample import ScoredSample
from tidyimb.metrics.bootstrap.scorer import IntervalScorer
from tidyimb.metrics.definitions.rates import detection_prevalence, precision, recall, spec
from tidyimb.metrics.fairness.bands import Breaks, cut_into_bands
from tidyimb.metrics.fairness.gaps import MIN_COUNT
from tidyimb.metrics.groups import MetricData, map_groups, read_grouped
from tidyimb.metrics.metric import Metrics, metric_set
from tidyimb.metrics.request import MetricArguments
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.selectors import Columns

_RATES = metric_set(detection_prevalence, recall, spec, precision)


@public
def metrics_by_group(
    data: MetricData,
    truth: str,
    by: "Columns | None" = None,
    metrics: Metrics = _RATES,
    *columns: Columns,
    breaks: Breaks | None = None,
    min_count: int = 10,
    times: int = 2000,
    level: float = 0.95,
    stratify: bool = False,
    estimate: str | None = None,
    estimator: str | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    group: str | None = None,
    time: str | None = None,
    block_length: float | dt.timedelta | None = None,
    seed: int | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Metrics with confidence intervals for each subgroup, such as each sex or age band.

    Use it to see whether a model serves some people worse than others. With rare events a subgroup may have only a
    few, so each comes with its counts and is marked if it is too small to judge. `autoplot` draws the result, and
    :func:`equal_opportunity` gives the largest gap in recall as one number.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        by: One or more columns, whose combinations are the groups. Missing values are a group, which comes last.
        metrics: A metric, a :func:`metric_set` or a list of metrics. By default the share of rows flagged, recall,
            specificity and precision.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        breaks: Where to cut a numeric column: `[40, 65]` gives the bands "<40", "40 to <65" and "65+". With several
            numeric columns, use a mapping such as `{"age": [40, 65]}`.
        min_count: A group with fewer events, or fewer other rows, is marked in `.too_small`, instead of being warned
            about. With more classes and no `event`, the group's rarest class counts as its events. A regression
            counts rows. With `group`, each patient or other unit counts once.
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
        group: The column of units, such as patients, whose rows are resampled together. It does not divide the
            result, as `by` does.
        time: A column of dates, date-times or numbers, of which consecutive blocks are resampled.
        block_length: The span of a block of `time`. By default it comes from the data.
        seed: Fixes the resamples. By default it comes from the stream of `set_seed`.
        options: The metrics' own arguments, such as `beta`.

    Returns:
        For each group, the columns of :func:`metric_intervals`, with its numbers of rows and events as `.n` and
        `.events`, and `.too_small`.

    >>> rows = pl.DataFrame({"y": [1, 0] * 20, ".pred_class": [1, 0] * 10 + [0] * 20, "age": range(20, 60)})
    >>> found = ti.metrics_by_group(rows, "y", "age", ti.recall, breaks=[40], seed=1)
    >>> found.select("age", ".events", ".estimate").rows()
    [('<40', 10, 1.0), ('40+', 10, 0.0)]
    """
    MIN_COUNT.check("min_count", min_count)
    frame, keys = read_grouped(data, by)
    if not keys:
        raise ArgumentError(
            "Name the columns of groups with `by`. For all rows together, use metric_intervals()."
            + " `group` only says which rows are resampled together." * (group is not None)
        )
    if frame.is_empty():
        raise DataError("The data have no rows, so there are no groups to score.")
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    groups = cut_into_bands(frame, keys, breaks)
    bootstrap, related = Bootstrap(times, level, stratify), RelatedRows.of(frame, group, time, block_length)
    scorer = IntervalScorer.of([frame], keys, metrics, request, bootstrap, related, estimator, options, seed)

    def results(parts: Sequence[pl.DataFrame], subgroup: int) -> pl.DataFrame:
        sample = scorer.read(usable := scorer.usable_rows(parts))
        rows, events = _counts(sample)
        too_small = sample is None or (rows if events is None else min(events, rows - events)) < min_count
        if sample is not None and (ids := related.group_ids(usable[0])) is not None:
            too_small |= _fewest_groups(sample, ids) < min_count
        with without_warnings() if too_small else nullcontext():
            table = scorer.results(usable, sample, subgroup)
        return table.with_columns(
            pl.lit(rows, pl.Int64).alias(".n"),
            pl.lit(events, pl.Int64).alias(".events"),
            pl.lit(too_small).alias(".too_small"),
        )

    return map_groups(groups, keys, [related.marked(frame)], results)


def _fewest_groups(sample: ScoredSample, ids: Ints) -> int:
    """How many of the resampled groups have the class that fewest have."""
    scored, classes, count = sample.models[0], sample.classes, len(sample.class_sizes)
    if isinstance(scored, ScoredClasses) and scored.event_only:
        classes, count = np.minimum(classes, 1), 2
    return int(np.bincount(np.unique(ids * count + classes) % count, minlength=count).min())


def _counts(sample: ScoredSample | None) -> tuple[int, int | None]:
    if sample is None:
        return 0, None
    scored, sizes = sample.models[0], sample.class_sizes
    if not isinstance(scored, ScoredClasses):
        return int(sizes.sum()), None
    return int(sizes.sum()), int(sizes[0] if scored.event_only else sizes.min())
