"""Checking new data against the columns that a fit was trained on."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.data.frames import kind_of, pick, require_columns, values_of, with_columns
from tidyimb.data.levels import new_levels, observed_levels
from tidyimb.data.spellings import ComparedLabels, as_text, respellings, truth_of
from tidyimb.data.times import as_time_type

Schema: TypeAlias = Mapping[str, pl.DataType]
# The levels that columns had in training. They are `ComparedLabels` where a fit has not kept them.
Labels: TypeAlias = Mapping[str, Sequence[str]]

_EXACT_DIGITS = 15  # of a Float64


def conform(frame: pl.DataFrame, trained: Schema, labels: Labels) -> pl.DataFrame:
    """The trained columns, in their order and of their kind."""
    require_columns(frame.columns, trained)
    return pick(with_trained_types(frame, trained, labels), trained)


def with_trained_types(frame: pl.DataFrame, trained: Schema, labels: Labels) -> pl.DataFrame:
    """Convert columns by value, or refuse them by name. The resulting types depend only on the types given.

    Nominal columns of another type become text, so that levels match by label and new ones stay visible.
    """
    changed = []
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        if name in trained and (dtype != trained[name] or labels.get(name)):
            values = values_of(frame, name)
            if (converted := _convert(name, values, trained[name], labels.get(name))) is not values:
                changed.append(converted.alias(name))
    return with_columns(frame, changed) if changed else frame


def with_exact_spellings(trained: Schema, frame: pl.DataFrame, labels: Labels) -> Schema:
    """Record as an Enum each text column of the training `frame` whose own values `ComparedLabels` would change."""
    exact = {}
    for name, compared in labels.items():
        if isinstance(compared, ComparedLabels) and trained[name] in (pl.String, pl.Categorical):
            text = values_of(frame, name).cast(pl.String)
            if respellings(name, text, compared):
                exact[name] = pl.Enum(observed_levels(text))
    return {**trained, **exact}


def _convert(name: str, values: pl.Series, trained: pl.DataType, levels: Sequence[str] | None) -> pl.Series:
    wanted, found = kind_of(trained), kind_of(values.dtype)
    if wanted == "nominal" and found in ("nominal", "numeric", "logical"):
        return _as_nominal(name, values, trained, levels)
    if values.dtype == trained:
        return values
    if wanted == found == "numeric" and levels and not isinstance(levels, ComparedLabels):
        return _as_numeric_levels(name, values, trained, levels)
    if wanted == "numeric" and found in ("numeric", "logical"):
        return values.cast(pl.Float64)
    if wanted == "logical" and found in ("numeric", "nominal"):
        return _as_boolean(name, values)
    if wanted == found == "date" or (isinstance(trained, pl.Duration) and values.dtype == pl.Duration):
        converted = as_time_type(values, trained)
        return _check_lossless(name, values, converted, converted.is_null() & values.is_not_null())
    if values.null_count() == len(values):  # readers cannot type an empty column
        return pl.Series(dtype=trained).extend_constant(None, len(values))
    remedy = "Convert it first."
    if isinstance(trained, pl.Duration) and found == "numeric":
        remedy = "A number does not say its unit: convert it first, as with pl.duration(days=...)."
    elif values.dtype == pl.Duration and wanted == "numeric":
        remedy = "Convert it first to the unit of training, as with .dt.total_days(fractional=True)."
    raise DataError(f"Column {name!r} was {trained} in training, but is {values.dtype} here. {remedy}")


def _as_nominal(
    name: str, values: pl.Series, trained: pl.DataType, levels: Sequence[str] | None
) -> pl.Series:
    is_same = values.dtype == trained
    if isinstance(trained, pl.Enum):
        levels = None if is_same else trained.categories.to_list()
    # Training may have had both 1 and 01, and only a change of type suggests that one stands for the other.
    as_written = values.cast(pl.String) if is_same and isinstance(levels, ComparedLabels) else values
    changes = {} if levels is None else respellings(name, as_written, levels)
    if is_same:
        return as_text(values, changes).cast(trained) if changes else values
    return as_text(values, changes)


def _as_numeric_levels(
    name: str, values: pl.Series, trained: pl.DataType, levels: Sequence[str]
) -> pl.Series:
    """For numbers that become levels. A plain cast would not turn Float32's 0.1 into Float64's."""
    if trained.is_integer() and (values.dtype.is_float() or max(map(len, levels)) <= _EXACT_DIGITS):
        return values.cast(pl.Float64)
    if trained.is_float() and trained != pl.Float64:
        return values.cast(trained)
    text = as_text(values, respellings(name, values, levels))
    converted = text.cast(trained, strict=False)
    is_lost = converted.cast(pl.String).cast(pl.Float64).ne_missing(text.cast(pl.Float64))
    return _check_lossless(name, values, converted, is_lost)


def _as_boolean(name: str, values: pl.Series) -> pl.Series:
    text = as_text(values, {})
    meanings = {label: truth_of(label) for label in observed_levels(values)}
    converted = text.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    return _check_lossless(name, values, converted, converted.is_null() & values.is_not_null())


def _check_lossless(name: str, values: pl.Series, converted: pl.Series, is_lost: pl.Series) -> pl.Series:
    if is_lost.any():
        raise DataError(
            f"Column {name!r} was {converted.dtype} in training, but is {values.dtype} here, and holds "
            f"{format_list(observed_levels(values.filter(is_lost)))}. Convert it first."
        )
    return converted


def describe_new_levels(frame: pl.DataFrame, known: Labels) -> list[str]:
    unseen = {name: new_levels(values_of(frame, name), levels) for name, levels in known.items()}
    return [f"{name!r} has the new level {format_list(levels)}" for name, levels in unseen.items() if levels]


def with_novel_hint(phrases: list[str]) -> list[str]:
    """The phrases of `describe_new_levels`, with the remedy after the last."""
    return (
        [*phrases[:-1], f"{phrases[-1]} (step_novel() gives new levels one of their own)"] if phrases else []
    )


def describe_nonfinite(frame: pl.DataFrame) -> list[str]:
    """Phrases that name the columns with missing or infinite values."""
    missing = [s.name for s in frame.get_columns() if s.null_count()]
    infinite = [s.name for s in frame.get_columns() if s.dtype.is_float() and s.alias("").is_infinite().any()]
    found = {"missing": missing, "infinite": infinite}
    return [f"{problem} values in {format_list(names)}" for problem, names in found.items() if names]
