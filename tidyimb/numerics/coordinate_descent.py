"""The elastic net by coordinate descent along a path (Friedman, Hastie and Tibshirani, 2010; Tibshirani et al., 2012).

It stops where glmnet does, which can be a percent short of the optimum when columns are correlated. So the order
of the updates decides the last digits, and is glmnet's too.
"""

from typing import Any

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.numerics.elastic_net import Objective
from tidyimb.numerics.least_squares import gram_matrix
from tidyimb.numerics.likelihoods import softmax
from tidyimb.numerics.trees.compiled import Kernel, helper

Array = Any

_TOLERANCE = 1e-7
_MOST_SWEEPS = 100_000
_WIDE = 500  # from this many columns, least squares also sweeps only those that may matter


class Descent:
    """Fits of a likelihood, a class at a time. Each starts from the last, so call it with falling penalties."""

    def __init__(self, objective: Objective, has_intercept: bool, maxit: int) -> None:
        self.x, self.likelihood, self.maxit = objective.x, objective.likelihood, maxit
        self.coefficients, self.has_intercept = objective.start.copy(), has_intercept
        self.point = self.likelihood.at(self.x, self.coefficients)
        self.tolerance = _TOLERANCE * (1 if self.likelihood.is_quadratic else self.point.loss)
        width = self.x.shape[1]
        self.swept = np.full(width, self.likelihood.is_quadratic and width - has_intercept < _WIDE)
        self.swept[0] |= has_intercept
        self.joined = np.zeros(width, np.int64)  # from 1, the order in which coefficients first moved
        self.last_lasso: Floats = np.zeros(width)
        self.hessian = np.empty((0, 0))
        self.sweeps, self.converged = 0, True

    def solve(self, lasso: Floats, ridge: Floats) -> tuple[Floats, float]:
        """The coefficients under these penalties for each column, and their loss."""
        previous = np.where(self.last_lasso > 1e6 * lasso, lasso, self.last_lasso)  # the first is infinite
        self.swept |= self._steepness > 2 * lasso - previous
        self.last_lasso = lasso
        for _ in range(self.maxit):
            columns = np.roll(np.flatnonzero(self.swept), -self.has_intercept)  # the intercept comes last
            check_size(len(columns), len(columns), "Use fewer predictors, or leave out use_path.")
            penalties = np.array([lasso[columns], ridge[columns]])
            moves = [self._improve(row, columns, penalties) for row in range(len(self.coefficients))]
            if len(self.coefficients) > 1:
                self.coefficients -= _cheapest_shift(self.coefficients, lasso, ridge)
            if self.likelihood.is_quadratic or max(moves) < self.tolerance:
                missed = ~self.swept & (self._steepness > lasso)
                if not missed.any():
                    break
                self.swept |= missed
        else:
            self.converged = False
        return self.coefficients.copy(), self.point.loss

    @property
    def _steepness(self) -> Floats:
        """Each column's largest gradient among the classes."""
        largest: Floats = np.abs(self.point.gradient).max(axis=0)
        return largest

    def _improve(self, row: int, columns: Ints, penalties: Floats) -> float:
        """Minimise the quadratic approximation in one row of coefficients, and give the largest weighted change."""
        is_quadratic = self.likelihood.is_quadratic
        if not is_quadratic or len(self.hessian) != len(columns):
            self.hessian = np.ascontiguousarray(self._hessian(row, self.x[:, columns]))
        before = self.coefficients[row, columns]
        after, joined, slopes = before.copy(), self.joined[columns], -self.point.gradient[row, columns]
        sweeps = _descend(
            self.hessian, slopes, after, penalties, joined, self.tolerance, self.has_intercept, is_quadratic
        )
        self.sweeps, self.converged = self.sweeps + sweeps, self.converged and sweeps < _MOST_SWEEPS
        self.coefficients[row, columns], self.joined[columns] = after, joined
        self.point = self.likelihood.at(self.x, self.coefficients)
        return float((self.hessian.diagonal() * (after - before) ** 2).max(initial=0))

    def _hessian(self, row: int, x: Floats) -> Floats:
        if len(self.coefficients) == 1:
            return self.likelihood.hessian(x, self.point)
        chances = softmax(self.point.scores.T)[:, row]
        return gram_matrix(x, self.likelihood.shares * chances * (1 - chances))


def _cheapest_shift(coefficients: Floats, lasso: Floats, ridge: Floats) -> Floats:
    """For each column, the number to take from all of its classes so that its penalty is least.

    That changes no probability. Between two coefficients the penalty is a parabola, and its minimum overall is the
    median of the coefficients and of those parabolas' minima.
    """
    means, classes = coefficients.mean(axis=0), len(coefficients)
    reach = np.divide(lasso, ridge, out=np.zeros(len(ridge)), where=ridge > 0)
    minima = means + np.linspace(-1, 1, classes + 1)[:, None] * reach
    mixed = np.median(np.vstack([coefficients, minima]), axis=0)
    return np.where((lasso > 0) & (ridge == 0), np.median(coefficients, axis=0), mixed)


@Kernel
def _descend(
    hessian: Array,
    slopes: Array,
    coefficients: Array,
    penalties: Array,
    joined: Array,
    tolerance: float,
    has_intercept: bool,
    starts_with_active: bool,
) -> int:
    """Sweep the columns that have moved until they settle, and then all, until that too changes little."""
    count, active = len(slopes) - has_intercept, np.zeros(len(slopes), np.int64)
    size = 0
    for column in range(count):
        if joined[column]:
            active[joined[column] - 1] = column
            size += 1
    sweeps, is_whole = 0, not (starts_with_active and size > 0)
    while sweeps < _MOST_SWEEPS:
        sweeps, largest = sweeps + 1, 0.0
        for place in range(count if is_whole else size):
            column = place if is_whole else active[place]
            change = _update(hessian, slopes, coefficients, penalties, column)
            largest = max(largest, change)
            if change > 0 and not joined[column]:
                active[size] = column
                size += 1
                joined[column] = size
        if has_intercept:
            largest = max(largest, _update(hessian, slopes, coefficients, penalties, count))
        if is_whole and largest < tolerance:
            break
        is_whole = largest < tolerance
    return sweeps


@helper
def _update(hessian: Array, slopes: Array, coefficients: Array, penalties: Array, column: int) -> float:
    """Move one coefficient to its best value, and give the weighted square of the change."""
    curvature = hessian[column, column]
    pull = slopes[column] + curvature * coefficients[column]
    excess = abs(pull) - penalties[0, column]
    best = (
        np.sign(pull) * excess / (curvature + penalties[1, column]) if excess > 0 and curvature > 0 else 0.0
    )
    step = best - coefficients[column]
    if step != 0:
        coefficients[column] = best
        for other in range(len(slopes)):
            slopes[other] -= step * hessian[column, other]
    return float(curvature * step * step)
