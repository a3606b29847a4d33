"""The methods that assume no shift in prevalence: "pcc" adds up probabilities, and "cc" predicted classes."""

from collections.abc import Iterable, Iterator
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import warn
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Classes, count_classes
from tidyimb.data.predictions import chosen_classes
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.quantify.estimate import Batch, Estimate, PrevalenceEstimator

_TINY = 1e-12
_NO_SHIFT = "Assumes that the prevalence has not shifted"


@saved_as("quantifier.sum_of_probabilities")
@attrs.frozen(eq=False)
class SumOfProbabilities(PrevalenceEstimator):
    # For each class, of the intercept and slope of a calibration line on the held-out rows.
    covariances: Floats

    @classmethod
    def of(cls, rows: HeldOut) -> Self:
        spread, log_odds = _spread_and_log_odds(rows.probabilities)
        total, first, second = (rows.weights @ (spread * log_odds**power) for power in range(3))
        information = np.moveaxis(np.array([[total, first], [first, second]]), -1, 0)
        return cls(np.linalg.pinv(information, rcond=1e-10, hermitian=True))

    def estimate(self, batches: Iterable[Batch], level: float) -> Estimate:
        rows, sums = 0.0, np.zeros((3, len(self.covariances)))
        for batch in batches:
            spread, log_odds = _spread_and_log_odds(batch.corrected)
            sums += [batch.weights @ values for values in (batch.corrected, spread, spread * log_odds)]
            rows += batch.weights.sum()
        shares, gradients = sums[0] / rows, sums[1:].T / rows
        of_outcomes = sums[1] / rows**2
        of_calibration = np.einsum("ki,kij,kj->k", gradients, self.covariances, gradients)
        return Estimate.reaching(shares, *_limits(shares, of_outcomes + of_calibration, rows, level))

    def describe(self) -> list[str]:
        return [_NO_SHIFT]


@saved_as("quantifier.count_of_classes")
@attrs.frozen(eq=False)
class CountOfClasses(PrevalenceEstimator):
    """A count of predictions has a bias that no margin around it covers, so the limits come from probabilities."""

    classes: Classes
    threshold: float | None
    probabilities: SumOfProbabilities

    def estimate(self, batches: Iterable[Batch], level: float) -> Estimate:
        counts = np.zeros(len(self.classes.levels))

        def counting() -> Iterator[Batch]:
            for batch in batches:
                chosen = chosen_classes(batch.own, self.classes.event_index, self.threshold)
                counts[:] += count_classes(chosen, len(counts), batch.weights)
                yield batch

        expected = self.probabilities.estimate(counting(), level)
        shares = counts / counts.sum()
        biased = (shares < expected.lower) | (shares > expected.upper)
        for code in map(self.classes.levels.index, self.classes.event_first):
            if biased[code]:
                warn(
                    f"{counts[code]:,.0f} rows are predicted to be {self.classes.levels[code]!r}, but their "
                    f"probabilities point to {expected.prevalence[code] * counts.sum():,.0f}. Counting predictions "
                    'is biased here: use method="pcc" or "acc".'
                )
                break
        return Estimate.reaching(shares, expected.lower, expected.upper)

    def describe(self) -> list[str]:
        return [_NO_SHIFT] if self.threshold is None else [f"Threshold: {self.threshold:.4g}", _NO_SHIFT]


def _spread_and_log_odds(probabilities: Floats) -> tuple[Floats, Floats]:
    p = probabilities.clip(_TINY, 1 - _TINY)
    return p * (1 - p), np.log(p / (1 - p))


def _limits(shares: Floats, variances: Floats, rows: float, level: float) -> tuple[Floats, Floats]:
    """From the beta distribution of this mean and variance, widened to whole rows."""
    from scipy.special import betaincinv

    shares = shares.clip(_TINY, 1 - _TINY)
    size = np.maximum(shares * (1 - shares) / variances - 1, _TINY)
    lower, upper = (
        betaincinv(shares * size, (1 - shares) * size, (1 + side * level) / 2) for side in (-1, 1)
    )
    return np.floor(lower * rows) / rows, np.ceil(upper * rows) / rows
