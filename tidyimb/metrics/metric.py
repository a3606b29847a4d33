"""What a metric is, and how one or several are applied to a frame."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf, check_keywords, check_type
from tidyimb.core.errors import ArgumentError, error_context, warn
from tidyimb.core.text import format_list
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.metrics.columns import ClassColumns, NumberColumns, find_columns
from tidyimb.metrics.definitions.costs import cost_columns
from tidyimb.metrics.groups import MetricData, map_groups, read_grouped
from tidyimb.metrics.help import frame_help, with_own_options
from tidyimb.metrics.request import MetricArguments, MetricInputs
from tidyimb.metrics.scored import ConfusionTables, Scored, ScoredClasses
from tidyimb.metrics.vectors import frame_of_vectors
from tidyimb.selectors import Columns

# Which values are best: the highest, the lowest, or those nearest to 0 or to 1.
Direction = Literal["maximize", "minimize", "zero", "one"]

_IDEALS = {"zero": 0, "one": 1}

# Common reasons why a metric is undefined.
ONE_CLASS = "the rows are all of one class"
NO_EVENT = "no row is an event"

_SHARED_ARGUMENTS = ("truth", "estimate", "estimator", "na_rm", "case_weights", "event", "event_level", "by")


class MetricBase:
    """One metric or several."""

    @property
    def _members(self) -> Sequence["Metric"]:
        raise NotImplementedError

    @property
    def _joint_needs(self) -> MetricInputs:
        return MetricInputs(
            *map(any, zip(*(attrs.astuple(metric.needs) for metric in self._members), strict=True))
        )

    @property
    def _option_names(self) -> list[str]:
        return [option for metric in self._members for option in metric.options]

    def _other_columns(self, options: Mapping[str, Any] | None = None) -> list[str]:
        """What the metrics read besides the truth and the predictions."""
        metrics = (metric._with_options(options or {}) for metric in self._members)
        return list(dict.fromkeys(name for metric in metrics for name in metric._columns))

    def _plan(
        self,
        found: ClassColumns | NumberColumns,
        keys: Sequence[str],
        estimator: str | None,
        options: Mapping[str, Any],
    ) -> "Plan":
        """Each metric with its options set, and its estimator."""
        for metric in self._members:
            if clashes := [name for name in metric.by if name in keys]:
                raise ArgumentError(
                    f"{metric} compares the groups of {clashes[0]!r}, so do not group by it too."
                )
        metrics = [metric._with_options(options) for metric in self._members]
        return [(metric, metric._estimator_for(estimator, found)) for metric in metrics]

    def __call__(
        self,
        data: MetricData,
        truth: str = "",
        *columns: Columns,
        estimate: str | None = None,
        estimator: str | None = None,
        na_rm: bool = True,
        case_weights: str | WeightColumn | None = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
        by: "Columns | None" = None,
        **options: Any,
    ) -> pl.DataFrame:
        """Score a frame, giving one row per metric with `.metric`, `.estimator` and `.estimate`.

        Args:
            data: Usually the output of `augment`.
            truth: The column of true outcomes.
            columns: The probability columns. By default `.pred_<level>` for each class. A single
                `.pred_<level>` makes that level the event.
            estimate: The column of predicted classes. By default `.pred_class`, or for regression `.pred`.
            estimator: How to average over more than two classes, such as "macro" or "micro".
            na_rm: Drop rows with a missing value, with a warning. Otherwise the result is null.
            case_weights: A column of weights. Whole weights equal repeated rows.
            event: The class that counts as the event. With more than two classes, it is scored against
                the rest, as is an event that the fit was given. An `estimator` such as "macro" then averages again.
            event_level: R's way to choose the event: the "first" or "second" level of `truth`.
            by: Columns to group by. They come first in the result, which is ordered by metric and then by group.
                All groups share one event.
            options: The metric's own, such as `beta`.
        """
        members = self._members
        check_keywords(repr(self), options, [*_SHARED_ARGUMENTS, *self._option_names])
        with error_context(members[0].name if len(members) == 1 else "metric_set"):
            frame, keys = read_grouped(data, by)
            request = MetricArguments(
                truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm
            )
            found = find_columns(frame, request, self._joint_needs, self._other_columns(options))
            plan = self._plan(found, keys, estimator, options)
            names = plan_columns(plan)

            def results(parts: Sequence[pl.DataFrame], _group_id: int) -> pl.DataFrame:
                scored = found.read(group := parts[0])
                values = [
                    None if scored is None else m._value(m._add_groups(scored, found, group), how)
                    for m, how in plan
                ]
                return names.hstack([pl.Series(".estimate", values, pl.Float64)])

            table = map_groups(frame, keys, [frame], results)
            # As in R, all the groups of one metric come before those of the next.
            return table[np.argsort(np.arange(table.height) % len(plan), kind="stable")] if keys else table


@attrs.frozen(repr=False, eq=False, slots=False)
class Metric(MetricBase):
    """One measure of performance, such as :func:`recall`. Call it on a frame, or put it in a :func:`metric_set`.

    To make one, use :func:`metric_tweak`, :func:`new_class_metric`, :func:`new_prob_metric` or
    :func:`new_numeric_metric`, and not this class.

    Attributes:
        name: Its name in the column `.metric` of a result.
        direction: Which values are best: "maximize", "minimize", or those nearest to "zero" or "one".
        range: Its lowest and highest possible values.
        options: Its own arguments, such as `beta`, with their present values.

    >>> ti.f_meas.direction, ti.f_meas.range, ti.f_meas.options
    ('maximize', (0, 1), {'beta': 1})
    """

    name: str
    direction: Direction
    range: tuple[float, float]
    needs: MetricInputs
    estimators: tuple[str, ...]  # for more than two classes, the default first
    # Takes `ConfusionTables` for a class metric and otherwise `Scored`, then the estimator and the options.
    # It gives NaN where the metric is undefined.
    scorer: Callable[..., Floats | float]
    undefined_when: str = "it is undefined for these rows"
    options: Mapping[str, Any] = attrs.field(factory=dict)
    fixed_estimator: str | None = None
    doc: str | None = None
    definition: Callable[..., Any] | None = None
    reads: tuple[str, ...] = ()  # further columns, besides any that its costs name

    def __attrs_post_init__(self) -> None:
        """Give it what a function has, so that `help`, doctest and Sphinx treat it as one."""
        doc = self.doc
        if doc is not None and not self._is_custom:
            doc = frame_help(doc, self.needs, self.estimators)
        vars(self).update(
            __doc__=doc,
            __name__=self.name,
            __module__=getattr(self.definition, "__module__", type(self).__module__),
            __signature__=self._signature_of(MetricBase.__call__),
        )

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """With this method, `inspect.isroutine` is true of a metric. As a class attribute it stays itself."""
        return self

    @property
    def _is_custom(self) -> bool:
        return self.definition is not None and not _is_built_in(self.definition)

    def _signature_of(self, method: Callable[..., Any]) -> inspect.Signature:
        annotations = {} if self._is_custom else getattr(self.definition, "__annotations__", {})
        return with_own_options(method, self.needs, self.options, annotations)

    @property
    def _members(self) -> Sequence["Metric"]:
        return [self]

    @property
    def by(self) -> tuple[str, ...]:
        """The columns whose groups a fairness metric compares."""
        return ()

    @property
    def label(self) -> str:
        """Its name, with the columns of any groups."""
        return f"{self.name} ({', '.join(self.by)})" if self.by else self.name

    @property
    def _ideal(self) -> int | None:
        """Its best value, if it can be either too high or too low."""
        return _IDEALS.get(self.direction)

    @property
    def _better(self) -> str:
        """Which values are better, in words."""
        if self._ideal is not None:
            return f"nearer to {self._ideal}"
        return "higher" if self.direction == "maximize" else "lower"

    def _loss(self, values: Floats, mean: Floats | None = None) -> Floats:
        """The values on a scale on which lower is better. Whatever ranks by a metric goes through this.

        Given the `mean` of several resamples' values, the mean of their losses is the loss of that mean.
        """
        if self._ideal is None:
            return -values if self.direction == "maximize" else values
        return np.where((values if mean is None else mean) < self._ideal, -1, 1) * (values - self._ideal)

    @property
    def _columns(self) -> list[str]:
        # An option of that name in a user's own metric may mean anything.
        costs = self.options.get("costs") if _is_built_in(self.definition) else None
        return [*self.reads, *cost_columns(costs)]

    @property
    def _reads_rows(self) -> bool:
        """Whether it tells apart rows that have the same truth and predictions."""
        return self.needs.sets or bool(self._columns)

    @property
    def _needs_every_class(self) -> bool:
        """Whether its options refer to several classes, so that it cannot be scored one-vs-rest."""
        costs = self.options.get("costs")
        has_pairs = costs is not None and not (
            isinstance(costs, Mapping) and all(isinstance(k, str) for k in costs)
        )
        is_ordinal = self.options.get("weighting", "none") != "none"
        return has_pairs or is_ordinal or self.needs.sets or self.fixed_estimator not in (None, "binary")

    def _add_groups(self, scored: Scored, found: ClassColumns | NumberColumns, frame: pl.DataFrame) -> Scored:
        """Add to `scored` anything else that this metric needs from `frame`, such as each row's group."""
        return scored

    def vec(
        self,
        truth: Any,
        estimate: Any,
        *,
        estimator: str | None = None,
        na_rm: bool = True,
        case_weights: Any = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
        **options: Any,
    ) -> float | None:
        """The metric of two vectors, as a number. `accuracy_vec` does the same as `accuracy.vec`, and so on.

        Args:
            truth: The true outcomes, as a list, an array or a series.
            estimate: Classes, numbers or the event's probabilities; or a matrix or frame with a column for each
                class. A frame's columns are matched by name. A matrix's follow an Enum's levels, or else sorted
                numbers, as in scikit-learn, so pass the result of `predict` as the frame that it is.
            estimator: How to average over more than two classes, such as "macro" or "micro".
            na_rm: Drop rows that have a missing value, with a warning. With False, they make the result None.
            case_weights: A vector of weights. Whole weights equal repeated rows.
            event: The class that counts as the event.
            event_level: R's way to choose the event: the "first" or "second" level of `truth`.
            options: The metric's own, such as `beta`.

        Returns:
            A number, or None where the metric is undefined.

        >>> ti.recall.vec(["ill", "ill", "well"], ["ill", "well", "well"], event="ill")
        0.5
        """
        frame, columns = frame_of_vectors(truth, estimate, case_weights)
        weights = None if case_weights is None else "case_weights"
        options |= {"estimator": estimator, "na_rm": na_rm, "event": event, "event_level": event_level}
        table = self(frame, "truth", columns, case_weights=weights, **options)
        value: float | None = table[".estimate"].item()
        return value

    def _with_options(self, options: Mapping[str, Any]) -> "Metric":
        own = {name: value for name, value in options.items() if name in self.options}
        return attrs.evolve(self, options={**self.options, **own}) if own else self

    def _estimator_for(self, asked: str | None, found: ClassColumns | NumberColumns) -> str:
        if isinstance(found, NumberColumns):
            return "standard"
        classes, event_only = len(found.levels), found.event_only
        asked = asked or self.fixed_estimator
        if self.estimators == ("multiclass",):  # nothing to average, so any average means all the classes
            has_one_column = self.needs.scores and not found.reads_all_probabilities
            wants_all = self._needs_every_class or (asked not in (None, "binary") and not has_one_column)
            return "binary" if classes == 2 or (event_only and not wants_all) else "multiclass"
        if asked is None:
            weighted = found.request.case_weights is not None
            usable = [name for name in self.estimators if not (weighted and name == "hand_till")]
            return "binary" if event_only else usable[0]
        OneOf("binary", *self.estimators).check("estimator", asked)
        if asked == "binary" and not event_only:
            raise ArgumentError(
                f'estimator="binary" needs two classes or an `event`, but there are {classes}.'
            )
        return asked

    def _compute(self, source: object, estimator: str) -> Floats:
        if isinstance(source, ScoredClasses) and self.needs.classes and not self.needs.sets:
            source = source.confusion_with(self._columns)
        if (
            estimator == "binary"
            and isinstance(source, ConfusionTables | ScoredClasses)
            and len(source.levels) > 2
        ):
            source = source.one_vs_rest
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(self.scorer(source, estimator, **self.options), np.float64)

    def _value(self, scored: Scored, estimator: str) -> float | None:
        if math.isnan(result := float(self._compute(scored, estimator))):
            message = f"{self.name} is null, because {self.undefined_when}."
            if isinstance(scored, ScoredClasses) and scored.event_only:
                message += f" The event is {scored.levels[0]!r}."
            warn(message)
            return None
        return result

    def __repr__(self) -> str:
        return self.name


