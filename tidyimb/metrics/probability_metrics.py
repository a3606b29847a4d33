"""Metrics of predicted probabilities."""

import itertools
import math

import numpy as np

from tidyimb.core.errors import ArgumentError
from tidyimb.metrics.metric import average_classes, metric
from tidyimb.metrics.request import Needs
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.metrics.tables import ScoreTable

_EPSILON = float(np.finfo(np.float64).eps)
_PROBABILITIES = Needs(scores=True, probabilities=True)


@metric(
    "maximize",
    Needs(scores=True),
    estimators=("hand_till", "macro", "macro_weighted"),
    undefined_when="the rows are all of one class",
)
def roc_auc(scored: ScoredClasses, estimator: str) -> float:
    """The area under the ROC curve, which is the chance that an event gets a higher score than another row.

    More than two classes are averaged over pairs (Hand and Till, 2001), or with case weights one against
    the rest.
    """
    if estimator == "binary" or len(scored.levels) == 2:
        return scored.score_table().roc_area()
    if scored.event_only:
        raise ArgumentError(f"estimator={estimator!r} averages over classes, so it cannot score one event.")
    if estimator == "hand_till":
        return _hand_till(scored)
    areas = np.array([scored.score_table(level).roc_area() for level in range(len(scored.levels))])
    return average_classes("roc_auc", areas, scored, estimator)


def _hand_till(scored: ScoredClasses) -> float:
    areas = []
    for level, rival in itertools.permutations(np.flatnonzero(scored.class_totals), 2):
        pair = np.flatnonzero((scored.truth == level) | (scored.truth == rival))
        weights = None if scored.weights is None else scored.weights[pair]
        areas.append(
            ScoreTable.of(scored.probabilities[level][pair], scored.truth[pair] == level, weights).roc_area()
        )
    return float(np.mean(areas)) if areas else math.nan


@metric("minimize", _PROBABILITIES)
def brier_class(scored: ScoredClasses, estimator: str) -> float:
    """The mean squared error of the probabilities.

    With more than two classes it is half the sum over classes, as in R, so that it stays between 0 and 1.
    Textbooks often leave the half out.
    """
    errors = [scored.mean((p - (scored.truth == level)) ** 2) for level, p in enumerate(scored.probabilities)]
    return errors[0] if estimator == "binary" else math.fsum(errors) / 2


@metric("minimize", _PROBABILITIES, range=(0, math.inf))
def mn_log_loss(scored: ScoredClasses, estimator: str, *, sum: bool = False) -> float:
    """Minus the mean log of the probability given to the true class; with `sum=True`, minus the sum."""
    of_truth = 1 - scored.probabilities[0]
    for level, probabilities in enumerate(scored.probabilities):
        np.copyto(of_truth, probabilities, where=scored.truth == level)
    loss = -scored.mean(np.log(of_truth.clip(_EPSILON, 1 - _EPSILON)))
    return loss * float(scored.class_totals.sum()) if sum else loss
