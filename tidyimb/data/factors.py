"""`factor`: declare the levels of a column, and their order."""

from collections.abc import Iterable, Mapping
from typing import overload

import polars as pl

from tidyimb.core.checks import FLAG, check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list, suggestion
from tidyimb.data.frames import AnyFrame, EagerFrame, as_frame, col, in_batches, require_columns, values_of
from tidyimb.data.levels import codes_of, label_of, levels_of, new_levels

Labels = Iterable[object] | None


@overload
def factor(
    data: pl.LazyFrame, column: str, levels: Labels = None, labels: Labels = None, *, strict: bool = True
) -> pl.LazyFrame: ...
@overload
def factor(
    data: EagerFrame, column: str, levels: Labels = None, labels: Labels = None, *, strict: bool = True
) -> pl.DataFrame: ...
@public
def factor(
    data: AnyFrame, column: str, levels: Labels = None, labels: Labels = None, *, strict: bool = True
) -> pl.DataFrame | pl.LazyFrame:
    """Turn a column into a `pl.Enum`, which is R's factor. An outcome's first level is the event.

    Use it to choose the event, to give codes readable labels, or to declare the order of a predictor's levels.

    Args:
        data: A Polars or pandas frame. A `LazyFrame` stays lazy.
        column: The name of the column.
        levels: The column's values, in the order wanted. By default they are sorted.
        labels: New names for the levels, as a list or as `{value: label}`. Levels with the same label merge.
        strict: Raise an error for a value outside `levels`. With False it becomes missing, as in R.

    Returns:
        A Polars frame with the column replaced.

    >>> df = pl.DataFrame({"status": [1, 2, 1]})
    >>> ti.factor(df, "status", levels=[2, 1], labels=["Died", "Survived"])["status"].dtype
    Enum(categories=['Died', 'Survived'])
    """
    check_type("column", column, str, "the name of one column")
    FLAG.check("strict", strict)
    renames = (
        {label_of(old): label_of(new) for old, new in labels.items()} if isinstance(labels, Mapping) else None
    )
    old = list(renames or _found_levels(data, column)) if levels is None else _as_labels("levels", levels)
    if renames is not None:
        new = [renames.get(level, level) for level in old]
    else:
        new = old if labels is None else _as_labels("labels", labels)
    if len(set(old)) < len(old):
        raise ArgumentError(f"`levels` repeats a value: {format_list(old)}.")
    if len(new) != len(old):
        raise ArgumentError(f"`labels` has {len(new)} entries for the {len(old)} levels {format_list(old)}.")

    def convert(batch: EagerFrame) -> pl.DataFrame:
        frame = as_frame(batch)
        values = values_of(frame, column)
        if strict and (unknown := new_levels(values, old)):
            raise DataError(
                f"Column {column!r} has values outside `levels`: {format_list(unknown)}. "
                + suggestion(unknown[0], old)
            )
        renamed = pl.Series([*new, None], dtype=pl.Enum(list(dict.fromkeys(new))))
        return frame.with_columns(renamed.gather(codes_of(values, old)).alias(column))

    return in_batches(data, convert) if isinstance(data, pl.LazyFrame) else convert(data)


def _found_levels(data: AnyFrame, column: str) -> list[str]:
    if isinstance(data, pl.LazyFrame):
        require_columns(data.collect_schema(), [column])
        data = data.select(col(column).unique())
    return levels_of(values_of(as_frame(data), column))


def _as_labels(argument: str, values: Iterable[object]) -> list[str]:
    if isinstance(values, str | set | Mapping) or not isinstance(values, Iterable):
        raise ArgumentError(f"`{argument}` must be a list, not {values!r}.")
    return [label_of(value) for value in values]
