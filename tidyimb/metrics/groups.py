"""Splitting a frame for `by=`."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeAlias, cast

import numpy as np
import polars as pl
from polars.dataframe.group_by import GroupBy

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import ArgumentError, summarised_warnings
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame, pick, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.selectors import Columns, as_selector

MetricData: TypeAlias = "AnyFrame | GroupBy"


def read_grouped(data: MetricData, by: "Columns | None") -> tuple[pl.DataFrame, list[str]]:
    """The frame and the columns to group it by, which a Polars `group_by` may also bring."""
    if isinstance(data, GroupBy):
        if by is not None or data.named_by:
            raise ArgumentError("Group by plain columns, with either group_by() or `by`.")
        by, data = cast(Columns, list(data.by)), data.df
    frame = as_frame(data, copy=False)
    return frame, [] if by is None else as_selector(by).resolve(frame.schema, {})


def map_groups(
    groups: pl.DataFrame,
    by: Sequence[str],
    frames: Sequence[pl.DataFrame],
    compute: Callable[[Sequence[pl.DataFrame], int], pl.DataFrame],
) -> pl.DataFrame:
    """Stack `compute(the group's rows of each frame, group_id)` after the keys, with one warning for all groups."""
    if not by or groups.is_empty():
        return compute(frames, 0)
    keys, ids = group_ids(groups, by)
    order, ends = ids.argsort(kind="stable"), np.bincount(ids).cumsum().tolist()
    ordered = [frame[order] for frame in frames]  # slices of these are far quicker than gathering each group
    with summarised_warnings(f"The {pluralize(keys.height, 'group')}"):
        parts = (
            [frame.slice(start, end - start) for frame in ordered] for start, end in pairwise([0, *ends])
        )
        return with_keys(keys, [compute(part, id) for id, part in enumerate(parts)])


def group_ids(frame: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, Ints]:
    """A row of keys for each group, and each row's group. Groups are in the order of their levels, null last."""
    ids, count = _level_numbers(values_of(frame, by[0]))
    for name in by[1:]:
        codes, levels = _level_numbers(values_of(frame, name))
        ranks = pl.Series(ids * levels + codes).rank("dense").cast(pl.Int64).to_numpy()
        ids, count = ranks - 1, int(ranks.max(initial=0))
    examples = np.empty(count, np.int64)
    examples[ids] = np.arange(frame.height)
    return pick(frame, by)[examples], ids


def _level_numbers(values: pl.Series) -> tuple[Ints, int]:
    """Null is a level too."""
    if values.dtype.is_temporal():  # whose labels may be too coarse to tell values apart
        values = values.to_physical()
    levels = observed_levels(values)
    codes = codes_of(values, levels)
    return (codes % (len(levels) + 1), len(levels) + 1) if values.has_nulls() else (codes, len(levels))


def with_keys(keys: pl.DataFrame, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Stack the groups' results, each after its keys. A group without a result has a frame without columns."""
    stacked = pl.concat([part for part in parts if part.width] or parts)
    if clashes := [name for name in keys.columns if name in stacked]:
        raise ArgumentError(
            f"Cannot group by {clashes[0]!r}, which is also a column of the result. Rename it."
        )
    return keys[np.repeat(np.arange(len(parts)), [part.height for part in parts])].hstack(stacked)
