"""A smooth function of one variable, fitted as mgcv's `gam(y ~ s(x))` fits it.

That is a thin plate regression spline of rank 10 (Wood, 2003). Its penalty minimises UBRE for a 0/1 outcome, and
GCV for a number.
"""

from typing import NamedTuple, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import one_blas_thread
from tidyimb.numerics.likelihoods import Binomial, Gaussian, Likelihood
from tidyimb.numerics.newton import Expansion, Penalty, minimise

RANK = 10
_MOST_KNOTS = 2000  # as in mgcv, which takes a random sample where these are evenly ranked
_LOG_PENALTIES = np.arange(10.0, -21, -1.5)  # from a straight line to almost no penalty


@saved_as("calibrator.basis")
@attrs.frozen(eq=False)
class _Basis:
    """A constant, a line, and natural cubic splines whose curvatures are orthonormal."""

    centre: float
    scale: float
    knots: Floats
    values: Floats  # of each spline at each knot

    @classmethod
    def of(cls, x: Floats, *, is_curved: bool) -> Self:
        centre, scale = float(x.mean()), float(x.std()) or 1.0
        # Values that only rounding tells apart would make the splines singular.
        knots = np.unique(((x - centre) / scale).round(10))
        if not is_curved or len(knots) < RANK:
            return cls(centre, scale, np.empty(0), np.empty((0, 0)))
        knots = knots[np.linspace(0, len(knots) - 1, min(len(knots), _MOST_KNOTS)).round().astype(np.intp)]
        sizes, vectors = _largest_eigenpairs(np.abs(knots[:, None] - knots) ** 3 / 12)
        # The combinations that are straight beyond the ends.
        natural = np.linalg.qr(vectors.T @ np.vander(knots, 2), mode="complete")[0][:, 2:]
        curvatures, rotation = np.linalg.eigh(natural.T @ (sizes[:, None] * natural))
        kept = curvatures > curvatures.max() * 1e-12
        return cls(
            centre, scale, knots, (vectors * sizes) @ natural @ rotation[:, kept] / np.sqrt(curvatures[kept])
        )

    def at(self, x: Floats) -> Floats:
        from scipy.interpolate import CubicSpline

        z = (x - self.centre) / self.scale
        line = np.column_stack([np.ones(len(z)), z])
        if not len(self.knots):
            return line
        splines, inside = (
            CubicSpline(self.knots, self.values, bc_type="natural"),
            z.clip(*self.knots[[0, -1]]),
        )
        return np.hstack([line, splines(inside) + splines(inside, 1) * (z - inside)[:, None]])


def _largest_eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    from scipy.sparse.linalg import eigsh

    # Lanczos' method needs more rows than eigenvalues, and a start if it is to give the same every time.
    start = np.random.default_rng(0).normal(size=len(matrix))
    sizes, vectors = eigsh(matrix, RANK, v0=start) if len(matrix) > 10 * RANK else np.linalg.eigh(matrix)
    largest = np.abs(sizes).argsort()[-RANK:]
    return sizes[largest], vectors[:, largest]


@saved_as("calibrator.smooth")
@attrs.frozen(eq=False)
class Smooth:
    basis: _Basis
    coefficients: Floats
    covariance: Floats  # for an outcome of 0 and 1

    @property
    def is_curved(self) -> bool:
        return len(self.basis.knots) > 0

    def at(self, x: Floats) -> Floats:
        """For an outcome of 0 and 1, the log-odds."""
        values: Floats = (self.basis.at(x) * self.coefficients).sum(axis=1)
        return values

    def errors_at(self, x: Floats) -> Floats:
        at = self.basis.at(x)
        errors: Floats = np.sqrt(((at @ self.covariance) * at).sum(axis=1).clip(0))
        return errors


class _Trial(NamedTuple):
    criterion: float
    coefficients: Floats
    covariance: Floats


@one_blas_thread()
def fit_smooth(x: Floats, y: Floats, counts: Floats, *, is_binary: bool, is_curved: bool) -> Smooth:
    """`counts` says how many cases each row stands for. With fewer than `RANK` values of `x`, it is a line."""
    from scipy.optimize import minimize_scalar

    basis, total = _Basis.of(x, is_curved=is_curved), float(counts.sum())
    design = basis.at(x)
    likelihood: Likelihood = (Binomial if is_binary else Gaussian)(y, counts / total)
    is_penalised = np.arange(design.shape[1]) >= 2

    def trial(log_penalty: float, start: Floats) -> _Trial:
        ridge = np.diag(is_penalised * np.exp(log_penalty))
        penalty = Penalty(np.zeros(len(ridge)), ridge)
        found = minimise(design, likelihood, penalty, Expansion.of(design, likelihood, start), 50)
        hessian, deviance = likelihood.hessian(design, found.point), 2 * found.point.loss
        inverse = np.linalg.pinv(hessian + ridge, hermitian=True)
        used = float(np.vdot(inverse, hessian)) / total  # degrees of freedom for each case
        criterion = deviance + 2 * used if is_binary else deviance / max(1 - used, 1e-9) ** 2
        return _Trial(criterion, found.coefficients, inverse / total)

    start: Floats = np.zeros((1, design.shape[1]))
    start[0, 0] = likelihood.null_scores()[0]
    path = [trial(_LOG_PENALTIES[0], start)]
    best = path[0]
    if is_penalised.any():
        for log_penalty in _LOG_PENALTIES[1:]:
            path.append(trial(log_penalty, path[-1].coefficients))
        place = int(np.argmin([each.criterion for each in path]))
        start, step = path[place].coefficients, _LOG_PENALTIES[0] - _LOG_PENALTIES[1]
        refined = minimize_scalar(
            lambda log_penalty: trial(log_penalty, start).criterion,
            bounds=(_LOG_PENALTIES[place] - step, _LOG_PENALTIES[place] + step),
            options={"xatol": 1e-3},
        )
        best = trial(refined.x, start)
    return Smooth(basis, best.coefficients[0], best.covariance)
