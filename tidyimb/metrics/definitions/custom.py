"""Metrics of your own."""

import math
from collections.abc import Callable, Sequence
from typing import Any, get_args

import attrs
import numpy as np

from tidyimb.core.checks import OneOf, check_keywords, check_type, public
from tidyimb.data.frames import snapshot
from tidyimb.metrics.definitions.rates import rate
from tidyimb.metrics.metric import Direction, Metric, average_classes, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ScoredClasses, ScoredNumbers

_ANY = (-math.inf, math.inf)


def metric_tweak(name: str, metric: Metric, /, *, estimator: str | None = None, **options: Any) -> Metric:
    """A metric under a new `name`, with its options or its `estimator` set.

    >>> f2 = ti.metric_tweak("f2", ti.f_meas, beta=2)
    >>> round(f2.vec([1, 1, 0, 0], [1, 0, 0, 0]), 4)
    0.5556
    """
    check_type("name", name, str, "text, before the metric")
    check_type("metric", metric, Metric, "one metric, such as f_meas")
    check_keywords(metric.name, options, [*metric.options, "estimator"])
    OneOf(None, "binary", *metric.estimators).check("estimator", estimator)
    return attrs.evolve(
        metric._with_options(snapshot(options)),
        name=name,
        fixed_estimator=estimator or metric.fixed_estimator,
    )


@public
def new_class_metric(
    function: Callable[..., Any],
    direction: Direction,
    name: str | None = None,
    *,
    columns: str | Sequence[str] = (),
) -> Metric:
    """A metric from a formula of :class:`Counts`, which has the arrays `tp`, `fp`, `fn` and `tn`.

    It then has weights, averages over classes, intervals and threshold searches like any other. The function's
    keyword-only arguments become its options, and `name` defaults to the function's. `direction` says which values
    are best: "maximize", "minimize", or "zero" or "one" for a metric that can be too high or too low.

    >>> def miss_rate(counts):
    ...     return counts.fn / (counts.tp + counts.fn)
    >>> ti.new_class_metric(miss_rate, "minimize").vec([1, 1, 0, 0], [1, 0, 0, 0])
    0.5

    For each of the numeric `columns`, the function gets one more :class:`Counts`, of that column's sums:

    >>> def value_recall(counts, amount):
    ...     return amount.tp / (amount.tp + amount.fn)
    >>> rows = pl.DataFrame({"y": [1, 1, 0], ".pred_class": [1, 0, 0], "amount": [300, 100, 50]})
    >>> ti.new_class_metric(value_recall, "maximize", columns="amount")(rows, "y")[".estimate"].item()
    0.75
    """
    return _user_metric(
        function, direction, name, rate("it is undefined for these rows", direction, _ANY), columns
    )


@public
def new_prob_metric(
    function: Callable[..., float],
    direction: Direction,
    name: str | None = None,
    *,
    columns: str | Sequence[str] = (),
) -> Metric:
    """A metric from `function(is_event, probability, weights)`, which takes three arrays.

    With more than two classes and no named event, each is scored against the rest and the results are averaged.
    For each of `columns`, the function gets one more array, of that column's values. `direction` and `name` are as
    in :func:`new_class_metric`.
    """
    needs, estimators = MetricInputs(scores=True, event=True), ("macro", "macro_weighted")
    define = metric(direction, needs, range=_ANY, estimators=estimators, adapt=_ProbabilityScorer)
    return _user_metric(function, direction, name, define, columns)


@public
def new_numeric_metric(
    function: Callable[..., float],
    direction: Direction,
    name: str | None = None,
    *,
    columns: str | Sequence[str] = (),
) -> Metric:
    """A regression metric from `function(truth, estimate, weights)`, which takes three arrays.

    For each of `columns`, the function gets one more array, of that column's values. `direction` and `name` are as
    in :func:`new_class_metric`.
    """
    define = metric(direction, MetricInputs(numbers=True), range=_ANY, adapt=_NumericScorer)
    return _user_metric(function, direction, name, define, columns)


def _user_metric(
    function: object,
    direction: str,
    name: str | None,
    define: Callable[[Any], Metric],
    columns: str | Sequence[str],
) -> Metric:
    OneOf(*get_args(Direction)).check("direction", direction)
    check_type("function", function, Callable, "a function")  # type: ignore[arg-type]
    check_type("columns", columns, (str, list, tuple), "a column's name or a list of names")
    names = (columns,) if isinstance(columns, str) else tuple(columns)
    for column in names:
        check_type("each of columns", column, str, "a column's name")
    defined = define(function)
    scorer: Any = defined.scorer
    return attrs.evolve(
        defined, name=name or defined.name, scorer=attrs.evolve(scorer, columns=names), reads=names
    )


@attrs.frozen
class _ProbabilityScorer:
    function: Callable[..., float]
    columns: tuple[str, ...] = ()

    def __call__(self, scored: ScoredClasses, estimator: str, **options: Any) -> Any:
        weights = np.ones(len(scored.truth)) if scored.weights is None else scored.weights
        others = [*map(scored.column, self.columns)]
        if estimator == "binary":
            return self.function(scored.truth == 0, scored.probabilities[0], weights, *others, **options)
        values = [
            self.function(scored.truth == level, p, weights, *others, **options)
            for level, p in enumerate(scored.all_probabilities())
        ]
        return average_classes(np.array(values), scored.class_totals, scored.levels, estimator)


@attrs.frozen
class _NumericScorer:
    function: Callable[..., float]
    columns: tuple[str, ...] = ()

    def __call__(self, scored: ScoredNumbers, estimator: str, **options: Any) -> float:
        weights = np.ones(len(scored.truth)) if scored.weights is None else scored.weights
        return self.function(
            scored.truth, scored.predicted, weights, *map(scored.column, self.columns), **options
        )
