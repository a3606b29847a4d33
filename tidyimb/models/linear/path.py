"""glmnet's path of penalties (Friedman, Hastie and Tibshirani, 2010), from which R reads off a fit."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.numerics.elastic_net import Objective, fit_elastic_net
from tidyimb.numerics.likelihoods import Gaussian
from tidyimb.numerics.newton import Optimum

_LENGTH = 100
_SHORTEST = 5
_LEAST_MIXTURE = 1e-3  # no penalty zeroes a ridge's coefficients, so its path starts as for this mixture
_LEAST_GAIN = 1e-5
_MOST_EXPLAINED = 0.999
_HUGE = 1e12  # times the first penalty, it leaves nothing of a ridge's coefficients


class Solution(NamedTuple):
    optimum: Optimum
    coefficients: Floats
    explained: float  # the share of the null deviance


def default_path(
    objective: Objective,
    strengths: Floats,
    mixture: float,
    shape: tuple[int, ...],
    solve: Callable[[float], Solution],
) -> Iterator[tuple[float, Solution]]:
    """Falling penalties with their fits, until the fit stops improving. `strengths` multiply each column's penalty."""
    first = _largest_gradient(objective, strengths) / max(mixture, _LEAST_MIXTURE)
    penalties = first * np.geomspace(1, 0.01 if shape[0] < shape[1] else 1e-4, _LENGTH)
    previous = 0.0
    for number, penalty in enumerate(penalties.tolist(), 1):
        found = solve(penalty * _HUGE if number == 1 else penalty)
        yield penalty, found
        # Least squares compares the gain with what is explained so far, and the other families with the whole.
        least = _LEAST_GAIN * (found.explained if isinstance(objective.likelihood, Gaussian) else 1)
        if number >= _SHORTEST and (found.explained - previous < least or found.explained > _MOST_EXPLAINED):
            return
        previous = found.explained


def interpolated(path: Iterable[tuple[float, Solution]], penalty: float) -> tuple[Optimum, Floats]:
    """The coefficients on the line between the two nearest fits, or those of the nearer end."""
    above: tuple[float, Solution] | None = None
    for value, found in path:
        if value <= penalty:
            high, other = above or (np.inf, found)
            share = (penalty - value) / (high - value)
            return found.optimum, found.coefficients + share * (other.coefficients - found.coefficients)
        above = value, found
    return found.optimum, found.coefficients


def _largest_gradient(objective: Objective, strengths: Floats) -> float:
    """The least penalty at which a lasso keeps only the columns that have none."""
    x, likelihood, free = objective.x, objective.likelihood, strengths == 0
    scores = objective.start @ x.T
    if free[1:].any() or (free[0] and np.ptp(x[:, 0]) > 0):
        none = np.zeros(free.sum())
        unpenalised = Objective(x[:, free], likelihood, objective.start[:, free])
        scores = fit_elastic_net(unpenalised, none, none, maxit=100).point.scores
    _, slopes = likelihood.of_scores(slice(None), scores)
    return float((np.abs(slopes @ x).max(axis=0)[~free] / strengths[~free]).max(initial=0))
