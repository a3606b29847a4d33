"""Splitting a frame for `by=`."""

from collections.abc import Sequence
from typing import TypeAlias, cast

import polars as pl
from polars.dataframe.group_by import GroupBy

from tidyimb.core.errors import ArgumentError
from tidyimb.data.frames import AnyFrame, as_frame, pick, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.selectors import Columns, as_selector

Scorable: TypeAlias = "AnyFrame | GroupBy"


def read_grouped(data: Scorable, by: "Columns | None") -> tuple[pl.DataFrame, list[str]]:
    """The frame and the columns to group it by, which a Polars `group_by` may also bring."""
    if isinstance(data, GroupBy):
        if by is not None or data.named_by:
            raise ArgumentError("Group by plain columns, with either group_by() or `by`.")
        by, data = cast(Columns, list(data.by)), data.df
    frame = as_frame(data)
    return frame, [] if by is None else as_selector(by).resolve(frame.schema, {})


def split_groups(frame: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """A row of keys for each group, and its rows. Groups come in the order of their levels, null last."""
    if not by or frame.is_empty():
        return pl.DataFrame(height=1), [frame]
    labels, rows = group_rows(frame, by)
    return labels, [frame[group] for group in rows]


def group_rows(frame: pl.DataFrame, by: Sequence[str]) -> tuple[pl.DataFrame, pl.Series]:
    """Like `split_groups`, but with a list of row numbers for each group."""
    codes = {}
    for position, name in enumerate(by):
        levels = observed_levels(values := values_of(frame, name))
        codes[str(position)] = codes_of(values, levels) % (len(levels) + 1)
    rows = pl.DataFrame(codes).with_row_index().group_by(*codes).agg("index").sort(*codes)["index"]
    return pick(frame, by)[rows.list.first()], rows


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
