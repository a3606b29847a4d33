"""The regression metrics of yardstick that tidyimb lacks."""

from functools import cache
from typing import Literal

import numpy as np

import tidyimb as ti
from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf


def _mape(truth: Floats, estimate: Floats, weights: Floats) -> float:
    return 100 * _mean(abs(_relative(truth - estimate, truth)), weights)


def _mpe(truth: Floats, estimate: Floats, weights: Floats) -> float:
    return 100 * _mean(_relative(truth - estimate, truth), weights)


def _smape(truth: Floats, estimate: Floats, weights: Floats) -> float:
    return 200 * _mean(_relative(abs(truth - estimate), abs(truth) + abs(estimate)), weights)


def _msd(truth: Floats, estimate: Floats, weights: Floats) -> float:
    return _mean(truth - estimate, weights)


def _rsq_trad(truth: Floats, estimate: Floats, weights: Floats) -> float:
    total = _mean((truth - _mean(truth, weights)) ** 2, weights)
    return 1 - float(_relative(_mean((truth - estimate) ** 2, weights), total))


def _huber_loss(truth: Floats, estimate: Floats, weights: Floats) -> float:
    error = abs(truth - estimate)
    return _mean(np.where(error <= 1, error**2 / 2, error - 0.5), weights)


def _mase(truth: Floats, estimate: Floats, weights: Floats) -> float:
    return float(_relative(_mean(abs(truth - estimate), weights), abs(np.diff(truth)).mean()))


def _ccc(truth: Floats, estimate: Floats, weights: Floats) -> float:
    """The weights count as repeated rows."""
    x, y = truth - _mean(truth, weights), estimate - _mean(estimate, weights)
    shift = _mean(truth - estimate, weights) ** 2 * (1 - 1 / weights.sum())
    return float(_relative(2 * _mean(x * y, weights), _mean(x**2 + y**2, weights) + shift))


def _mean(values: Floats, weights: Floats) -> float:
    return float(np.average(values, weights=weights))


def _relative(error: Floats | float, size: Floats | float) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):  # R gives Inf or NaN without a warning
        return np.divide(error, size)


_DIRECTIONS: dict[str, Literal["maximize", "minimize", "zero"]] = {
    **dict.fromkeys(("mape", "smape", "huber_loss", "mase"), "minimize"),
    **dict.fromkeys(("mpe", "msd"), "zero"),
    **dict.fromkeys(("rsq_trad", "ccc"), "maximize"),
}
METRICS = {
    each.__name__[1:]: each for each in (_mape, _mpe, _smape, _msd, _rsq_trad, _huber_loss, _mase, _ccc)
}


@cache
def yardstick(name: str) -> ti.Metric:
    """The metric of this `name`, with R's default options.

    >>> yardstick("mape").vec([10, 20], [11, 18])
    10.0
    """
    OneOf(*METRICS).check("name", name)
    return ti.new_numeric_metric(METRICS[name], _DIRECTIONS[name], name)
