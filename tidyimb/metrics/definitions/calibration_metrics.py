"""Metrics of whether probabilities mean what they say."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.curves.risks import Risks
from tidyimb.metrics.metric import ONE_CLASS, Direction, Metric, average_classes, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ScoredClasses

_ANY = (-math.inf, math.inf)


@attrs.frozen
class _OfRisks:
    """The scorer of a metric of one class's probabilities."""

    measure: Callable[[Risks], float]

    def __call__(self, scored: ScoredClasses, estimator: str) -> Floats | float:
        if estimator == "binary":
            return self.measure(Risks.of(scored, 0))
        scored = attrs.evolve(scored, probabilities=scored.all_probabilities())
        values = np.array([self.measure(Risks.of(scored, level)) for level in range(len(scored.levels))])
        return average_classes(values, scored.class_totals, scored.levels, estimator)


def _calibration(
    direction: Direction, range: tuple[float, float], undefined_when: str
) -> Callable[[Callable[[Risks], float]], Metric]:
    return metric(
        direction,
        MetricInputs(scores=True, probabilities=True, event=True),
        range=range,
        estimators=("macro", "macro_weighted"),
        undefined_when=undefined_when,
        adapt=_OfRisks,
    )


@_calibration("zero", _ANY, ONE_CLASS)
def cal_intercept(risks: Risks) -> float:
    """Calibration in the large: the intercept of a logistic regression with the predicted log-odds as its offset.

    It can be any number, and nearer to 0 is better. Below 0 the probabilities are too high, as they are after a
    sampler or class weights. Adding it to the log-odds would make the probabilities add up to the number of events.
    With more than two classes, name an `event`, since in an average one class's excess cancels another's lack. See
    also :func:`oe_ratio` and :func:`cal_slope`.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0], ".pred_1": [0.5, 0.5, 0.5, 0.5]})
    >>> round(ti.cal_intercept(rows, "y")[".estimate"].item(), 3)
    -1.099
    >>> round(ti.cal_intercept_vec([1] + [0] * 99, [0.5] * 100), 1)  # as if trained on balanced classes
    -4.6
    """
    return risks.intercept()


@_calibration("one", _ANY, "the probabilities are constant or separate the classes, or a class has no rows")
def cal_slope(risks: Risks) -> float:
    """The slope of a logistic regression of the outcome on the predicted log-odds.

    It can be any number, and nearer to 1 is better. Below 1 the probabilities are too extreme, as an overfitted
    model's are, and above 1 they are too timid. It does not see the shift that a sampler causes, which
    :func:`cal_intercept` does, and it is noisy with few events. A probability of exactly 0 counts as half the least
    other one, and likewise for 1.

    References:
        Cox (1958), "Two further applications of a model for binary regression".

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0, 1, 1, 1, 0], ".pred_1": [0.1] * 4 + [0.9] * 4})
    >>> round(ti.cal_slope(rows, "y")[".estimate"].item(), 3)
    0.5
    >>> round(ti.cal_slope_vec(rows["y"], [0.25] * 4 + [0.75] * 4), 3)
    1.0
    """
    return risks.slope()


@_calibration("one", (0, math.inf), "every probability is 0")
def oe_ratio(risks: Risks) -> float:
    """The number of events that were observed, over the number that the probabilities expect: `events / sum(p)`.

    It runs from 0 up, and nearer to 1 is better. Below 1 the probabilities are too high, as they are after a sampler
    or class weights. Being a ratio, it shows errors in small probabilities that a difference would hide. See also
    :func:`cal_intercept`.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0], ".pred_1": [0.5, 0.5, 0.5, 0.5]})
    >>> round(ti.oe_ratio(rows, "y")[".estimate"].item(), 3)
    0.5
    >>> ti.oe_ratio_vec([1] + [0] * 99, [0.5] * 100)  # as if trained on balanced classes
    0.02
    """
    expected = risks.mean(risks.p)
    return risks.mean(risks.is_event) / expected if expected else math.nan


@_calibration("minimize", (0, 1), ONE_CLASS)
def ici(risks: Risks) -> float:
    """The integrated calibration index: the mean distance between a row's probability and :func:`cal_curve`.

    It runs from 0 to 1, and lower is better. With rare events it is small because the probabilities are, so read it
    against the share of events. Noise in the curve keeps it above 0 even for perfect probabilities, so compare it
    only between samples of one size. The paper uses loess for the curve, which gives a slightly different figure.

    References:
        Austin and Steyerberg (2019), "The Integrated Calibration Index (ICI) and related metrics for quantifying the
        calibration of logistic regression models".

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0], ".pred_1": [0.5, 0.5, 0.5, 0.5]})
    >>> round(ti.ici(rows, "y")[".estimate"].item(), 3)
    0.25
    >>> round(ti.ici_vec([1, 0, 0, 0], [0.25] * 4), 3)
    0.0
    """
    return risks.mean(np.abs(risks.smoothed() - risks.p)) if risks.has_both_classes else math.nan
