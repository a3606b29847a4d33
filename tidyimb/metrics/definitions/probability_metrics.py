"""Metrics of predicted probabilities."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.definitions.costs import Costs, cost_matrix
from tidyimb.metrics.metric import Metric, average_classes, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.metrics.tables import ScoreTable

_EPSILON = float(np.finfo(np.float64).eps)
_PROBABILITIES = MetricInputs(scores=True, probabilities=True)
_AVERAGES = ("macro", "macro_weighted")
_ONE_CLASS = "the rows are all of one class"


@attrs.frozen
class Area:
    """The scorer of a metric that is read off the sorted-score table."""

    of_table: Callable[..., Floats]  # takes the table and the options

    def __call__(self, scored: ScoredClasses, estimator: str, **options: Any) -> Floats | float:
        if estimator == "binary":
            return self.of_table(scored.score_table(), **options)
        scored = attrs.evolve(scored, probabilities=scored.all_probabilities())
        if estimator == "hand_till":
            return self._over_pairs(scored)
        tables = map(scored.score_table, range(len(scored.levels)))
        areas = np.array([self.of_table(table, **options) for table in tables])
        return average_classes(areas, scored.class_totals, scored.levels, estimator)

    def _over_pairs(self, scored: ScoredClasses) -> float:
        areas = []
        for level, rival in itertools.permutations(np.flatnonzero(scored.class_totals), 2):
            pair = np.flatnonzero((scored.truth == level) | (scored.truth == rival))
            weights = None if scored.weights is None else scored.weights[pair]
            table = ScoreTable.of(scored.probabilities[level][pair], scored.truth[pair] == level, weights)
            areas.append(self.of_table(table))
        return float(np.mean(areas)) if areas else math.nan


@attrs.frozen
class MeanLoss:
    """The scorer of a metric that is the mean of a loss for each row."""

    terms: Callable[..., Iterable[Floats]]  # arrays that add up to each row's loss

    def __call__(self, scored: ScoredClasses, estimator: str, **options: Any) -> float:
        return sum(map(scored.mean, self.terms(scored, estimator, **options)))

    def of_rows(self, scored: ScoredClasses, estimator: str, **options: Any) -> Floats | float:
        return sum(self.terms(scored, estimator, **options))


def area(
    undefined_when: str,
    *,
    of_event: bool,
    estimators: tuple[str, ...] = _AVERAGES,
    range: tuple[float, float] = (0, 1),
) -> Callable[[Callable[..., Floats]], Metric]:
    """Turn a function of the sorted-score table into a metric."""
    needs = MetricInputs(scores=True, event=of_event)
    return metric(
        "maximize", needs, range=range, estimators=estimators, undefined_when=undefined_when, adapt=Area
    )


@area(_ONE_CLASS, of_event=False, estimators=("hand_till", *_AVERAGES))
def roc_auc(table: ScoreTable) -> Floats:
    """The area under the ROC curve, which is the chance that an event gets a higher score than another row.

    More than two classes are averaged over pairs (Hand and Till, 2001), or with case weights one against
    the rest.
    """
    return table.roc_area()


@area(_ONE_CLASS, of_event=False, range=(-1, 1))
def gain_capture(table: ScoreTable) -> Floats:
    """The area between the gain curve and chance, as a share of the most possible. It is the Gini coefficient."""
    return 2 * table.roc_area() - 1


@area("no row is an event", of_event=True)
def average_precision(table: ScoreTable) -> Floats:
    """The mean of the precision at each event's score. A model that knows nothing gets the share of events."""
    return table.average_precision()


@area("no row is an event", of_event=True)
def pr_auc(table: ScoreTable) -> Floats:
    """The area under the precision-recall curve, by trapezoids, as in R.

    Ties flatter it. A constant score gets 0.51 when 2% of rows are events, so rank models by `average_precision`.
    """
    return table.pr_area()


@metric("minimize", _PROBABILITIES, adapt=MeanLoss)
def brier_class(scored: ScoredClasses, estimator: str) -> Iterable[Floats]:
    """The mean squared error of the probabilities.

    With more than two classes it is half the sum over classes, as in R, so that it stays between 0 and 1.
    Textbooks often leave the half out.
    """
    if estimator == "binary":
        return [(1 - scored.true_class_probability) ** 2]
    return ((p - (scored.truth == level)) ** 2 / 2 for level, p in enumerate(scored.probabilities))


@metric("minimize", _PROBABILITIES, range=(0, math.inf), adapt=MeanLoss)
def mn_log_loss(scored: ScoredClasses, estimator: str, *, sum: bool = False) -> Iterable[Floats]:
    """Minus the mean log of the probability given to the true class; with `sum=True`, minus the sum."""
    losses = -np.log(scored.true_class_probability.clip(_EPSILON, 1 - _EPSILON))
    return [losses * float(scored.class_totals.sum()) if sum else losses]


@metric("minimize", attrs.evolve(_PROBABILITIES, event=True), range=(0, math.inf), adapt=MeanLoss)
def classification_cost(
    scored: ScoredClasses, estimator: str, *, costs: "Costs | None" = None
) -> Iterable[Floats]:
    """The mean cost if each row's class were drawn with its predicted probabilities, as in R.

    By default every mistake costs 1. `costs` is R's frame of `truth`, `estimate` and `cost`, or a mapping from
    `(truth, estimate)` pairs; pairs left out cost 0. For two classes it may be `{"fn": 10, "fp": 1}`, where a
    mistake left out costs 1. For the cost of the decisions made, use `decision_cost`.
    """
    probabilities, matrix = scored.all_probabilities(), cost_matrix(costs, scored.levels)
    return (p * row[scored.truth] for p, row in zip(probabilities, matrix, strict=True))
