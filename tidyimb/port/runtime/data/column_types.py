"""The names and types that R's readers give to columns of text."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from tidyimb.recipes.steps.encode.dummy import r_names

LOGICAL_WORDS = dict.fromkeys(["T", "TRUE", "true", "True"], True) | dict.fromkeys(
    ["F", "FALSE", "false", "False"], False
)
_DOUBLE = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|Inf|inf|NaN)"
_GROUPED = r"-?[0-9][0-9,]*(\.[0-9]*)?"
_DATE = r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}"
_TIME = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
_ZONE = r"Z|[-+][0-9]{2}:?[0-9]{2}"


def unique_names(names: Sequence[str]) -> list[str]:
    """The tidyverse adds its position to a name that is empty or repeated."""
    counts = Counter(names)
    return [name if name and counts[name] == 1 else f"{name}...{at}" for at, name in enumerate(names, 1)]


def syntactic_names(names: Sequence[str]) -> list[str]:
    """R's make.names(unique = TRUE), in which the names that were valid all along are served first."""
    mended = [r_names([name])[0] for name in names]
    order = sorted(range(len(names)), key=lambda at: mended[at] != names[at])
    taken, seen = set(mended), set()
    for at in order:
        name, number = mended[at], 1
        if name in seen:
            while f"{name}.{number}" in taken:
                number += 1
            mended[at] = f"{name}.{number}"
            taken.add(mended[at])
        seen.add(name)
    return mended


def guess_as_base(text: pl.Series, decimal: str) -> pl.Series:
    """Logical, integer, double or text. An empty cell is missing unless the column is text."""
    cells = text.str.strip_chars().replace("", None)
    if _all_match(text.replace("", None), "|".join(LOGICAL_WORDS)):
        return as_logical(cells)
    if _all_match(cells, "[-+]?[0-9]+") and (as_double(cells).abs() < 2**31).all():
        return as_double(cells).cast(pl.Int64)
    cells = with_point(cells, decimal)
    return as_double(cells) if _all_match(cells, _DOUBLE) else text


def guess_as_readr(text: pl.Series, decimal: str) -> pl.Series:
    """Logical, double, time, date, date-time or text. A leading zero makes a number text."""
    if _all_match(text, "|".join(LOGICAL_WORDS)):
        return as_logical(text)
    cells = with_point(text, decimal)
    if _all_match(cells, f"{_DOUBLE}|{_GROUPED}") and not cells.str.contains(r"^0[^.]").any():
        return as_double(cells.str.replace_all(",", ""))
    for pattern, parse in (
        (_TIME, as_time),
        (_DATE, as_iso_date),
        (f"{_DATE}([T ]{_TIME}({_ZONE})?)?", as_iso_time),
    ):
        if _all_match(text, pattern) and (parsed := parse(text)).count() == text.count():
            return parsed
    return text


def with_point(text: pl.Series, decimal: str) -> pl.Series:
    return text if decimal == "." else text.str.replace_many([",", "."], [".", ","])


def as_logical(text: pl.Series) -> pl.Series:
    return text.replace_strict(LOGICAL_WORDS | {"1": True, "0": False}, default=None, return_dtype=pl.Boolean)


def as_double(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def first_number(text: pl.Series) -> pl.Series:
    """readr's parse_number(), which ignores the text around a number and the commas inside it."""
    found = text.str.extract(r"-?([0-9][0-9,]*(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", 0)
    return as_double(found.str.replace_all(",", ""))


def as_time(text: pl.Series) -> pl.Series:
    return text.str.replace(r"^(\d+:\d+)$", "${1}:00").str.to_time("%H:%M:%S%.f", strict=False)


def as_iso_date(text: pl.Series) -> pl.Series:
    return text.str.replace_all("/", "-").str.to_date("%Y-%m-%d", strict=False)


def as_iso_time(text: pl.Series) -> pl.Series:
    """In UTC, unless the text has an offset."""
    parts = text.str.extract_groups(
        f"^(?<day>{_DATE})([T ](?<time>{_TIME})(?<zone>{_ZONE})?)?$"
    ).struct.unnest()
    day, time = as_iso_date(parts["day"]), as_time(parts["time"].fill_null("0:00"))
    zone = parts["zone"].fill_null("Z").replace("Z", "+0000")
    whole = day.cast(pl.String) + " " + time.dt.to_string("%H:%M:%S%.f") + zone
    return whole.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%z", time_unit="us", strict=False).alias(text.name)


def _all_match(text: pl.Series, pattern: str) -> bool:
    return bool(text.str.contains(f"^({pattern})$").all())
