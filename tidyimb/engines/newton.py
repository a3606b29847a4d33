"""Minimising a mean loss plus a penalty, by Newton's method.

Each step minimises a quadratic model of the loss together with the exact penalty (Lee, Sun and Saunders, 2014),
so a lasso's zeros are exact. The columns of `x` should be scaled to about 1.
"""

import math

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.engines.likelihoods import Likelihood, Point

_DAMPING = 1e-12  # keeps collinear columns solvable, and does not move the optimum
_MOST_DRIFT = 0.2  # a Hessian costs as much as several steps, so it serves until it is this far out
_FRESH_TOLERANCE, _STALE_TOLERANCE = 1e-10, 1e-13  # a last step with a fresh Hessian gains more digits
_ROUNDING = 1e-13
_MOST_HALVINGS = 60


@attrs.frozen(eq=False)
class Penalty:
    """`lasso @ abs(b) + b @ ridge @ b / 2`, summed over each class's coefficients `b`."""

    lasso: Floats
    ridge: Floats

    def of(self, coefficients: Floats) -> float:
        smooth = np.vdot(coefficients @ self.ridge, coefficients) / 2
        return float((np.abs(coefficients) @ self.lasso).sum() + smooth)


@attrs.frozen(eq=False)
class Optimum:
    coefficients: Floats
    last_step: Floats
    point: Point
    iterations: int
    converged: bool


def minimise(x: Floats, likelihood: Likelihood, penalty: Penalty, start: Floats, maxit: int) -> Optimum:
    coefficients, step, lasso = start, np.zeros_like(start), np.tile(penalty.lasso, len(start))
    point = curved_at = likelihood.at(start @ x.T)
    objective = point.loss + penalty.of(start)
    hessian = _curvature(x, likelihood, penalty, point)
    for iteration in range(1, maxit + 1):
        drift = likelihood.drift(curved_at, point)
        if drift > _MOST_DRIFT:
            hessian, curved_at, drift = _curvature(x, likelihood, penalty, point), point, 0
        gradient = (point.slopes @ x + coefficients @ penalty.ridge).ravel()
        step = _quadratic_step(hessian, gradient, lasso, coefficients.ravel()).reshape(start.shape)
        gain = -(
            gradient @ step.ravel() + lasso @ (np.abs(coefficients + step) - np.abs(coefficients)).ravel()
        )
        converged = gain < (_STALE_TOLERANCE if drift else _FRESH_TOLERANCE) * (objective + 0.1)

        for _ in range(_MOST_HALVINGS):
            point = likelihood.at((coefficients + step) @ x.T)
            reached = point.loss + penalty.of(coefficients + step)
            if reached <= objective + _ROUNDING:
                break
            step /= 2
        coefficients, objective = coefficients + step, reached
        if converged:
            return Optimum(coefficients, step, point, iteration, converged=True)
    return Optimum(coefficients, step, point, maxit, converged=False)


def _curvature(x: Floats, likelihood: Likelihood, penalty: Penalty, point: Point) -> Floats:
    hessian = likelihood.hessian(x, point) + np.kron(np.eye(len(point.scores)), penalty.ridge)
    np.fill_diagonal(hessian, hessian.diagonal() * (1 + _DAMPING) + _DAMPING**2)
    return hessian


def _quadratic_step(hessian: Floats, gradient: Floats, lasso: Floats, start: Floats) -> Floats:
    """The step that minimises the quadratic plus the lasso, by feature-sign search (Lee et al., 2006).

    Once the signs of the coefficients are known, that is a linear system. So guess the signs and solve it, drop
    coefficients that cross zero, and admit those whose slope beats the lasso.
    """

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
            entering = ~free & (np.abs(slopes) > lasso * (1 + 1e-9))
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