def _is_built_in(function: object) -> bool:
    return str(getattr(function, "__module__", "")).startswith("tidyimb.")


Plan = Sequence[tuple[Metric, str]]


def plan_columns(plan: Plan) -> pl.DataFrame:
    """The columns that say what each row of a result measures."""
    columns: dict[str, Sequence[str | None]] = {".metric": [metric.name for metric, _ in plan]}
    if any(metric.by for metric, _ in plan):
        columns[".by"] = [", ".join(metric.by) or None for metric, _ in plan]
    return pl.DataFrame(columns | {".estimator": [estimator for _, estimator in plan]})


def metric(
    direction: Direction,
    needs: MetricInputs,
    *,
    range: tuple[float, float] = (0, 1),
    estimators: tuple[str, ...] = ("multiclass",),
    undefined_when: str = "it is undefined for these rows",
    adapt: Callable[[Any], Any] = lambda scorer: scorer,
) -> Callable[[Callable[..., Any]], Metric]:
    """Turn a function into a metric. Its keyword-only arguments become the metric's options."""

    def define(function: Callable[..., Any]) -> Metric:
        options = getattr(function, "__kwdefaults__", None) or {}
        name, doc = getattr(function, "__name__", "metric"), function.__doc__
        if _is_built_in(function):
            function.__qualname__ += ".definition"  # the metric takes its name, so pickle must look there
        return Metric(
            name,
            direction,
            range,
            needs,
            estimators,
            adapt(function),
            undefined_when,
            options,
            doc=doc,
            definition=function,
        )

    return define


