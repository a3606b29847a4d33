"""From columns to a matrix and back. NaN in a matrix is null in a column."""

from collections.abc import Sequence

import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.data.durations import days_of, with_days
from tidyimb.data.frames import as_floats, pick


def floats_of(values: pl.Series) -> Floats:
    """Read-only, if it needed no copy."""
    return days_of(values) if values.dtype == pl.Duration else values.cast(pl.Float64).to_numpy()


def matrix_of(frame: pl.DataFrame, names: Sequence[str]) -> Floats:
    """In column-major order, and read-only if it needed no copy."""
    return as_floats(with_days(pick(frame, names), names), names).to_numpy().reshape(frame.height, len(names))


def columns_from(matrix: Floats, names: Sequence[str], *, may_have_nan: bool = True) -> list[pl.Series]:
    """The columns share the matrix's memory, so leave it unchanged."""
    cells, rows = pl.Series(matrix.ravel("F"), nan_to_null=may_have_nan), len(matrix)
    return [cells.slice(position * rows, rows).alias(name) for position, name in enumerate(names)]
