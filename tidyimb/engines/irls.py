"""Logistic regression by iteratively reweighted least squares.

It starts and stops where R's `glm.fit` does, because R's standard errors come from the last iteration's
weights. Unlike R, it shortens a step that would make the fit worse.
"""

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.engines.least_squares import independent_columns, triangular_system

_EPSILON = float(np.finfo(np.float64).eps)
_SATURATED = 30  # beyond these log-odds, R takes a probability to be epsilon from 0 or 1
_COLLINEAR = 1e-11
_MOST_HALVINGS = 60


@attrs.frozen(eq=False)
class Solution:
    kept: Bools  # the columns that are not collinear; the other arrays cover only these
    coefficients: Floats
    last_step: Floats
    upper: Floats
    log_odds: Floats
    deviance: float
    converged: bool


def probability(log_odds: Floats) -> Floats:
    if np.abs(log_odds).max(initial=0) > _SATURATED:
        log_odds = np.where(np.abs(log_odds) > _SATURATED, -np.log(_EPSILON) * np.sign(log_odds), log_odds)
    odds: Floats = np.exp(log_odds)
    return odds / (1 + odds)


def deviance(y: Floats, p: Floats | float, weights: Floats) -> float:
    return float(-2 * (weights @ np.log(np.abs(1 - y - p))))


def solve(
    x: Floats,
    y: Floats,
    weights: Floats,
    *,
    maxit: int,
    epsilon: float,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
) -> Solution:
    """Maximise the likelihood. `start` gives log-odds to begin from."""
    log_odds = np.log((weights * y + 0.5) / (weights * (1 - y) + 0.5)) if start is None else start
    p = probability(log_odds)
    current = deviance(y, p, weights)
    slack = 0.1 * min(float(weights.mean()), 1)  # R's 0.1 would stop at once under tiny weights

    upper, projected = _newton_system(x, y, p, weights, log_odds - offset)
    kept = independent_columns(upper, _COLLINEAR)
    if not kept.all():
        x = x[:, kept]
        upper, projected = _newton_system(x, y, p, weights, log_odds - offset)

    coefficients, iteration, converged = np.zeros(x.shape[1]), 0, False
    while True:
        step, previous = np.linalg.solve(upper, projected), current
        for halvings in range(_MOST_HALVINGS):
            log_odds = x @ (coefficients + step) + offset
            p = probability(log_odds)
            current = deviance(y, p, weights)
            # The starting point fits each row by itself, so the first step always looks worse.
            if iteration == 0 or current - previous < epsilon * (current + slack):
                converged = halvings == 0 and abs(current - previous) < epsilon * (current + slack)
                break
            step /= 2
        coefficients, iteration = coefficients + step, iteration + 1
        if converged or iteration >= maxit:
            return Solution(kept, coefficients, step, upper, log_odds, current, converged)
        upper, projected = _newton_system(x, y, p, weights, 0.0)


def _newton_system(
    x: Floats, y: Floats, p: Floats, weights: Floats, base: Floats | float
) -> tuple[Floats, Floats]:
    variance = p * (1 - p)
    return triangular_system(x, base + (y - p) / variance, weights * variance)
