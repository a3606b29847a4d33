"""Summaries of training columns. They count frequency weights and, as in R, ignore importance weights."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError
from tidyimb.core.text import listing
from tidyimb.core.threads import map_in_threads, thread_count
from tidyimb.data.frames import pick
from tidyimb.data.training import TrainingData

Summary = TypeVar("Summary")

_ROWS_WORTH_THREADS = 200_000


def check_finite(data: TrainingData, names: Sequence[str]) -> None:
    """Refuse columns from which nothing can be learned."""
    for name in names:
        values = data.values(name)
        if values.null_count() == len(values):
            raise DataError(f"Column {name!r} has no values at all. Leave it out.")
        if (
            values.dtype.is_float()
            and not math.isfinite(values.sum())
            and (infinite := values.is_infinite()).any()
        ):
            raise DataError(
                f"Column {name!r} holds {values.filter(infinite)[0]}. Remove or replace such values."
            )


def check_complete(data: TrainingData, names: Sequence[str], remedy: str) -> None:
    if gappy := [name for name in names if data.frame.get_column(name).null_count()]:
        raise DataError(f"There are missing values in {listing(gappy)}. {remedy}")


def means_and_sds(data: TrainingData, names: Sequence[str]) -> tuple[list[float], list[float]]:
    """The standard deviation divides by n - 1. It is exactly 0 for a constant column or a single row."""
    check_finite(data, names)
    counts = None if data.frequency_column is None else data.values(data.frequency_column).cast(pl.Float64)

    def moments(x: pl.Series) -> tuple[Any, Any]:
        if (lowest := x.min()) == x.max():
            return lowest, 0.0
        if counts is None:
            return x.mean(), x.std()
        cases = float(counts.filter(x.is_not_null()).sum())
        mean = float((x * counts).sum()) / cases
        return mean, math.sqrt(float(((x - mean) ** 2 * counts).sum()) / (cases - 1))

    found = summaries(data, names, moments)
    return [mean for mean, _ in found], [sd for _, sd in found]


def summaries(
    data: TrainingData, names: Sequence[str], summarise: Callable[[pl.Series], Summary]
) -> list[Summary]:
    """One for each column, read as floats. A Series' own methods cost far less to start than a query does."""
    threads = thread_count() if data.frame.height >= _ROWS_WORTH_THREADS else 1
    return map_in_threads(lambda name: summarise(data.values(name).cast(pl.Float64)), names, threads)


def observed_numbers(data: TrainingData, names: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """Each name with its values that are not missing, repeated as often as the frequency weights say."""
    check_finite(data, names)
    for name in names:
        if data.frequency_column is None:
            values = data.values(name)
        else:
            needed = pick(data.frame, [name, data.frequency_column])
            values = attrs.evolve(data, frame=needed).repeated().values(name)
        yield name, (values.drop_nulls() if values.null_count() else values).cast(pl.Float64).to_numpy()


def quantiles(values: Floats, shares: Floats) -> Floats:
    """R's default quantiles, rounded as R rounds them: the last digit decides a tied value's bin."""
    ordered, rank = np.sort(values), 1 + (len(values) - 1) * shares
    low, high = ordered[np.floor(rank).astype(int) - 1], ordered[np.ceil(rank).astype(int) - 1]
    found: Floats = np.where(low == high, low, (1 - rank % 1) * low + rank % 1 * high)
    return found
