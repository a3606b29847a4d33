"""Setting rows aside inside a fit."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import kind_of, pick, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.splits.inner import inner_splits
from tidyimb.splits.raw import RawRows
from tidyimb.splits.strata import is_classes


def cut_holdout(
    rows: RawRows,
    frequencies: WeightColumn | None,
    outcome: str | None,
    used: list[str],
    share: float,
    seed: int,
    needs_every_class: bool,
) -> tuple[RawRows, pl.DataFrame]:
    """Raw rows to train on, and raw rows to hold out. Every level of the `used` columns is among the former."""
    rows = rows.repeated(frequencies)
    frame, relations = rows.frame, rows.relations
    levels, classes = raw_classes(frame, outcome)
    splits = inner_splits(
        classes, relations, Stream(seed), share=share, labels=levels if needs_every_class else ()
    )
    for training, held in splits:
        units = np.arange(frame.height) if relations.unit_ids is None else relations.unit_ids
        needed = _first_of_a_level(pick(frame, used), training, len(np.unique(units[~training])))
        is_moved = np.isin(units, units[needed])
        if (held & ~is_moved).any():
            return rows.where(training | is_moved), frame.filter(held & ~is_moved)
    raise DataError("There are too few rows to set any aside.")


def raw_classes(frame: pl.DataFrame, outcome: str | None) -> tuple[list[str], Ints]:
    """The classes of the outcome before any step, if it has any, and each row's code among them."""
    if outcome is None or outcome not in frame or not is_classes(values := values_of(frame, outcome)):
        return [], np.full(frame.height, -1)
    levels = observed_levels(values)
    return levels, codes_of(values, levels)


def _first_of_a_level(frame: pl.DataFrame, training: Bools, other_units: int) -> Ints:
    """One row of each level that training would otherwise never see, and so could never score."""
    others = np.flatnonzero(~training)
    order, needed = np.concatenate([np.flatnonzero(training), others]), np.zeros(len(others), bool)
    for name, dtype in frame.schema.items():
        if kind_of(dtype) == "nominal":
            is_first = values_of(frame, name).gather(order).is_first_distinct().tail(len(others)).to_numpy()
            if is_first.sum() <= other_units / 4:  # more than that, and the column identifies rows or groups
                needed |= is_first
    return others[needed]
