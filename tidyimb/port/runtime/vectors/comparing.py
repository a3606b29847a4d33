"""R's comparisons, for values that may be missing, or text, or of two types."""

import operator
from collections.abc import Callable
from typing import Any

import polars as pl

from tidyimb.data.levels import label_of, sorted_labels
from tidyimb.port.runtime.display.writing import as_text, text
from tidyimb.port.runtime.vectors.rows import by_row, to_series

_SIGNS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def not_na(value: Any) -> Any:
    """A value on which `if` or `while` decides. As in R, a missing one is an error."""
    if value is None:
        raise ValueError("A value is missing where TRUE or FALSE is needed.")
    return value


def compare(x: Any, sign: str, y: Any) -> Any:
    """A missing value gives a missing answer, a number beside text is text, and text has the English order.

    >>> compare(None, "==", 1), compare(1.0, "==", "1"), compare("a", "<", "B")
    (None, True, True)
    """

    def compared(left: pl.Series, right: pl.Series) -> pl.Series:
        is_ordering = sign not in ("==", "!=")
        if is_ordering and pl.Enum in (left.dtype, right.dtype):
            raise TypeError(f"`{sign}` needs to know that a factor is ordered. Compare as_numeric() of it.")
        left, right = _coerce(left, right), _coerce(right, left)
        if is_ordering and left.dtype == pl.String:
            ranks = _collated(pl.concat([left, right]))
            left, right = left.cast(ranks), right.cast(ranks)
        answer: pl.Series = _SIGNS[sign](left, right)
        return answer

    return by_row(compared, pl.Boolean, x, y)


def is_in(x: Any, table: Any) -> Any:
    """R's %in%, which is never missing."""
    known = to_series(table)

    def found(values: pl.Series) -> pl.Series:
        return _coerce(values, known).is_in(_coerce(known, values).implode(), nulls_equal=True)

    return by_row(found, pl.Boolean, x)


def minimum(values: Any, na_rm: bool = False) -> Any:
    """R's min(), for values that may be text."""
    return _extreme(values, pl.Series.min, na_rm)


def maximum(values: Any, na_rm: bool = False) -> Any:
    """R's max(), for values that may be text."""
    return _extreme(values, pl.Series.max, na_rm)


def table(values: pl.Series) -> pl.DataFrame:
    """R's table() of one vector, as a frame."""
    return _sortable(values).drop_nulls().value_counts(name="n").sort(pl.first())


def _extreme(values: Any, pick: Callable[[pl.Series], Any], na_rm: bool) -> Any:
    if isinstance(values, pl.Expr):
        return values.map_batches(
            lambda batch: pl.Series([_extreme(batch, pick, na_rm)], dtype=batch.dtype),
            pl.self_dtype(),
            returns_scalar=True,
        )
    return None if values.has_nulls() and not na_rm else pick(_sortable(values))


def _collated(values: pl.Series) -> pl.Enum:
    return pl.Enum(sorted_labels(values.drop_nulls().unique()))


def _sortable(values: pl.Series) -> pl.Series:
    return values.cast(_collated(values)) if values.dtype == pl.String else values


def _is_text(values: pl.Series) -> bool:
    return isinstance(values.dtype, pl.String | pl.Enum | pl.Categorical)


def _coerce(values: pl.Series, other: pl.Series) -> pl.Series:
    """The values, in the type that R compares them in."""
    if values.dtype.is_temporal():
        return values
    if other.dtype.is_temporal():
        is_text = _is_text(values)
        return values.cast(str).str.to_datetime().cast(other.dtype) if is_text else values.cast(other.dtype)
    if values.dtype == pl.Enum and other.dtype.is_numeric():  # ti.factor writes a number in full
        return values.cast(str).replace({label_of(each): text(each) for each in other.unique().drop_nulls()})
    converted: pl.Series = as_text(values) if _is_text(values) or _is_text(other) else values.cast(float)
    return converted
