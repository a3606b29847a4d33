"""Running a sampler from imbalanced-learn, and working out where each of its rows came from."""

from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.numerics.neighbors.search import nearest
from tidyimb.samplers.sample import ClassLabels


def resample(sampler: Any, x: Any, y: Any) -> tuple[Floats, Any]:
    try:
        new_x, new_y = sampler.fit_resample(x, y)
    except (ValueError, TypeError, RuntimeError) as error:
        raise DataError(f"{type(sampler).__name__} failed: {error}") from error
    return np.asarray(new_x, np.float64), np.asarray(new_y)


def match_input_rows(sampler: Any, x: Floats, codes: Ints, new_x: Floats, new_codes: Ints) -> Ints:
    """The input row that each output row is, or -1 for a synthetic one."""
    indices = getattr(sampler, "sample_indices_", None)
    if indices is not None and len(indices) == len(new_x):
        unchanged = ((x[indices] == new_x) | np.isnan(new_x)).all(axis=1)
        return np.where(unchanged, indices, -1)
    if np.array_equal(new_x[: len(x)], x) and np.array_equal(new_codes[: len(x)], codes):
        return np.pad(np.arange(len(x)), (0, len(new_x) - len(x)), constant_values=-1)

    def numbered(values: Floats, classes: Ints) -> pl.DataFrame:
        frame = pl.from_numpy(values, orient="row").with_columns(code=classes)
        return frame.with_columns(copy=pl.int_range(pl.len()).over(frame.columns))

    before, after = numbered(x, codes), numbered(new_x, new_codes)
    matched = after.join(
        before.with_row_index(), after.columns, "left", nulls_equal=True, maintain_order="left"
    )
    return matched["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def nearest_of_class(x: Floats, labels: ClassLabels, points: Floats, codes: Ints) -> Ints:
    """The library does not say which row a synthetic one grew from, so the nearest of its class stands in."""
    seeds = np.empty(len(points), np.int64)
    for code in np.unique(codes):
        rows, chosen = labels.rows[code], codes == code
        seeds[chosen] = rows[nearest(x[rows], points[chosen], 1)[0][:, 0]]
    return seeds
