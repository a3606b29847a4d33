"""One function on Series, made to serve expressions and single values too."""

from collections.abc import Callable
from typing import Any

import polars as pl


def to_series(value: Any) -> pl.Series:
    if isinstance(value, pl.Series):
        return value
    return pl.Series(value if isinstance(value, list) else [value], strict=False)


def by_row(function: Callable[..., pl.Series], returns: type[pl.DataType], *values: Any) -> Any:
    """The result is an expression, a Series or a single value, as the widest of the values is."""
    if any(isinstance(value, pl.Expr) for value in values):
        inputs = [value if isinstance(value, pl.Expr) else pl.lit(value) for value in values]
        return pl.map_batches(inputs, lambda batch: function(*batch), returns, is_elementwise=True)
    result = function(*map(to_series, values))
    return result if any(isinstance(value, pl.Series | list) for value in values) else result.item()
