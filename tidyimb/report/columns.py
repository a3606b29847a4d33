"""Which columns of a user's table are unfit to be predictors."""

import re

import polars as pl

from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.row_names import is_row_names

_FEW_VALUES = 20  # with no more than this, a column is a category whatever it is called
_FEWEST_NUMBERS = 10  # with fewer, a fold may have none to take the median of
_IDENTIFIER_WORDS = {"id", "uuid", "guid"}
_ROW_WORDS = {"index", "row", "rowid", "rownames", "unnamed"}

REPEATED_IDENTIFIER = "an identifier that repeats"


def unfit_columns(frame: pl.DataFrame, names: list[str]) -> dict[str, str]:
    """The reason for each."""
    return {name: reason for name in names if (reason := _reason(name, values_of(frame, name)))}


def _reason(name: str, cells: pl.Series) -> str | None:
    if (values := cells.drop_nulls()).is_empty():
        return "empty"
    if is_row_names(name):
        return "the rows' names"
    if (kind := kind_of(values.dtype)) == "other":
        return f"of the type {values.dtype.base_type()}, which no model takes"
    if kind != "nominal" and len(values) < min(_FEWEST_NUMBERS, len(cells) / 2):
        return "nearly empty"
    if (distinct := values.n_unique()) == 1 and not cells.null_count():
        return "constant"
    if distinct <= _FEW_VALUES or kind == "date":
        return None
    is_whole = kind == "numeric" and bool((values == values.floor()).all())
    if (is_whole or kind == "nominal") and _is_named_like_identifier(name):
        return "an identifier" if distinct == len(values) else REPEATED_IDENTIFIER
    if kind == "nominal" and distinct > len(values) / 2:
        return "an identifier or free text, since most of its values differ"
    if is_whole and distinct == len(values) and _counts_rows(values):
        return "a row number"
    return None


def _is_named_like_identifier(name: str) -> bool:
    """Such as `id`, `patient_id`, `customerID` and `Unnamed: 0`, but not `paid` or `price_index`."""
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]
    return bool({*words[:1], *words[-1:]} & _IDENTIFIER_WORDS or (words and set(words) <= _ROW_WORDS))


def _counts_rows(values: pl.Series) -> bool:
    """Different whole numbers that leave few gaps."""
    numbers = values.cast(pl.Float64).to_numpy()
    return bool(numbers.max() - numbers.min() < 2 * len(numbers))
