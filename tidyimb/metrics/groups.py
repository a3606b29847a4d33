"""Splitting a frame for `by=`."""

from collections.abc import Sequence
from typing import TypeAlias, cast

import numpy as np
import polars as pl
from polars.dataframe.group_by import GroupBy

from tidyimb.core.arrays import Ints, rows_by_code
from tidyimb.core.errors import ArgumentError
from tidyimb.data.frames import AnyFrame, as_frame, pick, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.rows import take_rows
from tidyimb.selectors import Columns, as_selector

Scorable: TypeAlias = "AnyFrame | GroupBy"

_USUALLY_ALL_GROUPS = 10_000  # so many rows have a member of each


def read_grouped(data: Scorable, by: "Columns | None") -> tuple[pl.DataFrame, list[str]]:
    """The frame and the columns to group it by, which a Polars `group_by` may also bring."""
    if isinstance(data, GroupBy):
        if by is not None or data.named_by:
            raise ArgumentError("Group by plain columns, with either group_by() or `by`.")
        by, data = cast(Columns, list(data.by)), data.df
    frame = as_frame(data, copy=False)
    return frame, [] if by is None else as_selector(by).resolve(frame.schema, {})


def split_groups(frame: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """A row of keys for each group, and its rows. Groups come in the order of their levels, null last."""
    if not by or frame.is_empty():
        return pl.DataFrame(height=1), [frame]
    labels, rows = group_rows(frame, by)
    return labels, [take_rows(frame, group) for group in rows]


def group_rows(frame: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, list[Ints]]:
    """Like `split_groups`, but with the row numbers of each group."""
    labels, groups = group_numbers(frame, by)
    return labels, rows_by_code(groups, labels.height)[: labels.height]


def group_numbers(frame: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, Ints]:
    """Like `split_groups`, but with the number of each row's group."""
    groups, count = _level_numbers(values_of(frame, by[0]))
    for name in by[1:]:
        codes, levels = _level_numbers(values_of(frame, name))
        ranks = pl.Series(groups * levels + codes).rank("dense").cast(pl.Int64).to_numpy()
        groups, count = ranks - 1, int(ranks.max(initial=0))
    members = np.full(count, -1)
    for rows in (min(_USUALLY_ALL_GROUPS, frame.height), frame.height):
        if (members < 0).any():
            members[groups[:rows]] = np.arange(rows)
    return pick(frame, by)[members], groups


def _level_numbers(values: pl.Series) -> tuple[Ints, int]:
    """Null is a level too."""
    if values.dtype.is_temporal():  # whose labels may be too coarse to tell values apart
        values = values.to_physical()
    levels = observed_levels(values)
    codes = codes_of(values, levels)
    return (codes % (len(levels) + 1), len(levels) + 1) if values.has_nulls() else (codes, len(levels))


def with_keys(keys: pl.DataFrame, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Stack each group's result, behind its keys."""
    stacked = pl.concat(parts)
    if not keys.width:
        return stacked
    if clashes := [name for name in keys.columns if name in stacked]:
        raise ArgumentError(
            f"Cannot group by {clashes[0]!r}, which is also a column of the result. Rename it."
        )
    return keys[[group for group, part in enumerate(parts) for _ in range(part.height)]].hstack(stacked)
