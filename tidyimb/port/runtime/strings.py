"""The functions for text that Polars lacks. Each takes an expression, a Series or a single value."""

import math
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from tidyimb.port.runtime.column_types import first_number
from tidyimb.port.runtime.rows import by_row
from tidyimb.port.runtime.writing import as_text, text

__all__ = ["parse_number", "sprintf", "str_sub", "str_to_sentence", "str_to_title"]

_CONVERSION = re.compile(r"%(?P<flags>[-+ 0]*)(?P<width>\d*)(?:\.\d+)?(?P<type>[a-zA-Z%])")
_WORD = re.compile(r"\w+(?:['’.]\w+)*")


def parse_number(values: Any) -> Any:
    """The first number in each text, as in "$1,200 a month"."""
    return by_row(lambda column: first_number(as_text(column)), pl.Float64, values)


def str_to_title(values: Any) -> Any:
    """Each word with a capital. Unlike in Polars, an apostrophe or an underscore starts no word."""
    return _each(lambda each: _WORD.sub(lambda word: word[0].capitalize(), text(each)), values)


def str_to_sentence(values: Any) -> Any:
    """Each sentence with a capital."""

    def written(value: Any) -> str:
        starts = r"(?:^|[!?]|\.(?=\s+[^\sa-z]))\W*\w"
        capitals = {found.end() - 1 for found in re.finditer(starts, text(value))}
        return "".join(
            each.upper() if at in capitals else each.lower() for at, each in enumerate(text(value))
        )

    return _each(written, values)


def str_sub(values: Any, start: Any, end: Any, from_end: bool = True) -> Any:
    """The characters from `start` to `end`, counted from 1. With `from_end`, -1 is the last."""

    def part(value: Any, *ends: float) -> str:
        whole = text(value)
        first, last = (int(each) + (len(whole) + 1) * (from_end and each < 0) for each in ends)
        return whole[max(first - 1, 0) : max(last, 0)]

    return _each(part, values, start, end)


def sprintf(template: str, *values: Any) -> Any:
    """R's sprintf(), which writes a missing value as NA.

    >>> sprintf("%s: %5.1f%%", True, 12.34), sprintf("%d", None)
    ('TRUE:  12.3%', 'NA')
    """

    def written(*row: Any) -> str:
        remaining = iter(row)
        return _CONVERSION.sub(
            lambda found: "%" if found[0] == "%%" else _converted(found, next(remaining)), template
        )

    return _each(written, *values, skips_missing=False) if values else written()


def _converted(found: re.Match[str], value: Any) -> str:
    if found["type"] == "s":
        return found[0] % text(value)
    if value is None or not math.isfinite(value):
        return f"%{'-' * ('-' in found['flags'])}{found['width']}s" % text(value)
    if found["type"] in "di" and value != int(value):
        raise ValueError(f"{found[0]} needs a whole number, and is given {value}.")
    return str(found[0] % value)


def _each(function: Callable[..., str], *values: Any, skips_missing: bool = True) -> Any:
    def of_columns(*columns: pl.Series) -> pl.Series:
        rows = pl.select(
            pl.lit(c.first() if len(c) == 1 else c).alias(str(at)) for at, c in enumerate(columns)
        )
        results = [None if skips_missing and None in row else function(*row) for row in rows.iter_rows()]
        return pl.Series(columns[0].name, results, pl.String)

    return by_row(of_columns, pl.String, *values)
