"""Class metrics that are a formula for one class against the rest. More classes are averaged."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, POSITIVE
from tidyimb.metrics.metric import Direction, Metric, average_classes, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ConfusionTables
from tidyimb.metrics.tables import Counts

_ONE_CLASS = "the rows are all of one class"


@attrs.frozen
class _Averaged:
    formula: Callable[..., Floats]
    columns: tuple[str, ...] = ()  # whose sums the formula takes after the counts

    def __call__(self, tables: ConfusionTables, estimator: str, **options: Any) -> Floats:
        cells = [tables.counts, *map(tables.sum_of, self.columns)]
        if estimator == "binary":
            return self.formula(*map(Counts.of_event, cells), **options)
        counts, *sums = map(Counts.per_class, cells)
        if estimator == "micro":
            return self.formula(*map(Counts.pooled, [counts, *sums]), **options)
        return average_classes(
            self.formula(counts, *sums, **options), counts.tp + counts.fn, tables.levels, estimator
        )


def rate(
    undefined_when: str, direction: Direction = "maximize", range: tuple[float, float] = (0, 1)
) -> Callable[[Callable[..., Floats]], Metric]:
    needs, estimators = MetricInputs(classes=True, event=True), ("macro", "macro_weighted", "micro")
    return metric(
        direction, needs, range=range, estimators=estimators, undefined_when=undefined_when, adapt=_Averaged
    )


def _sensitivity(counts: Counts) -> Floats:
    return counts.tp / (counts.tp + counts.fn)


def _specificity(counts: Counts) -> Floats:
    return counts.tn / (counts.tn + counts.fp)


def _at_prevalence(counts: Counts, prevalence: float | None) -> Counts:
    """The counts that the same test would give where events have this share."""
    if prevalence is None:
        return counts
    OPEN_PROPORTION.check("prevalence", prevalence)
    tp, tn = _sensitivity(counts) * prevalence, _specificity(counts) * (1 - prevalence)
    return Counts(tp, 1 - prevalence - tn, prevalence - tp, tn)


@rate("no row is predicted to be an event")
def precision(counts: Counts) -> Floats:
    """The share of predicted events that are events."""
    return counts.tp / (counts.tp + counts.fp)


@rate("no row is an event")
def recall(counts: Counts) -> Floats:
    """The share of events that are predicted to be events."""
    return _sensitivity(counts)


sens = attrs.evolve(recall, name="sens", doc="Sensitivity, which is `recall`.")
sensitivity = attrs.evolve(sens, name="sensitivity")


@rate("every row is an event")
def spec(counts: Counts) -> Floats:
    """Specificity, the share of the other rows that are not predicted to be events."""
    return _specificity(counts)


specificity = attrs.evolve(spec, name="specificity")


@rate("no row is predicted to be an event")
def ppv(counts: Counts, *, prevalence: float | None = None) -> Floats:
    """The positive predictive value, which is `precision`; or what it would be at another `prevalence`."""
    counts = _at_prevalence(counts, prevalence)
    return counts.tp / (counts.tp + counts.fp)


@rate("every row is predicted to be an event")
def npv(counts: Counts, *, prevalence: float | None = None) -> Floats:
    """The negative predictive value, the share of predicted non-events that are correct. It takes `prevalence` too."""
    counts = _at_prevalence(counts, prevalence)
    return counts.tn / (counts.tn + counts.fn)


@rate("no row is an event")
def f_meas(counts: Counts, *, beta: float = 1) -> Floats:
    """The harmonic mean of precision and recall, in which recall counts `beta` times as much.

    It is 0 when there are events and none is found, even if none is predicted.
    """
    POSITIVE.check("beta", beta)
    events = counts.tp + counts.fn
    return np.where(
        events > 0, (1 + beta**2) * counts.tp / (beta**2 * events + counts.tp + counts.fp), np.nan
    )


@rate(_ONE_CLASS)
def bal_accuracy(counts: Counts) -> Floats:
    """The mean of sensitivity and specificity. With more classes it is averaged, and is not the mean recall."""
    return (_sensitivity(counts) + _specificity(counts)) / 2


@rate(_ONE_CLASS, range=(-1, 1))
def j_index(counts: Counts) -> Floats:
    """Youden's J, sensitivity plus specificity minus 1."""
    return _sensitivity(counts) + _specificity(counts) - 1


@rate("there are no rows")
def detection_prevalence(counts: Counts) -> Floats:
    """The share of rows that are predicted to be events."""
    return (counts.tp + counts.fp) / (counts.tp + counts.fp + counts.fn + counts.tn)
