"""Metrics for regression."""

import math

import numpy as np

from tidyimb.metrics.metric import metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ScoredNumbers

_NUMBERS = MetricInputs(numbers=True)


@metric("minimize", _NUMBERS, range=(0, math.inf))
def rmse(scored: ScoredNumbers, estimator: str) -> float:
    """The root mean squared error: `sqrt(mean((truth - estimate)²))`.

    It is in the units of the outcome, runs from 0 up, and lower is better. Large errors count most, so a few rare,
    extreme outcomes can decide it. :func:`mae` is less sensitive to those.

    >>> rows = pl.DataFrame({"y": [1.0, 2.0, 3.0, 4.0], ".pred": [1.0, 2.0, 3.0, 8.0]})
    >>> round(ti.rmse(rows, "y")[".estimate"].item(), 3)
    2.0
    >>> ti.rmse_vec([1, 2], [4, 5])
    3.0
    """
    return math.sqrt(scored.mean_errors[1])


@metric("minimize", _NUMBERS, range=(0, math.inf))
def mae(scored: ScoredNumbers, estimator: str) -> float:
    """The mean absolute error: `mean(abs(truth - estimate))`.

    It is in the units of the outcome, runs from 0 up, and lower is better. It is lowest for a model that predicts
    the median, so with a skewed outcome it can favour one that ignores the rare large values. See also :func:`rmse`.

    >>> rows = pl.DataFrame({"y": [1.0, 2.0, 3.0, 4.0], ".pred": [1.0, 2.0, 3.0, 8.0]})
    >>> round(ti.mae(rows, "y")[".estimate"].item(), 3)
    1.0
    >>> ti.mae_vec([1, 2], [4, 5])
    3.0
    """
    return scored.mean_errors[0]


@metric("maximize", _NUMBERS, undefined_when="the truth or the prediction is constant")
def rsq(scored: ScoredNumbers, estimator: str) -> float:
    """The squared correlation of truth and prediction, as in R.

    It runs from 0 to 1, and higher is better. Unlike scikit-learn's R², it is blind to a bias or a wrong scale, so
    read it with :func:`rmse`. A few extreme outcomes can decide it. It is null if the predictions are constant.

    >>> rows = pl.DataFrame({"y": [1.0, 2.0, 3.0, 4.0], ".pred": [1.0, 2.0, 3.0, 8.0]})
    >>> round(ti.rsq(rows, "y")[".estimate"].item(), 3)
    0.834
    >>> ti.rsq_vec([1, 2, 3], [101, 102, 103])
    1.0
    """
    if not (np.ptp(scored.truth) and np.ptp(scored.predicted)):
        return math.nan
    truth, predicted = (values - scored.mean(values) for values in (scored.truth, scored.predicted))
    variances = scored.mean(truth**2) * scored.mean(predicted**2)
    return float(np.divide(scored.mean(truth * predicted) ** 2, variances))
