"""Parse numbers with decimal points or commas, and thousands separators."""

import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.files.columns.stacked import StackedColumns

_THOUSANDS_SPACE = "[ '’\u00a0\u202f]"
_EXACT_IN_A_FLOAT = 2**53


def _number_pattern(decimal: str, thousands: str) -> str:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}(([{thousands}][0-9]{{3}})+|({_THOUSANDS_SPACE}[0-9]{{3}})+))"
    return rf"^[-+−]?(({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
ANY_NUMBER = "|".join(f"({pattern})" for pattern in _NUMBER.values())


def normalize_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Rewrite numbers in the form that Polars casts, with null for other text."""
    if decimal == "." and text.cast(pl.Float64, strict=False).null_count() == text.null_count():
        return text
    numbers = pl.select(pl.when(text.str.contains(_NUMBER[decimal])).then(text)).to_series()
    spelling = dict.fromkeys(".," + _THOUSANDS_SPACE[1:-1], "") | {decimal: ".", "−": "-"}
    return numbers.str.replace_many(spelling)


def cast_numeric_columns(plain: StackedColumns) -> dict[str, pl.Series]:
    """Cast to Int64 or Float64. Leaves out text, and identifiers with leading zeros or too many digits."""
    text = plain.cells
    whole, floats = (plain.with_cells(text.cast(dtype, strict=False)) for dtype in (pl.Int64, pl.Float64))
    is_filled = text.is_not_null()
    is_whole, is_float = (~plain.any(is_filled & each.cells.is_null()) for each in (whole, floats))
    if (is_inexact := plain.any(floats.cells.abs() > _EXACT_IN_A_FLOAT)).any():
        is_float &= ~is_inexact | plain.any(~text.str.contains(r"^[-+]?[0-9]+(\.0)?$"))
    is_number = is_whole | is_float
    if _has_leading_zero(text):
        is_number &= ~plain.any(text.str.contains("^0[0-9]+$"))
    return {
        plain.names[at]: (whole if is_whole[at] else floats).column(at)
        for at in np.flatnonzero(is_number).tolist()
    }


def try_cast_integers(text: pl.Series) -> pl.Series:
    """Cast to Int64 unless a value is not an integer or has a leading zero."""
    whole = text.cast(pl.Int64, strict=False)
    return text if whole.null_count() > text.null_count() or _has_leading_zero(text) else whole


def _has_leading_zero(text: pl.Series) -> bool:
    return ((text >= "00") & (text < "0:")).any()  # the colon follows 9; a regex takes five times as long


def cast_numbers(plain: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Null where a number does not fit. 12.0 and 1e3 are whole numbers."""
    values = plain.cast(dtype, strict=False)
    if dtype.is_integer() and values.null_count() > plain.null_count():
        floats = plain.cast(pl.Float64, strict=False)
        is_whole = (floats == floats.round()) & (floats.abs() <= _EXACT_IN_A_FLOAT)
        return values.fill_null(floats.set(~is_whole, None).cast(dtype, strict=False))
    return values


def infer_table_decimal(table: StackedColumns) -> str | None:
    """The decimal mark of the numeric columns, or None if every value fits both marks."""
    point, comma = (table.cells.str.contains(_NUMBER[mark]) for mark in ".,")
    has_words = table.any(~(point | comma))
    shown: dict[str, str] = {}
    for mark, proves in {".": point & ~comma, ",": comma & ~point}.items():
        for column, row in np.argwhere(table.by_column(proves) & ~has_words[:, None])[:1].tolist():
            shown[mark] = f"{table.column(column)[row]!r} in {table.names[column]!r}"
    if len(shown) > 1:
        raise DataError(
            f"The file has both decimal points ({shown['.']}) and decimal commas ({shown[',']}). "
            "Say which marks decimals with decimal='.' or decimal=','."
        )
    return next(iter(shown), None)


def infer_column_decimal(name: str, text: pl.Series, *, default_to_point: bool) -> str:
    """The decimal mark of one column, when the table's first rows did not show it."""
    if default_to_point and not text.str.contains(",", literal=True).any():
        return "."
    marked = text.filter(text.str.contains("[.,]") & text.str.contains(ANY_NUMBER))
    if marked.is_empty():
        return "."
    if (mark := infer_table_decimal(StackedColumns([name], marked))) is None:
        value = marked[0]
        raise DataError(
            f"Column {name!r} holds {value!r}, in which the mark could separate decimals or thousands. "
            "Say which marks decimals with decimal='.' or decimal=','."
        )
    return mark
