"""Grids from lists of values, under tidyr's names."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.checks import public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.levels import sorted_labels
from tidyimb.dials.grids import checked_size, cross
from tidyimb.dials.parameter import Parameter

_REMEDY = "Give fewer values."


@public
def expand_grid(*grids: "AnyFrame | Mapping[str, Any]", **values: Any) -> pl.DataFrame:
    """Every combination of the values, in the order given. The last column varies fastest.

    Use it to write a grid for :func:`tune_grid` by hand. :func:`grid_regular` makes one from ranges.

    Args:
        grids: Frames, whose rows stay whole, so that a parameter can be added to a grid; or mappings from ids to
            values, which serve for ids with spaces.
        values: The values of each parameter, with its id as the keyword.

    Returns:
        A frame with a column for each id and a row for each candidate.

    >>> ti.expand_grid(neighbors=[5, 3], over_ratio=[0.5, 1]).rows()
    [(5, 0.5), (5, 1.0), (3, 0.5), (3, 1.0)]
    """
    return cross(_frames([*grids, values]), _REMEDY)


@public
def crossing(*grids: "AnyFrame | Mapping[str, Any]", **values: Any) -> pl.DataFrame:
    """Every combination of the values, as in :func:`expand_grid`, after sorting each list and dropping its repeats.

    Args:
        grids: Frames, whose rows stay whole, or mappings from ids to values.
        values: The values of each parameter, with its id as the keyword.

    Returns:
        A frame with a column for each id and a row for each candidate.

    >>> ti.crossing(neighbors=[5, 3, 5], over_ratio=[1, 0.5]).rows()
    [(3, 0.5), (3, 1.0), (5, 0.5), (5, 1.0)]
    """
    return cross([_sorted(frame.unique()) for frame in _frames([*grids, values])], _REMEDY)


def _frames(items: list[Any]) -> list[pl.DataFrame]:
    frames = []
    for item in items:
        if isinstance(item, Mapping):
            frames += [_grid_axis(name, values).alias(str(name)).to_frame() for name, values in item.items()]
        elif isinstance(item, list | tuple | range | np.ndarray):
            raise ArgumentError("Give each list a name, as in neighbors=[3, 5].")
        else:
            frames.append(as_frame(item, "grids"))
    names = [name for frame in frames for name in frame.columns]
    if not names:
        raise ArgumentError("A grid needs at least one list of values, such as neighbors=[3, 5].")
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise ArgumentError(f"The grid would have two columns named {format_list(repeated)}.")
    return frames


def _grid_axis(name: str, values: Any) -> pl.Series:
    if isinstance(values, Parameter):
        raise ArgumentError(f"`{name}` must be a list of values. Use grid_regular(), or value_seq() on it.")
    if isinstance(values, Sized) and len(values):
        checked_size(name, len(values))
    if isinstance(values, pl.Series):
        return values
    given = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    given = [value.item() if isinstance(value, np.generic) else value for value in given]
    kinds = {type(value) for value in given if value is not None}
    if not kinds <= {bool, int, float, str, tuple, list}:
        raise ArgumentError(
            f"The values of `{name}` must be numbers, text or Booleans, unlike {format_list(given)}."
        )
    if len(kinds) > 1 and kinds != {int, float}:
        raise ArgumentError(f"The values of `{name}` must be of one type, unlike {format_list(given)}.")
    return pl.Series(given, dtype=pl.Float64 if float in kinds else None)


def _sorted(frame: pl.DataFrame) -> pl.DataFrame:
    keys = pl.DataFrame([_sort_key(column.alias(f"key{index}")) for index, column in enumerate(frame)])
    return frame[keys.with_row_index().sort(keys.columns, nulls_last=True)["index"]]


def _sort_key(values: pl.Series) -> pl.Series:
    """As an Enum, text sorts in R's order."""
    is_text = values.dtype == pl.String
    return values.cast(pl.Enum(sorted_labels(values.drop_nulls().unique()))) if is_text else values
