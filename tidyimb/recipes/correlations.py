"""Correlation matrices in which each pair of columns uses the rows that have both values."""

from collections.abc import Callable
from itertools import combinations
from typing import Literal

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats

Method = Literal["pearson", "spearman", "kendall"]

_CELLS_IN_A_BLOCK = 1 << 20
_ROUNDING = 1e-12  # a variance that is this small a part of its sum of squares is really 0


def correlations(x: Floats, method: Method) -> Floats:
    """NaN in `x` is a missing value, and in the result an undefined correlation."""
    if method == "pearson":
        return _pearson(x)
    pairs = list(combinations(range(x.shape[1]), 2))
    if method == "kendall":
        return _fill(np.eye(x.shape[1]), x, pairs, _kendall)
    # Ranks depend on which rows count, so pairs with missing values must be ranked again.
    gappy = [np.isnan(column).any() for column in x.T]
    return _fill(_pearson(_ranks(x)), x, [(i, j) for i, j in pairs if gappy[i] or gappy[j]], _spearman)


def _pearson(x: Floats) -> Floats:
    width = x.shape[1]
    # Sums about the mean do not lose the digits that raw sums would.
    centres = np.array([_mean(column) for column in x.T])
    # Until a value is missing, one number for each column serves all its pairs.
    counts, sums, squares = np.zeros((1, 1)), np.zeros((width, 1)), np.zeros((width, 1))
    products = np.zeros((width, width))
    size = max(_CELLS_IN_A_BLOCK // width, width)
    for start in range(0, len(x), size):
        block = x[start : start + size] - centres
        if np.isnan(totals := block.sum(axis=0)).any():
            missing = np.isnan(block)
            block[missing], present = 0, 1.0 - missing
            counts = counts + present.T @ present
            sums = sums + block.T @ present
            squares = squares + np.square(block).T @ present
        else:
            counts += len(block)
            sums += totals[:, None]
            squares += np.einsum("ij,ij->j", block, block)[:, None]
        products += block.T @ block
    with np.errstate(divide="ignore", invalid="ignore"):
        variation = squares - sums**2 / counts
        spread = np.sqrt(np.where(variation > _ROUNDING * squares, variation, np.nan))
        products -= sums / counts * sums.T
        products /= spread * spread.T
    return products


def _mean(column: Floats) -> float:
    present = column[~np.isnan(column)] if np.isnan(column.sum()) else column
    return float(present.sum()) / max(len(present), 1)


def _fill(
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
