"""Taking some rows or columns of a frame."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.data.frames import frame_of, pick

_FEW_COLUMNS, _FEW_CELLS = 16, 30_000


def take_rows(frame: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """`frame[rows]`, without waking Polars' threads for a small result. No position may be negative."""
    positions = pl.Series(rows.astype(np.uint32))
    if frame.width > _FEW_COLUMNS or frame.width * len(rows) > _FEW_CELLS:
        return frame[positions]
    return frame_of([column[positions] for column in frame.get_columns()], len(rows))


def narrowed(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Like `pick`. A few of many are copied, since each may be a part of a matrix that it would keep alive."""
    kept = pick(frame, names)
    return take_rows(kept, np.arange(kept.height)) if 0 < 2 * kept.width < frame.width else kept
