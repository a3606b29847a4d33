"""Summaries of training columns. They count frequency weights and, as in R, ignore importance weights."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.core.threads import one_blas_thread
from tidyimb.data.levels import has_at_most
from tidyimb.data.matrices import floats_of
from tidyimb.data.training import TrainingData
from tidyimb.numerics.moments import MOST_ROWS, column_mean, variance

Summary = TypeVar("Summary")


def check_finite(data: TrainingData, names: Sequence[str]) -> None:
    """Refuse columns from which nothing can be learned."""
    for name in names:
        values = data.values(name)
        if not values.count():
            raise DataError(f"Column {name!r} has no values at all. Leave it out.")
        if values.dtype.is_float() and len(infinite := (x := values.to_numpy())[np.isinf(x)]):
            raise DataError(f"Column {name!r} holds {infinite[0]}. Remove or replace such values.")


def check_complete(data: TrainingData, names: Sequence[str], remedy: str) -> None:
    if incomplete := [name for name in names if data.frame.get_column(name).null_count()]:
        raise DataError(f"There are missing values in {format_list(incomplete)}. {remedy}")


def means_and_sds(data: TrainingData, names: Sequence[str]) -> tuple[list[float], list[float]]:
    """The standard deviation divides by n - 1. It is exactly 0 for a constant column or a single row."""
    counts = None if data.frequency_column is None else data.values(data.frequency_column).cast(pl.Float64)

    def moments(x: pl.Series) -> tuple[Any, Any]:
        if is_constant(x):
            return x.min(), 0.0
        if counts is None and len(x) <= MOST_ROWS:
            values = x.drop_nulls().to_numpy()
            return column_mean(values), math.sqrt(variance(values))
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
    """Summarise each column as floats, after `check_finite`."""
    check_finite(data, names)
    return [summarise(data.values(name).cast(pl.Float64)) for name in names]


def learn_from_each(
    data: TrainingData, names: Sequence[str], learn: Callable[[str, Floats], Summary]
) -> dict[str, Summary]:
    """`learn` gets a name, and its values that are not missing, as often as the frequency weights say."""
    check_finite(data, names)
    cases = data.repeated()
    with one_blas_thread():  # or a long sum would depend on the number of threads
        return {name: learn(name, floats_of(cases.values(name).drop_nulls())) for name in names}


def is_constant(values: pl.Series) -> bool:
    """Whether it has at most one value, apart from null."""
    return values.min() == values.max() if values.dtype.is_numeric() else has_at_most(values, 1)


def quantiles(values: Floats, shares: Floats) -> Floats:
    """R's default quantiles, rounded as R rounds them: the last digit decides a tied value's bin."""
    ordered, rank = np.sort(values), 1 + (len(values) - 1) * shares
    low, high = ordered[np.floor(rank).astype(int) - 1], ordered[np.ceil(rank).astype(int) - 1]
    found: Floats = np.where(low == high, low, (1 - rank % 1) * low + rank % 1 * high)
    return found
