"""Metrics for regression."""

import math

import numpy as np

from tidyimb.metrics.metric import metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ScoredNumbers

_NUMBERS = MetricInputs(numbers=True)


@metric("minimize", _NUMBERS, range=(0, math.inf))
def rmse(scored: ScoredNumbers, estimator: str) -> float:
    """The root mean squared error."""
    return math.sqrt(scored.mean_errors[1])


@metric("minimize", _NUMBERS, range=(0, math.inf))
def mae(scored: ScoredNumbers, estimator: str) -> float:
    """The mean absolute error."""
    return scored.mean_errors[0]


@metric("maximize", _NUMBERS, undefined_when="the truth or the prediction is constant")
def rsq(scored: ScoredNumbers, estimator: str) -> float:
    """The squared correlation of truth and prediction, as in R. It is blind to bias, unlike scikit-learn's R²."""
    if not (np.ptp(scored.truth) and np.ptp(scored.predicted)):
        return math.nan
    truth, predicted = (values - scored.mean(values) for values in (scored.truth, scored.predicted))
    variances = scored.mean(truth**2) * scored.mean(predicted**2)
    return float(np.divide(scored.mean(truth * predicted) ** 2, variances))
