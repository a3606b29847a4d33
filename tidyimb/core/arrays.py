"""Type aliases for NumPy arrays, and operations on their rows."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def rows_by_code(codes: Ints, count: int) -> list[Ints]:
    """The rows that have each of the codes 0 to `count` - 1, in ascending order."""
    order = np.argsort(
        codes.astype(np.min_scalar_type(count)), kind="stable"
    )  # NumPy uses radix sort for small types
    ends = np.bincount(codes, minlength=count).cumsum().tolist()
    return [order[start:end] for start, end in pairwise([0, *ends])] or [order]


def other_rows(rows: Ints, count: int) -> Ints:
    """The numbers below `count` that are not in `rows`."""
    unused = np.ones(count, bool)
    unused[rows] = False
    return unused.nonzero()[0]


def nonfinite_rows(x: Floats) -> Bools:
    """The rows that hold NaN or an infinite value."""
    return np.asarray(~np.isfinite(x).all(axis=1))


def has_duplicate_rows(x: Floats, more_than: int = 1) -> bool:
    """Whether some row occurs more than so many times. It compares hashes, so it is rarely true by chance."""
    hashes = np.sort(np.einsum("ij,j->i", x, np.sqrt(np.arange(2.5, x.shape[1] + 2))))
    return bool((hashes[more_than:] == hashes[:-more_than]).any())


def row_blocks(rows: int, width: int = 1, cells: int = 1 << 19) -> list[slice]:
    """Consecutive rows of about so many `cells`, so that temporary arrays stay small. There is always one block."""
    size = max(cells // max(width, 1), 1)
    return [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]
