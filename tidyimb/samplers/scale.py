"""Keeping very large or very small predictors within the range in which floats can be squared.

A sampler works on the predictors times one power of two. That rounds nothing and keeps the order of all distances.
"""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError
from tidyimb.samplers.sample import Sample

_SAFE_BITS = 400  # sizes from 2 ** -400 to 2 ** 400 leave room for sums of squared differences


def column_sizes(x: Floats) -> Floats:
    """The largest absolute value in each column, which is not finite if any value is not."""
    sizes: Floats = np.maximum(x.max(axis=0, initial=0), -x.min(axis=0, initial=0))
    return sizes


def variances(x: Floats, ddof: int = 0) -> Floats:
    """Of each column. A constant one has exactly 0, which the rounding of a large mean would spoil."""
    found: Floats = (x - x[0]).var(axis=0, ddof=ddof)
    return found


@attrs.frozen(eq=False)
class Scaled:
    """Predictors times `2 ** exponent`. For ordinary data, the exponent is 0."""

    x: Floats
    exponent: int = 0

    @classmethod
    def of(cls, x: Floats, sizes: Floats, names: Sequence[str]) -> "Scaled":
        exponents = np.frexp(sizes)[1]
        if (np.abs(exponents) <= _SAFE_BITS).all():
            return cls(x)
        exponent = _SAFE_BITS - math.frexp(sizes.max())[1]
        smallest = np.abs(x).min(axis=0, where=x != 0, initial=np.inf)
        if math.frexp(smallest.min())[1] + exponent < -_SAFE_BITS:
            low, high = names[int(smallest.argmin())], names[int(sizes.argmax())]
            raise DataError(
                f"Values range in size from {smallest.min():.3g} in {low!r} to "
                f"{sizes.max():.3g} in {high!r}, which is too wide to measure distances. "
                "Rescale the columns, or replace the extreme values."
            )
        return cls(np.ldexp(x, exponent), exponent)

    def restored(self, sample: Sample) -> Sample:
        """With its new rows in the predictors' own units."""
        if not self.exponent or sample.synthetic is None:
            return sample
        with np.errstate(over="ignore"):
            points = np.ldexp(sample.synthetic, -self.exponent)
        check_no_overflow(points, "Rescale the predictors first.")
        return attrs.evolve(sample, synthetic=points)


def check_no_overflow(points: Floats, remedy: str) -> None:
    if not np.isfinite(points).all():
        raise DataError(f"New rows would have values beyond 1.8e+308, the largest float. {remedy}")
