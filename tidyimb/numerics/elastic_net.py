"""The elastic net on any number of columns, without a Hessian of them all."""

from functools import cached_property

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.limits import check_size
from tidyimb.numerics.likelihoods import Likelihood
from tidyimb.numerics.newton import Expansion, Optimum, Penalty, minimise

_FIRST_ACTIVE_COLUMNS = 64
_GROWTH = 2
_NEAR_PENALTY = 0.7


@attrs.frozen(eq=False)
class Objective:
    """A loss before its penalties. Fits that differ only in those share their first Hessian."""

    x: Floats
    likelihood: Likelihood
    start: Floats

    @cached_property
    def first_expansion(self) -> Expansion:
        return Expansion.of(self.x, self.likelihood, self.start)


def fit_elastic_net(objective: Objective, lasso: Floats, ridge: Floats, maxit: int) -> Optimum:
    """`lasso` and `ridge` give each column's penalties."""
    x, likelihood, start = objective.x, objective.likelihood, objective.start
    if np.count_nonzero(lasso) > _FIRST_ACTIVE_COLUMNS:
        return _active_set(x, likelihood, lasso, ridge, start, maxit)
    if not lasso.any() and np.count_nonzero(ridge) > len(x):
        return _wide_ridge(x, likelihood, ridge, start, maxit)
    return minimise(x, likelihood, _penalty(lasso, ridge), objective.first_expansion, maxit)


def _penalty(lasso: Floats, ridge: Floats) -> Penalty:
    check_size(len(ridge), len(ridge), "Use fewer predictors, or a larger penalty and mixture.")
    return Penalty(lasso, np.diag(ridge))


def _active_set(
    x: Floats, likelihood: Likelihood, lasso: Floats, ridge: Floats, start: Floats, maxit: int
) -> Optimum:
    """Fit the columns with the largest gradients, and add more until all others meet the KKT conditions at 0."""
    coefficients, active, iterations, stop_early = start.copy(), (lasso == 0) | start.any(axis=0), 0, False
    while True:
        part, penalty = x.T[active].T, _penalty(lasso[active], ridge[active])
        first = Expansion.of(part, likelihood, coefficients[:, active])
        found = minimise(part, likelihood, penalty, first, maxit, stop_early=stop_early)
        coefficients[:, active], iterations = found.coefficients, iterations + found.iterations
        _, slopes = likelihood.of_scores(slice(None), found.point.scores)
        gradients = np.where(active, 0, np.abs(slopes @ x).max(axis=0))
        violations = int((gradients > lasso).sum())
        if not violations and not stop_early:
            return Optimum(coefficients, np.zeros_like(start), found.point, iterations, found.converged)
        # Add those whose gradient is near their penalty too, or each might cost a round of its own.
        near = np.flatnonzero(gradients > _NEAR_PENALTY * lasso)
        most_added = max(_FIRST_ACTIVE_COLUMNS, _GROWTH * int(coefficients.any(axis=0).sum()))
        active[near[np.argsort((lasso - gradients)[near], kind="stable")[:most_added]]] = True
        stop_early = violations > most_added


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
