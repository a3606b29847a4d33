"""Converting vectors that users pass beside a frame, and checking their pandas indexes."""

import sys
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.data.frames import as_frame


def as_series(name: str, values: Any) -> pl.Series:
    """A list, an array or a Series of either library. The result may share its memory."""
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    pd = sys.modules.get("pandas")
    if pd and isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return as_frame(pd.DataFrame({name: values})).to_series()
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.tolist()
    if isinstance(values, list | tuple) and len(set(map(type, values))) > 1:
        # Among text or Booleans, NaN would become a label or True.
        values = [None if (pd and value is pd.NA) or value != value else value for value in values]
    return pl.Series(name, values, strict=False)


def check_indexes(arguments: Mapping[str, object]) -> None:
    """Rows are paired by position, so refuse pandas inputs whose indexes would pair them otherwise."""
    if (pd := sys.modules.get("pandas")) is None:
        return
    indexes = {name: x.index for name, x in arguments.items() if isinstance(x, pd.Series | pd.DataFrame)}
    for (name, index), (other_name, other) in combinations(indexes.items(), 2):
        if len(index) == len(other) and _conflict(index, other):
            raise DataError(
                f"`{name}` and `{other_name}` have different pandas indexes, so their rows may not belong "
                f"together. Align them with {other_name}.loc[{name}.index], or to pair them by position, "
                "use reset_index(drop=True) on both."
            )


def _conflict(first: Any, second: Any) -> bool:
    """Predictions and transformed frames get a new index from 0, which is no conflict."""
    if first.equals(second):
        return False
    labels = [index.tolist() for index in (first, second)]
    if labels[0] == labels[1]:  # they differ only in type
        return False
    return list(range(len(first))) not in labels or set(labels[0]) == set(labels[1])
