"""Mean losses of linear scores, with the derivatives that Newton's method needs.

Scores and coefficients have a row for each class that is modelled, or one row for regression.
"""

from itertools import combinations

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.numerics.least_squares import gram_matrix, sums_by_rows

_LARGEST_EXPONENT = 700


def softmax(scores: Floats) -> Floats:
    """Probabilities from scores with a column for each class. A row that has overflowed gets NaN."""
    with np.errstate(invalid="ignore", over="ignore"):
        odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
    return odds


def with_reference(log_odds: Floats) -> Floats:
    """Add the first class's column of zeros to the log-odds of the others."""
    scores = np.zeros((len(log_odds), log_odds.shape[1] + 1), order="F")
    scores[:, 1:] = log_odds
    return scores


@attrs.frozen(eq=False)
class Evaluation:
    """The linear scores, the loss and its gradient at some coefficients."""

    scores: Floats
    loss: float
    gradient: Floats


class Likelihood:
    shares: Floats  # weights that sum to 1
    is_quadratic = False  # if so, the Hessian never changes

    def null_scores(self) -> Floats:
        """The best intercepts when there are no predictors."""
        raise NotImplementedError

    def of_scores(self, rows: slice, scores: Floats) -> tuple[float, Floats]:
        """These rows' part of the loss, and its slope with respect to each score."""
        raise NotImplementedError

    def hessian(self, x: Floats, point: Evaluation) -> Floats:
        """With respect to the coefficients, taken class by class."""
        raise NotImplementedError

    def at(self, x: Floats, coefficients: Floats) -> Evaluation:
        scores = np.empty((len(coefficients), len(x)))

        def of_block(rows: slice) -> tuple[float, Floats]:
            scores[:, rows] = coefficients @ x[rows].T
            loss, slopes = self.of_scores(rows, scores[:, rows])
            return loss, slopes @ x[rows]

        return Evaluation(scores, *sums_by_rows(of_block, x))


class Gaussian(Likelihood):
    is_quadratic = True

    def __init__(self, y: Floats, shares: Floats) -> None:
        self.y, self.shares = y, shares

    def null_scores(self) -> Floats:
        return np.array([self.shares @ self.y])

    def of_scores(self, rows: slice, scores: Floats) -> tuple[float, Floats]:
        residuals = scores - self.y[rows]
        slopes = residuals * self.shares[rows]
        return float(np.vdot(slopes, residuals)) / 2, slopes

    def hessian(self, x: Floats, point: Evaluation) -> Floats:
        return gram_matrix(x, self.shares)


class Binomial(Likelihood):
    """The one row of scores holds the log-odds of the second class."""

    def __init__(self, y: Floats, shares: Floats) -> None:
        self.y, self.shares = y, shares

    def null_scores(self) -> Floats:
        return np.array([np.log((self.shares @ self.y) / (self.shares @ (1 - self.y)))])

    def of_scores(self, rows: slice, scores: Floats) -> tuple[float, Floats]:
        signs, shares = 1 - 2 * self.y[rows], self.shares[rows]
        against = scores[0] * signs  # the log-odds against each row's own class
        odds = np.exp(np.minimum(against, _LARGEST_EXPONENT))
        losses = np.maximum(np.log(1 + odds), against)
        return float(np.dot(losses, shares)), (shares * signs * odds / (1 + odds))[None]

    def hessian(self, x: Floats, point: Evaluation) -> Floats:
        odds = np.exp(-np.abs(point.scores[0]))
        return gram_matrix(x, self.shares * odds / np.square(1 + odds))


class Poisson(Likelihood):
    """The one row of scores holds the log of the mean. The loss is half the deviance."""

    def __init__(self, y: Floats, shares: Floats) -> None:
        self.y, self.shares, self.logs = y, shares, np.log(np.where(y > 0, y, 1))

    def null_scores(self) -> Floats:
        return np.array([np.log(self.shares @ self.y)])

    def of_scores(self, rows: slice, scores: Floats) -> tuple[float, Floats]:
        y, shares = self.y[rows], self.shares[rows]
        excess = np.exp(np.minimum(scores[0], _LARGEST_EXPONENT / 2)) - y
        return float(shares @ (excess + y * (self.logs[rows] - scores[0]))), (shares * excess)[None]

    def hessian(self, x: Floats, point: Evaluation) -> Floats:
        return gram_matrix(x, self.shares * np.exp(point.scores[0]))


class Multinomial(Likelihood):
    """With `reference`, the first class has no row of scores, and those of the others are log-odds against it."""

    def __init__(self, codes: Ints, shares: Floats, classes: int, *, reference: bool) -> None:
        check_size(len(codes), classes, "Is the outcome really a class?")
        self.shares, self.classes, self.first = shares, classes, int(reference)
        self.observed = (codes == np.arange(classes)[:, None]) * shares

    def null_scores(self) -> Floats:
        logs: Floats = np.log(self.observed.sum(axis=1))
        return logs[self.first :] - float(logs[0] if self.first else logs.mean())

    def of_scores(self, rows: slice, scores: Floats) -> tuple[float, Floats]:
        shares, observed, shifted = self.shares[rows], self.observed[:, rows], self._shifted(scores)
        own = np.vecdot(observed, shifted).sum()
        totals = np.exp(shifted, out=shifted).sum(axis=0)
        slopes = shifted[self.first :]
        slopes *= shares / totals
        slopes -= observed[self.first :]
        return float(np.dot(shares, np.log(totals)) - own), slopes

    def hessian(self, x: Floats, point: Evaluation) -> Floats:
        width = x.shape[1]
        size = (self.classes - self.first) * width
        check_size(size, size, "Use fewer predictors or classes, or a lasso penalty.")
        # Summing over pairs of classes avoids 1 - p, which loses its digits as p nears 1.
        p = softmax(with_reference(point.scores.T) if self.first else point.scores.T).T
        blocks = np.zeros((self.classes, width, self.classes, width))
        for one, other in combinations(range(self.classes), 2):
            blocks[one, :, other] = blocks[other, :, one] = -gram_matrix(x, self.shares * p[one] * p[other])
        for one in range(self.classes):
            blocks[one, :, one] = -blocks[one].sum(axis=1)
        return blocks[self.first :, :, self.first :].reshape(size, size)

    def _shifted(self, scores: Floats) -> Floats:
        """Every class's scores, less the largest of them."""
        shifted = np.empty((self.classes, scores.shape[1]))
        shifted[0], shifted[self.first :] = 0, scores
        shifted -= shifted.max(axis=0)
        return shifted
