"""The order in which base R gives rows."""

from collections.abc import Sequence

import polars as pl

from tidyimb.port.runtime.vectors.base import order_of


def ordered_by(df: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """The rows in the order of base R, which sorts text by the locale."""
    return df[order_of(*df.select(columns)) - 1]


def keys_first(df: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """A join as merge() gives it."""
    return ordered_by(df.select(*keys, pl.exclude(keys)), keys)
