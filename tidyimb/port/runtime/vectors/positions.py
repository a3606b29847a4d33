"""Sequences, indexing and sampling, which count from 1."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

import tidyimb as ti
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random.session import for_current_generator, own_stream, stream_for
from tidyimb.core.random.weighted import weighted_sample
from tidyimb.port.runtime.vectors.factors import as_factor, cut
from tidyimb.port.runtime.vectors.parts import positions_of
from tidyimb.port.runtime.vectors.rows import to_series


def seq(start: float, to: float, by: float | None = None, length_out: int | None = None) -> list[Any]:
    """R's seq(), which includes its end, and counts down if that is lower."""
    if length_out is not None:
        return [start + i * ((to - start) / max(length_out - 1, 1)) for i in range(math.ceil(length_out))]
    by = by or (1 if to >= start else -1)
    within = min if by > 0 else max
    return [within(start + i * by, to) for i in range(math.floor((to - start) / by + 1e-10) + 1)]


def at(values: Any, index: Any) -> Any:
    """R's x[i], or df[i, ]: positions count from 1, negative ones are left out, and a logical index filters."""
    names = list(values) if isinstance(values, dict) else None
    values = values if names is None else to_series(list(values.values()))
    positions = positions_of(index, len(values), names)
    return values[positions.set((positions >= len(values)).fill_null(False), None)]


def slice_rows(df: pl.DataFrame, index: Any) -> Any:
    """dplyr's slice(), which ignores positions past the last row."""
    index = to_series(index)
    return at(df, index.filter(index <= df.height))


def sample(values: Any, size: float | None = None, replace: bool = False, prob: Any = None) -> Any:
    """R's sample(), for a vector or a frame's rows. One number stands for 1 to that number."""
    values = pl.Series(values, strict=False) if isinstance(values, list) else values
    if isinstance(values, pl.Series) and len(values) == 1 and values.dtype.is_numeric() and values[0] >= 1:
        values = values[0]
    if isinstance(values, int | float):
        values = pl.int_range(1, int(values) + 1, eager=True)
    size = len(values) if size is None else int(to_series(size).item())
    if prob is None:
        return values[ti.sample_int(len(values), size, replace) - 1]
    if len(weights := to_series(prob).cast(float).to_numpy()) != len(values):
        raise ArgumentError(f"`prob` has {len(weights):,} values for {len(values):,} items.")
    return values[weighted_sample(stream_for(None), weights, size, replace)]


def with_seed(seed: int, compute: Callable[[], Any]) -> Any:
    """withr's with_seed(), which leaves the random stream where it was."""
    with own_stream(for_current_generator(seed)):
        return compute()


def data_partition(y: pl.Series, p: float = 0.5) -> pl.Series:
    """caret's createDataPartition(): the positions of a share `p` of each class of `y`, or of each quarter."""
    if y.dtype.is_numeric():
        shares = seq(0, 1, length_out=min(5, len(y)))
        y = cut(y, list(dict.fromkeys(y.quantile(share, "linear") for share in shares)), include_lowest=True)
    classes = as_factor(y).to_physical()
    parts = [
        classes.eq_missing(each).arg_true().cast(int) + 1 for each in classes.unique().sort(nulls_last=True)
    ]
    drawn: list[pl.Series] = [
        part if len(part) == 1 else sample(part, math.ceil(len(part) * p)) for part in parts
    ]
    return pl.concat(drawn).sort()
