"""The one check of new data against the columns that a fit was trained on."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import listing
from tidyimb.data.frames import kind_of, pick, require_columns, values_of
from tidyimb.data.levels import codes_of, labelled, new_levels, observed_levels

Schema: TypeAlias = Mapping[str, pl.DataType]


def conform(frame: pl.DataFrame, trained: Schema) -> pl.DataFrame:
    """The trained columns, in their order and of their kind.

    Nominal columns of another type become text, so that levels match by label and new ones stay visible.
    """
    if frame.columns == list(trained) and frame.dtypes == list(trained.values()):
        return frame
    found = frame.schema
    require_columns(found, trained)
    changed = [
        _convert(name, values_of(frame, name), dtype).alias(name)
        for name, dtype in trained.items()
        if found[name] != dtype
    ]
    return pick(frame.with_columns(changed) if changed else frame, trained)


def _convert(name: str, values: pl.Series, trained: pl.DataType) -> pl.Series:
    wanted, found = kind_of(trained), kind_of(values.dtype)
    if values.null_count() == len(values) and (found != wanted or wanted == "other"):
        # Readers cannot type an empty column.
        return pl.Series(dtype=trained).extend_constant(None, len(values))
    if wanted == "nominal" and found == "nominal":
        return values.cast(pl.String)
    if wanted == "nominal" and found in ("numeric", "logical"):
        levels = observed_levels(values)
        return labelled(name, codes_of(values, levels), levels).cast(pl.String)
    if wanted == "numeric" and found in ("numeric", "logical"):
        return values.cast(pl.Float64)
    if wanted == "logical" and found == "numeric" and set(observed_levels(values)) <= {"0", "1"}:
        return values.cast(pl.Boolean)
    if wanted == found == "date":
        return values.cast(trained)
    raise DataError(
        f"Column {name!r} was {trained} in training, but is {values.dtype} here. Convert it first."
    )


def describe_new_levels(frame: pl.DataFrame, known: Mapping[str, Sequence[str]]) -> list[str]:
    unseen = {name: new_levels(values_of(frame, name), levels) for name, levels in known.items()}
    return [f"{name!r} has the new level {listing(levels)}" for name, levels in unseen.items() if levels]


def describe_gaps(frame: pl.DataFrame) -> list[str]:
    """Phrases that name the columns with missing or infinite values."""
    missing = [s.name for s in frame.get_columns() if s.null_count()]
    infinite = [s.name for s in frame.get_columns() if s.dtype.is_float() and s.alias("").is_infinite().any()]
    found = {"missing": missing, "infinite": infinite}
    return [f"{fault} values in {listing(names)}" for fault, names in found.items() if names]
