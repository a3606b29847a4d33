"""Predictors and an outcome that come apart."""

from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.vectors import as_series, check_indexes

Array: TypeAlias = NDArray[Any]

_UNNAMED = ".outcome"


def joined(x: "AnyFrame | Array", y: Any) -> tuple[str, pl.DataFrame]:
    """A formula, and one frame with both."""
    check_indexes({"x": x, "y": y})
    predictors = as_frame(_array_frame(x, "x") if isinstance(x, np.ndarray) else x, "x", copy=False)
    outcome = _as_column(y)
    if len(outcome) != predictors.height:
        raise DataError(f"`x` has {pluralize(predictors.height, 'row')}, but `y` has {len(outcome):,}.")
    name = outcome.name if outcome.name.isidentifier() else _UNNAMED
    for taken in (outcome.name, name):
        if taken in predictors:
            raise DataError(f"`x` holds the outcome {taken!r} too. Drop it.")
    return f"`{name}` ~ .", predictors.hstack([outcome.alias(name)])


def new_rows_of_array(array: Array, columns: list[str]) -> pl.DataFrame:
    """An array's columns have only positions, so they suit only a fit whose `columns` are named by position."""
    if not columns or columns != _names(len(columns)):
        raise ArgumentError(
            f"This fit finds its predictors by name, so `new_data` must be a frame with {format_list(columns)}. "
            "Only a model that fit_xy() has fitted to an array predicts from one."
        )
    frame = _array_frame(array, "new_data")
    if frame.width != len(columns):
        raise DataError(
            f"`new_data` has {pluralize(frame.width, 'column')}, but the model was fitted to {len(columns):,}."
        )
    return frame


def refuse_separate_outcome(second: object) -> None:
    """Catch scikit-learn's `fit(X, y)`, whose `y` would be taken for `data_calibration`."""
    shape = getattr(second, "shape", ())
    if isinstance(second, list | tuple) or len(shape) == 1 or shape[1:] == (1,):
        raise ArgumentError(
            "Pass one frame that holds both the predictors and the outcome, as in fit(data): the formula or the "
            "recipe names the outcome. For a separate X and y, use a model's fit_xy(X, y), or "
            "ti.as_sklearn(workflow).fit(X, y)."
        )


def _names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def _array_frame(array: Array, argument: str) -> pl.DataFrame:
    if array.ndim != 2:
        raise ArgumentError(
            f"`{argument}` must have a row for each case and a column for each predictor, but its shape is "
            f"{array.shape}. Use reshape(1, -1) for one row, or reshape(-1, 1) for one predictor."
        )
    if array.dtype.kind not in "biuf":
        raise ArgumentError(
            f"`{argument}` is an array of {array.dtype}, not of numbers. Pass a frame instead."
        )
    values = np.asarray(np.ma.filled(array.astype(np.float64), np.nan))
    return pl.DataFrame(dict(zip(_names(array.shape[1]), values.T, strict=True)))


def _as_column(y: Any) -> pl.Series:
    if isinstance(y, np.ndarray) and y.ndim > 1:
        if y.shape[1:] != (1,):
            raise ArgumentError(f"`y` must be one column, but its shape is {y.shape}.")
        y = y[:, 0]
    if not hasattr(y, "to_frame") and not hasattr(y, "columns") and np.ndim(y) == 1:
        y = as_series(_UNNAMED, y)
    frame = as_frame(y.to_frame() if hasattr(y, "to_frame") else y, "y")
    if frame.width != 1:
        raise ArgumentError(f"`y` must be one column, not {frame.width:,}.")
    return frame.to_series()
