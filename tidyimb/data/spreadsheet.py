"""Preparing a table for a text file that a spreadsheet may open."""

import re

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import listing
from tidyimb.data.frames import col, kind_of

_FORMULA = r"^\s*[-=+@]|^[\t\r]"
_NUMBER = r"^\s*[-+][0-9.,]+([eE][-+]?[0-9]+)?\s*$"


def as_plain_cells(table: pl.LazyFrame) -> pl.LazyFrame:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, in names as in cells."""
    schema = table.collect_schema()
    if nested := [
        name for name, dtype in schema.items() if dtype.is_nested() or dtype in (pl.Binary, pl.Duration)
    ]:
        raise DataError(f"A text file cannot hold the column {listing(nested)}. Write a .parquet file.")

    def cells(name: str) -> pl.Expr:
        if kind_of(schema[name]) != "nominal":
            return col(name)
        text = col(name).cast(pl.String)
        return (
            pl.when(text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER))
            .then("'" + text)
            .otherwise(text)
        )

    return table.select(
        cells(name).alias(f"'{name}" if re.search(_FORMULA, name) else name) for name in schema
    )
