"""Logistic regression by iteratively reweighted least squares.

It starts and stops where R's `glm.fit` does, because R's standard errors come from the last iteration's
weights. Unlike R, it shortens a step that would make the fit worse.
"""

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.engines.least_squares import by_rows, independent_columns, triangular_system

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
    return float(-2 * np.einsum("i,i", weights, np.log(np.abs(1 - y - p))))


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
    rows = _Rows(y, weights, np.broadcast_to(offset, len(y)))
    current = sum(by_rows(lambda part: rows.start(part, start), x))
    slack = 0.1 * min(float(weights.mean()), 1)  # R's 0.1 would stop at once under tiny weights

    upper, projected = rows.newton_system(x)
    kept = independent_columns(upper, _COLLINEAR)
    if not kept.all():
        x = x[:, kept]
        upper, projected = rows.newton_system(x)

    coefficients, iteration, converged = np.zeros(x.shape[1]), 0, False
    while True:
        step, previous = np.linalg.solve(upper, projected), current
        for halvings in range(_MOST_HALVINGS):
            current = rows.move_to(x, coefficients + step)
            # The starting point fits each row by itself, so the first step always looks worse.
            if iteration == 0 or current - previous < epsilon * (current + slack):
                converged = halvings == 0 and abs(current - previous) < epsilon * (current + slack)
                break
            step /= 2
        coefficients, iteration = coefficients + step, iteration + 1
        if converged or iteration >= maxit:
            return Solution(kept, coefficients, step, upper, rows.log_odds, current, converged)
        upper, projected = rows.newton_system(x)


class _Rows:
    """Each row's log-odds, with its residual and weight in the next least-squares fit. Steps overwrite them."""

    def __init__(self, y: Floats, weights: Floats, offset: Floats) -> None:
        self.y, self.weights, self.offset = y, weights, offset
        self.log_odds, self.residuals, self.precisions = (np.empty(len(y)) for _ in range(3))

    def start(self, part: slice, given: Floats | None) -> float:
        y, weights = self.y[part], self.weights[part]
        log_odds = np.log((weights * y + 0.5) / (weights * (1 - y) + 0.5)) if given is None else given[part]
        found = self._update(part, log_odds)
        # The coefficients, all 0, have yet to explain this.
        self.residuals[part] += log_odds - self.offset[part]
        return found

    def move_to(self, x: Floats, coefficients: Floats) -> float:
        """Gives the deviance."""
        return sum(by_rows(lambda part: self._update(part, x[part] @ coefficients + self.offset[part]), x))

    def newton_system(self, x: Floats) -> tuple[Floats, Floats]:
        return triangular_system(x, self.residuals, self.precisions)

    def _update(self, part: slice, log_odds: Floats) -> float:
        y, weights, p = self.y[part], self.weights[part], probability(log_odds)
        variance = p * (1 - p)
        self.log_odds[part] = log_odds
        np.divide(y - p, variance, out=self.residuals[part])
        np.multiply(weights, variance, out=self.precisions[part])
        return deviance(y, p, weights)
