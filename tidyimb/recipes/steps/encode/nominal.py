"""What the steps for nominal columns share: counting levels, and looking them up."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.frames import col, number, transform
from tidyimb.data.levels import count_few_labels
from tidyimb.data.training import TrainingData

_ROWS_WORTH_A_QUERY = 100_000


def check_text(_step: object, attribute: Any, value: Any) -> None:
    """An attrs validator for the name of a level, or a part of a column's name."""
    if not isinstance(value, str) or not value:
        raise ArgumentError(f"`{attribute.name}` must be text that is not empty, not {value!r}.")


def as_enum(name: str, levels: Sequence[str]) -> pl.Expr:
    """A nominal column with these levels. Any other becomes null."""
    return col(name).cast(pl.Enum(levels), strict=False)


def look_up(codes: pl.Expr, table: Sequence[float]) -> pl.Expr:
    """The table's entry at each code, and null for a null code."""
    return codes.replace_strict(range(len(table)), table, return_dtype=pl.Float64)


def tally(data: TrainingData, name: str) -> pl.DataFrame:
    """The `cases` of each `level` that occurs, in no particular order. Frequency weights count."""
    values = data.values(name)
    if data.frequency_column is None:
        if counts := count_few_labels(values):
            return pl.DataFrame({"level": list(counts), "cases": list(counts.values())})
        if len(values) <= _ROWS_WORTH_A_QUERY:
            present = values.drop_nulls() if values.null_count() else values
            return present.alias("level").value_counts(name="cases")
    cases = pl.len() if data.frequency_column is None else number(data.frequency_column).sum()
    return transform(data.frame, lambda rows: rows.group_by(level=col(name)).agg(cases=cases)).drop_nulls()


def level_counts(data: TrainingData, name: str) -> dict[str, float]:
    """The cases of each level, in the levels' order."""
    tallied = tally(data, name)
    if tallied.is_empty():
        raise DataError(f"Column {name!r} has no values at all. Leave it out.")
    found = dict(zip(tallied["level"].to_list(), tallied["cases"].to_list(), strict=True))
    return {level: found.get(level, 0) for level in data.levels(name, present=list(found))}


def commonest(counts: dict[str, float]) -> str:
    """The first level wins a tie."""
    return max(counts, key=counts.__getitem__)
