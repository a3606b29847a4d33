"""Minimising a mean loss plus a penalty, by Newton's method.

Each step minimises a quadratic model of the loss together with the exact penalty (Lee, Sun and Saunders, 2014),
so a lasso's zeros are exact. The columns of `x` should be scaled to about 1.

With many coefficients and many more rows, a Hessian costs as much as dozens of steps. The first steps then only
update it from the change in the gradient (BFGS), which is often enough.
"""

import math
from typing import NamedTuple

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.numerics.likelihoods import Evaluation, Likelihood

_DAMPING = 1e-12  # keeps collinear columns solvable, and does not move the optimum
_TOLERANCE, _BFGS_TOLERANCE = 1e-10, 1e-13  # a last step with an exact Hessian gains more digits
_EARLY_TOLERANCE = 1e-2
# Limits on a step's change in the scores, which stays near 1 if they diverge.
_SETTLED, _DIVERGING = 1e-3, 0.25
_BFGS_STEPS = 60
_BFGS_COEFFICIENTS, _BFGS_ROWS_PER_COEFFICIENT = 64, 5
_ROUNDING = 1e-13
_MOST_HALVINGS = 60


@attrs.frozen(eq=False)
class Penalty:
    """`lasso @ abs(b) + b @ ridge @ b / 2`, summed over each class's coefficients `b`."""

    lasso: Floats
    ridge: Floats
    non_negative: bool = False  # whether the coefficients that have a lasso must also stay at or above 0

    def of(self, coefficients: Floats) -> float:
        smooth = np.vdot(coefficients @ self.ridge, coefficients) / 2
        return float((np.abs(coefficients) @ self.lasso).sum() + smooth)


@attrs.frozen(eq=False)
class Optimum:
    coefficients: Floats
    last_step: Floats
    point: Evaluation
    iterations: int
    converged: bool


class Expansion(NamedTuple):
    """The second-order Taylor expansion of the loss, without its penalty."""

    coefficients: Floats
    point: Evaluation
    hessian: Floats

    @classmethod
    def of(cls, x: Floats, likelihood: Likelihood, coefficients: Floats) -> "Expansion":
        point = likelihood.at(x, coefficients)
        return cls(coefficients, point, likelihood.hessian(x, point))


def minimise(
    x: Floats,
    likelihood: Likelihood,
    penalty: Penalty,
    start: Expansion,
    maxit: int,
    *,
    stop_early: bool = False,
) -> Optimum:
    """`maxit` does not count BFGS steps. `stop_early` stops once the steps gain little."""
    if _BFGS_COEFFICIENTS <= start.coefficients.size <= len(x) / _BFGS_ROWS_PER_COEFFICIENT:
        found = _descend(x, likelihood, penalty, start, _BFGS_STEPS, maxit, stop_early=stop_early)
        # Only Newton's own last step shows which columns separate the classes, so start again if any might.
        if penalty.lasso.any() or penalty.ridge.any():
            return found
        if found.converged and np.abs(found.last_step @ x.T).max() <= _DIVERGING:
            return found
    return _descend(x, likelihood, penalty, start, 0, maxit, stop_early=stop_early)


