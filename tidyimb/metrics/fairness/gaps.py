"""Metrics of how differently a model treats groups."""

from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, check_type, public
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.text import call_text, format_list
from tidyimb.metrics.columns import ClassColumns, NumberColumns
from tidyimb.metrics.definitions.rates import detection_prevalence, sens, spec
from tidyimb.metrics.fairness.bands import Breaks, cut_into_bands, group_names
from tidyimb.metrics.groups import group_ids
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ConfusionTables, Scored, ScoredClasses

MIN_COUNT = Number(at_least=0, whole=True)

Denominator = Literal["rows", "events", "non-events"]


@public
def demographic_parity(
    by: str | Sequence[str], *, breaks: Breaks | None = None, min_count: int = 10
) -> Metric:
    """Make a metric of the largest gap between groups in the share of rows that are predicted to be events.

    0 is parity. It ignores the truth, so even a perfect model has a gap if the groups differ in their risk. With
    rare events all the shares are small, and so is the gap, even if one group is flagged twice as often. With more
    than two classes and no event, it is the largest such gap for any class.

    Args:
        by: The column of groups, or several, whose combinations are the groups. Missing values are a group.
        breaks: Where to cut a numeric column into bands, as in :func:`metrics_by_group`.
        min_count: A group with fewer rows behind its rate gets a warning. It still counts.

    Returns:
        A :class:`Metric`, to call on a frame or put in a :func:`metric_set`. It runs from 0 to 1, and lower is
        better.

    >>> rows = pl.DataFrame({"y": [1, 0] * 20, ".pred_class": [1, 0] * 10 + [0] * 20, "age": range(20, 60)})
    >>> ti.demographic_parity("age", breaks=[40])(rows, "y").row(0)
    ('demographic_parity', 'age', 'binary', 0.5)
    """
    return _fairness("demographic_parity", {detection_prevalence: "rows"}, by, breaks, min_count)


@public
def equal_opportunity(
    by: str | Sequence[str], *, breaks: Breaks | None = None, min_count: int = 10
) -> Metric:
    """Make a metric of the largest gap between groups in recall.

    0 means that events are found equally often in every group. It rests on the events alone, so when they are rare
    noise opens a gap even for a fair model. Give it an interval with :func:`metric_intervals`. It is null if a group
    has no events. See also :func:`equalized_odds` and :func:`demographic_parity`.

    Args:
        by: The column of groups, or several, whose combinations are the groups. Missing values are a group.
        breaks: Where to cut a numeric column into bands, as in :func:`metrics_by_group`.
        min_count: A group with fewer rows behind its rate gets a warning. It still counts.

    Returns:
        A :class:`Metric`, to call on a frame or put in a :func:`metric_set`. It runs from 0 to 1, and lower is
        better.

    References:
        Hardt, Price and Srebro (2016), "Equality of opportunity in supervised learning".

    >>> rows = pl.DataFrame({"y": [1, 0] * 20, ".pred_class": [1, 0] * 15 + [0] * 10, "age": range(20, 60)})
    >>> ti.equal_opportunity("age", breaks=[40])(rows, "y")[".estimate"].item()
    0.5
    """
    return _fairness("equal_opportunity", {sens: "events"}, by, breaks, min_count)


@public
def equalized_odds(by: str | Sequence[str], *, breaks: Breaks | None = None, min_count: int = 10) -> Metric:
    """Make a metric of the largest gap between groups in either recall or the rate of false alarms.

    0 means that both kinds of mistake are equally likely in every group. With rare events the gap in recall is the
    noisier, and so is usually the larger. It is null if a group is all of one class. See also
    :func:`equal_opportunity` and :func:`metrics_by_group`.

    Args:
        by: The column of groups, or several, whose combinations are the groups. Missing values are a group.
        breaks: Where to cut a numeric column into bands, as in :func:`metrics_by_group`.
        min_count: A group with fewer rows behind its rate gets a warning. It still counts.

    Returns:
        A :class:`Metric`, to call on a frame or put in a :func:`metric_set`. It runs from 0 to 1, and lower is
        better.

    References:
        Hardt, Price and Srebro (2016), "Equality of opportunity in supervised learning".

    >>> rows = pl.DataFrame({"y": [1, 0] * 20, ".pred_class": [1, 0] * 10 + [1] * 20, "age": range(20, 60)})
    >>> ti.equalized_odds("age", breaks=[40])(rows, "y")[".estimate"].item()
    1.0
    """
    return _fairness("equalized_odds", {sens: "events", spec: "non-events"}, by, breaks, min_count)


