"""pandas frames as Polars frames. Loaded only once a user passes one."""

import datetime as dt
from collections import Counter
from decimal import Decimal
from itertools import compress
from numbers import Integral, Real
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.data.frames import copy_of, frame_of
from tidyimb.data.levels import label_of
from tidyimb.data.matrices import columns_from
from tidyimb.data.times import fixed_zone

Column: TypeAlias = "pd.Series[Any]"


def from_pandas(data: pd.DataFrame) -> pl.DataFrame:
    """A copy that shares no memory with `data`."""
    names = [str(name) for name in data.columns.tolist()]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"Several columns are named {format_list(repeated)}. Rename them.")
    is_float = [dtype == np.float64 for dtype in data.dtypes.tolist()]
    columns = {column.name: column for column in _floats(data, names, is_float)} if any(is_float) else {}
    if not all(is_float):
        for name, (_, values) in zip(names, data.items(), strict=True):
            if name not in columns:
                columns[name] = _convert(name, values).alias(name)
    return frame_of([columns[name] for name in names], len(data))


def _floats(data: pd.DataFrame, names: list[str], chosen: list[bool]) -> list[pl.Series]:
    """For a wide frame, one copy of the float columns is several times quicker than converting each."""
    cells = (data if all(chosen) else data.iloc[:, chosen]).to_numpy()
    return columns_from(np.array(cells, order="F"), list(compress(names, chosen)))


def _convert(name: str, values: Column) -> pl.Series:
    try:
        if isinstance(values.dtype, pd.SparseDtype):
            values = pd.Series(np.asarray(values))
        if values.dtype == object:
            values = _typed_objects(values)
        values = _in_supported_type(values)
        if isinstance(values.dtype, pd.CategoricalDtype):
            return _from_categorical(values)
        return copy_of(pl.from_pandas(values))
    except (TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"Column {name!r} mixes types, or has one that Polars lacks ({reason}).") from error


def _typed_objects(values: Column) -> Column:
    """Give a type to the Python objects that Arrow would refuse or misread."""
    if pd.api.types.infer_dtype(values) in ("string", "boolean", "empty"):
        return values
    present = values.dropna().tolist()
    kinds = set(map(type, present))

    def all_are(*wanted: type) -> bool:
        return bool(kinds) and all(issubclass(kind, wanted) for kind in kinds)

    if all_are(dt.date) and kinds != {dt.date}:
        if len({str(getattr(value, "tzinfo", None)) for value in present}) > 1:
            raise ValueError("its times are in several zones")
        return pd.to_datetime(values)
    if all_are(pd.Period) or all_are(pd.Interval):
        return pd.Series(pd.array(values.where(values.notna(), None).tolist()))
    if all_are(UUID):
        return values.map(str, na_action="ignore")
    if all_are(Integral):
        return values.astype("UInt64") if max(present) > np.iinfo(np.int64).max else values
    if all_are(Real, Decimal) and not all_are(int, Decimal):
        return values.map(float, na_action="ignore").astype("Float64")
    return values


def _in_supported_type(values: Column) -> Column:
    dtype: Any = values.dtype
    if isinstance(dtype, pd.PeriodDtype):
        return pd.Series(values.dt.start_time)
    if isinstance(dtype, pd.IntervalDtype):
        return values.astype("category")
    if isinstance(dtype, pd.DatetimeTZDtype) and (offset := dtype.tz.utcoffset(None)):
        zone = fixed_zone(offset)
        return values if zone is None else values.dt.tz_convert(zone)
    if isinstance(dtype, pd.ArrowDtype):
        if pa.types.is_decimal256(dtype.pyarrow_dtype):
            return values.astype("float64[pyarrow]")
        if pa.types.is_dictionary(dtype.pyarrow_dtype) and dtype.pyarrow_dtype.ordered:
            return pd.Series(pa.array(values).to_pandas())
    if isinstance(dtype, np.dtype):
        return values.astype(np.float64 if dtype == np.longdouble else dtype.newbyteorder("="))
    return values


def _from_categorical(values: Column) -> pl.Series:
    categories = values.cat.categories
    labels = [label_of(category) for category in categories]
    # pandas sorts categories by itself, so only another order is one that somebody declared.
    declared = values.cat.ordered or not categories.is_monotonic_increasing
    levels = pl.Series([None, *labels], dtype=pl.Enum(labels) if declared else pl.Categorical)
    return levels[values.cat.codes.to_numpy().astype(np.uint32) + np.uint32(1)]  # -1 is missing
