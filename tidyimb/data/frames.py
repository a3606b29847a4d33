"""Converting users' input to Polars frames, and reading their columns by exact name."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast

import numpy as np
import polars as pl
import polars.selectors as cs

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list, suggestion

if TYPE_CHECKING:
    import pandas as pd

EagerFrame: TypeAlias = "pl.DataFrame | pd.DataFrame"
AnyFrame: TypeAlias = "pl.DataFrame | pl.LazyFrame | pd.DataFrame"
Kind = Literal["numeric", "nominal", "logical", "date", "other"]
Rows = TypeVar("Rows", pl.DataFrame, pl.Series)

RELATED_BY = "_tidyimb_related_by"  # the attribute by which a split's rows remember its group and time

_is_sharing = ContextVar("is_sharing", default=False)


def as_frame(data: object, argument: str = "data", *, copy: bool = True) -> pl.DataFrame:
    """A Polars frame in which NaN has become null, and which later changes to `data` do not reach.

    A caller that neither keeps nor returns any of its columns can pass `copy=False`.
    """
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        from tidyimb.data.from_pandas import from_pandas

        data, copy = from_pandas(data), False
    elif isinstance(data, pl.LazyFrame):
        data = data.collect()
    if not isinstance(data, pl.DataFrame):
        hint = " Take its rows with training() or testing()." if hasattr(data, "training") else ""
        raise ArgumentError(
            f"`{argument}` must be a Polars or pandas frame, not {type(data).__name__}.{hint}"
        )
    frame = (data.rechunk() if _is_sharing.get() else copy_of(data)) if copy else data.clone()
    with_nan = [values.name for values in frame.get_columns() if may_have_nan(values)]
    frame = frame.with_columns(col(name).fill_nan(None) for name in with_nan) if with_nan else frame
    if hasattr(data, RELATED_BY):
        setattr(frame, RELATED_BY, getattr(data, RELATED_BY))
    return frame


@contextmanager
def sharing_frames() -> Iterator[None]:
    """For code that calls public functions on frames of its own, whose memory nobody can change."""
    token = _is_sharing.set(True)
    try:
        yield
    finally:
        _is_sharing.reset(token)


def copy_of(data: Rows) -> Rows:
    """Polars wraps a NumPy array without copying it, and `clone` would go on sharing the array's memory."""
    if 0 in data.shape:
        return data.clone()
    return data[pl.Series(np.arange(len(data), dtype=np.uint32))]


def snapshot(argument: Any) -> Any:
    """A copy of a frame, array, list or dict that a specification is to keep. Anything else stays as it is."""
    if isinstance(argument, pl.DataFrame | pl.Series):
        return copy_of(cast(Any, argument))
    if isinstance(argument, dict):
        return {key: snapshot(value) for key, value in argument.items()}
    is_container = isinstance(argument, list) or hasattr(argument, "__array__")
    return argument.copy() if is_container and hasattr(argument, "copy") else argument


def may_have_nan(values: pl.Series) -> bool:
    """Whether the sum is NaN, as it also is if the column holds both infinities."""
    return values.dtype.is_float() and (total := values.sum()) != total


def col(name: str) -> pl.Expr:
    """The column of exactly this name; `pl.col` would read some names as patterns."""
    return cs.by_name(name).as_expr() if name == "*" or name.startswith("^") else pl.col(name)


def number(name: str) -> pl.Expr:
    return col(name).cast(pl.Float64)


def values_of(frame: pl.DataFrame, name: str) -> pl.Series:
    """A column under a neutral name, since Series methods too read some names as patterns."""
    column: pl.Series | None = frame.get_column(name, default=None)
    if column is None:
        raise _no_such_columns([name], frame.columns)
    return column.alias("values")


def pick(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """`select` by exact name."""
    return frame_of([frame.get_column(name) for name in names], frame.height)


def frame_of(columns: list[pl.Series], rows: int) -> pl.DataFrame:
    """Unlike `pl.DataFrame(columns)`, this keeps an empty name, and the height if there are no columns."""
    return pl.DataFrame(height=rows).hstack(columns)


def with_columns(
    frame: pl.DataFrame, columns: Iterable[pl.Series] = (), *, without: Iterable[str] = ()
) -> pl.DataFrame:
    """Add or replace columns, and drop those in `without`, all by exact name."""
    found = dict(zip(frame.columns, frame.get_columns(), strict=True))
    for name in without:
        found.pop(name, None)
    found.update((column.name, column) for column in columns)
    return frame_of(list(found.values()), frame.height)


def as_floats(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    return with_columns(frame, (frame.get_column(name).cast(pl.Float64) for name in names))


def in_batches(frame: pl.LazyFrame, rowwise: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.LazyFrame:
    """Stream a frame through a function. A first call on no rows gives the schema and raises errors early."""
    schema = rowwise(frame.collect_schema().to_frame()).schema
    return frame.map_batches(rowwise, schema=schema, streamable=True)


def require_columns(available: Collection[str], wanted: Iterable[str]) -> None:
    present = set(available)
    if missing := [name for name in wanted if name not in present]:
        raise _no_such_columns(missing, available)


def _no_such_columns(missing: list[str], available: Iterable[str]) -> DataError:
    return DataError(f"The data have no column {format_list(missing)}. {suggestion(missing[0], available)}")


def has_time_of_day(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Datetime | pl.Time)


def kind_of(dtype: pl.DataType) -> Kind:
    if dtype.is_numeric():
        return "numeric"
    if isinstance(dtype, pl.String | pl.Enum | pl.Categorical):
        return "nominal"
    if isinstance(dtype, pl.Boolean):
        return "logical"
    return "date" if isinstance(dtype, pl.Date | pl.Datetime) else "other"
