"""Dates from text. Each function takes an expression, a Series or a single value."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list
from tidyimb.port.runtime.display.writing import as_text
from tidyimb.port.runtime.vectors.rows import by_row

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH_NUMBERS = {name.lower()[:size]: at for at, name in enumerate(MONTHS, 1) for size in (3, 9)}
_UTC: Any = pl.Datetime("us", "UTC")
_USUAL_TIMES = [f"%Y{sign}%m{sign}%d{clock}" for clock in (" %H:%M:%S", " %H:%M", "") for sign in "-/"]
_PIVOT = 69  # a year of two digits is in this century if it is lower
_WEEKDAY_OR_SUFFIX = r"\b(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b|(?<=\d)(st|nd|rd|th)\b"
_ZONE = re.compile(r"(?<=:\d\d)(?:\.\d+)? ?([-+])(\d\d):?(\d\d)?$")


def as_date(values: Any, format: str | None = None) -> Any:
    """R's as.Date(). Text is read by `format`, or as year, month and day, and what follows that is ignored."""

    def dates(column: pl.Series) -> pl.Series:
        if column.dtype.is_temporal() or column.dtype == pl.Null:
            return column.cast(pl.Date) if column.dtype != pl.Datetime else column.dt.date()
        if column.dtype.is_numeric():
            return column.floor().cast(pl.Int32).cast(pl.Date)
        written = column.cast(pl.String)
        if format is not None:
            return _parsed_once(written, lambda each: _by_format(each, format)).dt.date()
        found = written.str.extract(r"^\s*(\d{1,4}[-/]\d\d?[-/]\d\d?)").str.replace_all("/", "-")
        return _noting_failures(written, found.str.to_date("%Y-%m-%d", strict=False))

    return by_row(dates, pl.Date, values)


def as_time(values: Any, format: str | None = None) -> Any:
    """R's as.POSIXct(), in UTC. Text is read by `format`, or else by the fullest usual one that suits all of it."""

    def times(column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric():
            return (column * 1e6).round().cast(pl.Int64).cast(_UTC)
        if column.dtype.is_temporal() or column.dtype == pl.Null:
            return column.cast(_UTC)
        written = column.cast(pl.String)
        for layout in [format] if format else _USUAL_TIMES:
            parsed = _parsed_once(written, partial(_by_format, format=layout))
            if format or parsed.null_count() == written.null_count():
                return parsed.dt.replace_time_zone("UTC")
        raise DataError("These times are not all written as 2020-01-31 23:59:59. Give their `format`.")

    return by_row(times, _UTC, values)


def plus(values: Any, amount: int) -> Any:
    """R's `values + amount` for numbers, for dates, which move by days, and for times, which move by seconds."""

    def moved(column: pl.Series) -> pl.Series:
        if column.dtype in (pl.Date, pl.Datetime):
            return column.dt.offset_by(f"{amount}{'d' if column.dtype == pl.Date else 's'}")
        return column + amount

    if isinstance(values, pl.Expr):
        return values.map_batches(moved, pl.self_dtype(), is_elementwise=True)
    return by_row(moved, pl.Date, values)


def parse_date(values: Any, order: str) -> Any:
    """lubridate's ymd(), mdy_hms() and the like, whose name is the `order`. A time is in UTC.

    >>> parse_date("March 3rd, 21", "mdy")
    datetime.date(2021, 3, 3)
    """
    has_time = "_" in order

    def dates(column: pl.Series) -> pl.Series:
        if column.dtype == pl.Datetime:
            written = column.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
        else:
            written = column.cast(pl.Int64).cast(pl.String) if column.dtype.is_numeric() else as_text(column)
        times = _noting_failures(written, _parsed_once(written, lambda each: _by_order(each, order)))
        return times.dt.replace_time_zone("UTC") if has_time else times.dt.date()

    return by_row(dates, _UTC if has_time else pl.Date, values)


def _parsed_once(written: pl.Series, parse: Callable[[str], datetime | None]) -> pl.Series:
    distinct = written.drop_nulls().unique()
    times = pl.Series([parse(each) for each in distinct], dtype=pl.Datetime("us"))
    return written.replace_strict(distinct, times, default=None, return_dtype=times.dtype).cast(times.dtype)


def _noting_failures(written: pl.Series, parsed: pl.Series) -> pl.Series:
    if failed := written.filter(parsed.is_null() & (written != "")).unique(maintain_order=True).to_list():
        warn(f"These could not be read as dates, and are now missing: {format_list(failed)}.")
    return parsed


def _by_format(written: str, format: str) -> datetime | None:
    """R takes a month's name in either length, and ignores what is left over."""
    if "%b" in format or "%B" in format:
        written = re.sub("|".join(MONTHS), lambda found: found[0][:3], written, flags=re.IGNORECASE)
    format = format.replace("%B", "%b").replace("%F", "%Y-%m-%d").replace("%e", "%d")
    format = format.replace("%T", "%H:%M:%S")
    try:
        return datetime.strptime(written.strip(), format)
    except ValueError as error:
        rest = str(error).partition("unconverted data remains: ")[2]
        return _by_format(written.strip().removesuffix(rest), format) if rest else None


def _by_order(written: str, order: str) -> datetime | None:
    day_order, _, clock = order.partition("_")
    written, shift = re.sub(_WEEKDAY_OR_SUFFIX, " ", written.strip().lower()), timedelta()
    if clock and (zone := _ZONE.search(written)):
        shift = timedelta(hours=int(zone[2]), minutes=int(zone[3] or 0)) * int(f"{zone[1]}1")
        written = written[: zone.start(1)]
    half = re.search(r"(?<![a-z])[ap]m\b", written)
    parts = re.findall(r"(?<=:\d\d)\.\d+|\d+|[a-z]+", written)
    fraction = sum(float(part) for part in parts if part[0] == ".")
    parts = [
        part for part in parts if part[0] != "." and part not in ("t", "z", "utc", "am", "pm", "of", "at")
    ]
    if parts and len(parts) < len(day_order + clock) and parts[0].isdigit() and len(parts[0]) > 4:
        parts = _split_digits("".join(parts), day_order, clock)
    if len(parts) != len(day_order + clock):
        return None
    day = {"d": "1"} | dict(zip(day_order, parts, strict=False))
    with suppress(ValueError):
        year, times = int(day["y"]), [*map(int, parts[len(day_order) :]), 0, 0, 0]
        year += 0 if len(day["y"]) > 2 else 2000 if year < _PIVOT else 1900
        hour = times[0] % 12 + 12 * (half[0] == "pm") if half else times[0]
        moment = datetime(
            year, _MONTH_NUMBERS.get(day["m"]) or int(day["m"]), int(day["d"]), hour, times[1], times[2]
        )
        return moment + timedelta(seconds=fraction) - shift
    return None


def _split_digits(digits: str, day_order: str, clock: str) -> list[str]:
    """Digits without separators, as in 20210303."""
    year_size = len(digits) - 2 * (len(day_order + clock) - 1)
    pattern = "".join(rf"(\d{{{year_size if part == 'y' else 2}}})" for part in day_order + clock)
    return list(found.groups()) if year_size in (2, 4) and (found := re.fullmatch(pattern, digits)) else []
