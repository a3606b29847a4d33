"""Profile-likelihood limits for logistic coefficients, on the grid and spline that R's `confint` uses."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.engines.irls import Solution

_MOST_STEPS = 9

Refit = Callable[[Floats, Floats, Floats], Solution]  # from the other columns, an offset and a start


def profile_limits(x: Floats, best: Solution, errors: Floats, level: float, refit: Refit) -> Floats:
    """A row of lower limits and a row of upper limits. NaN where the likelihood never falls far enough."""
    reach = NormalDist().inv_cdf(1 - (1 - level) / 8)
    cutoff = NormalDist().inv_cdf(1 - (1 - level) / 2)
    limits = np.full((2, x.shape[1]), np.nan)
    for column, (estimate, error) in enumerate(zip(best.coefficients, errors, strict=True)):
        others, points = np.delete(x, column, axis=1), [(estimate, 0.0)]
        for sign in (-1, 1):
            fit = best
            for step in range(1, _MOST_STEPS + 1):
                value = estimate + sign * step * reach / 5 * error
                fit = refit(others, x[:, column] * value, fit.log_odds)
                points.append((value, sign * math.sqrt(max(fit.deviance - best.deviance, 0))))
                if abs(points[-1][1]) >= reach:
                    break
        values, roots = np.array(sorted(points)).T
        grid = np.linspace(values[0], values[-1], 3 * len(values))
        limits[:, column] = np.interp([-cutoff, cutoff], _spline(values, roots, grid), grid, np.nan, np.nan)
    return limits


def _spline(x: Floats, y: Floats, grid: Floats) -> Floats:
    """R's default spline: at each end, its third derivative is that of the cubic through four points."""
    count, t = len(x), (x - x[0]) / (x[-1] - x[0])
    if count < 4:
        return np.interp(grid, x, y)

    def basis(points: Floats) -> Floats:
        return np.hstack([points[:, None] ** np.arange(4), np.maximum(points[:, None] - t[1:-1], 0) ** 3])

    ends = np.zeros((2, count + 2))
    ends[0, 3], ends[1, 3:] = 1, 1
    cubic_terms = [np.polyfit(t[part], y[part], 3)[0] for part in (slice(4), slice(-4, None))]
    fitted: Floats = np.linalg.solve(np.vstack([basis(t), ends]), np.append(y, cubic_terms))
    return basis((grid - x[0]) / (x[-1] - x[0])) @ fitted
