"""Summaries of training columns. They count frequency weights and, as in R, ignore importance weights."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.core.threads import map_in_threads, one_blas_thread, thread_count
from tidyimb.data.frames import pick, values_of
from tidyimb.data.levels import has_at_most
from tidyimb.data.matrices import as_float, floats_of
from tidyimb.data.training import TrainingData

Summary = TypeVar("Summary")

_ROWS_WORTH_THREADS = 20_000


def check_finite(data: TrainingData, names: Sequence[str]) -> None:
    """Refuse columns from which nothing can be learned."""
    for name in names:
        _check_finite(name, data.values(name))


def _check_finite(name: str, values: pl.Series) -> None:
    if not values.count():
        raise DataError(f"Column {name!r} has no values at all. Leave it out.")
    if (
        values.dtype.is_float()
        and not math.isfinite(values.sum())
        and (infinite := values.is_infinite()).any()
    ):
        raise DataError(f"Column {name!r} holds {values.filter(infinite)[0]}. Remove or replace such values.")


def check_complete(data: TrainingData, names: Sequence[str], remedy: str) -> None:
    if gappy := [name for name in names if data.frame.get_column(name).null_count()]:
        raise DataError(f"There are missing values in {format_list(gappy)}. {remedy}")


def means(data: TrainingData, names: Sequence[str]) -> list[float]:
    """Exact for a constant column."""
    if data.frequency_column is not None:
        return means_and_sds(data, names)[0]
    found: list[Any] = summaries(data, names, lambda x: x.min() if is_constant(x) else x.mean())
    return found


def means_and_sds(data: TrainingData, names: Sequence[str]) -> tuple[list[float], list[float]]:
    """The standard deviation divides by n - 1. It is exactly 0 for a constant column or a single row."""
    counts = None if data.frequency_column is None else data.values(data.frequency_column).cast(pl.Float64)

    def moments(x: pl.Series) -> tuple[Any, Any]:
        if is_constant(x):
            return x.min(), 0.0
        if counts is None:
            return x.mean(), x.std()
        cases = float(counts.filter(x.is_not_null()).sum())
        mean = float((x * counts).sum()) / cases
        return mean, math.sqrt(float(((x - mean) ** 2 * counts).sum()) / (cases - 1))

    found = summaries(data, names, moments)
    return [mean for mean, _ in found], [sd for _, sd in found]


def ranges(data: TrainingData, names: Sequence[str]) -> list[tuple[float, float]]:
    found: list[Any] = summaries(data, names, lambda x: (x.min(), x.max()))
    return [(low + 0.0, high + 0.0) for low, high in found]  # so that no label shows -0


def summaries(
    data: TrainingData, names: Sequence[str], summarise: Callable[[pl.Series], Summary]
) -> list[Summary]:
    """One for each column, checked and read as floats. A Series' own methods start far sooner than a query."""

    def summary(name: str, values: pl.Series) -> Summary:
        _check_finite(name, values)
        return summarise(as_float(values))

    return for_each_column(data.frame, names, summary)


def learn_from_each(
    data: TrainingData, names: Sequence[str], learn: Callable[[str, Floats], Summary]
) -> dict[str, Summary]:
    """`learn` gets a name, and its values that are not missing, as often as the frequency weights say."""

    def learned(name: str, values: pl.Series) -> Summary:
        _check_finite(name, values)
        if data.frequency_column is not None:
            needed = pick(data.frame, [name, data.frequency_column])
            values = attrs.evolve(data, frame=needed).repeated().values(name)
        return learn(name, floats_of(values.drop_nulls() if values.null_count() else values))

    is_tall = data.frame.height >= _ROWS_WORTH_THREADS
    with one_blas_thread() if is_tall else nullcontext():
        return dict(zip(names, for_each_column(data.frame, names, learned), strict=True))


def for_each_column(
    frame: pl.DataFrame, names: Sequence[str], work: Callable[[str, pl.Series], Summary]
) -> list[Summary]:
    threads = thread_count() if frame.height >= _ROWS_WORTH_THREADS else 1
    return map_in_threads(lambda name: work(name, values_of(frame, name)), names, threads)


def is_constant(values: pl.Series) -> bool:
    """Whether it has at most one value, apart from null. The first few usually show that it has more."""
    if not values.dtype.is_numeric():
        return has_at_most(values, 1)
    start = values.head(20)
    return start.min() == start.max() and values.min() == values.max()


def quantiles(values: Floats, shares: Floats) -> Floats:
    """R's default quantiles, rounded as R rounds them: the last digit decides a tied value's bin."""
    ordered, rank = np.sort(values), 1 + (len(values) - 1) * shares
    low, high = ordered[np.floor(rank).astype(int) - 1], ordered[np.ceil(rank).astype(int) - 1]
    found: Floats = np.where(low == high, low, (1 - rank % 1) * low + rank % 1 * high)
    return found
