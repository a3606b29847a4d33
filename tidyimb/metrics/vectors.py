"""Plain vectors as a frame, for the `_vec` forms of the metrics."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.frames import as_frame
from tidyimb.data.vectors import as_series, check_indexes


def frame_of_vectors(truth: Any, estimate: Any, weights: Any) -> tuple[pl.DataFrame, list[str]]:
    """The frame, with the columns "truth" and "case_weights", and the names of the estimate's columns."""
    check_indexes({"truth": truth, "estimate": estimate, "case_weights": weights})
    if hasattr(estimate, "columns"):
        estimates = as_frame(estimate, "estimate", copy=False).get_columns()
    elif getattr(estimate, "ndim", 1) == 2:
        estimates = [pl.Series(f"column {number}", column) for number, column in enumerate(estimate.T, 1)]
    else:
        name = str(getattr(estimate, "name", ""))
        estimates = [_checked_series(name if name.startswith(".pred") else "estimate", estimate)]
    columns = [
        _checked_series("truth", truth),
        *estimates,
        *([] if weights is None else [_checked_series("case_weights", weights)]),
    ]
    if len({len(column) for column in columns}) > 1:
        raise DataError(
            f"The vectors differ in length: {', '.join(f'{c.name} has {len(c):,}' for c in columns)}."
        )
    return pl.DataFrame(columns), [column.name for column in estimates]


def _checked_series(name: str, values: Any) -> pl.Series:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ArgumentError(
            f"`{name}` must be a vector, not {values!r}. For columns of a frame, leave off `_vec`."
        )
    return as_series(name, values)
