"""Means and variances to R's last bit, which decides which of two equally distant rows is the nearer.

R adds in order, in the platform's extended precision.
"""

import numpy as np

from tidyimb.core.arrays import Floats

MOST_ROWS = 20_000  # beyond these, R's rounding is not worth the time that it takes to follow


def column_mean(values: Floats) -> float:
    """R's `colMeans`."""
    return float(values.cumsum(dtype=np.longdouble)[-1] / len(values))


def row_sums(matrix: Floats) -> Floats:
    """R's `rowSums`."""
    sums: Floats = matrix.sum(axis=1, dtype=np.longdouble).astype(np.float64)
    return sums


def mean(values: Floats) -> float:
    """R's `mean`, which corrects its result in a second pass."""
    first = values.cumsum(dtype=np.longdouble)[-1] / len(values)
    return float(first + (values.astype(np.longdouble) - first).cumsum()[-1] / len(values))


def variance(values: Floats) -> float:
    """R's `var`."""
    gaps = values.astype(np.longdouble) - mean(values)
    return float((gaps * gaps).cumsum()[-1] / (len(values) - 1))
