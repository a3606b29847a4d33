"""Finding duplicate rows."""

import polars as pl

from tidyimb.core.arrays import Floats, Ints


def first_copies(x: Floats) -> Ints:
    """For each row, the first row that equals it."""
    return _over_copies(pl.first("index"), x)


def merged_copies(x: Floats, most: int) -> Ints:
    """For each row, an equal row to represent it. The first `most` of its duplicates are used in rotation."""
    return _over_copies(pl.col("index").gather(pl.int_range(pl.len()) % most), x)


def _over_copies(row: pl.Expr, x: Floats) -> Ints:
    rows = pl.from_numpy(x + 0.0, orient="row")  # adding 0 turns -0.0 into 0.0
    return rows.with_row_index().select(row.over(rows.columns).cast(pl.Int64)).to_series().to_numpy()
