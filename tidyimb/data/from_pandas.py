"""pandas frames as Polars frames. Loaded only once a user passes one."""

from collections import Counter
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
    if repeated := [name for name, count in Counter(map(str, data.columns.tolist())).items() if count > 1]:
        raise DataError(f"Several columns are named {listing(repeated)}. Rename them.")
    columns = {str(name): values for name, values in data.items()}
    floats = {name: values.to_numpy() for name, values in columns.items() if values.dtype == np.float64}
    # One copy of them all is several times quicker than converting each.
    converted = dict(zip(floats, columns_from(np.array(list(floats.values())).T, list(floats)), strict=True))
    return frame_of(
        [
            converted[name] if name in converted else _convert(name, values)
            for name, values in columns.items()
        ],
        len(data),
    )


def _convert(name: str, values: "pd.Series[Any]") -> pl.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = values.cat.categories
        labels = [label_of(category) for category in categories]
        # pandas sorts categories by itself, so only another order is one that somebody declared.
        declared = values.cat.ordered or not categories.is_monotonic_increasing
        levels = pl.Series(name, labels, dtype=pl.Enum(labels) if declared else pl.Categorical)
        return levels.gather(pl.Series(values.cat.codes.to_numpy()).replace(-1, None))
    try:
        return pl.from_pandas(values).alias(name)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise DataError(f"Column {name!r} mixes types, or has one that Polars lacks ({error}).") from error