def average_classes(values: Floats, totals: Floats, levels: Sequence[str], estimator: str) -> Floats:
    """The plain or weighted mean over the classes, on the last axis, for which a metric is defined."""
    undefined = np.isnan(values)
    if values.ndim == 1 and undefined.any() and not undefined.all():
        left_out = [level for level, missing in zip(levels, undefined, strict=True) if missing]
        warn(
            f"A metric is undefined for class {format_list(left_out)}, so its average leaves that class out."
        )
    weights = np.where(undefined, 0, totals if estimator == "macro_weighted" else 1)
    mean: Floats = (np.nan_to_num(values) * weights).sum(axis=-1) / weights.sum(axis=-1)
    return mean


@attrs.frozen(repr=False)
class MetricSet(MetricBase):
    """Several metrics that share one pass over the data, from :func:`metric_set`. Call it like a :class:`Metric`.

    Attributes:
        metrics: Its metrics, in the order in which they were given.

    >>> ti.metric_set(ti.roc_auc, ti.recall).metrics
    (roc_auc, recall)
    """

    metrics: tuple[Metric, ...]

    @property
    def _members(self) -> Sequence[Metric]:
        return sorted(self.metrics, key=lambda metric: metric.needs.scores)  # class metrics first, as in R

    def __repr__(self) -> str:
        return f"metric_set({', '.join(map(repr, self.metrics))})"


