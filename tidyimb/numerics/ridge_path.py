"""Ridge fits at falling penalties, each started from the last.

They are solved only as far as predictions need, which is many times quicker than Newton's method to the last digit.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.threads import stop_if_asked
from tidyimb.numerics.least_squares import gram_matrix
from tidyimb.numerics.likelihoods import Binomial, Gaussian, Likelihood, Multinomial, softmax, with_reference

_WIDEST_HESSIAN = 1_200  # of more columns, only its diagonal is used
_JITTER = 1e-5  # a Hessian in float32 is positive only to about this
_STOPPING = {"maxiter": 100, "ftol": 1e-5, "gtol": 1e-2}


@attrs.frozen(eq=False)
class Targets:
    """An outcome's loss. An amount is standardised, so that one penalty suits any unit."""

    likelihood: Likelihood
    classes: int
    centre: float = 0
    unit: float = 1

    @classmethod
    def of(cls, y: Floats, classes: int, weights: Floats | None) -> Self:
        """`y` holds positions among so many classes, or amounts if there are none."""
        shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
        if classes == 2:
            return cls(Binomial(y, shares), classes)
        if classes:
            return cls(Multinomial(y.astype(np.int64), shares, classes, reference=False), classes)
        centre = float(shares @ y)
        unit = float(np.sqrt(shares @ (y - centre) ** 2)) or 1.0
        return cls(Gaussian((y - centre) / unit, shares), classes, centre, unit)

    def curvatures(self, scores: Floats) -> Floats:
        """Each row's second derivative of the loss, averaged over the classes. `scores` has a column for each."""
        if not self.classes:
            return self.likelihood.shares
        p = from_scores(scores, self.classes)
        return np.asarray(self.likelihood.shares * (p * (1 - p)).mean(axis=1))


def from_scores(scores: Floats, classes: int) -> Floats:
    """Probabilities, or amounts if there are no classes."""
    if not classes:
        return scores[:, 0]
    return softmax(with_reference(scores) if classes == 2 else scores)


def ridge_path(x: Floats, targets: Targets, penalties: Sequence[float]) -> Iterator[Floats]:
    """Minimise the mean loss plus `penalty * b @ b / 2`. Each result has a row per score, with the intercept first."""
    means = targets.likelihood.shares @ x
    design = np.ones((len(x), x.shape[1] + 1))
    np.subtract(x, means, out=design[:, 1:])
    intercepts = targets.likelihood.null_scores()
    coefficients = np.column_stack([intercepts, np.zeros((len(intercepts), x.shape[1]))])
    for penalty in penalties:
        stop_if_asked()
        coefficients = _solve(design, targets, np.append(0, np.full(x.shape[1], penalty)), coefficients)
        found = coefficients * targets.unit
        found[:, 0] += targets.centre - found[:, 1:] @ means
        yield found


def _solve(design: Floats, targets: Targets, ridge: Floats, start: Floats) -> Floats:
    """L-BFGS on the summed loss, in coordinates in which the Hessian at `start` is about the identity."""
    from scipy.optimize import minimize

    rows = len(design)
    whiten = _whitening(design, rows * targets.curvatures(design @ start.T), rows * ridge)

    def at(step: Floats) -> Floats:
        return start + whiten(step.reshape(start.shape), "T")

    def objective(step: Floats) -> tuple[float, Floats]:
        point = targets.likelihood.at(design, coefficients := at(step))
        pull = ridge * coefficients
        value = point.loss + float(np.vdot(pull, coefficients)) / 2
        return rows * value, whiten(rows * (point.gradient + pull), "N").ravel()

    return at(minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=_STOPPING).x)


def _whitening(design: Floats, curvatures: Floats, ridge: Floats) -> Callable[[Floats, str], Floats]:
    """Divides each row of its argument by the Hessian's Cholesky factor ("N"), or by the transpose of that ("T")."""
    from scipy.linalg import solve_triangular

    diagonal = np.einsum("i,ij,ij->j", curvatures, design, design)
    added = ridge + _JITTER * (diagonal + diagonal.mean() + 1)
    if len(ridge) > _WIDEST_HESSIAN:
        return lambda values, _: values / np.sqrt(diagonal + added)
    weighted = np.multiply(design, np.sqrt(curvatures)[:, None], dtype=np.float32)
    lower = np.asfortranarray(np.linalg.cholesky(gram_matrix(weighted, None) + np.diag(added)))
    return lambda values, trans: solve_triangular(lower, values.T, trans, lower=True, check_finite=False).T  # type: ignore[call-overload,no-any-return]
