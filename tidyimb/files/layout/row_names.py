"""Unnamed index columns: R's row names and pandas' index."""

from collections.abc import Container, Iterable
from itertools import count

import polars as pl

from tidyimb.data.row_names import ROW_NAMES
from tidyimb.files.options import ReadOptions


def unused_index_name(taken: Container[str | None]) -> str:
    names = (ROW_NAMES if number == 1 else f"{ROW_NAMES}_{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def drop_row_numbers(frame: pl.DataFrame, row_names: str | None, options: ReadOptions) -> pl.DataFrame:
    if row_names is None or options.keeps_row_names(row_names) or not is_row_numbers([frame[row_names]]):
        return frame
    return frame.drop(row_names)


def is_row_numbers(batches: Iterable[pl.Series]) -> bool:
    """Whether the values go up by one from 0 or 1, and so say nothing about their rows."""
    expected = None
    for batch in filter(len, batches):
        if batch.dtype != pl.String and not batch.dtype.is_integer():
            return False
        text = batch.alias("").cast(pl.String).str.strip_chars()  # as text, since 001 is an identifier
        if expected is None:
            expected = int(text[0] == "1")
        if not text.equals(pl.int_range(expected, expected + len(text), eager=True).cast(pl.String)):
            return False
        expected += len(text)
    return True
