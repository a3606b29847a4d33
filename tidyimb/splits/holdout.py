"""Setting rows aside inside a fit."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints, other_rows, rows_by_code
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.splits.raw import RawRows, classes_of_families
from tidyimb.splits.strata import is_classes


def cut_holdout(raw: RawRows, outcome: str | None, share: float, seed: int) -> tuple[RawRows, pl.DataFrame]:
    """Raw rows to train on, and raw rows to hold out. Each class keeps at least one row for training."""
    frame, codes = raw.frame, np.zeros(raw.frame.height, np.int64)
    if outcome is not None and outcome in frame and is_classes(values := values_of(frame, outcome)):
        codes = codes_of(values, observed_levels(values)) + 1
    codes, family = classes_of_families(codes, raw.families)
    stream, is_held = Stream(seed), np.zeros(len(codes), bool)
    for members in rows_by_code(codes, codes.max(initial=0) + 1):
        size = min(max(round(share * len(members)), 1), max(len(members) - 1, 0))
        is_held[members] = stream.chosen(len(members), size)
    needed = _last_of_a_level(frame, np.flatnonzero(is_held[family]), int(is_held.sum()))
    is_held[family[needed]] = False
    if not is_held.any():
        raise DataError("There are too few rows to set any aside.")
    return raw.where(~is_held[family]), frame.filter(is_held[family])


def _last_of_a_level(frame: pl.DataFrame, held: Ints, families: int) -> Ints:
    """One held row of each level that training would otherwise never see, and so could never score."""
    order, needed = np.concatenate([other_rows(held, frame.height), held]), np.zeros(len(held), bool)
    for name in (name for name, dtype in frame.schema.items() if kind_of(dtype) == "nominal"):
        is_first = values_of(frame, name).gather(order).is_first_distinct().tail(len(held)).to_numpy()
        if is_first.sum() <= families / 4:  # more than that, and the column identifies rows or groups
            needed |= is_first
    return held[needed]
