"""The elastic net on any number of columns, without a Hessian of them all."""

from functools import cached_property

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.limits import check_size
from tidyimb.numerics.likelihoods import Likelihood
from tidyimb.numerics.newton import Expansion, Optimum, Penalty, minimise

_FEW_COLUMNS = 64
_GROWTH = 2
_NEARLY = 0.7


@attrs.frozen(eq=False)
class Objective:
    """A loss before its penalties. Fits that differ only in those share their first Hessian."""

    x: Floats
    likelihood: Likelihood
    start: Floats

    @cached_property
    def first_expansion(self) -> Expansion:
        return Expansion.of(self.x, self.likelihood, self.start)


def solve(objective: Objective, lasso: Floats, ridge: Floats, maxit: int) -> Optimum:
    """`lasso` and `ridge` give each column's penalties."""
    x, likelihood, start = objective.x, objective.likelihood, objective.start
    if np.count_nonzero(lasso) > _FEW_COLUMNS:
        return _sparse(x, likelihood, lasso, ridge, start, maxit)
    if not lasso.any() and np.count_nonzero(ridge) > len(x):
        return _wide_ridge(x, likelihood, ridge, start, maxit)
    return minimise(x, likelihood, _penalty(lasso, ridge), objective.first_expansion, maxit)


def _penalty(lasso: Floats, ridge: Floats) -> Penalty:
    check_size(len(ridge), len(ridge), "Use fewer predictors, or a larger penalty and mixture.")
    return Penalty(lasso, np.diag(ridge))


def _sparse(
    x: Floats, likelihood: Likelihood, lasso: Floats, ridge: Floats, start: Floats, maxit: int
) -> Optimum:
    """Fit the most promising columns, and add more until the lasso holds all the others at zero."""
    coefficients, working, iterations, is_rough = start.copy(), lasso == 0, 0, False
    while True:
        part, penalty = x.T[working].T, _penalty(lasso[working], ridge[working])
        first = Expansion.of(part, likelihood, coefficients[:, working])
        found = minimise(part, likelihood, penalty, first, maxit, is_rough=is_rough)
        coefficients[:, working], iterations = found.coefficients, iterations + found.iterations
        _, slopes = likelihood.of_scores(slice(None), found.point.scores)
        pulls = np.where(working, 0, np.abs(slopes @ x).max(axis=0))
        wanted = int((pulls > lasso).sum())
        if not wanted and not is_rough:
            return Optimum(coefficients, np.zeros_like(start), found.point, iterations, found.converged)
        # Those that nearly beat the lasso come too, or each might cost a round of its own.
        near = np.flatnonzero(pulls > _NEARLY * lasso)
        room = max(_FEW_COLUMNS, _GROWTH * int(coefficients.any(axis=0).sum()))
        working[near[np.argsort((lasso - pulls)[near], kind="stable")[:room]]] = True
        is_rough = wanted > room


def _wide_ridge(x: Floats, likelihood: Likelihood, ridge: Floats, start: Floats, maxit: int) -> Optimum:
    """Ridge coefficients lie in the span of the rows, so one column per row is enough."""
    shrunk, strongest = ridge > 0, ridge.max()
    stretch = np.sqrt(strongest / ridge[shrunk])
    basis, upper = np.linalg.qr((x[:, shrunk] * stretch).T)
    rows, narrow = len(x), np.hstack([upper.T, x[:, ~shrunk]])
    penalty = _penalty(np.zeros(narrow.shape[1]), strongest * (np.arange(narrow.shape[1]) < rows))
    first = Expansion.of(narrow, likelihood, np.hstack([np.zeros((len(start), rows)), start[:, ~shrunk]]))
    found = minimise(narrow, likelihood, penalty, first, maxit)
    coefficients = np.empty_like(start)
    coefficients[:, shrunk] = found.coefficients[:, :rows] @ basis.T * stretch
    coefficients[:, ~shrunk] = found.coefficients[:, rows:]
    return attrs.evolve(found, coefficients=coefficients, last_step=np.zeros_like(start))
