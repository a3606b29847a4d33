"""Converting between dates and times without changing the day."""

import datetime as dt
from typing import cast

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats

TICKS_IN_A_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}

# Polars takes fixed offsets only in whole hours. These zones keep the other usual ones all year.
_ZONES_BY_HOURS = {
    4.5: "Asia/Kabul",
    5.5: "Asia/Kolkata",
    5.75: "Asia/Kathmandu",
    6.5: "Asia/Yangon",
    9.5: "Australia/Darwin",
}


def fixed_zone(offset: dt.timedelta) -> str | None:
    """A zone that is always this far ahead of UTC, if Polars has one."""
    hours = offset / dt.timedelta(hours=1)
    if hours.is_integer() and -12 <= hours <= 14:
        return f"Etc/GMT{-hours:+.0f}" if hours else "UTC"  # these names have the opposite sign
    return _ZONES_BY_HOURS.get(hours)


def local_times(times: pl.Series) -> pl.Series:
    """What the clocks of a Datetime's zone show, without the zone. Other types stay as they are.

    Polars looks the zone up for each row. If rows far outnumber days, once for each day is several times quicker.
    """
    if not isinstance(dtype := times.dtype, pl.Datetime) or dtype.time_zone is None:
        return times
    ticks, day, naive = times.to_physical(), TICKS_IN_A_DAY[dtype.time_unit], pl.Datetime(dtype.time_unit)
    first, last = (cast(int, end or 0) // day for end in (ticks.min(), ticks.max()))
    if 4 * (last - first + 1000) >= len(times):
        return times.dt.replace_time_zone(None)

    def offsets_at(instants: pl.Series) -> pl.Series:
        return instants.cast(dtype).dt.replace_time_zone(None).to_physical() - instants

    by_day = offsets_at(pl.Series(np.arange(first, last + 2) * day)).to_numpy()
    filled = ticks.fill_null(first * day)
    days = filled.to_numpy() // day - first
    offsets = by_day[days]
    changing = np.flatnonzero(
        (by_day[:-1] != by_day[1:])[days]
    )  # the rows of days on which the clocks change
    offsets[changing] = offsets_at(filled.gather(changing)).to_numpy()
    return (ticks + pl.Series(offsets)).cast(naive)


def clock_days(times: pl.Series) -> Floats:
    """Dates and date-times as days since 1970 on their own clocks, and a time of day as its share of a day."""
    day = TICKS_IN_A_DAY["ns"] if times.dtype == pl.Time else 1
    if isinstance(times.dtype, pl.Datetime):
        day = TICKS_IN_A_DAY[times.dtype.time_unit]
    days: Floats = local_times(times.alias("")).to_physical().to_numpy() / day
    return days


def as_time_type(times: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Between two zones the instant stays. Otherwise the local date and time do, where a cast would use UTC.

    A time that the new type cannot hold becomes null.
    """
    zone, wanted_zone = (getattr(each, "time_zone", None) for each in (times.dtype, dtype))
    if zone is not None:
        times = times.dt.convert_time_zone(wanted_zone) if wanted_zone else times.dt.replace_time_zone(None)
    if not isinstance(dtype, pl.Datetime):
        return times.cast(dtype, strict=dtype != pl.Duration)
    if dtype.time_unit == "ns":  # beyond these years, a cast would wrap round
        times = times.set(~times.dt.year().is_between(1678, 2261).fill_null(True), None)
    if zone is not None or wanted_zone is None:
        return times.cast(dtype)
    local = times.cast(pl.Datetime(dtype.time_unit))
    # A local time that is skipped when clocks go forward, as midnight is in some countries, moves forward with them.
    exact, later = (
        each.dt.replace_time_zone(wanted_zone, ambiguous="earliest", non_existent="null")
        for each in (local, local + dt.timedelta(hours=1))
    )
    return exact.fill_null(later.cast(dtype))
