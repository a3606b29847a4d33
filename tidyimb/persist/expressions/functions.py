"""The functions that a saved expression may use, by names that are part of the file format.

Each works row by row, and none reads a file or runs code. Add one only if that stays true. When Polars changes a
method, keep the name here and change what it calls.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import polars as pl
import polars.selectors as cs

_FLAG = (True, False)
_UNITS = ("us", "ms", "ns")
_DURATION_PARTS = "weeks days hours minutes seconds milliseconds microseconds nanoseconds".split()  # noqa: SIM905


@attrs.frozen
class Function:
    build: Callable[..., pl.Expr]  # from its inputs by position and its options by name
    inputs: int | None  # None for any number
    choices: Mapping[str, Sequence[Any]] = attrs.field(factory=dict)  # the options that have few values
    free: tuple[str, ...] = ()  # and the others


def _methods(names: str, inputs: int, *free: str, **choices: Sequence[Any]) -> dict[str, Function]:
    """Methods such as "abs" or "str.contains", whose first input is `self`."""

    def method(name: str) -> Callable[..., pl.Expr]:
        return lambda first, *rest, **options: operator.attrgetter(name)(first)(*rest, **options)

    return {name: Function(method(name), inputs, choices, free) for name in names.split()}


def _constant(*, value: Any, dtype: pl.DataType | None) -> pl.Expr:
    return pl.lit(value, dtype)


def _replace_strict(x: pl.Expr, old: pl.Expr, new: pl.Expr, *default: pl.Expr, return_dtype: Any) -> pl.Expr:
    given = {"default": default[0]} if default else {}
    return x.replace_strict(old, new, **given, return_dtype=return_dtype)


def _date_and_time(*parts: Any, time_unit: Any) -> pl.Expr:
    return pl.datetime(*parts[:7], time_unit=time_unit, ambiguous=parts[7])


def _duration(*parts: pl.Expr, time_unit: Any) -> pl.Expr:
    return pl.duration(**dict(zip(_DURATION_PARTS, parts, strict=True)), time_unit=time_unit)


FUNCTIONS: dict[str, Function] = {
    # Columns and constants
    "column": Function(lambda name: pl.col(str(name)), 0, free=("name",)),
    "columns": Function(lambda names: cs.by_name(list(map(str, names))).as_expr(), 0, free=("names",)),
    "constant": Function(_constant, 0, free=("value", "dtype")),
    "series": Function(
        lambda values, dtype: pl.lit(pl.Series(values, dtype=dtype)), 0, free=("values", "dtype")
    ),
    # Arithmetic and comparisons
    **_methods("add sub mul truediv floordiv mod pow log", 2),
    **_methods("eq ne lt le gt ge eq_missing ne_missing and_ or_ xor", 2),
    **_methods("neg not_ abs sign sqrt cbrt exp log1p floor ceil degrees radians", 1),
    **_methods("sin cos tan cot arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh", 1),
    "arctan2": Function(pl.arctan2, 2),
    **_methods("round", 1, "decimals", mode=("half_to_even", "half_away_from_zero")),
    **_methods("round_sig_figs", 1, "digits"),
    **_methods("clip", 3),
    "clip_below": Function(lambda x, low: x.clip(lower_bound=low), 2),
    "clip_above": Function(lambda x, high: x.clip(upper_bound=high), 2),
    # Conditions, missing values and recoding
    "if_else": Function(lambda test, yes, no: pl.when(test).then(yes).otherwise(no), 3),
    **_methods("is_null is_not_null is_nan is_not_nan is_finite is_infinite to_physical", 1),
    **_methods("is_between", 3, closed=("both", "left", "right", "none")),
    **_methods("is_in", 2, nulls_equal=_FLAG),
    **_methods("fill_null", 2),
    **_methods("replace", 3),
    "replace_strict": Function(_replace_strict, None, free=("return_dtype",)),
    **_methods("cast", 1, "dtype", strict=_FLAG),
    **_methods("alias", 1, "name"),
    # Across the columns of a row
    "coalesce": Function(pl.coalesce, None),
    "min_horizontal": Function(pl.min_horizontal, None),
    "max_horizontal": Function(pl.max_horizontal, None),
    "any_horizontal": Function(pl.any_horizontal, None),
    "all_horizontal": Function(pl.all_horizontal, None),
    "sum_horizontal": Function(pl.sum_horizontal, None, {"ignore_nulls": _FLAG}),
    "mean_horizontal": Function(pl.mean_horizontal, None, {"ignore_nulls": _FLAG}),
    "concat_str": Function(pl.concat_str, None, {"ignore_nulls": _FLAG}, ("separator",)),
    # Text
    **_methods(
        "str.to_lowercase str.to_uppercase str.to_titlecase str.len_chars str.len_bytes str.reverse", 1
    ),
    **_methods(
        "str.starts_with str.ends_with str.head str.tail str.zfill str.strip_prefix str.strip_suffix", 2
    ),
    **_methods("str.strip_chars str.strip_chars_start str.strip_chars_end", 2),
    **_methods("str.slice", 3),
    **_methods("str.contains", 2, literal=_FLAG, strict=_FLAG),
    **_methods("str.count_matches", 2, literal=_FLAG),
    **_methods("str.replace str.replace_all", 3, literal=_FLAG),
    **_methods("str.extract", 2, "group_index"),
    **_methods("str.split", 2, inclusive=_FLAG),
    "str.to_integer": Function(
        lambda x, base, strict: x.str.to_integer(base=base, strict=strict), 2, {"strict": _FLAG}
    ),
    "str.strptime": Function(
        lambda x, ambiguous, **options: x.str.strptime(**options, ambiguous=ambiguous),
        2,
        {"strict": _FLAG, "exact": _FLAG},
        ("dtype", "format"),
    ),
    **_methods("list.len", 1),
    **_methods("list.get", 2, null_on_oob=_FLAG),
    **_methods("list.contains", 2, nulls_equal=_FLAG),
    # Dates, times and durations
    **_methods("dt.year dt.iso_year dt.quarter dt.month dt.week dt.weekday dt.day dt.ordinal_day", 1),
    **_methods("dt.hour dt.minute dt.second dt.millisecond dt.microsecond dt.date dt.time", 1),
    **_methods("dt.is_leap_year dt.days_in_month dt.month_start dt.month_end", 1),
    **_methods("dt.total_days dt.total_hours dt.total_minutes dt.total_seconds", 1, fractional=_FLAG),
    **_methods("dt.total_milliseconds dt.total_microseconds", 1, fractional=_FLAG),
    **_methods("dt.timestamp", 1, time_unit=_UNITS),
    **_methods("dt.truncate dt.round dt.offset_by", 2),
    **_methods("dt.to_string", 1, "format"),
    **_methods("dt.convert_time_zone", 1, "time_zone"),
    "dt.replace_time_zone": Function(
        lambda x, ambiguous, time_zone: x.dt.replace_time_zone(time_zone, ambiguous=ambiguous),
        2,
        free=("time_zone",),
    ),
    "datetime": Function(_date_and_time, 8, {"time_unit": _UNITS}),
    "duration": Function(_duration, 8, {"time_unit": _UNITS}),
}
