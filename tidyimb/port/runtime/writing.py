"""Values as R writes them."""

import math
from datetime import datetime
from typing import Any

import polars as pl

from tidyimb.port.runtime.rows import by_row


def text(value: Any, digits: int = 15) -> str:
    """One value. A number is written as R writes a double: in full, unless the exponent form is shorter.

    >>> text(100000), text(123456), text(0.0001), text(2 / 3, 7)
    ('1e+05', '123456', '1e-04', '0.6666667')
    """
    if value is None or isinstance(value, bool):
        return "NA" if value is None else str(value).upper()
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if not math.isfinite(value):
        return str(value).replace("inf", "Inf").replace("nan", "NaN")
    number = value + 0.0  # without the sign of -0.0
    mantissa, exponent = f"{number:.{digits - 1}e}".split("e")
    mantissa = mantissa.rstrip("0")
    decimals = len(mantissa.partition(".")[2]) - int(exponent)
    return min(f"{number:.{max(decimals, 0)}f}", f"{mantissa.rstrip('.')}e{exponent}", key=len)


def as_text(values: Any) -> Any:
    """R's as.character()."""

    def written(column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.String | pl.Enum | pl.Categorical):
            return column.cast(str)
        return pl.Series(column.name, [None if each is None else text(each) for each in column], pl.String)

    return by_row(written, pl.String, values)


def kable(df: pl.DataFrame, digits: int = 7) -> str:
    """The whole table, in Markdown."""
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        float_precision=digits,
    ):
        return str(df)
