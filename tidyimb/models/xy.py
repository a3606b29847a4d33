"""Predictors and an outcome that come apart."""

from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.vectors import as_series, check_indexes

_UNNAMED = ".outcome"


def joined(x: AnyFrame, y: Any) -> tuple[str, pl.DataFrame]:
    """A formula, and one frame with both."""
    check_indexes({"x": x, "y": y})
    predictors, outcome = as_frame(x, "x", copy=False), _as_column(y)
    if len(outcome) != predictors.height:
        raise DataError(f"`x` has {pluralize(predictors.height, 'row')}, but `y` has {len(outcome):,}.")
    if outcome.name in predictors:
        raise DataError(f"`x` holds the outcome {outcome.name!r} too. Drop it.")
    name = outcome.name if outcome.name.isidentifier() else _UNNAMED
    return f"`{name}` ~ .", predictors.hstack([outcome.alias(name)])


def _as_column(y: Any) -> pl.Series:
    if not hasattr(y, "to_frame") and not hasattr(y, "columns") and np.ndim(y) == 1:
        y = as_series(_UNNAMED, y)
    frame = as_frame(y.to_frame() if hasattr(y, "to_frame") else y, "y")
    if frame.width != 1:
        raise ArgumentError(f"`y` must be one column, not {frame.width:,}.")
    return frame.to_series()
