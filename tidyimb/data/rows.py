"""Taking rows of a frame by their positions."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.data.frames import frame_of

_FEW_COLUMNS, _FEW_CELLS = 16, 30_000


def take_rows(frame: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """`frame[rows]`, without waking Polars' threads for a small result. No position may be negative."""
    positions = pl.Series(rows.astype(np.uint32))
    if frame.width > _FEW_COLUMNS or frame.width * len(rows) > _FEW_CELLS:
        return frame[positions]
    return frame_of([column[positions] for column in frame.get_columns()], len(rows))
