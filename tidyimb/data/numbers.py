"""Questions about numeric values that steps and formulas share."""

import numpy as np

from tidyimb.core.arrays import Floats


def has_distinct(values: Floats, count: int) -> bool:
    """Whether there are at least `count` different values. The first few usually settle that."""
    return any(len(np.unique(part)) >= count for part in (values[: 100 + 10 * count], values))
