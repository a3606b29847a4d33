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
    """The share of rows whose class is predicted correctly. For two classes it is `(tp + tn) / n`.

    It runs from 0 to 1, and higher is better. With rare events it misleads, because always naming the commonest
    class scores that class's share. Compare it with that figure, or use :func:`bal_accuracy`, :func:`mcc` or
    :func:`f_meas`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.accuracy(rows, "y")[".estimate"].item(), 3)
    0.85
    >>> ti.accuracy_vec([1] + [0] * 99, [0] * 100)  # it never finds the event
    0.99
    """
    return _correct(tables) / tables.counts.sum(axis=_CELLS)


@metric("maximize", _CLASSES, range=(-1, 1), undefined_when="truth and predictions are all of one class")
def kap(tables: ConfusionTables, estimator: str, *, weighting: str = "none") -> Any:
    """Cohen's kappa, the agreement beyond chance: `(accuracy - chance) / (1 - chance)`.

    Chance is the accuracy of guessing each class as often as the model predicts it. Kappa runs from -1 to 1, and
    higher is better. Always naming the commonest class gives 0. It still depends on the class balance, so compare it
    only on like data. Give it two models' classes to measure their agreement.

    Args:
        weighting: For ordered classes, "linear" or "quadratic" counts a mistake by the distance between the two
            levels, or by its square. With "none", all mistakes count alike.

    References:
        Cohen (1960), "A coefficient of agreement for nominal scales".

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.kap(rows, "y")[".estimate"].item(), 3)
    0.571
    >>> ti.kap_vec([1] + [0] * 99, [0] * 100)
    0.0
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
    """Matthews' correlation between predicted and true classes.

    For two classes it is `(tp tn - fp fn) / sqrt((tp + fp) (tp + fn) (tn + fp) (tn + fn))`. It runs from -1 to 1,
    and higher is better. Guessing gives 0 at any class balance, and a high value needs good precision and recall for
    both classes. It does not matter which class is the event. It is null if all predictions are of one class.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.mcc(rows, "y")[".estimate"].item(), 3)
    0.577
    >>> ti.mcc_vec([1, 1, 0, 0], [0, 0, 1, 1])
    -1.0
    """
    predicted, actual = tables.counts.sum(axis=-1), tables.counts.sum(axis=-2)
    spreads = [
        (side * (side.sum(axis=-1, keepdims=True) - side)).sum(axis=-1) for side in (predicted, actual)
    ]
    covariance = _correct(tables) * actual.sum(axis=-1) - (predicted * actual).sum(axis=-1)
    return np.where(spreads[0] * spreads[1] > 0, covariance / np.sqrt(spreads[0] * spreads[1]), np.nan)


@metric("maximize", _CLASSES, undefined_when="a class has no rows")
def g_mean(tables: ConfusionTables, estimator: str) -> Any:
    """The geometric mean of the classes' recalls. For two classes it is `sqrt(sensitivity * specificity)`.

    It runs from 0 to 1, and higher is better. Every class counts equally, however rare it is. Unlike
    :func:`bal_accuracy`, it is 0 as soon as one class is never found.

    References:
        Kubat and Matwin (1997), "Addressing the curse of imbalanced training sets: one-sided selection".

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.g_mean(rows, "y")[".estimate"].item(), 3)
    0.81
    >>> ti.g_mean_vec([1] + [0] * 99, [0] * 100)
    0.0
    """
    recalls = tables.counts.diagonal(axis1=-2, axis2=-1) / tables.counts.sum(axis=-2)
    return np.exp(np.log(recalls).mean(axis=-1))


@metric("minimize", MetricInputs(classes=True, event=True), range=(-math.inf, math.inf))
def decision_cost(tables: ConfusionTables, estimator: str, *, costs: "Costs | None" = None) -> Any:
    """The mean cost of the predicted classes: the sum of each row's cost, over the number of rows.

    It is in the units of the costs, and lower is better. With rare events a miss usually costs far more than a false
    alarm, and this metric lets you say how much more. Compare it with the cost of flagging no row, as
    :func:`money_saved` does. To tune by it, fix its costs with :func:`metric_tweak`.

    Args:
        costs: By default every mistake costs 1. For two classes, a mapping with any of the keys "fn", "fp", "tp" and
            "tn", in which a mistake that is left out costs 1. For any number of classes, a mapping from `(truth,
            estimate)` pairs, or R's frame of `truth`, `estimate` and `cost`, in which a pair that is left out costs
            0. In a frame, a cost may also be the name of a column, as in `{"fn": "amount", "fp": 5}`, or a
            :func:`row_cost`. With the key "equivocal", a row in a tailor's equivocal zone has that cost in place of
            any other.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.decision_cost(rows, "y", costs={"fn": 10, "fp": 1})[".estimate"].item(), 3)
    0.6
    >>> ti.decision_cost_vec([1] + [0] * 99, [0] * 100, costs={"fn": 500})
    5.0
    """
    return total_cost(tables, costs) / tables.counts.sum(axis=_CELLS)


def _correct(tables: ConfusionTables) -> Floats:
    right: Floats = tables.counts.trace(axis1=-2, axis2=-1)
    return right
