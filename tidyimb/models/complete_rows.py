"""Balancing only the rows that the model will use.

Samplers and class weights count the classes. If rows with missing values were dropped after that, the balance
would be lost again wherever one class has more of them.
"""

from typing import TypeVar

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools
from tidyimb.core.cache import Stages
from tidyimb.core.errors import DataError, collected_warnings, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import values_of
from tidyimb.data.levels import observed_levels
from tidyimb.data.training import TrainingData, missing_rows
from tidyimb.formula import Formula
from tidyimb.models.engine import Engine
from tidyimb.models.inputs import required_values
from tidyimb.models.source import Preprocessor
from tidyimb.splits.raw import RawRows
from tidyimb.splits.strata import is_classes
from tidyimb.weights.schemes import SCHEME_COLUMN

Trained = TypeVar("Trained")


def preprocess_for_model(
    preprocessor: Preprocessor[Trained], raw: RawRows, formula: Formula | None, engine: Engine, stages: Stages
) -> tuple[Trained, TrainingData, TrainingData]:
    """The trained preprocessor, the rows for the model, and those by which to choose the event.

    Only a trained recipe shows which gaps it fills, so it is trained again if balanced rows turn out to be dropped.
    """
    with collected_warnings() as heard:
        trained, rows = preprocessor.preprocess(raw.frame, stages, raw.families)
    complete = None
    if _may_have_lost_rows(rows, formula, engine):
        complete = stages.once(
            ("complete rows", raw, rows, formula, engine.missing),
            lambda: _complete_rows(preprocessor, trained, rows, raw, formula, engine),
        )
    if complete is None:
        for warning in heard:
            warn(str(warning))
        return trained, rows, rows
    return *preprocessor.preprocess(complete.frame, stages, complete.families), rows


def _may_have_lost_rows(rows: TrainingData, formula: Formula | None, engine: Engine) -> bool:
    if rows.unsampled is None and SCHEME_COLUMN not in rows.frame:
        return False
    earlier = rows.all_rows if rows.unsampled is None else rows.unsampled.frame
    frames = [required_values(rows.frame, rows, formula, engine), *([] if earlier is None else [earlier])]
    return any(column.has_nulls() for frame in frames for column in frame)


def _complete_rows(
    preprocessor: Preprocessor[Trained],
    trained: Trained,
    rows: TrainingData,
    raw: RawRows,
    formula: Formula | None,
    engine: Engine,
) -> RawRows | None:
    """The raw rows less those that are balanced and then dropped, or None if there are no such rows."""
    balanced, kept, baked = preprocessor.follow_rows(trained, raw.frame)
    required = required_values(baked, rows, formula, engine)
    lost: Bools = np.zeros(raw.frame.height, bool)
    lost[balanced] = True
    lost[kept[~missing_rows(required)]] = False
    if not lost.any():
        return None
    _check_classes(preprocessor.outcome_column(raw.frame), raw.frame, lost)
    if gaps := [
        column.name for column in required if column.has_nulls()
    ]:  # otherwise step_naomit asked for it
        warn(
            f"The fit leaves out {lost.sum():,} of {pluralize(len(lost), 'row')}, for missing values in "
            f"{format_list(gaps)}. The classes are balanced without them."
        )
    return raw.where(~lost)


def _check_classes(outcome: str | None, frame: pl.DataFrame, lost: Bools) -> None:
    if lost.all():
        raise DataError("No usable rows are left.")
    if outcome is not None and outcome in frame and is_classes(values := values_of(frame, outcome)):
        left = observed_levels(values.filter(~lost))
        if gone := [level for level in observed_levels(values) if level not in left]:
            raise DataError(f"No usable rows are left in class {format_list(gone)} of {outcome!r}.")
