"""Reading predictions and scoring them with bootstrap intervals, for one model or two."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import attrs
import polars as pl

from tidyimb.core.checks import check_keywords
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.random import stream_for
from tidyimb.core.text import format_list
from tidyimb.data.frames import values_of
from tidyimb.metrics.bootstrap.related import RelatedRows, TooFewUnitsError
from tidyimb.metrics.bootstrap.resamplers import resampler_type
from tidyimb.metrics.bootstrap.resampling import Bootstrap, Interval
from tidyimb.metrics.bootstrap.sample import ScoredRows, ScoredSample
from tidyimb.metrics.columns import ClassColumns, NumberColumns, find_columns
from tidyimb.metrics.metric import Metrics, Plan, as_metric_set, plan_columns
from tidyimb.metrics.request import MetricArguments

_ARGUMENTS = (
    *("times", "level", "stratify", "seed", "by", "group", "time", "block_length"),
    *("estimate", "estimator", "na_rm", "case_weights", "event", "event_level"),
)


@attrs.frozen
class IntervalScorer:
    """The metrics to compute for one model or two, and how to resample them. Methods take a frame per model."""

    found: Sequence[ClassColumns | NumberColumns]
    plan: Plan
    bootstrap: Bootstrap
    related: RelatedRows
    has_subgroups: bool
    seed: int

    @classmethod
    def of(
        cls,
        frames: Sequence[pl.DataFrame],
        keys: Sequence[str],
        metrics: Metrics,
        request: MetricArguments,
        bootstrap: Bootstrap,
        related: RelatedRows,
        estimator: str | None,
        options: Mapping[str, Any],
        seed: int | None,
    ) -> Self:
        chosen = as_metric_set(metrics)
        check_keywords(", ".join(map(repr, chosen.metrics)), options, [*_ARGUMENTS, *chosen._option_names])
        others = chosen._other_columns(options)
        found = [find_columns(frame, request, chosen._joint_needs, others) for frame in frames]
        first, last = found[0], found[-1]
        if isinstance(first, ClassColumns) and isinstance(last, ClassColumns) and first.levels != last.levels:
            raise DataError(
                f"With the event first, the classes are {format_list(first.levels)} in `first` but "
                f"{format_list(last.levels)} in `second`. Give them the same classes, and pass event=."
            )
        if related.group in keys:
            raise ArgumentError(
                f"{related.group!r} cannot be in both `by` and `group`. `by` gives a result for each subgroup, "
                "and `group` names the units, such as patients, that are resampled whole."
            )
        if bootstrap.stratify:
            related.check_strata(frames[0], request.truth)
        plan = chosen._plan(first, keys, estimator, options)
        return cls(found, plan, bootstrap, related, bool(keys), stream_for(seed).library_seed())

    @property
    def request(self) -> MetricArguments:
        return self.found[0].request

    def usable_rows(self, frames: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
        """The rows that every model has scored and that have some weight. Empty if there are none."""
        missing: dict[str, pl.Series] = {}
        for found, frame in zip(self.found, frames, strict=True):
            for name in found.used:
                missing[name] = values_of(frame, name).is_null() | missing.get(name, False)
        null_pattern = pl.DataFrame({name: (~mask).set(mask, None) for name, mask in missing.items()})
        if self.request.complete_rows(null_pattern, list(missing)) is None:
            return []
        is_incomplete = functools.reduce(operator.or_, missing.values())
        kept = [frame.filter(~is_incomplete) for frame in frames]
        if (weights := self.request.weights(kept[0])) is None:
            return kept
        return [frame.filter(pl.Series(weights > 0)) for frame in kept]

    def read(self, usable: Sequence[pl.DataFrame]) -> ScoredSample | None:
        if not usable:
            return None
        models = [
            cast(ScoredRows, found.read(frame)) for found, frame in zip(self.found, usable, strict=True)
        ]
        return ScoredSample(models, self.request.has_frequencies)

    def results(
        self, usable: Sequence[pl.DataFrame], sample: ScoredSample | None, subgroup: int
    ) -> pl.DataFrame:
        """A row per metric, with the interval and each model's value."""
        values: list[list[float | None]] = [[None] * len(self.found) for _ in self.plan]
        intervals = [Interval()] * len(self.plan)
        if sample is None:
            return self._table(values, intervals)
        for members in self._shared_resamples():
            view = self.plan[members[0]][0]._add_groups
            models = [
                cast(ScoredRows, view(*own)) for own in zip(sample.models, self.found, usable, strict=True)
            ]
            for member in members:
                metric, estimator = self.plan[member]
                values[member] = [metric._value(scored, estimator) for scored in models]
            if defined := [member for member in members if None not in values[member]]:
                plan = [self.plan[member] for member in defined]
                estimates = [functools.reduce(operator.sub, cast(list[float], values[m])) for m in defined]
                viewed = attrs.evolve(sample, models=models)
                try:
                    units = self.related.units(viewed, usable[0], plan[0][0].needs.classes)
                except TooFewUnitsError as error:
                    if not self.has_subgroups:
                        raise
                    warn(f"A subgroup has no intervals. {error}")
                    continue
                own = self.bootstrap.intervals(
                    attrs.evolve(viewed, units=units), plan, estimates, [self.seed, subgroup]
                )
                for member, interval in zip(defined, own, strict=True):
                    intervals[member] = interval
        return self._table(values, intervals)

    def _shared_resamples(self) -> list[list[int]]:
        """The positions of metrics that can share resamples. A fairness metric shares none."""
        by_resampler: dict[object, list[int]] = {}
        for position, (metric, estimator) in enumerate(self.plan):
            key = position if metric.by else resampler_type(metric, estimator, bool(self.related.columns))
            by_resampler.setdefault(key, []).append(position)
        return list(by_resampler.values())

    def _table(self, values: list[list[float | None]], intervals: list[Interval]) -> pl.DataFrame:
        names = [".estimate"] if len(self.found) == 1 else [".first", ".second"]
        estimates = pl.DataFrame(values, dict.fromkeys(names, pl.Float64), orient="row")
        schema = {".lower": pl.Float64, ".upper": pl.Float64, ".method": pl.String}
        lower, upper, method = pl.DataFrame(intervals, schema, orient="row")
        alpha = pl.Series(".alpha", [round(1 - self.bootstrap.level, 15)] * len(values))
        if len(self.found) == 1:
            middle = [lower, estimates[".estimate"]]
        else:
            difference = (estimates[".first"] - estimates[".second"]).fill_nan(None)
            middle = [*estimates, lower, difference.alias(".difference")]
        return plan_columns(self.plan).hstack([*middle, upper, alpha, method])
