"""Converting between dates and times without changing the day."""

import datetime as dt

import polars as pl


def as_time_type(times: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Between two zones the instant stays. Otherwise the date and the clock's reading do, where a cast would use UTC.

    A time that the new type cannot hold becomes null.
    """
    zone, wanted_zone = (getattr(each, "time_zone", None) for each in (times.dtype, dtype))
    if zone is not None:
        times = times.dt.convert_time_zone(wanted_zone) if wanted_zone else times.dt.replace_time_zone(None)
    if not isinstance(dtype, pl.Datetime):
        return times.cast(dtype)
    if dtype.time_unit == "ns":  # beyond these years, a cast would wrap round
        times = times.set(~times.dt.year().is_between(1678, 2261).fill_null(True), None)
    if zone is not None or wanted_zone is None:
        return times.cast(dtype)
    clock = times.cast(pl.Datetime(dtype.time_unit))
    # A reading that is skipped when clocks go forward, as midnight is in some countries, moves forward with them.
    exact, later = (
        each.dt.replace_time_zone(wanted_zone, ambiguous="earliest", non_existent="null")
        for each in (clock, clock + dt.timedelta(hours=1))
    )
    return exact.fill_null(later.cast(dtype))
