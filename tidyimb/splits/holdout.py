"""Setting rows aside inside a fit."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints, other_rows, rows_by_code
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.splits.strata import is_classes

_ROWS_PER_LEVEL = 10  # a column with fewer is more likely an identifier than a predictor


def cut_holdout(
    frame: pl.DataFrame, outcome: str | None, share: float, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Raw rows to train on, and raw rows to stop by. Each class keeps at least one row for training."""
    groups = [np.arange(frame.height)]
    if outcome is not None and outcome in frame and is_classes(values := values_of(frame, outcome)):
        levels = observed_levels(values)
        groups = rows_by_code(codes_of(values, levels) + 1, len(levels) + 1)
    stream = Stream(seed)
    sizes = [min(max(round(share * len(rows)), 1), max(len(rows) - 1, 0)) for rows in groups]
    held = np.sort(
        np.concatenate(
            [rows[stream.distinct(len(rows), size)] for rows, size in zip(groups, sizes, strict=True)]
        )
    )
    held = np.setdiff1d(held, _rows_for_lost_levels(frame, held))
    if not len(held):
        raise DataError("There are too few rows to set any aside as a holdout.")
    return frame[other_rows(held, frame.height)], frame[held]


def _rows_for_lost_levels(frame: pl.DataFrame, held: Ints) -> Ints:
    """One held row of each level that training would otherwise never see, and so could never score."""
    needed = [np.empty(0, np.int64)]
    for name in (name for name, dtype in frame.schema.items() if kind_of(dtype) == "nominal"):
        values = values_of(frame, name)
        if values.n_unique() * _ROWS_PER_LEVEL <= frame.height:
            codes = codes_of(values, observed_levels(values)) + 1
            levels, first, counts = np.unique(codes[held], return_index=True, return_counts=True)
            needed.append(held[first[counts == np.bincount(codes)[levels]]])
    return np.concatenate(needed)
