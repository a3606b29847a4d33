"""What the steps that compute new numeric columns have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import polars as pl
import polars.selectors as cs

from tidyimb.core.arrays import Floats
from tidyimb.data.frames import number


def numbered(prefix: str, count: int) -> list[str]:
    """Names padded with zeros, as R pads them, so that they sort.

    >>> numbered("PC", 10)[::9]
    ['PC01', 'PC10']
    """
    return [f"{prefix}{index:0{len(str(count))}}" for index in range(1, count + 1)]


def finite(name: str) -> pl.Expr:
    """A numeric column, with null for infinite values."""
    values = number(name)
    return pl.when(values.is_finite()).then(values)


def where_infinite(names: Iterable[str]) -> Mapping[str, pl.Expr]:
    return {name: number(name).is_infinite() for name in names}


def without(frame: pl.LazyFrame, names: Iterable[str]) -> pl.LazyFrame:
    return frame.select_seq(~cs.by_name(unwanted)) if (unwanted := list(names)) else frame


def with_computed(
    frame: pl.LazyFrame, sources: Sequence[str], names: Sequence[str], compute: Callable[[Floats], Floats]
) -> pl.LazyFrame:
    """Add the columns that `compute` makes from a matrix of `sources`. NaN stands for null, on both sides."""

    def extended(batch: pl.DataFrame) -> pl.DataFrame:
        x = np.empty((batch.height, len(sources)), order="F")
        for target, name in zip(x.T, sources, strict=True):
            target[:] = batch.get_column(name).cast(pl.Float64).to_numpy()
        x[np.isinf(x)] = np.nan
        with np.errstate(invalid="ignore", over="ignore"):
            columns = np.asfortranarray(compute(x)).T
        return batch.hstack([pl.Series(*pair, nan_to_null=True) for pair in zip(names, columns, strict=True)])

    schema = {**frame.collect_schema(), **dict.fromkeys(names, pl.Float64())}
    return frame.map_batches(extended, schema=schema, streamable=True)
