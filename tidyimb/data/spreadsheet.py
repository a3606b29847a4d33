"""Preparing a table for a text file that a spreadsheet may open."""

import re

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.data.frames import col, kind_of

_FORMULA = r"^\s*[-=+@]|^[\t\r]"
_NUMBER = r"^\s*[-+][0-9.,]+([eE][-+]?[0-9]+)?\s*$"
_HOUR = 3_600 * 10**6  # microseconds


def as_plain_cells(table: pl.LazyFrame) -> pl.LazyFrame:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, in names as in cells.

    Durations and times of day become text that it reads as such.
    """
    schema = table.collect_schema()
    if nested := [name for name, dtype in schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        raise DataError(f"A text file cannot hold the column {format_list(nested)}. Write a .parquet file.")

    def cells(name: str) -> pl.Expr:
        if schema[name] == pl.Duration:
            return duration_text(col(name))
        if schema[name] == pl.Time:
            return col(name).dt.to_string("%H:%M:%S%.f")  # Polars would write nine decimals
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


def duration_text(durations: pl.Expr) -> pl.Expr:
    """Hours, minutes and seconds, as in 42:30:00, which a spreadsheet takes for a duration."""
    micros = durations.dt.total_microseconds()
    within_hour = (micros.abs() % _HOUR * 1_000).cast(pl.Time).dt.to_string("%M:%S%.f")
    sign = pl.when(micros < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    return pl.concat_str(sign, micros.abs() // _HOUR, pl.lit(":"), within_hour)
