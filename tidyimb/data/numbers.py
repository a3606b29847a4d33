"""Questions about numeric values that steps and formulas share."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats

_FEW_BREAKS = 40


def has_distinct(values: Floats, count: int) -> bool:
    """Whether there are at least `count` different values. The first few usually show that there are."""
    return any(len(np.unique(part)) >= count for part in (values[: 100 + 10 * count], values))


@cache
def integer_range(dtype: pl.DataType) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    values = pl.Series(dtype=dtype)
    return values.lower_bound().item(), values.upper_bound().item()


def count_below(breaks: Sequence[float], values: Floats) -> NDArray[np.integer[Any]]:
    """How many of the sorted `breaks` are under each value. The count for NaN is arbitrary, but in range."""
    if len(breaks) > _FEW_BREAKS:
        return np.searchsorted(breaks, values)
    # A binary search mispredicts its branches, and so takes longer than dozens of comparisons.
    counts: NDArray[np.uint8] = np.less.outer(breaks, values).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts
