"""Putting frames together: binding and joining."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import polars as pl

from tidyimb.port.runtime.frames.verbs import bind_rows
from tidyimb.port.runtime.vectors.rows import to_series


def bind_cols(*parts: Any) -> pl.DataFrame:
    """Frames, dicts of columns and vectors, side by side.

    A single row is repeated. A name that is missing or occurs twice gets the column's position, as in `x...3`.
    """
    columns: list[pl.Series] = []
    for part in parts:
        if isinstance(part, pl.DataFrame):
            columns += part.get_columns()
        elif isinstance(part, dict):
            columns += [to_series(values).alias(name) for name, values in part.items()]
        elif part is not None:
            columns.append(to_series(part).alias(""))
    height = max((len(values) for values in columns if len(values) != 1), default=1)
    uses = Counter(["", *(values.name for values in columns)])
    return pl.DataFrame(
        (values.new_from_index(0, height) if len(values) == 1 else values).alias(
            values.name + f"...{position}" * (uses[values.name] > 1)
        )
        for position, values in enumerate(columns, 1)
    )


def bind_rows_with_id(frames: Mapping[str, pl.DataFrame] | Sequence[pl.DataFrame], name: str) -> pl.DataFrame:
    """Stack frames, after a first column that has each one's name or number."""
    items = frames.items() if isinstance(frames, Mapping) else enumerate(frames, 1)
    return bind_rows(
        *(df.select(pl.repeat(str(label), df.height).alias(name), pl.all()) for label, df in items)
    )


def add_row(
    df: pl.DataFrame, new: pl.DataFrame, before: int | None = None, after: int | None = None
) -> pl.DataFrame:
    """Put rows last, or beside the one at this position, from 1."""
    place = before - 1 if before is not None else df.height if after is None else after
    return bind_rows(df[:place], new, df[place:])


def join(
    x: pl.DataFrame,
    y: pl.DataFrame,
    how: Literal["left", "inner", "right", "full", "semi", "anti", "cross"],
    by: Sequence[str] | Mapping[str, str] | None = None,
    suffix: Sequence[str] = (".x", ".y"),
) -> pl.DataFrame:
    """dplyr's joins, with their order of rows and their names. Missing keys match each other."""
    if by is None:
        by = [name for name in x.columns if name in y.columns and how != "cross"]
    keys = dict(by) if isinstance(by, Mapping) else {name: name for name in by}
    if not keys and how != "cross":
        raise ValueError("The frames have no column in common to join by.")
    types = {
        left: bind_rows(x.select(left).clear(), y.select(pl.col(right).alias(left)).clear()).dtypes[0]
        for left, right in keys.items()
    }
    y = y.cast({right: types[left] for left, right in keys.items()})
    if how in ("semi", "anti"):
        on = [pl.col(left).cast(dtype) for left, dtype in types.items()]
        return x.join(
            y, how=how, left_on=on, right_on=list(keys.values()), nulls_equal=True, maintain_order="left"
        )
    shared = [name for name in y.columns if name in x.columns and name not in keys.values()]
    x = x.cast(types).rename({name: name + suffix[0] for name in shared if name not in keys})  # type: ignore[arg-type]
    y = y.rename(
        {name: name + suffix[1] for name in shared} | {right: f".key {left}" for left, right in keys.items()}
    )
    if how == "cross":
        return x.join(y, how="cross", maintain_order="left_right")
    order = [".row of x", ".row of y"]
    joined = x.with_row_index(order[0]).join(
        y.with_row_index(order[1]),
        how="full" if how == "right" else how,
        left_on=list(keys),
        right_on=[f".key {left}" for left in keys],
        nulls_equal=True,
        coalesce=True,
    )
    if how == "right":
        joined = joined.drop_nulls(order[1])
    return joined.sort(order, nulls_last=True).drop(order)