def _descend(
    x: Floats,
    likelihood: Likelihood,
    penalty: Penalty,
    start: Expansion,
    bfgs_steps: int,
    maxit: int,
    *,
    stop_early: bool,
) -> Optimum:
    coefficients, point = start.coefficients, start.point
    step, lasso = np.zeros_like(coefficients), np.tile(penalty.lasso, len(coefficients))
    objective, hessian = point.loss + penalty.of(coefficients), _penalised(start.hessian, penalty)
    for iteration in range(1, bfgs_steps + maxit + 1):
        is_approximate = 1 < iteration <= bfgs_steps
        if iteration > max(bfgs_steps, 1) and not likelihood.is_quadratic:
            hessian = _penalised(likelihood.hessian(x, point), penalty)
        gradient = (point.gradient + coefficients @ penalty.ridge).ravel()
        flat = _quadratic_step(hessian, gradient, lasso, coefficients.ravel(), penalty.non_negative)
        step = flat.reshape(step.shape)
        gain = -(
            gradient @ step.ravel() + lasso @ (np.abs(coefficients + step) - np.abs(coefficients)).ravel()
        )
        converged = gain < (_BFGS_TOLERANCE if is_approximate else _TOLERANCE) * (objective + 0.1)

        before = point
        for _ in range(_MOST_HALVINGS):
            point = likelihood.at(x, coefficients + step)
            reached = point.loss + penalty.of(coefficients + step)
            if reached <= objective + _ROUNDING:
                break
            step /= 2
        coefficients, objective = coefficients + step, reached
        if converged and is_approximate:
            converged = np.abs(point.scores - before.scores).max() < _SETTLED
        if converged or (stop_early and gain < _EARLY_TOLERANCE * objective):
            return Optimum(coefficients, step, point, iteration, converged=True)
        if iteration <= bfgs_steps:
            change = point.gradient - before.gradient + step @ penalty.ridge
            hessian = _bfgs_update(hessian, step.ravel(), change.ravel())
    return Optimum(coefficients, step, point, bfgs_steps + maxit, converged=False)


def _penalised(hessian: Floats, penalty: Penalty) -> Floats:
    total, width = hessian.copy(), len(penalty.ridge)
    for first in range(0, len(total), max(width, 1)):
        total[first : first + width, first : first + width] += penalty.ridge
    np.fill_diagonal(total, total.diagonal() * (1 + _DAMPING) + _DAMPING**2)
    return total


def _bfgs_update(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """Make it explain the `change` in the gradient over `step`, unless that is lost in rounding."""
    expected = hessian @ step
    if min(step @ change, step @ expected) <= 100 * _DAMPING * (step @ step):
        return hessian
    added, removed = change / math.sqrt(step @ change), expected / math.sqrt(step @ expected)
    updated: Floats = hessian + np.array([added, -removed]).T @ np.array([added, removed])
    return updated


def _quadratic_step(
    hessian: Floats, gradient: Floats, lasso: Floats, start: Floats, non_negative: bool = False
) -> Floats:
    """The step that minimises the quadratic plus the lasso, by feature-sign search (Lee et al., 2006).

    Once the signs of the coefficients are known, that is a linear system. So guess the signs and solve it, drop
    coefficients that cross zero, and add those whose gradient exceeds their penalty.
    """
    if not lasso.any():
        return -np.linalg.solve(hessian, gradient)

    def value(coefficients: Floats) -> float:
        step = coefficients - start
        return float(step @ (gradient + hessian @ step / 2) + lasso @ np.abs(coefficients))

    current, signs, best = start.copy(), np.sign(start), math.inf
    while True:
        free = (signs != 0) | (lasso == 0)
        slopes = gradient + hessian @ (current - start) + lasso * signs
        target = current.copy()
        target[free] -= np.linalg.solve(hessian[np.ix_(free, free)], slopes[free])
        crossed = (target * signs < 0) & (lasso > 0)
        if not crossed.any():
            current, slopes = target, gradient + hessian @ (target - start)
            entering = ~free & ((-slopes if non_negative else np.abs(slopes)) > lasso * (1 + 1e-9))
            if not entering.any() or value(current) >= best:  # rounding alone can make it go in circles
                return current - start
            best = value(current)
            signs[entering] = -np.sign(slopes[entering])
        elif value(clipped := np.where(crossed, 0, target)) < value(current):
            current, signs[crossed] = clipped, 0
        else:
            reach = np.full(len(start), np.inf)
            reach[crossed] = current[crossed] / (current - target)[crossed]
            first = reach == reach.min()
            current = current + reach.min() * (target - current)
            current[first] = signs[first] = 0
