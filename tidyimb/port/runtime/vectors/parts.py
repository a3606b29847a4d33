"""Reading and replacing parts of vectors, lists and frames. As in R, a change makes a copy."""

from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.port.runtime.display.writing import as_text
from tidyimb.port.runtime.vectors.base import common_type
from tidyimb.port.runtime.vectors.rows import to_series


def _plain(values: Any) -> pl.Series:
    return to_series(list(values.values()) if isinstance(values, dict) else values)


def positions_of(given: Any, size: int, names: list[str] | None = None) -> pl.Series:
    """What an R index chooses, counted from 0. A null stands for NA, or for a name that is not there."""
    index = _plain(given)
    if index.dtype == pl.String:
        known = {name: at for at, name in reversed(list(enumerate(names or [])))}
        return pl.Series([known.get(name) for name in index], dtype=pl.Int64)
    if index.dtype == pl.Boolean:
        every = pl.int_range(max(size, len(index)) if len(index) else 0, eager=True)
        index = index[every % len(index)]  # a short one is recycled
        return (every * index.cast(int)).filter(index.fill_null(True))
    index = index.to_physical().cast(int) + 1 if index.dtype == pl.Enum else index.cast(int)
    if (index < 0).any():
        if (index > 0).any():
            raise ArgumentError("An index cannot have both positive and negative positions.")
        every = pl.int_range(size, eager=True)
        return every.filter(~every.is_in((-index - 1).implode()))
    return index.filter(index.ne_missing(0)) - 1


def existing_positions(index: Any, size: int, names: list[str] | None = None) -> list[int]:
    positions = positions_of(index, size, names)
    if positions.has_nulls() or (positions >= size).any():
        raise ArgumentError(f"The index {index!r} asks for something that is not among these {size:,}.")
    return positions.to_list()


def position_of(index: float) -> int:
    """Python's position for R's `index` of one item, which must be 1 or more."""
    if index < 1:
        raise ArgumentError(f"A position must be 1 or more, not {index}.")
    return int(index) - 1


def items_at(items: Any, index: Any) -> Any:
    """R's x[index] for a list, or for a dict, whose index may also hold names.

    >>> items_at({"a": 1, "b": 2}, -1)
    {'b': 2}
    """
    if not isinstance(items, dict):
        return [items[at] for at in existing_positions(index, len(items))]
    names = list(items)
    if len(set(positions := existing_positions(index, len(names), names))) < len(positions):
        raise ArgumentError("A named item is chosen twice, and a dict cannot repeat a name.")
    return {names[at]: items[names[at]] for at in positions}


def columns_at(df: pl.DataFrame, index: Any) -> pl.DataFrame:
    """R's df[, index], by position, name or flag."""
    return df.select(pl.selectors.by_index(existing_positions(index, df.width, df.columns)))


def with_item(items: Any, index: Any, item: Any) -> Any:
    """R's `items[[index]] <- item`, for a position from 1 or a name. A gap is filled with None.

    >>> with_item([5], 3, 7), with_item([], "a", 1)
    ([5, None, 7], {'a': 1})
    """
    if isinstance(index, str):
        if items and not isinstance(items, dict):
            raise ArgumentError(f"The item {index!r} cannot be added to a list whose items have no names.")
        return {**(items or {}), index: item}
    position = position_of(index)
    if isinstance(items, dict):
        return {**items, list(items)[position]: item}
    changed = [*(items or []), *[None] * (position + 1 - len(items or []))]
    changed[position] = item
    return changed


def with_values(values: Any, index: Any, new: Any) -> Any:
    """R's `values[index] <- new`, for a list, a Series or a dict. A factor takes only its levels.

    >>> with_values([1, 2, 3], [True, None, True], 0.5)
    [0.5, 2.0, 0.5]
    """
    if isinstance(values, dict):
        wanted = to_series(index)
        names = list(dict.fromkeys([*values, *(wanted if wanted.dtype == pl.String else [])]))
        changed = _scattered(_plain(values), positions_of(index, len(values), names), new)
        return dict(zip(names, changed, strict=True))
    old = to_series([] if values is None else values)
    if to_series(index).dtype == pl.String:
        raise ArgumentError("A vector without names is given a name as an index.")
    changed = _scattered(old, positions_of(index, len(old)), new)
    return changed if isinstance(values, pl.Series) else changed.to_list()


def _scattered(old: pl.Series, positions: pl.Series, given: Any) -> pl.Series:
    new = _plain(given)
    if positions.has_nulls() and len(new) != 1:
        raise ArgumentError("An index with missing values can be given only one value.")
    if len(targets := positions.drop_nulls().to_numpy()) and (not len(new) or len(targets) % len(new)):
        raise ArgumentError(f"{len(new):,} values cannot fill {len(targets):,} places.")
    if old.dtype == pl.Enum:
        new = as_text(new).cast(old.dtype, strict=False)
    elif new.dtype == pl.Enum:
        new = new.to_physical().cast(int) + 1
    elif old.dtype.is_temporal() and new.dtype == pl.String:
        new = new.str.to_datetime().cast(old.dtype)
    sources = np.arange(max(len(old), targets.max(initial=-1) + 1))
    sources[len(old) :] = len(old)  # a gap
    sources[targets] = len(old) + 1 + np.resize(np.arange(len(new)), len(targets))
    return common_type(old.extend_constant(None, 1), new)[sources].alias(old.name)


def with_cells(df: pl.DataFrame, rows: Any, columns: Any, new: Any) -> pl.DataFrame:
    """R's `df[rows, columns] <- new`. An index of `...` is all of them, and a frame of flags chooses cells.

    New names add columns, and new positions add rows.

    >>> with_cells(pl.DataFrame({"x": [1, 2]}), 2, "y", "b").rows()
    [(1, None), (2, 'b')]
    """
    if isinstance(rows, pl.DataFrame):
        chosen = [(column, flags) for column, flags in zip(df, rows, strict=True) if flags.any()]
        return df.with_columns(with_values(column, flags, to_series(new).item()) for column, flags in chosen)
    if columns is not ... and to_series(columns).dtype == pl.String:
        names = to_series(columns).to_list()
    else:
        names = df.columns if columns is ... else columns_at(df, columns).columns
    positions = pl.int_range(df.height, eager=True) if rows is ... else positions_of(rows, df.height)
    height = max(df.height, int(positions.drop_nulls().to_numpy().max(initial=-1)) + 1)
    df = pl.concat([df, df.clear(height - df.height)]) if df.width else pl.DataFrame(height=height)
    changed = []
    for name, part in zip(names, _by_column(new, len(names), len(positions)), strict=True):
        is_new = rows is ... or name not in df.columns  # then it takes the type of the new values
        old = to_series(part).clear(height) if is_new else df[name]
        changed.append(_scattered(old, positions, part).alias(name))
    return df.with_columns(changed)


def _by_column(new: Any, width: int, height: int) -> list[Any]:
    """A frame or a named list has an item for each column, and a vector fills one column after another."""
    if isinstance(new, pl.DataFrame | dict):
        return list(new.values() if isinstance(new, dict) else new)
    if width == 1 or not isinstance(new, list | pl.Series) or len(new) in (1, height):
        return [new] * width
    if len(new) != width * height:
        raise ArgumentError(f"{len(new):,} values cannot fill {height:,} rows of {width:,} columns.")
    return [new[start : start + height] for start in range(0, len(new), height)]
