"""The elastic net by coordinate descent along a path (Friedman, Hastie and Tibshirani, 2010; Tibshirani et al., 2012).

It stops where glmnet does, which can be a percent short of the optimum when columns are correlated. So the order
of the updates decides the last digits, and is glmnet's too.
"""

from typing import Any

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.limits import check_size
from tidyimb.numerics.elastic_net import Objective
from tidyimb.numerics.trees.compiled import Kernel, helper

Array = Any

_TOLERANCE = 1e-7
_MOST_SWEEPS = 100_000
_WIDE = 500  # from this many columns, least squares also sweeps only those that may matter


class Descent:
    """Fits of a likelihood with one row of scores. Each starts from the last, so call it with falling penalties."""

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
        is_quadratic = self.likelihood.is_quadratic
        previous = np.where(self.last_lasso > 1e6 * lasso, lasso, self.last_lasso)  # the first is infinite
        self.swept |= np.abs(self.point.gradient[0]) > 2 * lasso - previous
        self.last_lasso = lasso
        for _ in range(self.maxit):
            columns = np.roll(np.flatnonzero(self.swept), -self.has_intercept)  # the intercept comes last
            if not is_quadratic or len(self.hessian) != len(columns):
                check_size(len(columns), len(columns), "Use fewer predictors, or leave out use_path.")
                self.hessian = np.ascontiguousarray(self.likelihood.hessian(self.x[:, columns], self.point))
            before = self.coefficients[0, columns]
            after, joined, slopes = before.copy(), self.joined[columns], -self.point.gradient[0, columns]
            penalties = np.array([lasso[columns], ridge[columns]])
            sweeps = _descend(
                self.hessian,
                slopes,
                after,
                penalties,
                joined,
                self.tolerance,
                self.has_intercept,
                is_quadratic,
            )
            self.sweeps, self.converged = self.sweeps + sweeps, self.converged and sweeps < _MOST_SWEEPS
            self.coefficients[0, columns], self.joined[columns] = after, joined
            self.point = self.likelihood.at(self.x, self.coefficients)
            if is_quadratic or (self.hessian.diagonal() * (after - before) ** 2 < self.tolerance).all():
                missed = ~self.swept & (np.abs(self.point.gradient[0]) > lasso)
                if not missed.any():
                    break
                self.swept |= missed
        else:
            self.converged = False
        return self.coefficients.copy(), self.point.loss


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
