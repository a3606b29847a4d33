"""Correlation matrices in which each pair of columns uses the rows that have both values."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, Literal

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.numerics.least_squares import sums_by_rows

CorrelationMethod = Literal["pearson", "spearman", "kendall"]

_ROUNDING = 1e-12  # a variance that is this small a part of its sum of squares is really 0


def correlations(x: Floats, method: CorrelationMethod) -> Floats:
    """NaN in `x` is a missing value, and in the result an undefined correlation."""
    if method == "pearson":
        return _pearson(x)
    pairs = list(combinations(range(x.shape[1]), 2))
    if method == "kendall":
        return _fill_pairs(np.eye(x.shape[1]), x, pairs, _kendall)
    # Ranks depend on which rows count, so pairs with missing values must be ranked again.
    has_missing = [np.isnan(column).any() for column in x.T]
    return _fill_pairs(
        _pearson(_ranks(x)), x, [(i, j) for i, j in pairs if has_missing[i] or has_missing[j]], _spearman
    )


def _pearson(x: Floats) -> Floats:
    # Sums about the mean do not lose the digits that raw sums would.
    centres = np.array([_mean_of_present(column) for column in x.T])

    def totals(rows: slice) -> tuple[Any, ...]:
        block = x[rows] - centres
        if not np.isnan(sums := np.einsum("ij->j", block)).any():
            # Without missing values, one matrix product does the work of four.
            products = np.dot(block.T, block)
            return len(block), sums[:, None], products.diagonal()[:, None], products
        missing = np.isnan(block)
        block[missing], present = 0, 1.0 - missing
        return present.T @ present, block.T @ present, np.square(block).T @ present, block.T @ block

    counts, sums, squares, products = sums_by_rows(totals, x)
    with np.errstate(divide="ignore", invalid="ignore"):
        variation = squares - sums**2 / counts
        spread = np.sqrt(np.where(variation > _ROUNDING * squares, variation, np.nan))
        return np.asarray((products - sums / counts * sums.T) / (spread * spread.T))


def _mean_of_present(column: Floats) -> float:
    present = column[~np.isnan(column)]
    return float(present.mean()) if len(present) else 0.0


def _fill_pairs(
    result: Floats, x: Floats, pairs: list[tuple[int, int]], measure: Callable[[Floats], float]
) -> Floats:
    for i, j in pairs:
        both = x[:, [i, j]]
        both = both[~np.isnan(both).any(axis=1)]
        result[i, j] = result[j, i] = measure(both) if len(both) > 1 else np.nan
    return result


def _ranks(x: Floats) -> Floats:
    return pl.DataFrame(x, orient="row").select(pl.all().rank()).to_numpy()


def _spearman(both: Floats) -> float:
    return float(_pearson(_ranks(both))[0, 1])


def _kendall(both: Floats) -> float:
    from scipy.stats import kendalltau

    return float(kendalltau(both[:, 0], both[:, 1]).statistic)
