"""From columns to a matrix and back. NaN in a matrix is null in a column.

Columns that are cut from one matrix stay side by side in memory, so they become a matrix again without a copy.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.data.frames import as_floats, pick

_CELLS_WORTH_THREADS = 50_000  # Polars wakes its threads to turn any frame into an array


def as_float(values: pl.Series) -> pl.Series:
    return values if isinstance(values.dtype, pl.Float64) else values.cast(pl.Float64)


def floats_of(values: pl.Series) -> Floats:
    """Read-only, if it needed no copy."""
    return as_float(values).to_numpy()


def matrix_of(frame: pl.DataFrame, names: Sequence[str]) -> Floats:
    """In Fortran's order, and read-only if it needed no copy."""
    if frame.height * len(names) >= _CELLS_WORTH_THREADS:
        return as_floats(pick(frame, names), names).to_numpy()
    columns = np.array([floats_of(frame.get_column(name)) for name in names])
    return columns.reshape(len(names), frame.height).T


def columns_from(matrix: Floats, names: Sequence[str], *, may_have_nan: bool = True) -> list[pl.Series]:
    """The columns share the matrix's memory, so leave it unchanged."""
    cells, rows = pl.Series(matrix.ravel("F"), nan_to_null=may_have_nan), len(matrix)
    return [cells.slice(position * rows, rows).alias(name) for position, name in enumerate(names)]
