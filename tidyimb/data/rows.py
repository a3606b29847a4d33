"""Taking some rows or columns of a frame."""

from collections.abc import Iterable

import polars as pl

from tidyimb.data.frames import copy_of, pick


def select_copy(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Like `pick`, but a few columns of many are copied, so that they keep no shared matrix alive."""
    kept = pick(frame, names)
    return copy_of(kept) if 2 * kept.width < frame.width else kept
