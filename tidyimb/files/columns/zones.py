"""Choose a time zone for times that are written with offsets, so that each keeps its day."""

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.data.times import fixed_zone
from tidyimb.files.columns.dates import parse_datetimes

_OFFSET = r"(:[0-9]{2}(\.[0-9]+)? ?|T[0-9]{4,6})(Z|[-+][0-9]{2}(:?[0-9]{2})?)\b"
# One zone for each widespread rule of summer time.
_SUMMER_TIME_ZONES = (
    *(f"Europe/{city}" for city in ("London", "Berlin", "Athens")),
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Anchorage", "Halifax")),
    *(f"America/{city}" for city in ("St_Johns", "Mexico_City", "Sao_Paulo", "Santiago")),
    *("Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
    *("Africa/Cairo", "Asia/Jerusalem", "Asia/Tehran", "Europe/Moscow"),
)


def local_times(text: pl.Series, fmt: str) -> pl.Series:
    """The times as they are written, whatever their offsets."""
    return parse_datetimes(text.str.replace(_OFFSET, "${1}+00:00"), fmt).dt.replace_time_zone(None)


def in_own_zone(name: str, times: pl.Series, text: pl.Series, fmt: str, zone: str | None = None) -> pl.Series:
    """Move the `times` that were parsed from `text` to a zone that has their offsets, or else leave them in UTC.

    The later batches of a file must take the `zone` of the first.
    """
    if getattr(times.dtype, "time_zone", None) is None or not times.count():
        return times
    local = local_times(text, fmt)
    zoned = times.dt.convert_time_zone(zone or _find_zone(times, local))
    if len(moved := text.filter(zoned.dt.date() != local.dt.date())):
        raise DataError(
            f"Column {name!r} has several offsets from UTC, and in one zone {moved[0]!r} would fall on another "
            "day. With types=, make it a Datetime to keep the local times, or give that Datetime a zone."
        )
    return zoned


def _find_zone(times: pl.Series, local: pl.Series) -> str:
    offsets = (local - times.dt.replace_time_zone(None)).drop_nulls().unique()
    zones = [fixed_zone(offsets[0])] if len(offsets) == 1 else []
    for zone in filter(None, [*zones, *_SUMMER_TIME_ZONES]):
        if (times.dt.convert_time_zone(zone).dt.replace_time_zone(None) == local).all():
            return zone
    return "UTC"
