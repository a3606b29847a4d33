"""Profile-likelihood limits for logistic coefficients, on the grid and spline that R's `confint` uses."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.numerics.irls import Solution

_MOST_STEPS = 9
_BISECTIONS = 30

Refit = Callable[[Floats, Floats, Floats | None], Solution]  # from the other columns, an offset and a start


def profile_limits(x: Floats, best: Solution, errors: Floats, level: float, refit: Refit) -> Floats:
    """A row of lower limits and a row of upper limits. NaN where the likelihood never falls far enough."""
    profiles = (_Profile(x, column, best, refit) for column in range(x.shape[1]))
    return np.array([profile.limits(error, level) for profile, error in zip(profiles, errors, strict=True)]).T


class _Profile:
    """The root of the rise in deviance when one coefficient is held at a value and the others are refitted."""

    def __init__(self, x: Floats, column: int, best: Solution, refit: Refit) -> None:
        self.held, self.others = x[:, column], np.delete(x, column, axis=1)
        self.log_odds = x @ best.coefficients
        self.estimate, self.best, self.refit = float(best.coefficients[column]), best, refit

    def limits(self, error: float, level: float) -> list[float]:
        largest_root, cutoff = (NormalDist().inv_cdf(1 - (1 - level) / parts) for parts in (8, 2))
        below, above = (self._walk(sign * largest_root / 5 * error, largest_root) for sign in (-1, 1))
        values, roots = np.array([*((v, -root) for v, root in below[::-1]), (self.estimate, 0), *above]).T
        if min(len(below), len(above)) < 2 or np.diff(roots).min() < 0.01:
            # Under separation one side is flat and the other nearly vertical, and R's spline through them is wrong.
            return [
                self._bisect(value, cutoff) if root > cutoff else math.nan
                for value, root in (below[-1], above[-1])
            ]
        grid = np.linspace(values[0], values[-1], 3 * len(values))
        return list(np.interp([-cutoff, cutoff], _spline(values, roots, grid), grid, np.nan, np.nan))

    def _walk(self, stride: float, largest_root: float) -> list[tuple[float, float]]:
        points: list[tuple[float, float]] = []
        log_odds = self.log_odds
        while len(points) < _MOST_STEPS and (not points or points[-1][1] < largest_root):
            value = self.estimate + (len(points) + 1) * stride
            fit = self.refit(self.others, self.held * value, log_odds)
            log_odds = self.others[:, fit.kept] @ fit.coefficients + self.held * value
            points.append((value, self._root(fit)))
        return points

    def _bisect(self, outside: float, cutoff: float) -> float:
        inside = self.estimate
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            is_inside = self._root(self.refit(self.others, self.held * middle, None)) < cutoff
            inside, outside = (middle, outside) if is_inside else (inside, middle)
        return inside

    def _root(self, fit: Solution) -> float:
        return math.sqrt(max(fit.deviance - self.best.deviance, 0))


def _spline(x: Floats, y: Floats, grid: Floats) -> Floats:
    """R's default spline: at each end, its third derivative is that of the cubic through four points."""
    from scipy.interpolate import make_interp_spline

    t, at = ((values - x[0]) / (x[-1] - x[0]) for values in (x, grid))
    ends: Any = [[(3, 6 * np.polyfit(t[part], y[part], 3)[0])] for part in (slice(4), slice(-4, None))]
    return np.asarray(make_interp_spline(t, y, bc_type=ends)(at))
