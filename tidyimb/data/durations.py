"""Durations as numbers. Whatever the time unit of its column, a duration counts in days."""

from collections.abc import Iterable
from typing import cast

import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.data.frames import Kind, kind_of, values_of, with_columns
from tidyimb.data.times import TICKS_IN_A_DAY


def predictor_kind(dtype: pl.DataType) -> Kind:
    """The kind as selectors, steps and models see it, to whom a duration is a number."""
    return "numeric" if isinstance(dtype, pl.Duration) else kind_of(dtype)


def days_of(durations: pl.Series) -> Floats:
    """With NaN for null. NumPy divides, since Polars would multiply by a rounded reciprocal."""
    day = TICKS_IN_A_DAY[cast(pl.Duration, durations.dtype).time_unit]
    days: Floats = durations.to_physical().to_numpy() / day
    return days


def with_days(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """The frame with days in place of the durations among `names`, of which some may be absent."""
    if not any(isinstance(dtype, pl.Duration) for dtype in frame.dtypes):
        return frame
    durations = [name for name in names if name in frame and frame.get_column(name).dtype == pl.Duration]
    days = [pl.Series(name, days_of(values_of(frame, name)), nan_to_null=True) for name in durations]
    return with_columns(frame, days) if days else frame


def from_days(days: pl.Series, dtype: pl.Duration) -> pl.Series:
    """The nearest durations that the type can hold."""
    ticks = (days.alias("") * TICKS_IN_A_DAY[dtype.time_unit]).round()
    return ticks.clip(-9.2e18, 9.2e18).cast(pl.Int64).cast(dtype).alias(days.name)
