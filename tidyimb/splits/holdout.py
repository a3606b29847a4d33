"""Setting rows aside inside a fit."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints, other_rows, rows_by_code
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.splits.strata import is_classes


def cut_holdout(
    frame: pl.DataFrame, outcome: str | None, share: float, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Raw rows to train on, and raw rows to hold out. Each class keeps at least one row for training."""
    groups = [np.arange(frame.height)]
    if outcome is not None and outcome in frame and is_classes(values := values_of(frame, outcome)):
        levels = observed_levels(values)
        groups = rows_by_code(codes_of(values, levels) + 1, len(levels) + 1)
    stream = Stream(seed)
    sizes = [min(max(round(share * len(rows)), 1), max(len(rows) - 1, 0)) for rows in groups]
    held = np.concatenate(
        [rows[stream.distinct(len(rows), size)] for rows, size in zip(groups, sizes, strict=True)]
    )
    held = _without_last_of_a_level(frame, np.sort(held))
    if not len(held):
        raise DataError("There are too few rows to set any aside.")
    return frame[other_rows(held, frame.height)], frame[held]


def _without_last_of_a_level(frame: pl.DataFrame, held: Ints) -> Ints:
    """Give back one row of each level that training would otherwise never see, and so could never score."""
    order, needed = np.concatenate([other_rows(held, frame.height), held]), np.zeros(len(held), bool)
    for name in (name for name, dtype in frame.schema.items() if kind_of(dtype) == "nominal"):
        is_first = values_of(frame, name).gather(order).is_first_distinct().tail(len(held)).to_numpy()
        if is_first.sum() <= len(held) / 4:  # more than that, and the column is an identifier
            needed |= is_first
    return held[~needed]
