"""R's list columns, as Polars columns of Python objects."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from tidyimb.port.runtime.frames.verbs import bind_rows, chosen
from tidyimb.port.runtime.vectors.rows import to_series


def list_column(items: Iterable[Any]) -> pl.Series:
    """A column that holds any object in each row, such as a frame or a fit."""
    return pl.Series(list(items), dtype=pl.Object)


def nest(
    df: pl.DataFrame, name: str, columns: Any = None, by: Sequence[str] = (), keep: bool = False
) -> pl.DataFrame:
    """One row for each group, with its rows as a frame in the column `name`.

    Give either the `columns` to nest, or those to group `by`. With `keep`, the frames hold the latter too.

    >>> nest(pl.DataFrame({"g": ["b", "a", "b"], "x": [1, 2, 3]}), "data", by=["g"])["data"][0]["x"].to_list()
    [1, 3]
    """
    inner = (
        [each for each in df.columns if keep or each not in by] if columns is None else chosen(df, columns)
    )
    keys = [each for each in df.columns if (each in by if columns is None else each not in inner)]
    parts = df.partition_by(keys) if keys else [df]
    outer = df.select(keys).unique(maintain_order=True) if keys else pl.DataFrame()
    return outer.hstack([list_column(part.select(inner) for part in parts).alias(name)])


def unnest(df: pl.DataFrame, name: str, keep_empty: bool = False) -> pl.DataFrame:
    """Replace the list column `name` by the rows of its items. `keep_empty` gives an empty one a row of nulls."""
    parts = [item if isinstance(item, pl.DataFrame) else to_series(item).to_frame(name) for item in df[name]]
    parts = [part.clear(1) if keep_empty and part.is_empty() else part for part in parts]
    rows = [row for row, part in enumerate(parts) for _ in range(part.height)]
    place = df.get_column_index(name)
    outer = df.drop(name)[rows].get_columns() if df.width > 1 else []
    return pl.DataFrame([*outer[:place], *bind_rows(*parts), *outer[place:]])
