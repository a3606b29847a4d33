"""One support vector machine: trained by scikit-learn, and kept as plain arrays."""

from typing import Any, Literal

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, row_blocks
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import in_threads
from tidyimb.numerics.least_squares import linear_predictor


@saved_as("engine.svm_kernel")
@attrs.frozen
class Kernel:
    """`exp(-gamma * |u - v| ** 2)`, `(gamma * u·v + coef0) ** degree` or `u·v`, in scikit-learn's terms."""

    kernel: Literal["rbf", "poly", "linear"]
    gamma: float = 1
    degree: int = 1
    coef0: float = 1

    def between(self, points: Floats, vectors: Floats) -> Floats:
        """Without BLAS, so that identical rows get identical values."""
        from scipy.spatial.distance import cdist

        if self.kernel == "rbf":
            return np.exp(-self.gamma * cdist(points, vectors, "sqeuclidean"))
        products = self.gamma * np.einsum("ik,jk->ij", points, vectors) + self.coef0
        values: Floats = products**self.degree
        return values


@saved_as("engine.svm_machine")
@attrs.frozen(eq=False)
class Machine:
    """A linear machine has a coefficient per coordinate, and any other has one per support vector."""

    kernel: Kernel
    vectors: Floats | None
    coefficients: Floats
    intercept: float

    def decide(self, points: Floats) -> Floats:
        if (vectors := self.vectors) is None:
            return linear_predictor(points, self.coefficients) + self.intercept

        def of_block(rows: slice) -> Floats:
            with np.errstate(over="ignore", invalid="ignore"):
                return linear_predictor(self.kernel.between(points[rows], vectors), self.coefficients)

        values = np.concatenate(in_threads(of_block, row_blocks(len(points), len(vectors)))) + self.intercept
        return np.where(np.isfinite(values), values, np.nan)


@attrs.frozen
class Trainer:
    kernel: Kernel
    estimator: Any
    thread_safe: bool  # not if it draws from liblinear's one random generator

    def train(self, points: Floats, y: Floats, weights: Floats | None) -> Machine:
        from sklearn.base import clone

        fitted = clone(self.estimator)
        if fitted.random_state is None:  # SVR has no such parameter, yet draws from NumPy's global generator
            fitted.random_state = 0
        fitted.fit(points, y, sample_weight=weights)
        intercept = float(np.ravel(fitted.intercept_)[0])
        if self.kernel.kernel == "linear":
            return Machine(self.kernel, None, np.array(fitted.coef_).ravel(), intercept)
        return Machine(self.kernel, fitted.support_vectors_, fitted.dual_coef_.ravel(), intercept)
