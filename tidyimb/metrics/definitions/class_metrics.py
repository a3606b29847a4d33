"""Class metrics of the whole confusion table."""

import math
from typing import Any

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf
from tidyimb.metrics.definitions.costs import Costs, total_cost
from tidyimb.metrics.metric import metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ConfusionTables

_CLASSES = MetricInputs(classes=True)
_CELLS = (-2, -1)
_POWERS = {"none": 0, "linear": 1, "quadratic": 2}


@metric("maximize", _CLASSES)
def accuracy(tables: ConfusionTables, estimator: str) -> Any:
    """The share of rows whose class is predicted correctly."""
    return _correct(tables) / tables.counts.sum(axis=_CELLS)


@metric("maximize", _CLASSES, range=(-1, 1), undefined_when="truth and predictions are all of one class")
def kap(tables: ConfusionTables, estimator: str, *, weighting: str = "none") -> Any:
    """Cohen's kappa, agreement beyond chance. Give it two models' classes to measure their agreement.

    For ordered classes, `weighting` can be "linear" or "quadratic", so that near misses count for less.
    """
    OneOf(*_POWERS).check("weighting", weighting)
    ranks = np.array([tables.order.index(level) for level in tables.levels])
    distance = np.abs(ranks[:, None] - ranks)
    penalties = np.where(distance > 0, distance ** _POWERS[weighting], 0)
    predicted, actual = tables.counts.sum(axis=-1), tables.counts.sum(axis=-2)
    by_chance = ((predicted @ penalties) * actual).sum(axis=-1) / actual.sum(axis=-1)
    return 1 - (tables.counts * penalties).sum(axis=_CELLS) / by_chance


@metric(
    "maximize", _CLASSES, range=(-1, 1), undefined_when="the truth or the predictions are all of one class"
)
def mcc(tables: ConfusionTables, estimator: str) -> Any:
    """Matthews' correlation between predicted and true classes."""
    predicted, actual = tables.counts.sum(axis=-1), tables.counts.sum(axis=-2)
    spreads = [
        (side * (side.sum(axis=-1, keepdims=True) - side)).sum(axis=-1) for side in (predicted, actual)
    ]
    covariance = _correct(tables) * actual.sum(axis=-1) - (predicted * actual).sum(axis=-1)
    return np.where(spreads[0] * spreads[1] > 0, covariance / np.sqrt(spreads[0] * spreads[1]), np.nan)


@metric("maximize", _CLASSES, undefined_when="a class has no rows")
def g_mean(tables: ConfusionTables, estimator: str) -> Any:
    """The geometric mean of the classes' recalls, which for two is the root of sensitivity times specificity."""
    recalls = tables.counts.diagonal(axis1=-2, axis2=-1) / tables.counts.sum(axis=-2)
    return np.exp(np.log(recalls).mean(axis=-1))


@metric("minimize", MetricInputs(classes=True, event=True), range=(-math.inf, math.inf))
def decision_cost(tables: ConfusionTables, estimator: str, *, costs: "Costs | None" = None) -> Any:
    """The mean cost of the predicted classes, with `costs` as in `classification_cost`.

    A cost may also be the name of a column, as in `{"fn": "amount", "fp": 5}`, or a :func:`row_cost`. With the key
    "equivocal", a row in a tailor's equivocal zone has that cost in place of any other.
    """
    return total_cost(tables, costs) / tables.counts.sum(axis=_CELLS)


def _correct(tables: ConfusionTables) -> Floats:
    right: Floats = tables.counts.trace(axis1=-2, axis2=-1)
    return right
