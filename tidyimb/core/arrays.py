"""Names for the NumPy arrays that pass between layers, and operations on their rows."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_FEW_CODES = 4  # a pass for each of so many is quicker than one sort
_NARROW = 16
_TELLING_COLUMNS = 4  # of measurements, so many tell any two rows apart


def rows_by_code(codes: Ints, count: int) -> list[Ints]:
    """The rows that have each of the codes 0 to `count` - 1, in ascending order."""
    if 0 < count <= _FEW_CODES:
        return [(codes == code).nonzero()[0] for code in range(count)]
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")  # small types sort by radix
    ends = np.bincount(codes, minlength=count).cumsum().tolist()
    return [order[start:end] for start, end in pairwise([0, *ends])] or [order]


def other_rows(rows: Ints, count: int) -> Ints:
    """The numbers below `count` that are not in `rows`."""
    unused = np.ones(count, bool)
    unused[rows] = False
    return unused.nonzero()[0]


def rows_of(x: Floats, rows: Ints) -> Floats:
    """`x[rows]`, which is several times slower than `take` on narrow rows."""
    if x.flags.c_contiguous:
        return x.take(rows, axis=0)
    if x.flags.f_contiguous and rows.ndim == 1 and x.shape[1] <= _NARROW:
        return x.T.take(rows, axis=1).T
    return x[rows]


def nonfinite_rows(x: Floats) -> Bools:
    """The rows that hold NaN or an infinite value."""
    with np.errstate(invalid="ignore", over="ignore"):
        if np.isfinite(np.einsum("ij->", x)):
            return np.zeros(len(x), bool)
        return np.asarray(np.isnan(np.einsum("ij,j->i", x, np.zeros(x.shape[1]))))  # 0 * inf is NaN


def has_copies(x: Floats, more_than: int = 1) -> bool:
    """A quick test, which is rarely true by chance, of whether some row occurs more than so many times."""
    if x.shape[1] > 4 * _TELLING_COLUMNS and not has_copies(x[:, :_TELLING_COLUMNS], more_than):
        return False
    fingerprints = np.sort(np.einsum("ij,j->i", x, np.sqrt(np.arange(2.5, x.shape[1] + 2))))
    return bool((fingerprints[more_than:] == fingerprints[:-more_than]).any())


def row_blocks(rows: int, width: int = 1, cells: int = 1 << 19) -> list[slice]:
    """Consecutive rows of about so many `cells`, so that temporary arrays stay small. There is always one block."""
    size = max(cells // max(width, 1), 1)
    return [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]
