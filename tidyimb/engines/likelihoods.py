"""Mean losses of linear scores, with the derivatives that Newton's method needs.

Scores and coefficients have a row for each class that is modelled, or one row for regression.
"""

from itertools import combinations
from typing import Protocol

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads
from tidyimb.engines.least_squares import gram_matrix

_CELLS_FOR_THREADS = range(100_000, 2_000_000)  # with more, gram_matrix has threads of its own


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
class Point:
    """A loss at some scores."""

    scores: Floats
    loss: float
    slopes: Floats  # with respect to each score
    fitted: Floats


class Likelihood(Protocol):
    def null_scores(self) -> Floats:
        """The best intercepts when there are no predictors."""

    def at(self, scores: Floats) -> Point: ...

    def hessian(self, x: Floats, point: Point) -> Floats:
        """With respect to the coefficients, taken class by class."""

    def drift(self, before: Point, after: Point) -> float:
        """About the largest share by which the Hessian can differ between two points."""


@attrs.frozen(eq=False)
class Gaussian:
    y: Floats
    shares: Floats  # weights that sum to 1

    def null_scores(self) -> Floats:
        return np.array([self.shares @ self.y])

    def at(self, scores: Floats) -> Point:
        residuals = scores - self.y
        slopes = residuals * self.shares
        return Point(scores, float(np.vdot(slopes, residuals)) / 2, slopes, scores)

    def hessian(self, x: Floats, point: Point) -> Floats:
        return gram_matrix(x, self.shares)

    def drift(self, before: Point, after: Point) -> float:
        return 0


class Multinomial:
    """With `reference`, the first class has no row of scores, and those of the others are log-odds against it."""

    def __init__(self, codes: Ints, shares: Floats, classes: int, *, reference: bool) -> None:
        check_size(len(codes), classes, "Is the outcome really a class?")
        self.shares, self.classes, self.first = shares, classes, int(reference)
        self.observed = (codes == np.arange(classes)[:, None]) * shares

    def null_scores(self) -> Floats:
        logs: Floats = np.log(self.observed.sum(axis=1))
        return logs[self.first :] - float(logs[0] if self.first else logs.mean())

    def at(self, scores: Floats) -> Point:
        p = np.zeros(self.observed.shape)
        p[self.first :] = scores
        p -= p.max(axis=0)
        own = np.vdot(self.observed, p)
        totals = np.exp(p, out=p).sum(axis=0)
        p /= totals
        slopes = p[self.first :] * self.shares
        slopes -= self.observed[self.first :]
        return Point(scores, float(self.shares @ np.log(totals) - own), slopes, p)

    def hessian(self, x: Floats, point: Point) -> Floats:
        width, p = x.shape[1], point.fitted
        size = (self.classes - self.first) * width
        check_size(size, size, "Use fewer predictors or classes, or a lasso penalty.")
        blocks = np.zeros((self.classes, width, self.classes, width))
        # Summing over pairs of classes avoids 1 - p, which loses its digits as p nears 1.
        pairs = list(combinations(range(self.classes), 2))

        def fill(pair: tuple[int, int]) -> None:
            one, other = pair
            blocks[one, :, other] = blocks[other, :, one] = -gram_matrix(x, self.shares * p[one] * p[other])

        in_threads(fill, pairs, worthwhile=x.size in _CELLS_FOR_THREADS)
        for one in range(self.classes):
            blocks[one, :, one] = -blocks[one].sum(axis=1)
        return blocks[self.first :, :, self.first :].reshape(size, size)

    def drift(self, before: Point, after: Point) -> float:
        return float(np.abs(after.scores - before.scores).max())
