"""Raw rows for explanations: which can be scored, how their values read, and mixes of two frames."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, row_blocks
from tidyimb.core.errors import warn
from tidyimb.core.text import pluralize
from tidyimb.data.frames import col, frame_of, kind_of, pick, require_columns, values_of
from tidyimb.data.schema import with_trained_types
from tidyimb.data.spreadsheet import duration_text
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.recipes.steps.checks.checks import FittedCheck
from tidyimb.stacking.fitted import StackFit
from tidyimb.workflows.fitted import WorkflowFit


def inputs_of(fit: Predictor, frame: pl.DataFrame) -> pl.DataFrame:
    """Only the columns that the fit reads."""
    require_columns(frame.columns, fit.predictors)
    return pick(frame, (name for name in fit._input_types if name in frame))


def remove_checks(fit: Predictor) -> Predictor:
    """A copy without its recipe's checks, which are for the user's rows and would refuse synthetic ones."""

    def unchecked(part: Any) -> Any:
        if isinstance(part, StackFit):
            return attrs.evolve(
                part, member_fits={name: unchecked(each) for name, each in part.member_fits.items()}
            )
        if not isinstance(part, WorkflowFit) or part.recipe is None:
            return part
        steps = tuple(each for each in part.recipe.steps if not isinstance(each.fitted, FittedCheck))
        return attrs.evolve(part, recipe=attrs.evolve(part.recipe, steps=steps))

    found: Predictor = unchecked(fit)
    return found


def is_scored(predictions: Floats) -> Bools:
    return np.asarray(~np.isnan(predictions if predictions.ndim == 1 else predictions[:, 0]))


def null_causes(fit: Predictor, unscored: pl.DataFrame) -> str:
    return "; ".join(fit._describe_null_causes(unscored)) or "values too large to compute with"


def warn_of_unscored(fit: Predictor, frame: pl.DataFrame, scored: Bools, consequence: str) -> None:
    if not scored.all():
        counts = f"{(~scored).sum():,} of {pluralize(frame.height, 'row')}"
        warn(f"{counts} {consequence}: {null_causes(fit, frame.filter(~scored))}.")


def batches(fit: Predictor, count: int, rows_each: int = 1) -> list[slice]:
    """Of `count` things that each take so many raw rows to score. A batch stays small, with its dummies too."""
    parts: list[Predictor] = [*fit.member_fits.values()] if isinstance(fit, StackFit) else [fit]
    models = (part.model if isinstance(part, WorkflowFit) else part for part in parts)
    designs = [model.input.design_for(model.spec._backend) for model in models if isinstance(model, ModelFit)]
    width = max([len(fit.predictors), *(len(design.columns) // 16 for design in designs)])
    return row_blocks(count, rows_each * width, cells=1 << 20) if count else []


def stacked(fit: Predictor, name: str, parts: Sequence[pl.Series]) -> pl.Series:
    """Values of one input from several places, end to end. Types that differ are matched as `predict` would."""
    if all(part.dtype == parts[0].dtype for part in parts):
        return pl.concat(parts, rechunk=True)
    trained = {name: fit._input_types[name]}
    frames = (frame_of([part.alias(name)], len(part)) for part in parts)
    columns = [values_of(with_trained_types(frame, trained, {}), name) for frame in frames]
    columns = [each.cast(pl.String) if kind_of(each.dtype) == "nominal" else each for each in columns]
    return pl.concat([column.to_frame() for column in columns], how="vertical_relaxed").to_series()


def value_columns(frame: pl.DataFrame) -> list[pl.Series]:
    """Columns of any types end to end: `value` has each value as text, and `number` those that are numbers."""

    def text(name: str, dtype: pl.DataType) -> pl.Expr:
        if dtype == pl.Duration:
            return duration_text(col(name)).alias(name)
        if dtype == pl.Datetime:  # without a fraction of zeros
            return col(name).cast(pl.String).str.replace(r"\.0+\b", "")
        if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
            return pl.lit(None, pl.String).alias(name)
        return col(name).cast(pl.String).str.strip_suffix(".0" if dtype.is_float() else "")

    nothing = pl.repeat(None, frame.height, dtype=pl.Float64, eager=True)
    texts = frame.with_columns(text(name, dtype) for name, dtype in frame.schema.items()).get_columns()
    numbers = [each.cast(pl.Float64) if each.dtype.is_numeric() else nothing for each in frame.get_columns()]
    return [pl.concat(texts, rechunk=True).alias("value"), pl.concat(numbers, rechunk=True).alias("number")]


def repeated(name: str, labels: Sequence[str], times: int) -> pl.Series:
    return pl.Series(name, labels, pl.String).gather(np.tile(np.arange(len(labels)), times))
