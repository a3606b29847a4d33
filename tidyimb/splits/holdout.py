"""Setting rows aside inside a fit."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints, other_rows
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.splits.inner import inner_splits
from tidyimb.splits.raw import RawRows
from tidyimb.splits.strata import is_classes


def cut_holdout(
    rows: RawRows, frequencies: WeightColumn | None, outcome: str | None, share: float, seed: int
) -> tuple[RawRows, pl.DataFrame]:
    """Raw rows to train on, and raw rows to hold out."""
    rows = rows.repeated(frequencies)
    frame, classes = rows.frame, np.zeros(rows.frame.height, np.int64)
    if outcome is not None and outcome in frame and is_classes(values := values_of(frame, outcome)):
        classes = codes_of(values, observed_levels(values)) + 1
    is_held = inner_splits(classes, rows.relations, Stream(seed), share=share).blocks == 1
    units = np.arange(frame.height) if rows.relations.unit_ids is None else rows.relations.unit_ids
    needed = _last_of_a_level(frame, np.flatnonzero(is_held), len(np.unique(units[is_held])))
    is_held &= ~np.isin(units, units[needed])
    if not is_held.any():
        raise DataError("There are too few rows to set any aside.")
    return rows.where(~is_held), frame.filter(is_held)


def _last_of_a_level(frame: pl.DataFrame, held: Ints, held_units: int) -> Ints:
    """One held row of each level that training would otherwise never see, and so could never score."""
    order, needed = np.concatenate([other_rows(held, frame.height), held]), np.zeros(len(held), bool)
    for name in (name for name, dtype in frame.schema.items() if kind_of(dtype) == "nominal"):
        is_first = values_of(frame, name).gather(order).is_first_distinct().tail(len(held)).to_numpy()
        if is_first.sum() <= held_units / 4:  # more than that, and the column identifies rows or groups
            needed |= is_first
    return held[needed]
