"""Choosing rows within groups, and at random."""

from collections.abc import Callable
from typing import Any

import polars as pl

from tidyimb.port.runtime.vectors.positions import sample


def by_group(
    df: pl.DataFrame,
    groups: list[str],
    function: Callable[..., pl.DataFrame],
    /,
    *args: Any,
    sort: bool = True,
    **options: Any,
) -> pl.DataFrame:
    """Stack what a function gives for each group, in sorted order or that of first appearance."""
    ordered = df.sort(groups, nulls_last=True, maintain_order=True) if sort else df
    return pl.concat(
        [df.clear(), *(function(rows, *args, **options) for rows in ordered.partition_by(groups))]
    )


def slice_sample(df: pl.DataFrame, n: float = 1, prop: float | None = None, replace: bool = False) -> Any:
    """dplyr's slice_sample(), which rounds down and takes no more rows than there are."""
    size = int(n if prop is None else prop * df.height)
    size = max(df.height + size, 0) if size < 0 else size
    return sample(df, size if replace else min(size, df.height), replace)


def sample_frac(df: pl.DataFrame, size: float = 1, replace: bool = False) -> Any:
    """dplyr's sample_frac(), which rounds to the nearest number of rows."""
    return sample(df, round(size * df.height), replace)
