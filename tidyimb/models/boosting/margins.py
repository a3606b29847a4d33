"""The focal loss as a function of margins, with the derivatives that boosting follows.

Margins have a column for each class, or for two classes one column: the log-odds of the label 1.
"""

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.numerics.likelihoods import softmax

LEAST_HESSIAN = 1e-16  # xgboost's own floor
_TINY = 1e-30


def probabilities(margins: Floats) -> Floats:
    """With the same columns as the margins."""
    if margins.shape[1] == 1:
        with np.errstate(over="ignore"):
            return np.asarray(1 / (1 + np.exp(-margins)))
    return softmax(margins)


@attrs.frozen(eq=False)
class MarginLoss:
    """`-weight * (1 - p) ** gamma * log(p)` for each row, where `p` is the probability of its label."""

    labels: Ints
    weights: Floats | None
    gamma: float

    def mean(self, margins: Floats) -> float:
        return self._mean(self._own_probability(margins))

    def mean_of_probabilities(self, predicted: Floats) -> float:
        """`predicted` has the columns that the margins have."""
        if predicted.shape[1] == 1:
            own = np.abs(1 - self.labels - predicted[:, 0])
        else:
            own = np.take_along_axis(predicted, self.labels[:, None], axis=1)[:, 0]
        return self._mean(np.maximum(own, _TINY))

    def _mean(self, own: Floats) -> float:
        losses = -np.log(own) * (1 - own) ** self.gamma if self.gamma else -np.log(own)
        return float(np.average(losses, weights=self.weights))

    def derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        """The gradient and the hessian's diagonal.

        The loss is concave for a row that is badly wrong, which would send a Newton step the wrong way. So the
        hessian is floored at that of the ordinary loss, weighted to have the same gradient.
        """
        columns, gamma = margins.shape[1], self.gamma
        predicted = probabilities(margins)
        residuals = predicted - (self.labels[:, None] == (np.arange(columns) if columns > 1 else 1))
        own = self._own_probability(margins)[:, None]
        rest, log_own = np.maximum(1 - own, _TINY), np.log(own)
        focus, ratio = rest**gamma, own * log_own / rest
        factor = focus * (1 - gamma * ratio)  # by which the gradient exceeds the ordinary one
        curvature = gamma * focus / rest * (2 * own + own * log_own - (gamma - 1) * own * ratio)
        hessian = factor * predicted * (1 - predicted) + np.maximum(curvature, 0) * residuals**2
        weights = 1 if self.weights is None else self.weights[:, None]
        return weights * factor * residuals, np.maximum(weights * hessian, LEAST_HESSIAN)

    def intercepts(self, classes: int) -> Floats:
        """The constant margins with the least loss."""
        from scipy.optimize import minimize

        shares = np.bincount(self.labels, self.weights, classes).astype(np.float64)
        by_class = MarginLoss(np.arange(classes), shares / shares.min(), self.gamma)

        def loss_and_gradient(constants: Floats) -> tuple[float, Floats]:
            margins = np.tile(constants, (classes, 1))
            total = by_class.mean(margins) * float(shares.sum() / shares.min())
            return total, by_class.derivatives(margins)[0].sum(axis=0)

        logs = np.log(shares)
        ordinary = np.diff(logs) if classes == 2 else logs - logs.mean()
        return np.asarray(minimize(loss_and_gradient, ordinary / (1 + self.gamma), jac=True, tol=1e-9).x)

    def _own_probability(self, margins: Floats) -> Floats:
        if margins.shape[1] == 1:
            own = probabilities(np.where(self.labels[:, None], margins, -margins))[:, 0]
        else:
            own = np.take_along_axis(probabilities(margins), self.labels[:, None], axis=1)[:, 0]
        return np.maximum(own, _TINY)
