"""Metrics of predicted classes. All are read off the confusion table."""

from collections.abc import Callable

from tidyimb.core.arrays import Floats
from tidyimb.metrics.metric import Metric, average_classes, metric
from tidyimb.metrics.request import Needs
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.metrics.tables import Counts

Rate = Callable[..., Floats]


def rate(undefined_when: str) -> Callable[[Rate], Metric]:
    """Make a metric from a formula for one class against the rest."""

    def define(formula: Rate) -> Metric:
        def scorer(scored: ScoredClasses, estimator: str, **options: float) -> float:
            counts = Counts.per_class(scored.confusion)
            values = formula(counts.pooled() if estimator == "micro" else counts, **options)
            if estimator in ("binary", "micro"):
                return float(values[0])
            return average_classes(formula.__name__, values, scored, estimator)

        scorer.__name__, scorer.__doc__ = formula.__name__, formula.__doc__
        scorer.__kwdefaults__ = formula.__kwdefaults__
        needs, estimators = Needs(classes=True, event=True), ("macro", "macro_weighted", "micro")
        return metric("maximize", needs, estimators=estimators, undefined_when=undefined_when)(scorer)

    return define


@metric("maximize", Needs(classes=True))
def accuracy(scored: ScoredClasses, estimator: str) -> float:
    """The share of rows whose class is predicted correctly."""
    return float(scored.confusion.trace() / scored.confusion.sum())


@rate(undefined_when="no row is predicted to be an event")
def precision(counts: Counts) -> Floats:
    """The share of predicted events that are events."""
    return counts.tp / (counts.tp + counts.fp)


@rate(undefined_when="no row is an event")
def recall(counts: Counts) -> Floats:
    """The share of events that are predicted to be events."""
    return counts.tp / (counts.tp + counts.fn)
