"""Metrics of your own."""

import math
from collections.abc import Callable
from typing import Any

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
def new_class_metric(function: Callable[..., Any], direction: Direction, name: str | None = None) -> Metric:
    """A metric from a formula of :class:`Counts`, which has the arrays `tp`, `fp`, `fn` and `tn`.

    It then has weights, averages over classes, intervals and threshold searches like any other. The function's
    keyword-only arguments become its options, and `name` defaults to the function's.

    >>> def miss_rate(counts):
    ...     return counts.fn / (counts.tp + counts.fn)
    >>> ti.new_class_metric(miss_rate, "minimize").vec([1, 1, 0, 0], [1, 0, 0, 0])
    0.5
    """
    return _user_metric(function, direction, name, rate("it is undefined for these rows", direction, _ANY))


@public
def new_prob_metric(function: Callable[..., float], direction: Direction, name: str | None = None) -> Metric:
    """A metric from `function(is_event, probability, weights)`, which takes three arrays.

    With more than two classes and no named event, each is scored against the rest and the results are averaged.
    """
    needs, estimators = MetricInputs(scores=True, event=True), ("macro", "macro_weighted")
    define = metric(direction, needs, range=_ANY, estimators=estimators, adapt=_ProbabilityScorer)
    return _user_metric(function, direction, name, define)


@public
def new_numeric_metric(
    function: Callable[..., float], direction: Direction, name: str | None = None
) -> Metric:
    """A regression metric from `function(truth, estimate, weights)`, which takes three arrays."""
    define = metric(direction, MetricInputs(numbers=True), range=_ANY, adapt=_NumericScorer)
    return _user_metric(function, direction, name, define)


def _user_metric(
    function: object, direction: str, name: str | None, define: Callable[[Any], Metric]
) -> Metric:
    OneOf("maximize", "minimize").check("direction", direction)
    check_type("function", function, Callable, "a function")  # type: ignore[arg-type]
    defined = define(function)
    return attrs.evolve(defined, name=name or defined.name)


@attrs.frozen
class _ProbabilityScorer:
    function: Callable[..., float]

    def __call__(self, scored: ScoredClasses, estimator: str, **options: Any) -> Any:
        weights = np.ones(len(scored.truth)) if scored.weights is None else scored.weights
        if estimator == "binary":
            return self.function(scored.truth == 0, scored.probabilities[0], weights, **options)
        values = [
            self.function(scored.truth == level, p, weights, **options)
            for level, p in enumerate(scored.all_probabilities())
        ]
        return average_classes(np.array(values), scored.class_totals, scored.levels, estimator)


@attrs.frozen
class _NumericScorer:
    function: Callable[..., float]

    def __call__(self, scored: ScoredNumbers, estimator: str, **options: Any) -> float:
        weights = np.ones(len(scored.truth)) if scored.weights is None else scored.weights
        return self.function(scored.truth, scored.predicted, weights, **options)
