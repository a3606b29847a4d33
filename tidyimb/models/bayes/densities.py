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
_UNSEEN = 0.001  # what R puts in place of a probability of 0


class Density(Protocol):
    def log_at(self, values: Floats) -> Floats: ...


@saved_as("engine.categorical_density")
@attrs.frozen(eq=False)
class Categorical:
    log_probabilities: Floats

    @classmethod
    def of(cls, codes: Floats, levels: int, laplace: float) -> Self:
        counts = np.bincount(codes.astype(np.int64), minlength=levels) + laplace
        return cls(np.log(np.where(counts > 0, counts / counts.sum(), _UNSEEN)))

    def log_at(self, values: Floats) -> Floats:
        return self.log_probabilities[values.astype(np.int64)]


@saved_as("engine.normal_density")
@attrs.frozen
class Normal:
    mean: float
    sd: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        gaps = values - (mean := float(values.mean()))
        return cls(mean, math.sqrt(np.dot(gaps, gaps) / (len(values) - 1)))

    def log_at(self, values: Floats) -> Floats:
        """Less a constant."""
        distances: Floats = values - self.mean
        distances *= math.sqrt(0.5) / self.sd
        distances *= distances
        return np.subtract(-math.log(self.sd), distances, out=distances)


@saved_as("engine.kernel_density")
@attrs.frozen(eq=False)
class Kernel:
    """A Gaussian kernel estimate on the grid of R's `density`. Past either end, it keeps that end's height."""

    low: float
    high: float
    heights: Floats
    interpolates: bool  # otherwise it takes the nearest point

    @classmethod
    def of(cls, values: Floats, smoothness: float, *, interpolates: bool) -> Self:
        ordered = np.sort(values)
        width = smoothness * _bandwidth(ordered)
        low, high = float(ordered[0] - _TAIL * width), float(ordered[-1] + _TAIL * width)
        bins, gap = np.linspace(low - _PADDING * width, high + _PADDING * width, _POINTS, retstep=True)
        kernel = np.exp(-((np.arange(1 - _POINTS, _POINTS) * (gap / width)) ** 2) / 2)
        smoothed = np.convolve(_shares(ordered, bins[0], float(gap)), kernel, "valid") / (
            width * math.sqrt(2 * math.pi)
        )
        heights = np.interp(np.linspace(low, high, _POINTS), bins, smoothed)
        return cls(low, high, np.maximum(heights, _FLOOR * heights.max()), interpolates)

    def log_at(self, values: Floats) -> Floats:
        places = ((values - self.low) * ((_POINTS - 1) / (self.high - self.low))).clip(0, _POINTS - 1)
        if not self.interpolates:
            nearest: Floats = self.heights[np.ceil(places - 0.5).astype(np.int64)]
            return np.log(nearest)
        below = np.minimum(places.astype(np.int64), _POINTS - 2)
        part = places - below
        logs: Floats = np.log(self.heights[below] * (1 - part) + self.heights[below + 1] * part)
        return logs


def _bandwidth(ordered: Floats) -> float:
    """Silverman's rule of thumb, with R's fallbacks for values that are mostly or all the same."""
    count = len(ordered)
    sd = float(ordered.std(ddof=1)) if ordered[0] < ordered[-1] else 0
    lower, upper = (
        ordered[below] + part * (ordered[below + 1] - ordered[below])
        for below, part in ((int(place), place % 1) for place in ((count - 1) / 4, (count - 1) * 3 / 4))
    )
    return float(0.9 * (min(sd, (upper - lower) / 1.34) or sd or abs(ordered[0]) or 1) * count**-0.2)


def _shares(ordered: Floats, first: float, gap: float) -> Floats:
    """Each value is divided between the bins on either side of it, by its distance from them."""
    places = (ordered - first) / gap
    starts = np.searchsorted(places, np.arange(_POINTS))
    counts = np.diff(starts, append=len(places))
    upward = np.zeros(_POINTS)
    upward[counts > 0] = np.add.reduceat(places - np.floor(places), starts[counts > 0])
    shares: Floats = (counts - upward + np.append(0, upward[:-1])) / len(places)
    return shares
