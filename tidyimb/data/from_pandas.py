"""pandas frames as Polars frames. Loaded only once a user passes one."""

from collections import Counter
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import listing
from tidyimb.data.frames import frame_of
from tidyimb.data.levels import label_of
from tidyimb.data.matrices import columns_from


def from_pandas(data: pd.DataFrame) -> pl.DataFrame:
    names = [str(name) for name in data.columns.tolist()]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"Several columns are named {listing(repeated)}. Rename them.")
    is_float = [dtype == np.float64 for dtype in data.dtypes.tolist()]
    columns = {column.name: column for column in _floats(data, names, is_float)} if any(is_float) else {}
    if not all(is_float):
        for name, (_, values) in zip(names, data.items(), strict=True):
            if name not in columns:
                columns[name] = _convert(name, values)
    return frame_of([columns[name] for name in names], len(data))


def _floats(data: pd.DataFrame, names: list[str], chosen: list[bool]) -> list[pl.Series]:
    """One copy of them all is several times quicker than converting each."""
    cells = (data if all(chosen) else data.iloc[:, chosen]).to_numpy()
    return columns_from(np.array(cells, order="F"), list(compress(names, chosen)))


def _convert(name: str, values: "pd.Series[Any]") -> pl.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = values.cat.categories
        labels = [label_of(category) for category in categories]
        # pandas sorts categories by itself, so only another order is one that somebody declared.
        declared = values.cat.ordered or not categories.is_monotonic_increasing
        levels = pl.Series(name, [None, *labels], dtype=pl.Enum(labels) if declared else pl.Categorical)
        return levels[values.cat.codes.to_numpy().astype(np.uint32) + np.uint32(1)]  # -1 is missing
    try:
        return pl.from_pandas(values).alias(name)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise DataError(f"Column {name!r} mixes types, or has one that Polars lacks ({error}).") from error
