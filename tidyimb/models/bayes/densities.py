"""The distribution of one predictor in one class, for naive Bayes."""

import math
from typing import Protocol, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.saved import saved_as

_POINTS = 512
_TAIL = 3  # bandwidths that the grid reaches past the values
_PADDING = 4  # and that the bins reach past the grid
_FLOOR = 1e-16  # of the peak, about where R's rounding noise lies
_UNSEEN_LEVEL = 0.001  # what R puts in place of a probability of 0


class Density(Protocol):
    def log_at(self, values: Floats) -> Floats: ...


@saved_as("engine.categorical_density")
@attrs.frozen(eq=False)
class CategoricalDensity:
    log_probabilities: Floats

    @classmethod
    def of(cls, codes: Floats, levels: int, laplace: float) -> Self:
        counts = np.bincount(codes.astype(np.int64), minlength=levels) + laplace
        return cls(np.log(np.where(counts > 0, counts / counts.sum(), _UNSEEN_LEVEL)))

    def log_at(self, values: Floats) -> Floats:
        return self.log_probabilities[values.astype(np.int64)]


@saved_as("engine.normal_density")
@attrs.frozen
class NormalDensity:
    mean: float
    sd: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        return cls(float(values.mean()), float(values.std(ddof=1)))

    def log_at(self, values: Floats) -> Floats:
        """Up to a constant."""
        return -math.log(self.sd) - np.square((values - self.mean) / self.sd) / 2


@saved_as("engine.kernel_density")
@attrs.frozen(eq=False)
class KernelDensity:
    """A Gaussian kernel estimate on the grid of R's `density`. Past either end, it keeps that end's height."""

    low: float
    high: float
    heights: Floats
    interpolates: bool  # otherwise it takes the nearest point

    @classmethod
    def of(cls, values: Floats, smoothness: float, *, interpolates: bool) -> Self:
        width = smoothness * _bandwidth(values)
        low, high = float(values.min() - _TAIL * width), float(values.max() + _TAIL * width)
        bins, gap = np.linspace(low - _PADDING * width, high + _PADDING * width, _POINTS, retstep=True)
        kernel = np.exp(-((np.arange(1 - _POINTS, _POINTS) * (gap / width)) ** 2) / 2)
        smoothed = np.convolve(_linear_binning((values - bins[0]) / gap), kernel, "valid") / (
            width * math.sqrt(2 * math.pi)
        )
        heights = np.interp(np.linspace(low, high, _POINTS), bins, smoothed)
        return cls(low, high, np.maximum(heights, _FLOOR * heights.max()), interpolates)

    def log_at(self, values: Floats) -> Floats:
        places = ((values - self.low) * ((_POINTS - 1) / (self.high - self.low))).clip(0, _POINTS - 1)
        if not self.interpolates:
            return np.asarray(np.log(self.heights[np.ceil(places - 0.5).astype(np.int64)]))
        # np.interp would search for each place, which makes predicting nine times slower.
        below = np.minimum(places.astype(np.int64), _POINTS - 2)
        part = places - below
        return np.asarray(np.log(self.heights[below] * (1 - part) + self.heights[below + 1] * part))


def _bandwidth(values: Floats) -> float:
    """Silverman's rule of thumb, with R's fallbacks for values that are mostly or all the same."""
    sd = float(values.std(ddof=1)) if values.min() < values.max() else 0
    lower, upper = np.quantile(np.sort(values), [0.25, 0.75])  # sorting first is faster
    return float(0.9 * (min(sd, (upper - lower) / 1.34) or sd or abs(values[0]) or 1) * len(values) ** -0.2)


def _linear_binning(places: Floats) -> Floats:
    """Each bin's share of the values. A value is divided between the two bins around it, by its distance."""
    below = places.astype(np.int64)
    part = places - below
    return (np.bincount(below, 1 - part, _POINTS) + np.bincount(below + 1, part, _POINTS))[:_POINTS] / len(
        places
    )
