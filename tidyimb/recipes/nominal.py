"""What the steps for nominal columns share: counting levels, and looking them up."""

from collections.abc import Sequence
from typing import Any

import attrs
import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.frames import col, number, transform
from tidyimb.data.training import TrainingData

_SAMPLE = 10_000
FEW_LEVELS = 6  # comparing text with this many labels is quicker than hashing it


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
    if data.frequency_column is None and len(values) <= 10 * _SAMPLE:  # too few to repay starting a query
        present = values.drop_nulls() if values.null_count() else values
        return present.alias("level").value_counts(name="cases")
    if data.frequency_column is None and values.dtype == pl.String:
        # A sample guesses the labels, and their counts show whether it missed any.
        guessed = values.gather_every(len(values) // _SAMPLE).unique().drop_nulls()
        if 0 < len(guessed) <= FEW_LEVELS:
            counts = data.frame.select(
                (col(name) == level).sum().alias(str(i)) for i, level in enumerate(guessed)
            ).row(0)
            if sum(counts) == values.count():
                return pl.DataFrame({"level": guessed, "cases": counts})
    cases = pl.len() if data.frequency_column is None else number(data.frequency_column).sum()
    return transform(data.frame, lambda rows: rows.group_by(level=col(name)).agg(cases=cases)).drop_nulls()


def levels_from(data: TrainingData, name: str, tallied: pl.DataFrame) -> list[str]:
    """`data.levels(name)` without another pass over the rows."""
    return attrs.evolve(data, frame=tallied.get_column("level").to_frame(name)).levels(name)


def level_counts(data: TrainingData, name: str) -> dict[str, float]:
    """The cases of each level, in the levels' order."""
    tallied = tally(data, name)
    if tallied.is_empty():
        raise DataError(f"Column {name!r} has no values at all. Leave it out.")
    found = dict(zip(tallied["level"].to_list(), tallied["cases"].to_list(), strict=True))
    return {level: found.get(level, 0) for level in levels_from(data, name, tallied)}


def commonest(counts: dict[str, float]) -> str:
    """The first level wins a tie."""
    return max(counts, key=counts.__getitem__)
