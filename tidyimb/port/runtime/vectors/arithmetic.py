"""R's arithmetic, where Python's or Polars' differs."""

import math
import operator
from typing import Any

import polars as pl


def unless_missing(values: Any, summary: str, *options: Any) -> Any:
    """As in R, a summary is missing if any value is."""
    result = getattr(values, summary)(*options)
    if isinstance(values, pl.Series):
        return None if values.has_nulls() else result
    if summary == "sum":  # a sum of Booleans has no sign, and would wrap around below 0
        result += pl.lit(0, pl.Int64)
    return pl.when(values.null_count() == 0).then(result)


def divided(x: Any, y: Any, how: str = "truediv") -> Any:
    """R's division. Polars would find that 33 / 10 > 3.3, that 0 / 0 is above every number, and no 1 // 0."""
    if not any(isinstance(each, pl.Expr | pl.Series) for each in (x, y)):
        return divided(pl.Series([x], dtype=pl.Float64), y, how).item()
    if y is not None and not (isinstance(y, int | float) and y):
        y = y * 1.0  # it may be 0, and only a decimal can be infinite
    if isinstance(x, pl.Expr | pl.Series):
        y = x.is_null().cast(int) + y  # a whole column, since a single value is inverted and multiplied
    return getattr(operator, how)(x, y).fill_nan(None)


def rounded(x: Any, digits: int) -> Any:
    """R's round(), which takes the nearer neighbour, or else the even one."""
    if isinstance(x, pl.Expr | pl.Series):
        return x.cast(float).map_elements(lambda value: rounded(value, digits), pl.Float64)
    if x is None or not math.isfinite(x):
        return x
    scale = 10.0**digits
    whole = math.floor(abs(x) * scale)
    down, up = whole / scale, math.ceil(abs(x) * scale) / scale
    return math.copysign(down if (abs(x) - down, whole % 2) <= (up - abs(x), 0) else up, x)
