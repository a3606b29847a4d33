"""Nearest rows by Gower's distance: the mean difference over the columns that two rows can be compared on.

Numbers must come divided by their range, and levels as codes from 0, or -1 for a new one. NaN is missing.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints, other_rows, row_blocks, rows_by_code
from tidyimb.core.threads import in_threads
from tidyimb.data.frames import Kind
from tidyimb.numerics.neighbors.search import nearest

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

    # Between two groups that each miss the same columns, the distance is Manhattan, which a tree can search.
    found = np.empty((len(queries), k), np.int64)
    query_groups, ungrouped_queries = _group_by_pattern(queries, kinds, _FEWEST_QUERIES)
    found[ungrouped_queries] = _compare_all(reference, queries[ungrouped_queries], kinds, k)
    groups, ungrouped = _group_by_pattern(reference, kinds, max(_FEWEST_IN_A_TREE, k))
    for rows in query_groups:
        group_queries = queries[rows]
        proposed = [group[_search_tree(reference[group], group_queries, kinds, k)] for group in groups]
        if len(ungrouped):
            proposed.append(
                np.append(ungrouped, -1)[
                    _compare_all(reference[ungrouped], group_queries, kinds, min(k, len(ungrouped)))
                ]
            )
        found[rows] = _best_of(np.sort(np.hstack(proposed), axis=1), reference, group_queries, kinds, k)
    return found


def _distances(reference: Floats, queries: Floats, kinds: Sequence[Kind], compared: Floats) -> Floats:
    """Both have a column on the first axis, and broadcast on the others. Infinite if nothing is comparable."""
    total, differences = np.zeros(compared.shape), np.empty(compared.shape)
    zeros = np.zeros(compared.shape[-1])  # NumPy's fmax is slow with a scalar
    for theirs, ours, kind in zip(reference, queries, kinds, strict=True):
        np.abs(np.subtract(theirs, ours, out=differences), out=differences)
        total += differences > 0 if kind == "nominal" else np.fmax(differences, zeros, out=differences)
    with np.errstate(divide="ignore", invalid="ignore"):
        total /= compared
    total[compared == 0] = np.inf
    return total


def _presence_flags(x: Floats, kinds: Sequence[Kind], sign: int) -> Floats:
    """Flags whose dot product for two rows, with opposite signs, counts the columns to compare them on.

    Those are the columns that both have, less the Booleans that are false in both, which Gower leaves out.
    """
    is_false = x[..., [kind == "logical" for kind in kinds]] == 0
    return np.concatenate([~np.isnan(x), sign * is_false], axis=-1, dtype=np.float64)


def _k_nearest(distances: Floats, k: int) -> Ints:
    rows, width = distances.shape
    kth = np.partition(distances, k - 1, axis=1)[:, k - 1]
    cells = (distances <= kth[:, None] + _TIE).ravel().nonzero()[0]
    if len(cells) > rows * k:  # the first of the ties fill the places that nearer rows leave
        row = cells // width
        tied = distances.take(cells) >= kth[row] - _TIE
        ties = np.bincount(row[tied], minlength=rows)
        last_kept = ties.cumsum() - (np.bincount(row) - k)
        cells = cells[~tied | (tied.cumsum() <= last_kept[row])]
    return np.where(np.isinf(distances.take(cells)), -1, cells % width).reshape(rows, k)


def _compare_all(reference: Floats, queries: Floats, kinds: Sequence[Kind], k: int) -> Ints:
    columns = np.ascontiguousarray(reference.T)
    theirs, ours = _presence_flags(reference, kinds, 1), _presence_flags(queries, kinds, -1)

    def search(block: slice) -> Ints:
        return _k_nearest(_distances(columns, queries[block].T[:, :, None], kinds, ours[block] @ theirs.T), k)

    return np.vstack(in_threads(search, row_blocks(len(queries), len(reference), _PAIRS_IN_A_BLOCK)))


def _best_of(candidates: Ints, reference: Floats, queries: Floats, kinds: Sequence[Kind], k: int) -> Ints:
    theirs = reference[candidates]
    compared = np.einsum(
        "ijk,ik->ij", _presence_flags(theirs, kinds, 1), _presence_flags(queries, kinds, -1)
    ) * (candidates >= 0)
    best = _k_nearest(_distances(np.moveaxis(theirs, -1, 0), queries.T[:, :, None], kinds, compared), k)
    return np.where(best < 0, -1, np.take_along_axis(candidates, best, axis=1))


def _group_by_pattern(x: Floats, kinds: Sequence[Kind], fewest: int) -> tuple[list[Ints], Ints]:
    """The large groups of rows with the same missing columns and Booleans, and the rows in none of them."""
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
