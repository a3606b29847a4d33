"""What the steps for nominal columns share: casting to levels, and counting them."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.frames import col, number
from tidyimb.data.levels import count_few_labels
from tidyimb.data.training import TrainingData


def check_text(_step: object, attribute: Any, value: Any) -> None:
    """An attrs validator for the name of a level, or a part of a column's name."""
    if not isinstance(value, str) or not value:
        raise ArgumentError(f"`{attribute.name}` must be text that is not empty, not {value!r}.")


def as_enum(name: str, levels: Sequence[str]) -> pl.Expr:
    """A nominal column with these levels. Any other becomes null."""
    return col(name).cast(pl.Enum(levels), strict=False)


def tally(data: TrainingData, name: str) -> pl.DataFrame:
    """The `cases` of each `level` that occurs, in no particular order. Frequency weights count."""
    if data.frequency_column is None:
        return data.values(name).drop_nulls().alias("level").value_counts(name="cases")
    return data.frame.group_by(level=col(name)).agg(cases=number(data.frequency_column).sum()).drop_nulls()


def level_counts(data: TrainingData, name: str) -> dict[str, float]:
    """The cases of each level, in the levels' order."""
    found = count_few_labels(data.values(name)) if data.frequency_column is None else None
    if not (found := found or dict(tally(data, name).iter_rows())):
        raise DataError(f"Column {name!r} has no values at all. Leave it out.")
    return {level: found.get(level, 0) for level in data.levels(name, present=list(found))}


def commonest(counts: dict[str, float]) -> str:
    """The first level wins a tie."""
    return max(counts, key=counts.__getitem__)
