"""Names for the NumPy arrays that pass between layers, and operations on their rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def rows_by_code(codes: Ints, count: int) -> list[Ints]:
    """The rows that have each of the codes 0 to `count` - 1, in ascending order."""
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")  # small types sort by radix
    return np.split(order, np.bincount(codes, minlength=count).cumsum()[:-1])


def other_rows(rows: Ints, count: int) -> Ints:
    """The numbers below `count` that are not in `rows`."""
    unused = np.ones(count, bool)
    unused[rows] = False
    return np.flatnonzero(unused)


def flawed_rows(x: Floats) -> Bools:
    """The rows that hold NaN or an infinite value."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.isnan(np.einsum("ij,j->i", x, np.zeros(x.shape[1]))))  # 0 * inf is NaN


def has_copies(x: Floats, more_than: int = 1) -> bool:
    """A quick test, which is rarely true by chance, of whether some row occurs more than so many times."""
    fingerprints = np.sort(np.einsum("ij,j->i", x, np.sqrt(np.arange(2.5, x.shape[1] + 2))))
    return bool((fingerprints[more_than:] == fingerprints[:-more_than]).any())
