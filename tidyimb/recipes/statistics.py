"""Summaries of training columns. They count frequency weights and, as in R, ignore importance weights."""

import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError
from tidyimb.core.text import listing
from tidyimb.data.frames import number, pick
from tidyimb.data.training import TrainingData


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
    if not names:
        return [], []

    def moments(x: pl.Expr) -> pl.Expr:
        if data.frequency_column is None:
            mean, sd = x.mean(), x.std()
        else:
            counts = number(data.frequency_column) * x.is_not_null()
            mean = (x * counts).sum() / counts.sum()
            sd = (((x - mean) ** 2 * counts).sum() / (counts.sum() - 1)).sqrt()
        is_constant = x.min() == x.max()
        return pl.concat_arr(
            pl.when(is_constant).then(x.min()).otherwise(mean), pl.when(is_constant).then(0.0).otherwise(sd)
        )

    found = np.array(data.frame.select(moments(number(name)).alias(name) for name in names).row(0))
    return found[:, 0].tolist(), found[:, 1].tolist()


def observed_numbers(data: TrainingData, names: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """Each name with its values that are not missing, repeated as often as the frequency weights say."""
    check_finite(data, names)
    for name in names:
        needed = [name] if data.frequency_column is None else [name, data.frequency_column]
        values = attrs.evolve(data, frame=pick(data.frame, needed)).repeated().values(name)
        yield name, values.drop_nulls().cast(pl.Float64).to_numpy()


def quantiles(values: Floats, shares: Floats) -> Floats:
    """R's default quantiles, rounded as R rounds them: the last digit decides a tied value's bin."""
    ordered, rank = np.sort(values), 1 + (len(values) - 1) * shares
    low, high = ordered[np.floor(rank).astype(int) - 1], ordered[np.ceil(rank).astype(int) - 1]
    found: Floats = np.where(low == high, low, (1 - rank % 1) * low + rank % 1 * high)
    return found
