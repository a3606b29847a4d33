"""Metrics of predicted probabilities."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.definitions.costs import Costs, cost_matrix
from tidyimb.metrics.metric import NO_EVENT, ONE_CLASS, Metric, average_classes, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.metrics.tables import ScoreTable

_EPSILON = float(np.finfo(np.float64).eps)
_PROBABILITIES = MetricInputs(scores=True, probabilities=True)
_AVERAGES = ("macro", "macro_weighted")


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


@area(ONE_CLASS, of_event=False, estimators=("hand_till", *_AVERAGES))
def roc_auc(table: ScoreTable) -> Floats:
    """The area under the ROC curve, which is the chance that an event gets a higher score than another row.

    A tie counts as half. It runs from 0 to 1, and higher is better. Guessing gives 0.5. It needs no threshold and
    does not depend on the class balance. So with rare events it can be high although most flagged rows are false
    alarms, which :func:`average_precision` shows. It ignores calibration. :func:`roc_curve` gives the curve.

    More than two classes are averaged over pairs ("hand_till"), or with case weights each against the rest.

    References:
        Hand and Till (2001), "A simple generalisation of the area under the ROC curve for multiple class
        classification problems".

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.roc_auc(rows, "y")[".estimate"].item(), 3)
    0.833
    >>> ti.roc_auc_vec([1] + [0] * 99, [0.01] * 100)
    0.5
    """
    return table.roc_area()


@area(ONE_CLASS, of_event=False, range=(-1, 1))
def gain_capture(table: ScoreTable) -> Floats:
    """The area between the gain curve and chance, as a share of the most possible: `2 * roc_auc - 1`.

    Credit scoring calls it the Gini coefficient or the accuracy ratio. It runs from -1 to 1, and higher is better.
    Guessing gives 0. Like :func:`roc_auc`, it does not depend on the class balance. :func:`gain_curve` gives the
    curve.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.gain_capture(rows, "y")[".estimate"].item(), 3)
    0.667
    >>> ti.gain_capture_vec([1] + [0] * 99, [0.01] * 100)
    0.0
    """
    return 2 * table.roc_area() - 1


@area(NO_EVENT, of_event=True)
def average_precision(table: ScoreTable) -> Floats:
    """The mean, over the events, of the precision among the rows that score at least as high as that event.

    It is the area under the steps of :func:`pr_curve`. It runs from 0 to 1, and higher is better. It needs no
    threshold, and looks mainly at the top of the ranking, which makes it a good default for rare events. Guessing
    gives the share of events, so compare it with that share, and only between data with the same one.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.average_precision(rows, "y")[".estimate"].item(), 3)
    0.833
    >>> ti.average_precision_vec([1] + [0] * 99, [0.01] * 100)
    0.01
    """
    return table.average_precision()


@area(NO_EVENT, of_event=True)
def pr_auc(table: ScoreTable) -> Floats:
    """The area under the precision-recall curve, by trapezoids, as in R.

    It runs from 0 to 1, and higher is better. It falls as events get rarer. The curve starts at a precision of 1 and
    its points are joined by straight lines, so tied scores flatter it: a constant score gets over 0.5 however rare
    the events are. Rank models by :func:`average_precision` instead. :func:`pr_curve` gives the curve.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.pr_auc(rows, "y")[".estimate"].item(), 3)
    0.792
    >>> ti.pr_auc_vec([1] + [0] * 99, [0.01] * 100)
    0.505
    """
    return table.pr_area()


@metric("minimize", _PROBABILITIES, adapt=MeanLoss)
def brier_class(scored: ScoredClasses, estimator: str) -> Iterable[Floats]:
    """The Brier score, the mean squared error of the probabilities: `mean((is_event - p)²)`.

    It runs from 0 to 1, and lower is better. It rewards both ranking and calibration, so samplers and class weights
    make it worse. With rare events it is small for any calibrated model: always predicting the share of events, s,
    gives `s * (1 - s)`. Compare it with that figure.

    With more than two classes it is half the sum over classes, as in R, so that it stays between 0 and 1. Textbooks
    often leave the half out.

    References:
        Brier (1950), "Verification of forecasts expressed in terms of probability".

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.brier_class(rows, "y")[".estimate"].item(), 3)
    0.156
    >>> round(ti.brier_class_vec([1] + [0] * 99, [0.01] * 100), 4)
    0.0099
    """
    if estimator == "binary":
        return [(1 - scored.true_class_probability) ** 2]
    return ((p - (scored.truth == level)) ** 2 / 2 for level, p in enumerate(scored.probabilities))


@metric("minimize", _PROBABILITIES, range=(0, math.inf), adapt=MeanLoss)
def mn_log_loss(scored: ScoredClasses, estimator: str, *, sum: bool = False) -> Iterable[Floats]:
    """The log loss: `-mean(log(p))`, where p is the probability given to a row's true class.

    It runs from 0 up, and lower is better. It rewards both ranking and calibration, and punishes a confident mistake
    far more than :func:`brier_class` does. A probability of 0 counts as about 2e-16. With rare events it is small
    for any calibrated model, so compare it with that of always predicting the share of events.

    Args:
        sum: Give the sum over the rows instead of the mean.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.mn_log_loss(rows, "y")[".estimate"].item(), 3)
    0.453
    >>> round(ti.mn_log_loss_vec([1] + [0] * 99, [0.01] * 100), 3)
    0.056
    """
    losses = -np.log(scored.true_class_probability.clip(_EPSILON, 1 - _EPSILON))
    return [losses * float(scored.class_totals.sum()) if sum else losses]


@metric("minimize", attrs.evolve(_PROBABILITIES, event=True), range=(0, math.inf), adapt=MeanLoss)
def classification_cost(
    scored: ScoredClasses, estimator: str, *, costs: "Costs | None" = None
) -> Iterable[Floats]:
    """The mean cost if each row's class were drawn with its predicted probabilities, as in R.

    A row costs the sum, over the classes, of its probability of that class times the cost of predicting it. The
    result is in the units of the costs, and lower is better. With rare events and equal costs it favours
    probabilities of 0, so set the costs. It rewards extreme probabilities over true ones. For the cost of the
    decisions made, use :func:`decision_cost`.

    Args:
        costs: By default every mistake costs 1. For two classes, a mapping with any of the keys "fn", "fp", "tp" and
            "tn", in which a mistake that is left out costs 1. For any number of classes, a mapping from `(truth,
            estimate)` pairs, or R's frame of `truth`, `estimate` and `cost`, in which a pair that is left out costs
            0.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.classification_cost(rows, "y", costs={"fn": 10, "fp": 1})[".estimate"].item(), 3)
    1.58
    >>> ti.classification_cost_vec([1, 0], [0.5, 0.5])
    0.5
    """
    probabilities, matrix = scored.all_probabilities(), cost_matrix(costs, scored.levels)
    return (p * row[scored.truth] for p, row in zip(probabilities, matrix, strict=True))
