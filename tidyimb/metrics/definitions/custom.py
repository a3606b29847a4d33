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
    """A copy of a metric under a new name, with its options or its estimator fixed.

    Use it wherever you pass a metric without calling it, as in tuning or a threshold search, or to have two versions
    in one :func:`metric_set`. A tweak of a built-in metric can be saved with a fit.

    Args:
        name: The new name, which results show in `.metric`.
        metric: The metric to copy, such as :func:`f_meas`.
        estimator: How to average over more than two classes, such as "macro".
        options: The metric's own arguments, such as `beta=2` or `costs`.

    Returns:
        A :class:`Metric`.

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
    """Make a metric of predicted classes from a formula of the confusion table.

    It then has weights, averages over classes, intervals and threshold searches like any other. For probabilities
    use :func:`new_prob_metric`, and for regression :func:`new_numeric_metric`.

    Args:
        function: A function of a :class:`Counts`, which has `tp`, `fp`, `fn` and `tn`. Those are arrays, so use
            arithmetic and NumPy's functions, and not `if`.
        direction: Which values are best: "maximize", "minimize", or "zero" or "one" for a metric that can be too
            high or too low.
        name: Its name in results. By default the function's.
        columns: Numeric columns that it also reads. For each, the function gets one more :class:`Counts`, of that
            column's sums.

    Returns:
        A :class:`Metric`, whose options are the function's keyword-only arguments.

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
    """Make a metric of predicted probabilities from a function of arrays.

    With more than two classes and no named event, each is scored against the rest and the results are averaged. For
    predicted classes use :func:`new_class_metric`.

    Args:
        function: `function(is_event, probability, weights)`, which takes three arrays and returns a number. Without
            case weights, the weights are all 1.
        direction: Which values are best: "maximize", "minimize", or "zero" or "one" for a metric that can be too
            high or too low.
        name: Its name in results. By default the function's.
        columns: Other columns that it reads. For each, the function gets one more array, of that column's values.

    Returns:
        A :class:`Metric`, whose options are the function's keyword-only arguments.

    >>> def mean_risk_of_events(is_event, probability, weights):
    ...     return (weights * probability)[is_event].sum() / weights[is_event].sum()
    >>> ti.new_prob_metric(mean_risk_of_events, "maximize").vec([1, 1, 0], [0.75, 0.25, 0.1])
    0.5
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
    """Make a regression metric from a function of arrays.

    It then works in a :func:`metric_set`, in tuning and in :func:`metric_intervals` like any other.

    Args:
        function: `function(truth, estimate, weights)`, which takes three arrays and returns a number. Without case
            weights, the weights are all 1.
        direction: Which values are best: "maximize", "minimize", or "zero" or "one" for a metric that can be too
            high or too low.
        name: Its name in results. By default the function's.
        columns: Other columns that it reads. For each, the function gets one more array, of that column's values.

    Returns:
        A :class:`Metric`, whose options are the function's keyword-only arguments.

    >>> def bias(truth, estimate, weights):
    ...     return (weights * (estimate - truth)).sum() / weights.sum()
    >>> ti.new_numeric_metric(bias, "zero").vec([1, 2, 3], [2, 2, 5])
    1.0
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
