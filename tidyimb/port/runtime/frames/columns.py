"""Choosing, moving and changing many columns at once."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl

from tidyimb.port.runtime.data.column_types import LOGICAL_WORDS
from tidyimb.port.runtime.frames.verbs import chosen
from tidyimb.port.runtime.vectors.factors import as_factor
from tidyimb.port.runtime.vectors.rows import by_row


def across(df: pl.DataFrame, columns: Any, function: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    """Replace each chosen column by a function of its expression."""
    return df.with_columns(function(pl.col(name)).alias(name) for name in chosen(df, columns))


def convert(
    df: pl.DataFrame, columns: Any, function: Callable[..., pl.Series], /, *args: Any, **options: Any
) -> pl.DataFrame:
    """Replace each chosen column by a function of its values. No expression can find a factor's levels."""
    return df.with_columns(function(df[name], *args, **options).alias(name) for name in chosen(df, columns))


def to_factor(values: pl.Series) -> pl.Series:
    """R's as.factor(), which leaves a factor as it is."""
    return values if values.dtype == pl.Enum else as_factor(values)


def to_logical(values: Any) -> Any:
    """R's as.logical(): a number is true unless it is 0, and text must spell TRUE or FALSE."""

    def converted(column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.String | pl.Enum):
            return column.cast(str).replace_strict(LOGICAL_WORDS, default=None, return_dtype=pl.Boolean)
        return column.cast(bool)

    return by_row(converted, pl.Boolean, values)


def columns_where(df: pl.DataFrame, test: Callable[[pl.Series], Any]) -> list[str]:
    """The names of the columns whose values pass a test."""
    return [values.name for values in df if test(values)]


def select_columns(df: pl.DataFrame, *selectors: Any, groups: Sequence[str] = ()) -> pl.DataFrame:
    """dplyr's select(), which always keeps the columns of the groups."""
    names = chosen(df, *selectors)
    return df.select(*(name for name in groups if name not in names), *names)


def relocate(df: pl.DataFrame, columns: Any, before: Any = None, after: Any = None) -> pl.DataFrame:
    """Move the chosen columns to the front, or before or after others."""
    moved, place = chosen(df, columns), 0
    if before is not None:
        place = min(map(df.get_column_index, chosen(df, before)))
    elif after is not None:
        place = max(map(df.get_column_index, chosen(df, after))) + 1
    left, right = (
        [name for name in part if name not in moved] for part in (df.columns[:place], df.columns[place:])
    )
    return df.select(*left, *moved, *right)


def rename_with(
    df: pl.DataFrame, function: Callable[[pl.Series], Iterable[str]], columns: Any = None
) -> pl.DataFrame:
    """Give all columns, or the chosen ones, the names that a function makes from theirs."""
    old = df.columns if columns is None else chosen(df, columns)
    return df.rename(dict(zip(old, function(pl.Series(old, dtype=pl.String)), strict=True)))
