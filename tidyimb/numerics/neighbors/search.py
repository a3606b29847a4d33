"""The one nearest-neighbour search: exact, in bounded memory, and the same on every machine.

A fast method proposes a few more candidates than are needed, with a lower bound on the distance of every
row that it left out. The candidates are then ranked by exact distance, and a query whose answer might lie
among the rows left out is repeated with more. Distances that differ only by rounding are ties, which the lower
row number wins.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints, has_duplicate_rows, row_blocks
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.numerics.copies import first_copies
from tidyimb.numerics.neighbors.minkowski import MinkowskiFinder
from tidyimb.numerics.neighbors.proposals import CandidateFinder, KDTreeFinder, choose_finder

_WORK_WORTH_THREADS = 2e7  # pairs of rows, times columns
_RELATIVE_ERROR = 1e-11  # of a distance


def nearest(
    reference: Floats, queries: Floats, k: int, mismatch: Sequence[float] = (), *, power: float = 2
) -> tuple[Ints, Floats]:
    """The `k` reference rows nearest to each query, nearest first, and their Minkowski distances.

    With `mismatch`, as many last columns hold codes, and two different codes are that far apart.
    """
    check_neighbor_table(len(queries), k)
    if not len(queries):
        return np.empty((0, k), np.int64), np.empty((0, k))
    rows = without_extra_copies(reference, k)
    reference = np.ascontiguousarray(reference) if len(rows) == len(reference) else reference[rows]
    distinct, positions = _merge_copies(queries, k)
    with one_blas_thread():  # its threads keep spinning after each product, on the cores that ours need
        if power == 2:
            finder = choose_finder(reference, distinct, mismatch)
        else:
            finder = (KDTreeFinder if power >= 1 else MinkowskiFinder)(reference, power)
        found, distances = _search(finder, distinct, k, width=k + 1)
    return rows.take(found)[positions], distances[positions]


def nearest_others(
    x: Floats, k: int, rows: Ints | None = None, *, among: Ints | None = None, mismatch: Sequence[float] = ()
) -> Ints:
    """The `k` nearest other rows of each of `rows`, chosen from the sorted rows `among`. Both default to all."""
    if len(x) <= k:
        raise DataError(
            f"{pluralize(len(x), 'row')} are too few for each to have {k} neighbours. Ask for fewer."
        )
    rows = np.arange(len(x)) if rows is None else rows
    found, _ = nearest(x if among is None else x[among], x[rows], k + 1, mismatch)
    found = found if among is None else among.take(found)
    # Drop the row itself, or else the farthest: it may not be a candidate, or may have earlier duplicates.
    is_past_self = np.logical_or.accumulate(found[:, :-1] == rows[:, None], axis=1)
    return np.where(is_past_self, found[:, 1:], found[:, :-1])


def distances_to_farthest(reference: Floats, queries: Floats, k: int) -> Floats:
    """The distances from each query to its `k` farthest reference rows.

    Those are the rows nearest to the query's mirror image, once a further column evens out their lengths.
    """
    centre = np.median(reference, axis=0)  # unlike the mean, it leaves a constant column at exactly 0
    reference, queries = reference - centre, queries - centre
    lengths = np.einsum("ij,ij->i", reference, reference)
    lifted = np.column_stack([reference, np.sqrt(2 * (lengths.max() - lengths))])
    _, mirrored = nearest(lifted, np.pad(-queries, ((0, 0), (0, 1))), k)
    squares = 2 * (np.einsum("ij,ij->i", queries, queries)[:, None] + lengths.max()) - mirrored**2
    distances: Floats = np.sqrt(np.maximum(squares, 0))
    return distances


def check_neighbor_table(rows: int, k: int) -> None:
    check_size(rows, k, "That is the table of each row's neighbours, so ask for fewer of them.")


def _search(finder: CandidateFinder, queries: Floats, k: int, width: int) -> tuple[Ints, Floats]:
    width = min(width, len(finder.reference))
    blocks = row_blocks(len(queries), queries.shape[1] * width)
    if len(blocks) < 4 and len(queries) * finder.reference.size > _WORK_WORTH_THREADS:
        blocks = row_blocks(len(queries), cells=-(-len(queries) // 4))
    ranked = in_threads(lambda rows: _rank(finder, np.ascontiguousarray(queries[rows]), k, width), blocks)
    found, distances, settled = map(np.concatenate, zip(*ranked, strict=True))
    if len(pending := (~settled).nonzero()[0]):
        # A few near-ties only need more candidates; many suggest that rounding hides the order.
        finder = finder.more_precise() if 5 * len(pending) > len(queries) else finder
        found[pending], distances[pending] = _search(finder, queries[pending], k, width * 3)
    return found, distances


def _rank(finder: CandidateFinder, queries: Floats, k: int, width: int) -> tuple[Ints, Floats, Bools]:
    candidates, distances, lower_bound = finder.candidates(queries, width)
    tolerance = _tolerance(distances, queries[:, None])
    gaps = distances[:, 1:] - distances[:, :-1]
    apart = gaps > tolerance[:, 1:]
    size = len(finder.reference)
    if not apart.all():
        tied = np.flatnonzero(~apart.all(axis=1))
        # A coordinate that two rows share adds no rounding error to their distance, however large it is.
        close = tied[(~apart[tied] & (gaps[tied] > _RELATIVE_ERROR * distances[tied, 1:])).any(axis=1)]
        asked = queries[close, None]
        own = _tolerance(distances[close], asked * (finder.reference[candidates[close]] != asked))
        apart[close] = gaps[close] > np.maximum(own[:, 1:], own[:, :-1])
        tie_group = np.pad(apart[tied].cumsum(axis=1), ((0, 0), (1, 0)))
        candidates[tied] = np.sort(tie_group * size + candidates[tied], axis=1) % size
    settled = (lower_bound > distances[:, k - 1] + tolerance[:, k - 1]) | (width == size)
    return candidates[:, :k], distances[:, :k], settled


def _tolerance(distances: Floats, coordinates: Floats) -> Floats:
    """A coordinate is only as precise as its size allows, however small the distance."""
    lengths: Floats = np.sqrt(np.einsum("ijk,ijk->ij", coordinates, coordinates))
    return _RELATIVE_ERROR * distances + 1e-14 * lengths


def _merge_copies(queries: Floats, k: int) -> tuple[Floats, Ints | slice]:
    """The distinct queries and each query's position among them, if some row is much repeated."""
    if not has_duplicate_rows(queries, more_than=k):
        return queries, slice(None)
    first = first_copies(queries)
    is_first = first == np.arange(len(queries))
    return queries[is_first], (is_first.cumsum() - 1)[first]


def without_extra_copies(x: Floats, k: int) -> Ints:
    """All rows but the copies after the first `k` of a repeated row, which can never be among the `k` nearest."""
    if not has_duplicate_rows(x, more_than=k):
        return np.arange(len(x))
    frame = pl.from_numpy(x, orient="row")
    return np.flatnonzero(frame.select(pl.int_range(pl.len()).over(frame.columns) < k).to_series().to_numpy())
