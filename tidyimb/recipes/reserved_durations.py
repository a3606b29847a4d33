"""Durations that a later step is waiting for, and which a selector therefore must not turn into days."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from tidyimb.core.errors import DataError, TidyimbError
from tidyimb.data.durations import with_days
from tidyimb.data.frames import with_columns
from tidyimb.data.training import TrainingData
from tidyimb.formula.syntax import columns_in
from tidyimb.recipes.sql.expression import Expression
from tidyimb.recipes.step import Step
from tidyimb.recipes.steps.expand.interaction_formula import InteractionFormula
from tidyimb.selectors import named_columns


def reserved_durations(step: Step, later: Sequence[Step], data: TrainingData) -> tuple[str, ...]:
    """Those for `step` to pass over: the next step to name them drops them, or reads them as durations."""
    if not step._takes_numbers:
        return ()
    durations = [name for name, dtype in data.schema.items() if isinstance(dtype, pl.Duration)]
    return tuple(name for name in durations if not _names(step, name) and _is_reserved(name, later, data))


def _names(step: Step, name: str) -> bool:
    chosen = step.columns
    return name in (
        columns_in(chosen.right) if isinstance(chosen, InteractionFormula) else named_columns(chosen)
    )


def _is_reserved(name: str, later: Sequence[Step], data: TrainingData) -> bool:
    for step in later:
        for expression in step._expressions:
            if name in expression.compile().meta.root_names():
                return not _needs_days(expression, name, data.frame)
        is_named = _names(step, name)
        if step.type == "rm":
            with suppress(DataError):  # it may name a column that is not there yet
                is_named = name in step.select(data)
        if is_named and (step.type == "rm" or step._takes_numbers):
            return step.type == "rm"
    return False


def _needs_days(expression: Expression, name: str, frame: pl.DataFrame) -> bool:
    """Whether it can be computed from the days, and not from the duration. Columns yet to come count as numbers."""
    to_come = [each for each in expression.compile().meta.root_names() if each not in frame]
    rows = frame.head(100)
    rows = with_columns(rows, (pl.Series(each, [1.0] * rows.height) for each in to_come))

    def works_on(rows: pl.DataFrame) -> bool:
        try:
            expression.bind(rows)
        except TidyimbError:
            return False
        return True

    return not works_on(rows) and works_on(with_days(rows, [name]))
