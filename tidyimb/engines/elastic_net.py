"""The elastic net on any number of columns, without a Hessian of them all."""

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.limits import check_size
from tidyimb.engines.likelihoods import Likelihood
from tidyimb.engines.newton import Optimum, Penalty, minimise

_FEW_COLUMNS = 64


def solve(
    x: Floats, likelihood: Likelihood, lasso: Floats, ridge: Floats, start: Floats, maxit: int
) -> Optimum:
    """`lasso` and `ridge` give each column's penalties."""
    if np.count_nonzero(lasso) > _FEW_COLUMNS:
        return _sparse(x, likelihood, lasso, ridge, start, maxit)
    if not lasso.any() and np.count_nonzero(ridge) > len(x):
        return _wide_ridge(x, likelihood, ridge, start, maxit)
    return minimise(x, likelihood, _penalty(lasso, ridge), start, maxit)


def _penalty(lasso: Floats, ridge: Floats) -> Penalty:
    check_size(len(ridge), len(ridge), "Use fewer predictors, or a larger penalty and mixture.")
    return Penalty(lasso, np.diag(ridge))


def _sparse(
    x: Floats, likelihood: Likelihood, lasso: Floats, ridge: Floats, start: Floats, maxit: int
) -> Optimum:
    """Fit the most promising columns, and add more until the lasso holds all the others at zero."""
    coefficients, working, iterations = start.copy(), lasso == 0, 0
    while True:
        penalty = _penalty(lasso[working], ridge[working])
        found = minimise(x[:, working], likelihood, penalty, coefficients[:, working], maxit)
        coefficients[:, working], iterations = found.coefficients, iterations + found.iterations
        excess = np.where(working, 0, np.abs(found.point.slopes @ x).max(axis=0) - lasso)
        wanted = np.count_nonzero(excess > 0)
        if not wanted:
            return Optimum(coefficients, np.zeros_like(start), found.point, iterations, found.converged)
        room = max(_FEW_COLUMNS, np.count_nonzero(coefficients.any(axis=0)))
        working[np.argsort(-excess, kind="stable")[: min(wanted, room)]] = True


def _wide_ridge(x: Floats, likelihood: Likelihood, ridge: Floats, start: Floats, maxit: int) -> Optimum:
    """Ridge coefficients lie in the span of the rows, so one column per row is enough."""
    shrunk, strongest = ridge > 0, ridge.max()
    stretch = np.sqrt(strongest / ridge[shrunk])
    basis, upper = np.linalg.qr((x[:, shrunk] * stretch).T)
    rows, narrow = len(x), np.hstack([upper.T, x[:, ~shrunk]])
    penalty = _penalty(np.zeros(narrow.shape[1]), strongest * (np.arange(narrow.shape[1]) < rows))
    found = minimise(
        narrow, likelihood, penalty, np.hstack([np.zeros((len(start), rows)), start[:, ~shrunk]]), maxit
    )
    coefficients = np.empty_like(start)
    coefficients[:, shrunk] = found.coefficients[:, :rows] @ basis.T * stretch
    coefficients[:, ~shrunk] = found.coefficients[:, rows:]
    return attrs.evolve(found, coefficients=coefficients, last_step=np.zeros_like(start))