def metric_set(*metrics: Metric) -> MetricSet:
    """Combine metrics into one function, which gives a row for each.

    The confusion table is built and the scores are sorted only once. An argument called `metrics` also takes a plain
    list, so a set is mainly for calling on a frame.

    Args:
        metrics: Metrics such as :func:`recall`, each as its own argument. Class and probability metrics can be
            mixed, but not with those for regression.

    Returns:
        A :class:`MetricSet`, which takes the arguments of its metrics. In its result, class metrics come before
        probability metrics, as in R.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", data=ti.datasets.haberman())
    >>> scores = ti.metric_set(ti.recall, ti.roc_auc)(fit.augment(ti.datasets.haberman()), "Survival")
    >>> scores.select(".metric", pl.col(".estimate").round(1)).rows()
    [('recall', 0.2), ('roc_auc', 0.7)]
    """
    if not metrics:
        raise ArgumentError("metric_set() needs at least one metric, such as accuracy.")
    for candidate in metrics:
        check_type("metrics", candidate, Metric, "metrics such as accuracy, each as its own argument")
    if len({candidate.needs.numbers for candidate in metrics}) > 1:
        raise ArgumentError(
            f"A set cannot mix regression and classification metrics, as {format_list(metrics)} do."
        )
    names = [(candidate.name, candidate.by) for candidate in dict.fromkeys(metrics)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ArgumentError(
            f"Two different metrics are both called {repeated[0][0]!r}. Rename one with metric_tweak()."
        )
    return MetricSet(tuple(dict.fromkeys(metrics)))


# What an argument that takes several metrics accepts.
Metrics: TypeAlias = MetricBase | Sequence[MetricBase]


def as_metric_set(metrics: Metrics, argument: str = "metrics") -> MetricSet:
    """A metric, a set, or a list or tuple of either, as one set. Errors name `argument`."""
    if isinstance(metrics, MetricSet):
        return metrics
    given: list[Any] = list(metrics) if isinstance(metrics, list | tuple) else [metrics]
    if not given:
        raise ArgumentError(f"`{argument}` is empty. Give at least one metric, such as accuracy.")
    members: list[Metric] = []
    for each in given:
        check_type(argument, each, MetricBase, "a metric, a metric_set() or a list of metrics")
        members += each.metrics if isinstance(each, MetricSet) else [each]
    return metric_set(*members)
