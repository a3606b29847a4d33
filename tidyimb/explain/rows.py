"""Raw rows for explanations: which can be scored, how their values read, and mixes of two frames."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.errors import warn
from tidyimb.core.text import pluralize
from tidyimb.data.frames import frame_of, kind_of, pick, require_columns, values_of
from tidyimb.data.schema import with_trained_types
from tidyimb.data.spreadsheet import duration_text
from tidyimb.models.predictor import Predictor


def inputs_of(fit: Predictor, frame: pl.DataFrame) -> pl.DataFrame:
    """Only the columns that the fit reads."""
    require_columns(frame.columns, fit.predictors)
    return pick(frame, (name for name in fit._input_types if name in frame))


def is_scored(predictions: Floats) -> Bools:
    return np.asarray(~np.isnan(predictions if predictions.ndim == 1 else predictions[:, 0]))


def null_causes(fit: Predictor, unscored: pl.DataFrame) -> str:
    return "; ".join(fit._describe_null_causes(unscored)) or "values too large to compute with"


def warn_of_unscored(fit: Predictor, frame: pl.DataFrame, scored: Bools, consequence: str) -> None:
    if not scored.all():
        counts = f"{(~scored).sum():,} of {pluralize(frame.height, 'row')}"
        warn(f"{counts} {consequence}: {null_causes(fit, frame.filter(~scored))}.")


def stacked(fit: Predictor, name: str, parts: Sequence[pl.Series]) -> pl.Series:
    """Values of one input from several places, end to end. Types that differ are matched as `predict` would."""
    columns = [part.alias("values") for part in parts]
    if len({column.dtype for column in columns}) > 1:
        trained = {name: fit._input_types[name]}
        frames = (frame_of([column.alias(name)], len(column)) for column in columns)
        columns = [values_of(with_trained_types(frame, trained, {}), name) for frame in frames]
        columns = [each.cast(pl.String) if kind_of(each.dtype) == "nominal" else each for each in columns]
    return pl.concat([column.to_frame() for column in columns], how="vertical_relaxed").to_series()


def value_columns(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Columns of any types end to end: `value` has each value as text, and `number` those that are numbers."""

    def part(values: pl.Series) -> pl.DataFrame:
        value = pl.col("values")
        if values.dtype == pl.Duration:
            text = duration_text(value)
        elif values.dtype.is_float():
            text = value.cast(pl.String).str.strip_suffix(".0")
        elif values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
            text = value.map_elements(str, pl.String)
        else:
            text = value.cast(pl.String)
        number = value.cast(pl.Float64) if values.dtype.is_numeric() else pl.lit(None, pl.Float64)
        return values.alias("values").to_frame().select(value=text, number=number)

    nothing = pl.DataFrame(schema={"value": pl.String, "number": pl.Float64})
    return pl.concat([nothing, *map(part, columns)])


def repeated(name: str, labels: Sequence[str], times: int) -> pl.Series:
    return pl.Series(name, labels, pl.String).gather(np.tile(np.arange(len(labels)), times))
