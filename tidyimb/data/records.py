"""Rows given as dicts, as they come from JSON: with dates as ISO text, and None for a gap."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list
from tidyimb.data.frames import frame_of
from tidyimb.data.schema import Schema
from tidyimb.data.times import as_time_type

Records: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]


def from_records(data: Records, types: Schema) -> pl.DataFrame:
    """`types` are the columns that a fit reads, as they were in training."""
    if isinstance(data, Mapping):
        columns = _columns_of_dict(data, types)
        rows = max(map(len, columns.values()), default=1)
    elif data:
        columns, rows = _columns_of_rows(data, types), len(data)
    else:
        return pl.DataFrame(schema=dict(types))
    if odd := [name for name in columns if not isinstance(name, str)]:
        raise ArgumentError(f"The keys of `new_data` must be the names of columns, unlike {odd[0]!r}.")
    return frame_of(
        [_series(name, each, types.get(name)).alias(name) for name, each in columns.items()], rows
    )


def _columns_of_dict(given: Mapping[str, Any], types: Schema) -> dict[str, list[Any]]:
    """One row; or whole columns, if the predictors are lists."""
    plain = [name for name in given if name in types and not types[name].is_nested()]
    if not any(_is_column(given[name]) for name in plain):
        return {name: [value] for name, value in given.items()}
    lengths = {name: len(value) if _is_column(value) else None for name, value in given.items()}
    first = next(name for name in plain if lengths[name] is not None)
    if uneven := [name for name in given if lengths[name] != lengths[first]]:
        raise DataError(
            f"{first!r} is a list of {lengths[first]:,}, unlike {format_list(uneven)}. "
            "Give one value for each key, or lists of one length."
        )
    return {name: list(values) for name, values in given.items()}


def _is_column(value: object) -> bool:
    return isinstance(value, list | tuple | range) or (hasattr(value, "__array__") and np.ndim(value) == 1)  # type: ignore[arg-type]


def _columns_of_rows(rows: Sequence[Any], types: Schema) -> dict[str, list[Any]]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise ArgumentError(
                f"A list of rows must hold dicts, but row {number:,} is a {type(row).__name__}."
            )
    names = dict.fromkeys(name for row in rows for name in row)
    needed = names.keys() & types.keys()
    for number, row in enumerate(rows, 1):
        if absent := needed - row.keys():  # a misspelt key must not pass for a gap, which a step would fill
            raise DataError(
                f"Row {number:,} has no {format_list(sorted(absent))}. Give None for a missing value."
            )
    return {name: [row.get(name) for row in rows] for name in names}


def _series(name: str, values: list[Any], trained: pl.DataType | None) -> pl.Series:
    values = [_plain(value) for value in values]
    if isinstance(trained, pl.Date | pl.Datetime):
        return _moments([None if value is None else _moment(name, value) for value in values], trained)
    if isinstance(trained, pl.Time):
        values = [
            _from_iso(name, value, dt.time, "14:30") if isinstance(value, str) else value for value in values
        ]
    kinds = {type(value) for value in values} - {type(None)}
    if trained is not None and trained.is_numeric() and str in kinds:
        text = next(value for value in values if isinstance(value, str))
        raise DataError(f"{name!r} must be a number or None, not the text {text[:50]!r}.")
    try:
        series = pl.Series(values, strict=len(kinds) <= 1)
        if series.null_count() == sum(value is None for value in values):
            return series
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    if trained is None:  # it is only passed on
        return pl.Series(values, dtype=pl.Object)
    found = format_list(sorted(kind.__name__ for kind in kinds))
    raise DataError(f"The values of {name!r} do not fit in one column. They are of the types {found}.")


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = (value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item()
    return (
        None if isinstance(value, float | dt.datetime) and value != value else value
    )  # NaN, and pandas' NaT


def _moment(name: str, value: object) -> dt.datetime:
    if isinstance(value, dt.date):
        return value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
    moment: dt.datetime = _from_iso(name, value, dt.datetime, "2024-03-31")
    return moment


def _from_iso(name: str, value: Any, kind: Any, example: str) -> Any:
    try:
        return kind.fromisoformat(value)
    except (TypeError, ValueError):
        raise DataError(
            f"{name!r} must be ISO text such as {example!r}, or None, not {value!r:.50}."
        ) from None


def _moments(values: list[dt.datetime | None], dtype: pl.DataType) -> pl.Series:
    """Rows may differ in their offsets. Each keeps its instant if training had a zone, and else its clock."""
    keeps_instants = getattr(dtype, "time_zone", None) is not None
    instants = [
        value.astimezone(dt.UTC) if keeps_instants and value and value.tzinfo else None for value in values
    ]
    clocks = [value and value.replace(tzinfo=None) for value in values]
    by_clock = as_time_type(pl.Series(clocks, dtype=pl.Datetime("us")), dtype)
    if not any(instants):
        return by_clock
    return as_time_type(pl.Series(instants, dtype=pl.Datetime("us", "UTC")), dtype).fill_null(by_clock)
