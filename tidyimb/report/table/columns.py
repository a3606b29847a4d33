"""Which columns of a user's table are unfit to be predictors."""

import re
from typing import Literal

import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import Kind, values_of
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import EVENT, PRED, PRED_CLASS, PROBABILITY_PREFIX, probability_column
from tidyimb.data.row_names import is_row_names

FEW_VALUES = 20  # with no more than this, a column is a category whatever it is called
FEW_DOZEN = 72  # with no more than this, a code is a predictor although it is called `store_id`
_FEWEST_NUMBERS = 10  # with fewer, a fold may have none to take the median of
_IDENTIFIER_WORDS = {"id", "uuid", "guid"}
_ROW_WORDS = {"index", "row", "rowid", "rownames", "unnamed"}
_INDIVIDUAL = re.compile(
    r"(patient|subject|subj|participant|person|individual|respondent|customer|client|user|member)?"
    r"(id|(?<=.)(no|nr|num|number|code|key))?"
)
_CLOCK = r"^[0-9]{1,6}:[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?$"
_IN_RESULTS = (PRED, EVENT, ".row", ".config", ".threshold")

IDENTIFIER = "an identifier"
FREE_TEXT = "an identifier or free text, since most of its values differ"
ROW_NUMBER = "a row number"


def unfit_columns(frame: pl.DataFrame, names: list[str]) -> dict[str, str]:
    """The reason for each."""
    return {name: reason for name in names if (reason := _reason(name, values_of(frame, name)))}


def prediction_columns(names: list[str], classes: Classes) -> list[str]:
    """Those that have the name of a column which the model's predictions would add."""
    added = {PRED_CLASS, *map(probability_column, classes.levels), *[EVENT] * classes.is_named}
    return [name for name in names if name in added]


def refuse_reserved_outcome(name: str) -> None:
    if name in _IN_RESULTS or name.startswith(PROBABILITY_PREFIX):
        raise ArgumentError(f"The outcome cannot be called {name!r}, as results are. Rename that column.")


def _reason(name: str, cells: pl.Series) -> str | None:
    if (values := cells.drop_nulls()).is_empty():
        return "empty"
    if is_row_names(name):
        return "the rows' names"
    if (kind := column_kind(values)) == "other":
        return f"of the type {values.dtype.base_type()}, which no model takes"
    if kind != "nominal" and len(values) < min(_FEWEST_NUMBERS, len(cells) / 2):
        return "nearly empty"
    if (distinct := values.n_unique()) == 1 and not cells.null_count():
        return "constant"
    if distinct <= FEW_VALUES or kind in ("date", "clock"):
        return None
    is_code = distinct <= min(FEW_DOZEN, len(values) / 2) and not is_named_like_individual(name)
    if is_named_like_identifier(name) and is_label(values) and not is_code:
        return IDENTIFIER
    if kind == "nominal" and distinct > len(values) / 2:
        return FREE_TEXT
    if kind == "numeric" and is_label(values) and distinct == len(values) and is_numbering(values):
        return ROW_NUMBER
    return None


def column_kind(values: pl.Series) -> Kind | Literal["clock"]:
    """A "clock" is a time of day, or text such as 9:30 or 42:30:00, which a text file has for a duration too."""
    if values.dtype == pl.Time:
        return "clock"
    if (kind := predictor_kind(values.dtype)) != "nominal":
        return kind
    text = values.drop_nulls()
    is_clock = all(part.cast(pl.String).str.contains(_CLOCK).all() for part in (text.head(1), text))
    return "clock" if is_clock and text.n_unique() > FEW_VALUES else kind


def is_label(values: pl.Series) -> bool:
    """Text or whole numbers, as identifiers nearly always are."""
    return column_kind(values) == "nominal" or (
        values.dtype.is_numeric() and bool((values == values.floor()).all())
    )


def is_named_like_individual(name: str) -> bool:
    """Such as `id`, `Subject`, `patientid` and `customer_no`, but not `store_id`."""
    letters = re.sub(r"[\W_]", "", name.casefold())
    return bool(letters and _INDIVIDUAL.fullmatch(letters))


def is_named_like_identifier(name: str) -> bool:
    """Such as `id`, `patient_id`, `customerID` and `Unnamed: 0`, but not `paid` or `price_index`."""
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]
    return bool({*words[:1], *words[-1:]} & _IDENTIFIER_WORDS or (words and set(words) <= _ROW_WORDS))


def is_numbering(values: pl.Series) -> bool:
    """Whole numbers that leave few gaps."""
    numbers = values.drop_nulls().unique().cast(pl.Float64).to_numpy()
    return bool(numbers.max() - numbers.min() < 2 * len(numbers))
