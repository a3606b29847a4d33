"""The functions for text that Polars lacks. Each takes an expression, a Series or a single value."""

import math
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from tidyimb.port.runtime.data.column_types import first_number, syntactic_names
from tidyimb.port.runtime.display.writing import as_text, text
from tidyimb.port.runtime.vectors.rows import by_row, to_series

_CONVERSION = re.compile(r"%(?P<flags>[-+ 0]*)(?P<width>\d*)(?:\.\d+)?(?P<type>[a-zA-Z%])")
_WORD = re.compile(r"\w+(?:['’.]\w+)*")


def parse_number(values: Any) -> Any:
    """The first number in each text, as in "$1,200 a month"."""
    return by_row(lambda column: first_number(as_text(column)), pl.Float64, values)


def re_extract(values: Any, pattern: str) -> Any:
    """The first match of a `pattern` of Python's, which may look ahead or behind."""
    return _each(lambda each: (re.search(pattern, text(each)) or [None])[0], values)


def re_detect(values: Any, pattern: str) -> Any:
    """Whether a `pattern` of Python's matches."""
    return _each(lambda each: bool(re.search(pattern, text(each))), values, returns=pl.Boolean)


def re_replace(values: Any, pattern: str, replacement: str, count: int = 0) -> Any:
    """Python's `re.sub` of each text."""
    return _each(lambda each: re.sub(pattern, replacement, text(each), count=count), values)


def as_percent(values: Any, accuracy: float | None = None) -> Any:
    """scales' percent(). Without an `accuracy`, it has the decimals that tell the values apart.

    >>> as_percent(pl.Series([0.125, 0.14])).to_list()
    ['12.5%', '14.0%']
    """
    step = accuracy or _precision(to_series(values).cast(float) * 100)
    decimals = max(-math.floor(math.log10(step)), 0)
    return _each(lambda each: f"{round(each * 100 / step) * step:,.{decimals}f}%".replace(",", " "), values)


def _precision(numbers: pl.Series) -> float:
    numbers = numbers.filter(numbers.is_finite()).unique().sort()
    if len(numbers) < 2 or (gap := min(numbers.diff()[1:])) < 1.5e-8:
        return 1
    step = 10.0 ** (math.floor(math.log10(gap)) - 1)
    return min(step * 10 if ((numbers / step).round() % 10 == 0).all() else step, 1)


def make_names(values: Any) -> Any:
    """R's make.names(): "0" becomes "X0", and "not sure" becomes "not.sure"."""
    return _each(lambda each: syntactic_names([text(each)])[0], values, skips_missing=False)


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


def _each(
    function: Callable[..., Any],
    *values: Any,
    skips_missing: bool = True,
    returns: type[pl.DataType] = pl.String,
) -> Any:
    def of_columns(*columns: pl.Series) -> pl.Series:
        rows = pl.select(
            pl.lit(c.first() if len(c) == 1 else c).alias(str(at)) for at, c in enumerate(columns)
        )
        results = [None if skips_missing and None in row else function(*row) for row in rows.iter_rows()]
        return pl.Series(columns[0].name, results, returns)

    return by_row(of_columns, returns, *values)
