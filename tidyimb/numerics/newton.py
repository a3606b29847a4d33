"""Minimising a mean loss plus a penalty, by Newton's method.

Each step minimises a quadratic model of the loss together with the exact penalty (Lee, Sun and Saunders, 2014),
so a lasso's zeros are exact. The columns of `x` should be scaled to about 1.

Where a Hessian is dear, the first steps only update it from the change in the gradient (BFGS). That often suffices.
"""

import math
from typing import NamedTuple

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.numerics.likelihoods import Likelihood, Point

_DAMPING = 1e-12  # keeps collinear columns solvable, and does not move the optimum
_MOST_DRIFT = 0.2  # a Hessian costs as much as several steps, so it serves until it is this far out
_FRESH_TOLERANCE, _STALE_TOLERANCE = 1e-10, 1e-13  # a last step with a fresh Hessian gains more digits
_ROUGH_TOLERANCE = 1e-2
# Of a step's change in the scores, which stays near 1 if they are on their way to infinity.
_SETTLED, _RUNAWAY = 1e-3, 0.25
_MOST_UPDATES = 60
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


class Expansion(NamedTuple):
    """The loss around some coefficients, whatever the penalty."""

    coefficients: Floats
    point: Point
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
    is_rough: bool = False,
) -> Optimum:
    """`maxit` does not count the steps that update the Hessian. `is_rough` stops once the steps gain little."""
    updates = _updates_worth_trying(x, likelihood, len(start.coefficients))
    found = _descend(x, likelihood, penalty, start, updates, maxit, is_rough=is_rough)
    may_be_separated = not (is_rough or penalty.lasso.any() or penalty.ridge.any())
    if (
        updates
        and may_be_separated
        and (not found.converged or np.abs(found.last_step @ x.T).max() > _RUNAWAY)
    ):
        # Only after Newton's own steps does the last one show which columns separate which rows.
        return _descend(x, likelihood, penalty, start, 0, maxit, is_rough=False)
    return found


def _descend(
    x: Floats,
    likelihood: Likelihood,
    penalty: Penalty,
    start: Expansion,
    updates: int,
    maxit: int,
    *,
    is_rough: bool,
) -> Optimum:
    coefficients, point, curved_at = start.coefficients, start.point, start.point
    step, lasso = np.zeros_like(coefficients), np.tile(penalty.lasso, len(coefficients))
    objective, hessian = point.loss + penalty.of(coefficients), _penalised(start.hessian, penalty)
    for iteration in range(1, updates + maxit + 1):
        is_guess = 1 < iteration <= updates
        drift = math.inf if is_guess else likelihood.drift(curved_at, point)
        if drift > _MOST_DRIFT and not is_guess:
            hessian, curved_at, drift = _penalised(likelihood.hessian(x, point), penalty), point, 0
        gradient = (point.gradient + coefficients @ penalty.ridge).ravel()
        step = _quadratic_step(hessian, gradient, lasso, coefficients.ravel()).reshape(step.shape)
        gain = -(
            gradient @ step.ravel() + lasso @ (np.abs(coefficients + step) - np.abs(coefficients)).ravel()
        )
        converged = gain < (_STALE_TOLERANCE if drift else _FRESH_TOLERANCE) * (objective + 0.1)

        before = point
        for _ in range(_MOST_HALVINGS):
            point = likelihood.at(x, coefficients + step)
            reached = point.loss + penalty.of(coefficients + step)
            if reached <= objective + _ROUNDING:
                break
            step /= 2
        coefficients, objective = coefficients + step, reached
        is_settled = converged and (not is_guess or likelihood.drift(before, point) < _SETTLED)
        if is_settled or (is_rough and gain < _ROUGH_TOLERANCE * objective):
            return Optimum(coefficients, step, point, iteration, converged=True)
        if iteration <= updates:
            change = point.gradient - before.gradient + step @ penalty.ridge
            hessian = _updated(hessian, step.ravel(), change.ravel())
    return Optimum(coefficients, step, point, updates + maxit, converged=False)


def _updates_worth_trying(x: Floats, likelihood: Likelihood, modelled: int) -> int:
    """As many as cost the few Hessians that Newton's method would need. Costs are in rough nanoseconds."""
    rows, width = x.shape
    hessian = likelihood.gram_count * rows * width * (width + 10) / 25
    step = modelled * rows * (width + 15) / 5 + (modelled * width) ** 3 / 50 + 50_000
    return min(int(8 * hessian / step), _MOST_UPDATES)


def _penalised(hessian: Floats, penalty: Penalty) -> Floats:
    total, width = hessian.copy(), len(penalty.ridge)
    for first in range(0, len(total), max(width, 1)):
        total[first : first + width, first : first + width] += penalty.ridge
    np.fill_diagonal(total, total.diagonal() * (1 + _DAMPING) + _DAMPING**2)
    return total


def _updated(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """So that it explains the `change` in the gradient over `step`, unless that is lost in rounding."""
    expected = hessian @ step
    if min(step @ change, step @ expected) <= 100 * _DAMPING * (step @ step):
        return hessian
    added, removed = change / math.sqrt(step @ change), expected / math.sqrt(step @ expected)
    updated: Floats = hessian + np.array([added, -removed]).T @ np.array([added, removed])
    return updated


def _quadratic_step(hessian: Floats, gradient: Floats, lasso: Floats, start: Floats) -> Floats:
    """The step that minimises the quadratic plus the lasso, by feature-sign search (Lee et al., 2006).

    Once the signs of the coefficients are known, that is a linear system. So guess the signs and solve it, drop
    coefficients that cross zero, and admit those whose slope beats the lasso.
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
