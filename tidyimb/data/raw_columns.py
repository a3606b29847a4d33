"""Columns of any usual type as numbers, for what takes a table as it comes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.data.levels import codes_of
from tidyimb.data.matrices import floats_of
from tidyimb.data.times import clock_days

CLOCK_TYPES = (pl.Date, pl.Datetime, pl.Time)


def raw_numbers(values: pl.Series, levels: Sequence[str] | None) -> Floats:
    """NaN stands for a missing or infinite value. Levels become their positions, and any new one the next number."""
    if levels:
        codes = codes_of(values, levels)
        return np.where(
            values.alias("").is_null().to_numpy(), np.nan, np.where(codes < 0, len(levels), codes)
        )
    numbers = clock_days(values) if values.dtype in CLOCK_TYPES else floats_of(values)
    return np.where(np.isinf(numbers), np.nan, numbers)
