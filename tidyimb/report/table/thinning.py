"""How many rows of a large table the default recipe learns from."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from tidyimb.data.frames import values_of
from tidyimb.report.table.columns import column_kind
from tidyimb.report.table.defaults import RARE_LEVEL

_LARGE_ROWS, _LARGE_CELLS = 100_000, 10_000_000
# For the largest of two classes. Oversampling doubles them.
_SHARE_KEPT, _FEWEST_KEPT, _MOST_KEPT, _MOST_CELLS_KEPT = 0.25, 10_000, 200_000, 6_000_000
_WORTH_THINNING = 1.25  # times the rows that would be kept
_ROWS_FOR_LEVELS = 20_000


def recipe_width(data: pl.DataFrame, predictors: Sequence[str]) -> int:
    """About how many columns the default recipe makes."""

    def width(values: pl.Series) -> int:
        if (kind := column_kind(values)) == "nominal":
            return max(int((values.unique_counts() >= RARE_LEVEL * len(values)).sum()), 1)
        return 4 if kind == "date" else 1

    drawn = np.random.default_rng(0).choice(data.height, min(data.height, _ROWS_FOR_LEVELS), replace=False)
    return sum(width(values_of(data, name).gather(drawn)) for name in predictors)


def is_large(rows: int, width: int) -> bool:
    return rows >= _LARGE_ROWS or rows * width >= _LARGE_CELLS


def rows_to_keep(counts: Mapping[str, int], width: int) -> int | None:
    """Of the largest class, for `step_thin`. None to learn from every row."""
    if not is_large(rows := sum(counts.values()), width):
        return None
    of_two = min(_SHARE_KEPT * rows, _MOST_KEPT, _MOST_CELLS_KEPT / width)
    kept = int(max(round(2 * of_two / len(counts), -3), _FEWEST_KEPT))
    return kept if max(counts.values()) > _WORTH_THINNING * kept else None