@attrs.frozen
class Gap:
    """The scorer of a fairness metric: the widest range over the groups of any of its rates."""

    rates: tuple[Metric, ...]

    def __call__(self, tables: ConfusionTables, estimator: str) -> Floats:
        return _largest_gap(self.by_group(tables, estimator))

    def errors(self, observed: Floats, draws: Floats, slack: float) -> Floats:
        """For each resample, how far the true gap may lie below the observed one, and how far above.

        These are the largest errors among the differences that are within `slack` of the widest. The resamples' own
        gaps would not do: noise alone opens a gap, so they would exclude 0 even for a fair model.
        `observed` is by rate and group, and `draws` by rate, limit, resample and group.
        """
        if observed.shape[-1] == 1:
            return np.zeros(draws.shape[1:3])
        shortest = _largest_gap(observed) - slack
        tops = observed - observed.min(axis=-1, keepdims=True) >= shortest
        bottoms = observed.max(axis=-1, keepdims=True) - observed >= shortest
        falls, rises = observed[:, None] - draws[:, 0], draws[:, 1] - observed[:, None]

        def largest(of_tops: Floats, of_bottoms: Floats) -> Floats:
            top = of_tops.max(axis=-1, where=tops[:, None], initial=-np.inf)
            bottom = of_bottoms.max(axis=-1, where=bottoms[:, None], initial=-np.inf)
            found: Floats = (top + bottom).max(axis=0)
            return found

        return np.array([-largest(falls, rises), largest(rises, falls)])

    def rates_for(self, tables: ConfusionTables, estimator: str) -> Sequence[Metric]:
        if estimator != "multiclass":
            return self.rates
        shares = (_PredictedShare(level) for level in range(len(tables.levels)))
        return [attrs.evolve(detection_prevalence, scorer=share) for share in shares]

    def by_group(self, tables: ConfusionTables, estimator: str) -> Floats:
        if not tables.has_groups:
            raise ArgumentError(
                "A fairness metric needs each row's group, so call it on a frame of predictions."
            )
        return np.stack(
            [rate._compute(tables, estimator) for rate in self.rates_for(tables, estimator)], axis=-2
        )


@attrs.frozen
class _PredictedShare:
    level: int

    def __call__(self, tables: ConfusionTables, estimator: str) -> Floats:
        share: Floats = tables.counts[..., self.level, :].sum(axis=-1) / tables.counts.sum(axis=(-2, -1))
        return share


def _largest_gap(rates: Floats) -> Floats:
    widest: Floats = np.ptp(rates, axis=-1).max(axis=-1)
    return widest


@attrs.frozen(repr=False, eq=False, slots=False, kw_only=True)
class FairnessMetric(Metric):
    columns: tuple[str, ...]
    breaks: Breaks | None
    min_count: int
    denominators: tuple[Denominator, ...]

    @property
    def by(self) -> tuple[str, ...]:
        return self.columns

    def _estimator_for(self, asked: str | None, found: ClassColumns | NumberColumns) -> str:
        estimator = super()._estimator_for(asked, found)
        if estimator == "binary" or self.denominators != ("rows",):
            return estimator
        if (asked or self.fixed_estimator) is None:
            return "multiclass"
        warn(f"Averaged over all classes, {self} is always 0. Pass event= or leave `estimator` out.")
        return estimator

    def _add_groups(self, scored: Scored, found: ClassColumns | NumberColumns, frame: pl.DataFrame) -> Scored:
        assert isinstance(scored, ScoredClasses)
        if frame.height > len(scored.truth):
            frame = frame.drop_nulls(pl.selectors.by_name(set(found.used)))
        labels, groups = group_ids(cut_into_bands(frame, self.by, self.breaks), self.by)
        if scored.weights is not None:  # drop the groups whose weights are all 0
            has_weight = np.bincount(groups, scored.weights) > 0
            labels, groups = labels.filter(has_weight), ((has_weight.cumsum() - 1) * has_weight)[groups]
        check_size(labels.height, len(scored.levels) ** 2, "Compare fewer groups.")
        cases = grouped = attrs.evolve(scored, groups=groups)
        if scored.weights is not None and not found.request.has_frequencies:
            cases = attrs.evolve(grouped, weights=np.sign(scored.weights))
        self._warn_of_sizes(group_names(labels), cases.confusion.counts.sum(axis=-2), scored.event_only)
        return grouped

    def _warn_of_sizes(self, names: list[str], classes: Floats, event_only: bool) -> None:
        if len(names) == 1:
            warn(f"{self} has nothing to compare, because every row is in the group {names[0]!r}.")
        rows, events = classes.sum(axis=1, keepdims=True), classes[:, :1] if event_only else classes
        sizes = {"rows": rows, "events": events, "non-events": rows - events}
        for kind in self.denominators:
            noun = "rows of some class" if kind == "events" and not event_only else kind
            counts = dict(zip(names, sizes[kind].min(axis=1), strict=True))
            if empty := [name for name, count in counts.items() if count == 0]:
                warn(
                    f"{self} cannot judge {format_list(empty)}, with no {noun}. Merge groups, or leave some out."
                )
            if small := [name for name, count in counts.items() if 0 < count < self.min_count]:
                warn(
                    f"{self} may be mostly noise: {format_list(small)} had fewer than {self.min_count} {noun}, "
                    "too few to judge. See metrics_by_group()."
                )

    def __repr__(self) -> str:
        return call_text(self.name, self.by[0] if len(self.by) == 1 else list(self.by))


def _fairness(
    name: str,
    rates: dict[Metric, Denominator],
    by: str | Sequence[str],
    breaks: Breaks | None,
    min_count: int,
) -> Metric:
    check_type("by", by, (str, list, tuple), "the name of the column of groups")
    columns = (by,) if isinstance(by, str) else tuple(by)
    if not columns or not all(isinstance(column, str) for column in columns):
        raise ArgumentError(f"`by` must name one or more columns, not {by!r}.")
    MIN_COUNT.check("min_count", min_count)
    return FairnessMetric(
        name,
        "minimize",
        (0, 1),
        sens.needs,
        sens.estimators,
        Gap(tuple(rates)),
        "a group has no rows of a class that it needs",
        columns=tuple(dict.fromkeys(columns)),
        breaks=breaks,
        min_count=min_count,
        denominators=tuple(rates.values()),
    )
