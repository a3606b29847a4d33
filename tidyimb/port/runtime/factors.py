"""R's factors, as Enums."""

from typing import Any

import polars as pl

import tidyimb as ti
from tidyimb.port.runtime.writing import as_text, text


def as_factor(values: pl.Series, levels: Any = None, labels: Any = None) -> pl.Series:
    """R's factor()."""
    if values.dtype == pl.Boolean:
        values, levels = as_text(values), levels and [text(level) for level in levels]
    if levels is None and isinstance(values.dtype, pl.Enum):
        levels = values.drop_nulls().unique().sort().to_list()
    return ti.factor(values.to_frame(), values.name, levels, labels).to_series()


def in_order_seen(values: pl.Series) -> pl.Series:
    """forcats' as_factor(), which leaves text in the order of its first appearance."""
    if isinstance(values.dtype, pl.Enum):
        return values
    if values.dtype == pl.String:
        return as_factor(values, values.drop_nulls().unique(maintain_order=True).to_list())
    return as_factor(values, [False, True] if values.dtype == pl.Boolean else None)


def levels(values: pl.Series) -> Any:
    """A factor's levels."""
    return values.dtype.categories.to_list() if isinstance(values.dtype, pl.Enum) else None


def relevel(values: pl.Series, *first: str) -> pl.Series:
    """A factor with these levels first."""
    old = levels(values) or levels(as_factor(values))
    return as_factor(values, [*first, *(level for level in old if level not in first)])


def fct_reorder(values: pl.Series, by: pl.Series, descending: bool = False) -> pl.Series:
    """A factor with its levels in the order of the median of `by`."""
    medians = pl.DataFrame({"level": as_factor(values), "by": by}).drop_nulls().group_by("level").median()
    return as_factor(values, medians.sort("by", "level", descending=[descending, False])["level"].to_list())


def as_numeric(values: pl.Series) -> pl.Series:
    """R's as.numeric(), which gives a factor's codes from 1, a date's days and a time's seconds."""
    if isinstance(values.dtype, pl.Enum):
        return values.to_physical().cast(float) + 1
    if values.dtype == pl.Datetime:
        return values.dt.epoch("us") / 1e6
    return (values.str.strip_chars() if values.dtype == pl.String else values).cast(float, strict=False)
