"""Taking some rows or columns of a frame."""

from collections.abc import Iterable

import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.data.frames import pick


def take_rows(frame: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    return frame[rows]


def narrowed(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    return pick(frame, names)
