"""Numbering the calendar's periods, as R's warp does."""

import datetime as dt
from typing import Literal

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints

Period = Literal[
    "year", "quarter", "month", "week", "yweek", "mweek", "day", "yday", "mday",
    "hour", "minute", "second", "millisecond",
]  # fmt: skip

_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_DAYS = {"week": 7, "yweek": 7, "mweek": 7, "day": 1, "yday": 1, "mday": 1}
_MICROSECONDS = {"hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000, "millisecond": 1_000}
_MONTHS_BETWEEN_RESTARTS = {"yweek": 12, "yday": 12, "mweek": 1, "mday": 1}


def usual_length(period: Period) -> dt.timedelta:
    return dt.timedelta(
        days=_MONTHS.get(period, 0) * 365 // 12 + _DAYS.get(period, 0),
        microseconds=_MICROSECONDS.get(period, 0),
    )


def period_numbers(values: pl.Series, period: Period, every: int, origin: dt.date | None) -> Ints:
    """For each date or date-time, a number that rises by one with each `every` periods."""
    zone = values.dtype.time_zone if isinstance(values.dtype, pl.Datetime) else None
    start = _in_zone(origin or dt.date(1970, 1, 1), zone)
    if period in _MICROSECONDS:
        elapsed = values.dt.epoch("us").to_numpy() - start.dt.epoch("us").item()
        return _stretches(elapsed, _MICROSECONDS[period] * every)
    days, first_day = values.dt.date().to_numpy(), start.dt.date().to_numpy()[0]
    if period in _MONTHS:
        unit, size = ("Y", every) if period == "year" else ("M", _MONTHS[period] * every)
        return _stretches(days.astype(f"M8[{unit}]") - first_day.astype(f"M8[{unit}]"), size)
    if period in _MONTHS_BETWEEN_RESTARTS:
        return _restarting(days, first_day, _MONTHS_BETWEEN_RESTARTS[period], _DAYS[period] * every)
    return _stretches(days - first_day, _DAYS[period] * every)


def _stretches(elapsed: np.ndarray, size: int) -> Ints:
    return elapsed.astype(np.int64) // size


def _in_zone(origin: dt.date, zone: str | None) -> pl.Series:
    """An origin with no zone of its own is a reading of the column's clock."""
    start = pl.Series([origin])
    if not isinstance(origin, dt.datetime) or origin.tzinfo is None or zone is None:
        clock = pl.Series([origin.replace(tzinfo=None)]) if isinstance(origin, dt.datetime) else start
        clock = clock.cast(pl.Datetime("us"))
        zoned = clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        return (
            zoned if zoned.item() else clock.dt.offset_by("1h").dt.replace_time_zone(zone)
        )  # clocks went forward
    return start.dt.convert_time_zone(zone)


def _restarting(days: np.ndarray, first_day: np.datetime64, months: int, size: int) -> Ints:
    """Count stretches of `size` days, starting afresh with each month, or on each anniversary of `first_day`."""
    first_month = first_day.astype("M8[M]")
    earliest, latest = (
        (day.astype("M8[M]") - first_month).astype(int) // months for day in (days.min(), days.max())
    )
    starts = first_month + np.arange(earliest - 1, latest + 2) * months
    offset = first_day - first_month.astype("M8[D]") if months > 1 else 0
    restarts = np.minimum(
        starts.astype("M8[D]") + offset, (starts + 1).astype("M8[D]") - 1
    )  # for 29 February
    counts = -(-np.diff(restarts).astype(np.int64) // size)
    last = np.searchsorted(restarts, days, side="right") - 1
    numbers: Ints = (counts.cumsum() - counts)[last] + _stretches(days - restarts[last], size)
    return numbers
