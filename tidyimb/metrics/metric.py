"""What a metric is, and how one or several are applied to a frame."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, OneOf, check_keywords, check_type
from tidyimb.core.errors import ArgumentError, blaming, warn
from tidyimb.core.text import listing
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.metrics.columns import ClassColumns, NumberColumns, find_columns
from tidyimb.metrics.request import Needs, Request
from tidyimb.metrics.scored import Scored, ScoredClasses
from tidyimb.selectors import Columns

Direction = Literal["maximize", "minimize"]
Scorer = Callable[..., float]  # takes the scored rows, the estimator's name and the metric's options

_SHARED_ARGUMENTS = ("truth", "estimate", "estimator", "na_rm", "case_weights", "event", "event_level")
_RESULT = pl.Schema({".metric": pl.String(), ".estimator": pl.String(), ".estimate": pl.Float64()})


class _Scorecard:
    @property
    def members(self) -> Sequence["Metric"]:
        raise NotImplementedError

    def __call__(
        self,
        data: AnyFrame,
        truth: str = "",
        *columns: Columns,
        estimate: str | None = None,
        estimator: str | None = None,
        na_rm: bool = True,
        case_weights: str | WeightColumn | None = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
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
                the rest.
            event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        """
        members = self.members
        accepted = [*_SHARED_ARGUMENTS, *(option for metric in members for option in metric.options)]
        check_keywords(repr(self), options, accepted)
        with blaming(members[0].name if len(members) == 1 else "metric_set"):
            FLAG.check("na_rm", na_rm)
            if not truth and isinstance(truth, str):
                raise ArgumentError(
                    "Name the column of true outcomes, as the second argument or with truth=."
                )
            frame = as_frame(data)
            request = Request(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
            found = find_columns(frame, request, _joint_needs(members))
            scored = found.read(frame)
            rows = []
            for metric in members:
                how = metric.estimator_for(estimator, found)
                rows.append(
                    (metric.name, how, None if scored is None else metric.value(scored, how, options))
                )
        return pl.DataFrame(rows, _RESULT, orient="row")


@attrs.frozen(repr=False, eq=False, slots=False)
class Metric(_Scorecard):
    """One measure of performance. Call it on a frame, or put it in a `metric_set`."""

    name: str
    direction: Direction
    range: tuple[float, float]
    needs: Needs
    estimators: tuple[str, ...]  # for more than two classes, the default first
    scorer: Scorer
    undefined_when: str = ""
    options: Mapping[str, Any] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.scorer.__doc__)

    @property
    def members(self) -> Sequence["Metric"]:
        return [self]

    def estimator_for(self, asked: str | None, found: ClassColumns | NumberColumns) -> str:
        if isinstance(found, NumberColumns):
            return "standard"
        classes, event_only, weighted = (
            len(found.levels),
            found.event_only,
            found.request.case_weights is not None,
        )
        if self.estimators == ("multiclass",):  # nothing to average, so nothing to choose
            return "binary" if classes == 2 or (event_only and self.needs.scores) else "multiclass"
        if asked is None:
            usable = [name for name in self.estimators if not (weighted and name == "hand_till")]
            return "binary" if event_only else usable[0]
        OneOf("binary", *self.estimators).check("estimator", asked)
        if asked == "binary" and not event_only:
            raise ArgumentError(
                f'estimator="binary" needs two classes or an `event`, but there are {classes}.'
            )
        return asked

    def value(self, scored: Scored, estimator: str, options: Mapping[str, Any]) -> float | None:
        own = {name: options.get(name, default) for name, default in self.options.items()}
        with np.errstate(divide="ignore", invalid="ignore"):
            result = self.scorer(scored, estimator, **own)
        if math.isnan(result):
            event = f" The event is {scored.levels[0]!r}." if isinstance(scored, ScoredClasses) else ""
            warn(f"{self.name} is null, because {self.undefined_when}.{event}")
            return None
        return result

    def __repr__(self) -> str:
        return self.name


def metric(
    direction: Direction,
    needs: Needs,
    *,
    range: tuple[float, float] = (0, 1),
    estimators: tuple[str, ...] = ("multiclass",),
    undefined_when: str = "",
) -> Callable[[Scorer], Metric]:
    """Turn a scorer into a metric. Its keyword-only arguments become the metric's options."""

    def define(scorer: Scorer) -> Metric:
        options = scorer.__kwdefaults__ or {}
        return Metric(scorer.__name__, direction, range, needs, estimators, scorer, undefined_when, options)

    return define


def average_classes(name: str, values: Floats, scored: ScoredClasses, estimator: str) -> float:
    """The plain or weighted mean over the classes for which a metric is defined."""
    undefined = np.isnan(values)
    if undefined.any() and not undefined.all():
        left_out = [level for level, missing in zip(scored.levels, undefined, strict=True) if missing]
        warn(f"{name} is undefined for class {listing(left_out)}, so the average leaves it out.")
    weights = (scored.class_totals if estimator == "macro_weighted" else np.ones(len(values)))[~undefined]
    return float(values[~undefined] @ weights / weights.sum())


@attrs.frozen(repr=False)
class MetricSet(_Scorecard):
    """Several metrics that share one pass over the data. Call it like a :class:`Metric`."""

    metrics: tuple[Metric, ...]

    @property
    def members(self) -> Sequence[Metric]:
        return sorted(self.metrics, key=lambda metric: metric.needs.scores)  # class metrics first, as in R

    def __repr__(self) -> str:
        return f"metric_set({', '.join(map(repr, self.metrics))})"


def metric_set(*metrics: Metric) -> MetricSet:
    """Combine metrics into one function. Class metrics come before probability metrics in its result.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", data=ti.datasets.haberman())
    >>> scores = ti.metric_set(ti.recall, ti.roc_auc)(fit.augment(ti.datasets.haberman()), "Survival")
    >>> scores[".metric"].to_list()
    ['recall', 'roc_auc']
    """
    if not metrics:
        raise ArgumentError("metric_set() needs at least one metric, such as accuracy.")
    for candidate in metrics:
        check_type("metrics", candidate, Metric, "metrics such as accuracy, each as its own argument")
    if len({candidate.needs.numbers for candidate in metrics}) > 1:
        raise ArgumentError(
            f"A set cannot mix regression and classification metrics, as {listing(metrics)} do."
        )
    return MetricSet(tuple(dict.fromkeys(metrics)))


def _joint_needs(metrics: Sequence[Metric]) -> Needs:
    return Needs(*map(any, zip(*(attrs.astuple(metric.needs) for metric in metrics), strict=True)))
