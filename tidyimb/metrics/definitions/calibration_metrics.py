"""Metrics of whether probabilities mean what they say."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.curves.risks import Risks
from tidyimb.metrics.metric import Direction, Metric, average_classes, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ScoredClasses

_ANY = (-math.inf, math.inf)
_ONE_CLASS = "the rows are all of one class"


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


@_calibration("zero", _ANY, _ONE_CLASS)
def cal_intercept(risks: Risks) -> float:
    """Calibration in the large: the intercept of a logistic regression with the predicted log-odds as its offset.

    0 is best. Below 0 the probabilities are too high, as they are after a sampler. With more than two classes, name
    an `event`, since in an average one class's excess cancels another's lack.

    >>> round(ti.cal_intercept.vec([1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5]), 4)
    -1.0986
    """
    return risks.intercept()


@_calibration("one", _ANY, "the probabilities are constant or separate the classes, or a class has no rows")
def cal_slope(risks: Risks) -> float:
    """The slope of a logistic regression on the predicted log-odds (Cox, 1958).

    1 is best. Below 1 the probabilities are too extreme, as an overfitted model's are. A probability of exactly 0
    counts as half the least other one, and likewise for 1.

    >>> round(ti.cal_slope.vec([1, 0, 0, 0, 1, 1, 1, 0], [0.1] * 4 + [0.9] * 4), 4)
    0.5
    """
    return risks.slope()


@_calibration("one", (0, math.inf), "every probability is 0")
def oe_ratio(risks: Risks) -> float:
    """The number of events that were observed, over the number that the probabilities expect. 1 is best.

    >>> ti.oe_ratio.vec([1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5])
    0.5
    """
    expected = risks.mean(risks.p)
    return risks.mean(risks.is_event) / expected if expected else math.nan


@_calibration("minimize", (0, 1), _ONE_CLASS)
def ici(risks: Risks) -> float:
    """The integrated calibration index: the mean distance between a row's probability and :func:`cal_curve`.

    Austin and Steyerberg (2019) define it with loess, which gives a slightly different figure. Noise in the curve
    keeps it above 0 even for perfect probabilities, so compare it only between samples of one size.

    >>> round(ti.ici.vec([1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5]), 4)
    0.25
    """
    return risks.mean(np.abs(risks.smoothed() - risks.p)) if risks.has_both_classes else math.nan
