"""Dates and times in Stata, SPSS and SAS, where only its display format shows that a number is one."""

import re
from datetime import datetime

import polars as pl

from tidyimb.files.columns.dates import to_time_of_day
from tidyimb.files.source.signatures import FileFormat

_DAY = 86_400
_ORIGINS: dict[FileFormat, datetime] = {
    "Stata": datetime(1960, 1, 1),
    "SAS": datetime(1960, 1, 1),
    "SPSS": datetime(1582, 10, 14),
}
# For each program: a pattern of formats, what they show, and the seconds in their unit. The first match counts.
_FORMATS: dict[FileFormat, tuple[tuple[str, str, float], ...]] = {
    "Stata": (("%-?t?d.*", "date", _DAY), ("%-?t[cC].*", "datetime", 0.001)),
    "SPSS": (
        ("[AEJS]?DATE|MOYR|QYR|WKYR", "date", 1),
        ("DATETIME|YMDHMS", "datetime", 1),
        ("TIME", "time", 1),
        ("[DM]TIME", "duration", 1),
    ),
    "SAS": (
        ("DATETIME|DATEAMPM|MDYAMPM|NLDATM.*|EURDFDT|DT(DATE|MONYY|WKDATX|YEAR|YYQC)", "datetime", 1),
        ("([BE]|IS)8601(D[NTXZ]|LX)", "datetime", 1),
        ("TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM(E|AP)|([BE]|IS)8601(T[MXZ]|LZ)", "time", 1),
        ("DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|([BE]|IS)8601DA|NLDATE.*", "date", _DAY),
        ("(WEEK|WORD)DAT[EX]|MONYY|YYMON|JUL(IAN|DAY)|EURDF(DD|DE|MY|WDX|WKX)", "date", _DAY),
        ("YEAR|QTRR?|MONTH|MONNAME|DAY|DOWNAME|WEEKDAY|WEEK[UVW]", "date", _DAY),
    ),
}
_STATA_PERIODS = {"w": 52, "m": 12, "q": 4, "h": 2}  # in a year


def convert_declared_times(values: pl.Series, kind: FileFormat, fmt: str) -> pl.Series | None:
    """None if the format is not that of a date or a time."""
    if not values.dtype.is_numeric():
        return None
    if kind == "Stata" and (period := re.match("%-?t([wmqh])", fmt)):
        return _first_days(values, _STATA_PERIODS[period[1]])
    fmt = fmt if kind == "Stata" else format_name(fmt)
    for pattern, shows, unit in _FORMATS[kind]:
        if re.fullmatch(pattern, fmt):
            spans = _spans(values.cast(pl.Float64), unit)
            if shows in ("time", "duration"):
                return to_time_of_day(spans) if shows == "time" else spans
            times = spans + _ORIGINS[kind]
            return times.dt.date() if shows == "date" else times
    return None


def format_name(fmt: str) -> str:
    """A format of SPSS or SAS without its width and decimals."""
    return fmt.upper().rstrip("0123456789.")


def _spans(values: pl.Series, unit: float) -> pl.Series:
    seconds = values / round(1 / unit) if unit < 1 else values * unit
    # SPSS counts from 1582, so its microseconds do not all fit in a float.
    whole = (seconds.floor() * 1e3).cast(pl.Int64, strict=False) * 1_000
    fraction = ((seconds - seconds.floor()) * 1e6).round().cast(pl.Int64, strict=False)
    return (whole + fraction).cast(pl.Duration("us"))


def _first_days(periods: pl.Series, in_a_year: int) -> pl.Series:
    """Stata counts weeks, months, quarters and half-years from 1960, and starts each year's weeks anew."""
    whole = pl.lit(periods).floor().cast(pl.Int32, strict=False)
    year, within = 1960 + whole // in_a_year, whole % in_a_year
    if in_a_year == _STATA_PERIODS["w"]:
        return pl.select(pl.date(year, 1, 1) + pl.duration(weeks=within)).to_series()
    return pl.select(pl.date(year, 1 + within * (12 // in_a_year), 1)).to_series()
