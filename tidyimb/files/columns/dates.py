"""Parse dates, times and spreadsheet serial dates from text."""

import re
from datetime import datetime

import polars as pl

from tidyimb.core.errors import DataError, warn

_TIME = r"([ T][0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?( ?[AP]M|Z|[-+][0-9]{2}(:?[0-9]{2})?)?)?$"
_TIME_FORMATS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f%#z")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
# Where a pattern has two formats, the values must rule one out.
_DATE_FORMATS = {
    "[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}": ("%Y-%m-%d",),
    "[0-9]{4}/[0-9]{1,2}/[0-9]{1,2}": ("%Y/%m/%d",),
    r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}": ("%d.%m.%Y",),
    "[0-9]{1,2}/[0-9]{1,2}/[0-9]{4}": ("%d/%m/%Y", "%m/%d/%Y"),
    "[0-9]{1,2}-[0-9]{1,2}-[0-9]{4}": ("%d-%m-%Y", "%m-%d-%Y"),
    "[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}": ("%d/%m/%y", "%m/%d/%y"),
    f"[0-9]{{1,2}} {_MONTH} [0-9]{{4}}": ("%d %B %Y",),
    f"[0-9]{{1,2}}-{_MONTH}-[0-9]{{4}}": ("%d-%B-%Y",),
    f"[0-9]{{1,2}}-{_MONTH}-[0-9]{{2}}": ("%d-%B-%y",),
    f"{_MONTH} [0-9]{{1,2}}, [0-9]{{4}}": ("%B %d, %Y",),
}
ANY_DATE = f"^({'|'.join(_DATE_FORMATS)}){_TIME}"
_DATE_COLUMN_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|fecha|dob)(?![a-z]))|[a-z]Date")
# A spreadsheet counts days from the end of 1899.
DAY_NUMBERS = "excel"
_DAY_ZERO = datetime(1899, 12, 30)
_LIKELY_DAYS, _RECENT_DAYS = (10_000, 55_000), (36_526, 49_674)  # 1927 to 2050, and 2000 to 2035
_LAST_DAY = 2_958_465  # in 9999
_ENOUGH_DAYS = 5


def warn_if_day_numbers(column: pl.Series) -> None:
    """Warn if a column's name or narrow range suggests spreadsheet serial dates."""
    is_named = _DATE_COLUMN_NAME.search(column.name) is not None and column.dtype.is_numeric()
    if not is_named and not isinstance(column.dtype, pl.Int64):
        return
    lowest, highest = _LIKELY_DAYS if is_named else _RECENT_DAYS
    values = column.alias("").drop_nulls()
    if values.is_empty() or not lowest <= (first := values[0]) <= highest:
        return
    if values.is_between(lowest, highest).all() and (
        is_named or (values.n_unique() >= _ENOUGH_DAYS and (values % 10 != 0).any())
    ):
        warn(
            f"Column {column.name!r} was read as numbers, but {first} may be a spreadsheet's number for a day. "
            f"Give its type with types=, and for a date add date_format={DAY_NUMBERS!r}."
        )


def from_day_numbers(text: pl.Series) -> pl.Series:
    """Times to the second, and null for anything else. Excel's numbers are a day out before March 1900."""
    days = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    seconds = (days.set(~days.is_between(61, _LAST_DAY), None) * 86_400).round().cast(pl.Int64)
    return (seconds * 10**6).cast(pl.Duration("us")) + _DAY_ZERO


def parse_durations(text: pl.Series) -> pl.Series:
    """From hours, minutes and seconds, as in 42:30:00, and null for anything else."""
    parts = text.str.extract_groups(
        r"^(-?)([0-9]{1,9}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$"
    ).struct.unnest()
    sign, hours, minutes, seconds = parts.get_columns()
    micros = (hours.cast(pl.Int64) * 60 + minutes.cast(pl.Int64)) * 60 * 10**6
    micros += (seconds.cast(pl.Float64) * 10**6).round().cast(pl.Int64)
    return (-micros).zip_with(sign == "-", micros).cast(pl.Duration("us"))


def to_time_of_day(spans: pl.Series) -> pl.Series:
    """Convert durations to times of day, if all are from 0 up to 24 hours."""
    micros = spans.dt.total_microseconds()
    return (micros * 1_000).cast(pl.Time) if micros.is_between(0, 86_400 * 10**6, "left").all() else spans


def infer_date_format(name: str, text: pl.Series) -> str | None:
    """The format of the date part, or None if no value is a date."""
    dates = text.filter(text.str.contains(ANY_DATE)).unique(maintain_order=True)
    if dates.is_empty():
        return None
    formats = _DATE_FORMATS[
        max(_DATE_FORMATS, key=lambda shape: dates.str.contains(f"^{shape}{_TIME}").sum())
    ]
    readings = sorted(
        ((parse_datetimes(dates, fmt), fmt) for fmt in formats), key=lambda r: r[0].null_count()
    )
    (best, fmt), (worst, other) = readings[0], readings[-1]
    if best.null_count() == worst.null_count() and len(unclear := dates.filter(best != worst)):
        raise DataError(
            f"Column {name!r} holds {unclear[0]!r}, in which the day or the month could come first. "
            f"Say which with date_format={fmt!r} or date_format={other!r}."
        )
    return fmt


def parse_datetimes(text: pl.Series, fmt: str) -> pl.Series:
    """Dates, or times if any value has one, and null where the format does not fit. Offsets give UTC."""
    if "%Y" in fmt:  # which would take 24 for the year 24
        text = text.set(~text.str.contains("[0-9]{4}"), None)
    if any(field in fmt for field in ("%H", "%I", "%T", "%R", "%s")):
        return text.str.to_datetime(fmt, time_unit="us", strict=False)
    if not text.str.contains(":", literal=True).any():
        return text.str.to_date(fmt, strict=False)
    text = text.str.replace("([0-9])T([0-9])", "$1 $2")
    times = text.str.to_datetime(fmt, time_unit="us", strict=False)
    has_offsets = False
    for time in _TIME_FORMATS:
        if times.null_count() > text.null_count():
            more = text.str.to_datetime(f"{fmt} {time}", time_unit="us", strict=False)
            has_offsets = time.endswith("z") and more.count() > 0
            times = times.fill_null(more.dt.replace_time_zone(None))
    return times.dt.replace_time_zone("UTC") if has_offsets else times
