"""Finding duplicate rows."""

import polars as pl

from tidyimb.core.arrays import Floats, Ints


def first_copies(x: Floats) -> Ints:
    """For each row, the first row that equals it."""
    rows = pl.from_numpy(x + 0.0, orient="row")  # adding 0 turns -0.0 into 0.0
    first = pl.first("index").over(rows.columns).cast(pl.Int64)
    return rows.with_row_index().select(first).to_series().to_numpy()
