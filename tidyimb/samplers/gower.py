"""Nearest rows by Gower's distance: the mean difference over the columns that two rows can be compared on.

Numbers must come divided by their range, and levels as codes from 0, or -1 for a new one. NaN is missing.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints, other_rows, rows_by_code
from tidyimb.core.threads import in_threads
from tidyimb.data.frames import Kind
from tidyimb.samplers.neighbors import nearest

_PAIRS_IN_A_BLOCK = 1 << 16
_PAIRS_WORTH_A_TREE = 1e7
_FEWEST_QUERIES, _FEWEST_IN_A_TREE = 30, 500
_MOST_TREE_COLUMNS = 60
_TIE = 1e-12


def nearest_by_gower(reference: Floats, queries: Floats, kinds: Sequence[Kind], k: int) -> Ints:
    """The `k` reference rows nearest to each query, in row order, with -1 for one that cannot be compared.

    The lower row number wins a tie.
    """
    k, reference = min(k, len(reference)), np.asfortranarray(reference)
    if (
        len(reference) * len(queries) < _PAIRS_WORTH_A_TREE
        or _tree_width(reference, kinds) > _MOST_TREE_COLUMNS
    ):
        return _compare_all(reference, queries, kinds, k)

    # Between two groups of rows with the same gaps, the distance is a Manhattan one, which a tree can search.
    found = np.empty((len(queries), k), np.int64)
    query_groups, odd_queries = _alike(queries, kinds, _FEWEST_QUERIES)
    found[odd_queries] = _compare_all(reference, queries[odd_queries], kinds, k)
    groups, odd = _alike(reference, kinds, max(_FEWEST_IN_A_TREE, k))
    for rows in query_groups:
        asked = queries[rows]
        proposed = [group[_search_tree(reference[group], asked, kinds, k)] for group in groups]
        if len(odd):
            proposed.append(np.append(odd, -1)[_compare_all(reference[odd], asked, kinds, min(k, len(odd)))])
        found[rows] = _best_of(np.sort(np.hstack(proposed), axis=1), reference, asked, kinds, k)
    return found


def _distances(reference: Floats, rows: Ints | slice, queries: Floats, kinds: Sequence[Kind]) -> Floats:
    """From each query to `rows`, which are shared or are given per query. Infinite if nothing is comparable."""
    shape = (len(queries), len(reference)) if isinstance(rows, slice) else rows.shape
    total, compared = np.zeros(shape), np.zeros(shape, np.int32)
    for position, kind in enumerate(kinds):
        theirs, ours = reference[rows, position], queries[:, position, None]
        gaps = np.abs(theirs - ours)
        counts = ~np.isnan(gaps)
        if kind == "logical":
            counts &= theirs + ours > 0  # to lack a trait is no likeness
        total += gaps > 0 if kind == "nominal" else np.fmax(gaps, 0, out=gaps)
        compared += counts
    distances: Floats = np.divide(total, compared, out=np.full(shape, np.inf), where=compared > 0)
    return distances


def _smallest(distances: Floats, k: int) -> Ints:
    kth = np.partition(distances, k - 1, axis=1)[:, k - 1, None]
    nearer = distances < kth - _TIE
    tied = (distances <= kth + _TIE) & ~nearer
    chosen = nearer | (tied & (tied.cumsum(axis=1) <= k - nearer.sum(axis=1, keepdims=True)))
    positions = np.nonzero(chosen)[1].reshape(-1, k)
    return np.where(np.isinf(np.take_along_axis(distances, positions, axis=1)), -1, positions)


def _compare_all(reference: Floats, queries: Floats, kinds: Sequence[Kind], k: int) -> Ints:
    size = max(_PAIRS_IN_A_BLOCK // len(reference), 1)
    blocks = [queries[start : start + size] for start in range(0, max(len(queries), 1), size)]
    return np.vstack(in_threads(lambda q: _smallest(_distances(reference, slice(None), q, kinds), k), blocks))


def _best_of(candidates: Ints, reference: Floats, queries: Floats, kinds: Sequence[Kind], k: int) -> Ints:
    best = _smallest(np.where(candidates < 0, np.inf, _distances(reference, candidates, queries, kinds)), k)
    return np.where(best < 0, -1, np.take_along_axis(candidates, best, axis=1))


def _alike(x: Floats, kinds: Sequence[Kind], fewest: int) -> tuple[list[Ints], Ints]:
    """The large groups of rows that have the same gaps and the same Booleans, and the rows in none of them."""
    flags = np.column_stack([np.isnan(x), x[:, [kind == "logical" for kind in kinds]] == 1])
    patterns = pl.from_numpy(np.packbits(flags, axis=1), orient="row").to_struct().rank("dense").to_numpy()
    groups = [rows for rows in rows_by_code(patterns, int(patterns.max()) + 1) if len(rows) >= fewest]
    return groups, other_rows(np.concatenate([np.empty(0, np.int64), *groups]), len(x))


def _tree_width(reference: Floats, kinds: Sequence[Kind]) -> float:
    codes = reference[:, [kind == "nominal" for kind in kinds]]
    return len(kinds) + float(np.nanmax(codes, axis=0, initial=0).sum())


def _search_tree(reference: Floats, queries: Floats, kinds: Sequence[Kind], k: int) -> Ints:
    """For a reference and queries that are each one group."""
    shared = [
        j
        for j, kind in enumerate(kinds)
        if kind != "logical" and not np.isnan(reference[0, j] + queries[0, j])
    ]
    if not shared:
        return np.tile(np.arange(k), (len(queries), 1))

    def coordinates(x: Floats) -> Floats:
        # Two different levels are half a unit apart on each of two axes.
        return np.column_stack(
            [
                0.5 * (x[:, j, None] == np.arange(reference[:, j].max() + 1))
                if kinds[j] == "nominal"
                else x[:, j]
                for j in shared
            ]
        )

    return nearest(coordinates(reference), coordinates(queries), k, power=1)[0]
