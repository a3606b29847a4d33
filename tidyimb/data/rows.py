"""Taking some rows or columns of a frame."""

from collections.abc import Iterable

import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.data.frames import copy_of, pick


def take_rows(frame: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    return frame[rows]


def narrowed(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Like `pick`, but a few columns of many are copied, so that they keep no shared matrix alive."""
    kept = pick(frame, names)
    return copy_of(kept) if 2 * kept.width < frame.width else kept
