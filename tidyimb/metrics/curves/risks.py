"""Regressions of the outcome on its predicted log-odds, from which calibration is measured."""

import math
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.numerics import irls
from tidyimb.numerics.least_squares import gram_matrix

_EPSILON = float(np.finfo(np.float64).eps)
_KNOT_SHARES = np.array([0.05, 0.35, 0.65, 0.95])  # Harrell's, for four knots
_SHOWN_SHARES, _SHOWN_POINTS = np.array([0.01, 0.99]), 101
_LARGEST_SHIFT = 100  # of the log-odds, which takes any probability as far as any other


def probability_bounds(p: Floats) -> tuple[float, float]:
    """Where a model gives exactly 0, as forests do, that stands for half its least other value. Likewise for 1."""

    def least(p: Floats) -> float:
        return max(float(p[p > 0].min(initial=0.5)) / 2, _EPSILON) if (p == 0).any() else _EPSILON

    return least(p), 1 - least(1 - p)


def are_separated(scores: Floats, is_event: Bools) -> bool:
    """Whether the two classes' scores at most touch, so that a logistic regression has no finite slope."""
    events, others = scores[is_event], scores[~is_event]
    return bool(events.min() >= others.max() or events.max() <= others.min())


def effective_counts(weights: Floats, *, is_frequency: bool) -> Floats:
    """Other weights than frequencies are scaled to add up to Kish's effective number of rows."""
    if is_frequency:
        return weights
    scaled: Floats = weights / weights.max()
    return scaled * float(scaled.sum() / (scaled @ scaled))


@attrs.frozen(eq=False)
class Risks:
    """One class's probabilities, for the rows that have some weight."""

    p: Floats
    is_event: Bools
    weights: Floats

    @classmethod
    def of(cls, scored: ScoredClasses, level: int, *, is_frequency: bool = False) -> Self:
        p, is_event = scored.probabilities[level], scored.truth == level
        if scored.weights is None:
            return cls(p, is_event, np.ones(len(p)))
        kept = scored.weights > 0
        return cls(p[kept], is_event[kept], effective_counts(scored.weights[kept], is_frequency=is_frequency))

    @property
    def has_both_classes(self) -> bool:
        return bool(self.is_event.any() and not self.is_event.all())

    def mean(self, values: Floats | Bools) -> float:
        return float((self.weights * values).sum() / self.weights.sum())

    def to_log_odds(self, p: Floats) -> Floats:
        p = p.clip(*probability_bounds(self.p))
        return np.log(p) - np.log1p(-p)

    @cached_property
    def log_odds(self) -> Floats:
        return self.to_log_odds(self.p)

    def quantiles(self, shares: Floats) -> Floats:
        """Of the probabilities, with half the weight given to each class, so that rare events are not passed over."""
        rate, order = self.mean(self.is_event), self.p.argsort()
        reached = (self.weights / np.where(self.is_event, rate, 1 - rate))[order].cumsum()
        found: Floats = self.p[order[reached.searchsorted((shares - 1e-9) * reached[-1])]]
        return found

    def grid(self) -> Floats:
        """The probabilities at which a curve is drawn. It stops where the rows run out."""
        low, high = self.quantiles(_SHOWN_SHARES)
        return np.linspace(low, high, _SHOWN_POINTS if high > low else 1)

    def intercept(self) -> float:
        """The shift of the log-odds after which as many events are expected as there are."""
        from scipy.optimize import brentq
        from scipy.special import expit

        if not self.has_both_classes:
            return math.nan
        rate = self.mean(self.is_event)
        return float(
            brentq(
                lambda shift: self.mean(expit(self.log_odds + shift)) - rate, -_LARGEST_SHIFT, _LARGEST_SHIFT
            )
        )

    def slope(self) -> float:
        if not self.has_both_classes or are_separated(self.log_odds, self.is_event):
            return math.nan
        return float(self._regression(self._basis(self.log_odds, np.empty(0)))[1])

    def smoothed(self) -> Floats:
        """Each row's event rate, by the spline."""
        x, coefficients = self._spline
        return irls.probability(x @ coefficients)

    def smoothed_log_odds(self, p: Floats) -> tuple[Floats, Floats]:
        """The spline at these probabilities, and its standard error."""
        (x, coefficients), at = self._spline, self._basis(self.to_log_odds(p), self._knots)
        rates = self.smoothed()
        covariance = np.linalg.pinv(gram_matrix(x, self.weights * rates * (1 - rates)), hermitian=True)
        return at @ coefficients, np.sqrt(((at @ covariance) * at).sum(axis=1).clip(0))

    @cached_property
    def _knots(self) -> Floats:
        return np.unique(self.to_log_odds(self.quantiles(_KNOT_SHARES)))

    @cached_property
    def _spline(self) -> tuple[Floats, Floats]:
        x = self._basis(self.log_odds, self._knots)
        return x, self._regression(x)

    @staticmethod
    def _basis(x: Floats, knots: Floats) -> Floats:
        """A restricted cubic spline, in Harrell's form. With fewer than three knots it is a line."""
        columns = [np.ones(len(x)), x]
        if len(knots) > 2:
            beyond = (x - knots[:, None]).clip(0)
            cubes, (before_last, last) = beyond * beyond * beyond, knots[-2:]
            for knot, cube in zip(knots[:-2], cubes, strict=False):
                tail = (cubes[-1] * (before_last - knot) - cubes[-2] * (last - knot)) / (last - before_last)
                columns.append((cube + tail) / (last - knots[0]) ** 2)
        return np.array(columns).T

    def _regression(self, x: Floats) -> Floats:
        solution = irls.solve(x, self.is_event, self.weights / self.weights.mean(), maxit=50, epsilon=1e-12)
        coefficients = np.zeros(x.shape[1])
        coefficients[solution.kept] = solution.coefficients
        return coefficients
