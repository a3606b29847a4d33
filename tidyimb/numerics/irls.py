"""Logistic and Poisson regression by iteratively reweighted least squares.

It starts and stops where R's `glm.fit` does, because R's standard errors come from the last iteration's
weights. Unlike R, it shortens a step that would make the fit worse.
"""

from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.threads import one_blas_thread
from tidyimb.numerics.least_squares import by_rows, independent_columns, standard_errors, triangular_system

_EPSILON = float(np.finfo(np.float64).eps)
_SATURATED = 30  # beyond these log-odds, R takes a probability to be epsilon from 0 or 1
_COLLINEAR = 1e-11
_MOST_HALVINGS = 60
_LARGEST_LOG = 300


@attrs.frozen(eq=False)
class Solution:
    kept: Bools  # the columns that are not collinear; the other arrays cover only these
    coefficients: Floats
    last_step: Floats
    errors: Floats
    deviance: float
    converged: bool
    upper: Floats  # the triangular factor of the last weighted fit


def probability(log_odds: Floats) -> Floats:
    odds = _odds(log_odds)
    return odds / (1 + odds)


@one_blas_thread()
def solve(
    x: Floats,
    y: Floats | Bools,
    weights: Floats | None,
    *,
    maxit: int,
    epsilon: float,
    offset: Floats | None = None,
    start: Floats | None = None,
) -> Solution:
    """Maximise the likelihood of `y`, which is 0 or 1. `start` gives log-odds to begin from."""
    signs, offsets = 2.0 * y - 1, 0 if offset is None else offset
    weights = np.ones(len(y)) if weights is None else weights
    slack = 0.1 * min(float(weights.mean()), 1)  # R's 0.1 would stop too soon with tiny weights

    log_odds = signs * np.log1p(2 * weights) if start is None else start
    working_weights, residuals = np.empty(len(y)), np.empty(len(y))

    def update(log_odds_of: Callable[[slice], Floats]) -> float:
        """Set the weights and residuals of the next least-squares fit, and give the deviance."""

        def of_block(rows: slice) -> float:
            odds = _odds(-signs[rows] * log_odds_of(rows))  # against each row's own class
            totals = 1 + odds
            working_weights[rows], residuals[rows] = weights[rows] * odds / totals**2, signs[rows] * totals
            return 2 * float(weights[rows] @ np.log(totals))

        return sum(by_rows(of_block, x))

    def linear(coefficients: Floats, rows: slice) -> Floats:
        return np.asarray(x[rows] @ coefficients + (0 if offset is None else offset[rows]))

    deviance = update(log_odds.__getitem__)
    residuals += log_odds - offsets  # the coefficients start at 0, so they have yet to explain these
    upper, projected = triangular_system(x, residuals, working_weights)
    kept = independent_columns(upper, _COLLINEAR)
    if not kept.all():
        x = x[:, kept]
        upper, projected = triangular_system(x, residuals, working_weights)

    coefficients, iteration, converged = np.zeros(x.shape[1]), 0, False
    while True:
        step, previous = np.linalg.solve(upper, projected), deviance
        for halvings in range(_MOST_HALVINGS):
            deviance = update(partial(linear, coefficients + step))
            rise, negligible = deviance - previous, epsilon * (deviance + slack)
            # The starting point fits each row by itself, so the first step always looks worse.
            if iteration == 0 or rise < negligible:
                converged = halvings == 0 and abs(rise) < negligible
                break
            step /= 2
        coefficients, iteration = coefficients + step, iteration + 1
        if converged or iteration >= maxit:
            return Solution(kept, coefficients, step, standard_errors(upper), deviance, converged, upper)
        upper, projected = triangular_system(x, residuals, working_weights)


@one_blas_thread()
def solve_poisson(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    *,
    maxit: int,
    epsilon: float,
    offset: Floats | None = None,
    start: Floats | None = None,
) -> Solution:
    """Like `solve`, for counts. `start` gives the logs of means to begin from."""
    weights, offsets = np.ones(len(y)) if weights is None else weights, 0 if offset is None else offset
    scores, slack = np.log(y + 0.1) if start is None else start, 0.1 * min(float(weights.mean()), 1)
    kept = independent_columns(triangular_system(x, y, weights * _means(scores))[0], _COLLINEAR)
    x = x if kept.all() else x[:, kept]
    coefficients, deviance, converged = np.zeros(x.shape[1]), poisson_deviance(y, weights, scores), False
    for iteration in range(int(maxit)):
        means, previous = _means(scores), deviance
        upper, projected = triangular_system(x, scores - offsets + y / means - 1, weights * means)
        step = np.linalg.solve(upper, projected) - coefficients
        for halvings in range(_MOST_HALVINGS):
            scores = x @ (coefficients + step) + offsets
            deviance = poisson_deviance(y, weights, scores)
            rise, negligible = deviance - previous, epsilon * (deviance + slack)
            if iteration == 0 or rise < negligible:
                converged = halvings == 0 and abs(rise) < negligible
                break
            step /= 2
        coefficients = coefficients + step
        if converged:
            break
    return Solution(kept, coefficients, step, standard_errors(upper), deviance, converged, upper)


def poisson_deviance(y: Floats, weights: Floats, scores: Floats) -> float:
    means = _means(scores)
    return 2 * float(weights @ (y * np.log(np.where(y > 0, y, means) / means) - y + means))


def _means(scores: Floats) -> Floats:
    means: Floats = np.maximum(np.exp(np.minimum(scores, _LARGEST_LOG)), _EPSILON)
    return means


def _odds(log_odds: Floats) -> Floats:
    with np.errstate(over="ignore"):
        odds: Floats = np.exp(log_odds)
    odds[log_odds > _SATURATED], odds[log_odds < -_SATURATED] = 1 / _EPSILON, _EPSILON
    return odds
