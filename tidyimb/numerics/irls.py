"""Logistic regression by iteratively reweighted least squares.

It starts and stops where R's `glm.fit` does, because R's standard errors come from the last iteration's
weights. Unlike R, it shortens a step that would make the fit worse.
"""

from typing import NamedTuple

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.threads import one_blas_thread
from tidyimb.numerics.conjugate import ConjugateGradients
from tidyimb.numerics.least_squares import (
    by_rows,
    check_width,
    cross_products,
    factor_from_gram,
    factor_from_rows,
    independent_columns,
    inverse_triangle,
    sums_by_rows,
)

_EPSILON = float(np.finfo(np.float64).eps)
_SATURATED = 30  # beyond these log-odds, R takes a probability to be epsilon from 0 or 1
_COLLINEAR = 1e-11
_MOST_HALVINGS = 60


@attrs.frozen(eq=False)
class Solution:
    kept: Bools  # the columns that are not collinear; the other arrays cover only these
    coefficients: Floats
    last_step: Floats
    errors: Floats
    deviance: float
    converged: bool


def probability(log_odds: Floats) -> Floats:
    odds: Floats = np.exp(_saturated(log_odds))
    odds /= 1 + odds
    return odds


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
    check_width(x)
    signs = y * 2.0
    signs -= 1
    rows = _Rows(x, signs, weights, None if weights is None else np.sqrt(weights), offset, start)
    slack = 0.1 if weights is None else 0.1 * min(float(weights.mean()), 1)  # R's would stop at tiny weights

    is_wide = ConjugateGradients.suits(x)
    point = _Point(rows, None, with_gram=not is_wide)
    shortcut = ConjugateGradients.of(x, point.working().roots) if is_wide else None
    kept = np.ones(x.shape[1], bool) if shortcut else independent_columns(point.factor()[:, :-1], _COLLINEAR)
    if not kept.all():
        rows = rows._replace(x=x[:, kept])
        point = _Point(rows, None, with_gram=True)

    coefficients, iteration, converged = np.zeros(rows.x.shape[1]), 0, False
    while True:
        least_fall, step, inverse, needs_gram = epsilon * (point.deviance + slack), None, None, False
        if shortcut:  # the last step may as well be exact, since the standard errors need its Gram matrix
            step = shortcut.solve(point.working().roots, point.working().residuals, least_fall / 10)
        if step is None:
            shortcut = None
            inverse, projected = point.system()
            step = inverse @ projected
            needs_gram = float(projected @ projected) >= least_fall  # that foretells the fall in deviance
        for halvings in range(_MOST_HALVINGS):
            reached = _Point(rows, coefficients + step, with_gram=needs_gram)
            rise, negligible = reached.deviance - point.deviance, epsilon * (reached.deviance + slack)
            # The starting point fits each row by itself, so the first step always looks worse.
            if iteration == 0 or rise < negligible:
                converged = halvings == 0 and abs(rise) < negligible
                break
            step /= 2
        coefficients, iteration = coefficients + step, iteration + 1
        if converged or iteration >= maxit:
            errors = np.linalg.norm(point.system()[0] if inverse is None else inverse, axis=1)
            return Solution(kept, coefficients, step, errors, reached.deviance, converged)
        point = reached


class _Working(NamedTuple):
    """Some rows' deviance, and their part in the next least-squares fit."""

    deviance: float
    roots: Floats  # of their weights
    residuals: Floats  # times those roots


class _Rows(NamedTuple):
    x: Floats
    signs: Floats  # 1 for an event, and otherwise -1
    weights: Floats | None
    weight_roots: Floats | None
    offset: Floats | None
    start: Floats | None

    def at(self, part: slice, coefficients: Floats | None) -> _Working:
        """Without coefficients, at the start."""
        offset = 0 if self.offset is None else self.offset[part]
        if coefficients is not None:
            log_odds: Floats = self.x[part] @ coefficients
            return self._working(part, log_odds if self.offset is None else log_odds + offset)
        weights = 1 if self.weights is None else self.weights[part]
        log_odds = self.signs[part] * np.log1p(2 * weights) if self.start is None else self.start[part]
        found = self._working(part, log_odds)
        # The coefficients, all 0, have yet to explain these log-odds.
        return found._replace(residuals=found.residuals + found.roots * (log_odds - offset))

    def _working(self, part: slice, log_odds: Floats) -> _Working:
        """All three follow from the root of the odds against each row's own class, which is its Pearson residual."""
        signs = self.signs[part]
        residuals = _saturated(log_odds) * signs
        residuals *= -0.5
        np.exp(residuals, out=residuals)
        totals = np.square(residuals)
        totals += 1
        if self.weight_roots is not None:
            residuals *= self.weight_roots[part]
        roots = residuals / totals
        residuals *= signs
        losses = np.log(totals, out=totals)
        loss = losses.sum() if self.weights is None else np.einsum("i,i", losses, self.weights[part])
        return _Working(2 * float(loss), roots, residuals)


class _Point:
    """The fit at some coefficients. `with_gram` prepares the next step while each block is in the cache."""

    def __init__(self, rows: _Rows, coefficients: Floats | None, *, with_gram: bool) -> None:
        def of_block(part: slice) -> tuple[float, Floats]:
            deviance, roots, residuals = rows.at(part, coefficients)
            return deviance, cross_products(rows.x[part], roots, residuals)

        self.rows, self.coefficients = rows, coefficients
        self._gram: Floats | None = None
        self._factor: Floats | None = None
        self._working: _Working | None = None
        if with_gram:
            self.deviance, self._gram = sums_by_rows(of_block, rows.x)
        else:
            self.deviance = self.working().deviance

    def working(self) -> _Working:
        if self._working is None:
            roots, residuals = np.empty((2, len(self.rows.x)))

            def fill(part: slice) -> float:
                deviance, roots[part], residuals[part] = self.rows.at(part, self.coefficients)
                return deviance

            self._working = _Working(sum(by_rows(fill, self.rows.x)), roots, residuals)
        return self._working

    def factor(self) -> Floats:
        """R, with Q'z as a further column."""
        x = self.rows.x
        if self._gram is None:
            _, roots, residuals = self.working()
            self._gram = np.asarray(
                sum(by_rows(lambda at: cross_products(x[at], roots[at], residuals[at]), x))
            )
        if self._factor is None:
            self._factor = factor_from_gram(self._gram, x.shape[1])
        if self._factor is None:
            self._factor = factor_from_rows(x, self.working().roots, self.working().residuals)
        return self._factor

    def system(self) -> tuple[Floats, Floats]:
        """The inverse of R, and Q'z. Their product is the next step."""
        factor = self.factor()
        return inverse_triangle(factor[:, :-1]), factor[:, -1]


def _saturated(log_odds: Floats) -> Floats:
    if np.abs(log_odds).max(initial=0) <= _SATURATED:
        return log_odds
    return np.where(np.abs(log_odds) > _SATURATED, -np.log(_EPSILON) * np.sign(log_odds), log_odds)
