"""What every method takes and gives. Classes are always in the order of the outcome's levels."""

from collections.abc import Iterable
from statistics import NormalDist
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats


@attrs.frozen(eq=False)
class Batch:
    """Some of the new rows that could be scored."""

    own: Floats  # the probabilities that the workflow predicts
    corrected: Floats  # and after the quantifier's calibration
    weights: Floats


@attrs.frozen(eq=False)
class Estimate:
    prevalence: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def reaching(cls, prevalence: Floats, lower: Floats, upper: Floats) -> Self:
        """With the limits stretched, if need be, to hold the estimate."""
        return cls(prevalence, np.minimum(lower, prevalence), np.maximum(upper, prevalence))


class PrevalenceEstimator:
    """A method, with what it has learned from held-out rows."""

    def estimate(self, batches: Iterable[Batch], level: float) -> Estimate:
        """Reads the batches once. There is at least one row."""
        raise NotImplementedError

    def describe(self) -> list[str]:
        raise NotImplementedError


def normal_limit(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)
