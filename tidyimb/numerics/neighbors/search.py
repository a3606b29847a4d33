"""The one nearest-neighbour search: exact, in bounded memory, and the same on every machine.

A fast method proposes a few more candidates than are needed, with a floor under the distance of every row
that it left out. The candidates are then ranked by exact distance, and a query whose answer might lie among
the rows left out asks again for more. Distances that differ only by rounding are ties, which the lower row
number wins.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints, has_copies, rows_of
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.numerics.neighbors.minkowski import proposer_for_power
from tidyimb.numerics.neighbors.proposals import Proposer, choose_proposer

_CELLS_IN_A_BATCH = 1 << 19
_WORK_WORTH_THREADS = 2e7  # pairs of rows, times columns
_WORK_OF_ONE_BLAS_THREAD = 3e6  # for more, it starts others
_WORK_OF_A_QUERY = 4_000  # to rank its candidates, in the same units
_QUERIES_WORTH_MERGING = 1_000
_MANY_COLUMNS = 200
_RELATIVE_ERROR = 1e-11  # of a distance


class Search:
    """For the `k` nearest of some reference rows, by default by Euclidean distance. It can be asked again.

    With `mismatch`, as many last columns hold codes, and two different codes are that far apart.
    """

    def __init__(self, reference: Floats, k: int, mismatch: Sequence[float] = (), power: float = 2) -> None:
        useful = first_copies(reference, k)
        self._useful = useful if len(useful) < len(reference) else None
        self._reference = reference if self._useful is None else rows_of(reference, useful)
        self._k, self._mismatch, self._power = k, mismatch, power
        self._proposer: Proposer | None = None
        self._chosen_for = 0  # this many queries

    def ask(self, queries: Floats) -> tuple[Ints, Floats]:
        """The rows nearest to each query, nearest first, and their distances."""
        k = self._k
        check_table(len(queries), k)
        if not len(queries):
            return np.empty((0, k), np.int64), np.empty((0, k))
        distinct, copy_of = _merge_copies(queries, k)
        # BLAS's own threads would keep spinning after each product, on the cores that ours need.
        with (
            one_blas_thread()
            if _work(self._reference, distinct) > _WORK_OF_ONE_BLAS_THREAD
            else nullcontext()
        ):
            if self._proposer is None or len(distinct) > 2 * self._chosen_for:
                self._proposer, self._chosen_for = self._choose(distinct), len(distinct)
            # Among many columns, distances are so alike that rounding often hides the order of the last two.
            spares = 3 if queries.shape[1] > _MANY_COLUMNS and self._reference.size > _CELLS_IN_A_BATCH else 1
            found, distances = _search(self._proposer, distinct, k, width=k + spares)
        return (found if self._useful is None else self._useful.take(found))[copy_of], distances[copy_of]

    def _choose(self, queries: Floats) -> Proposer:
        reference = self._reference
        if len(queries) * self._k > len(reference):  # candidates are fetched by row
            reference = np.ascontiguousarray(reference)
        if self._power != 2:
            return proposer_for_power(reference, self._power)
        return choose_proposer(reference, queries, self._k, self._mismatch)


class Neighbors:
    """For each row's `k` nearest other rows, chosen from the sorted rows `among`, by default all."""

    def __init__(self, x: Floats, k: int, among: Ints | None = None, mismatch: Sequence[float] = ()) -> None:
        self._x, self._k, self._among, self._mismatch = x, k, among, mismatch

    @cached_property
    def _search(self) -> Search:
        x, k, among = self._x, self._k, self._among
        if len(x) <= k:
            raise DataError(
                f"{pluralize(len(x), 'row')} are too few for each to have {k} neighbours. Ask for fewer."
            )
        return Search(x if among is None else rows_of(x, among), k + 1, self._mismatch)

    def of(self, rows: Ints | None = None) -> Ints:
        found, _ = self._search.ask(self._x if rows is None else rows_of(self._x, rows))
        found = found if self._among is None else self._among.take(found)
        own = np.arange(len(found)) if rows is None else rows
        # A row is its own nearest, unless it is not a candidate or has earlier duplicates.
        if len(unusual := (found[:, 0] != own).nonzero()[0]):
            theirs = found.take(unusual, axis=0)
            is_past_self = np.logical_or.accumulate(theirs[:, :-1] == own[unusual, None], axis=1)
            found[unusual, 1:] = np.where(is_past_self, theirs[:, 1:], theirs[:, :-1])
        return np.ascontiguousarray(found[:, 1:])


def nearest(
    reference: Floats, queries: Floats, k: int, mismatch: Sequence[float] = (), *, power: float = 2
) -> tuple[Ints, Floats]:
    """One `Search`."""
    return Search(reference, k, mismatch, power).ask(queries)


def nearest_others(
    x: Floats, k: int, rows: Ints | None = None, *, among: Ints | None = None, mismatch: Sequence[float] = ()
) -> Ints:
    """The `Neighbors` of `rows`, by default all."""
    return Neighbors(x, k, among, mismatch).of(rows)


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


def check_table(rows: int, k: int) -> None:
    check_size(rows, k, "That is the table of each row's neighbours, so ask for fewer of them.")


def _work(reference: Floats, queries: Floats) -> int:
    return len(queries) * (reference.size + _WORK_OF_A_QUERY)


def _search(proposer: Proposer, queries: Floats, k: int, width: int) -> tuple[Ints, Floats]:
    width = min(width, len(proposer.reference))
    is_large = _work(proposer.reference, queries) > _WORK_WORTH_THREADS
    count = max(queries.size * width // _CELLS_IN_A_BATCH + 1, 4 if is_large else 1)
    size = -(-len(queries) // count)

    def rank(start: int) -> tuple[Ints, Floats, Bools]:
        return _rank(proposer, np.ascontiguousarray(queries[start : start + size]), k, width)

    ranked = in_threads(rank, range(0, len(queries), size), worthwhile=is_large)
    found, distances, settled = ranked[0] if count == 1 else map(np.concatenate, zip(*ranked, strict=True))
    if len(pending := (~settled).nonzero()[0]):
        # A few near-ties only need more candidates; many suggest that rounding hides the order.
        proposer = proposer.more_precise() if 5 * len(pending) > len(queries) else proposer
        found[pending], distances[pending] = _search(proposer, queries[pending], k, width * 3)
    return found, distances


def _rank(proposer: Proposer, queries: Floats, k: int, width: int) -> tuple[Ints, Floats, Bools]:
    candidates, distances, floor = proposer.propose(queries, width)
    tolerance = _tolerance(distances, queries[:, None])
    gaps = distances[:, 1:] - distances[:, :-1]
    apart = gaps > tolerance[:, 1:]
    size = len(proposer.reference)
    if not apart.all():
        tied = np.flatnonzero(~apart.all(axis=1))
        # A coordinate that two rows share adds no rounding error to their distance, however large it is.
        close = tied[(~apart[tied] & (gaps[tied] > _RELATIVE_ERROR * distances[tied, 1:])).any(axis=1)]
        asked = queries[close, None]
        own = _tolerance(distances[close], asked * (rows_of(proposer.reference, candidates[close]) != asked))
        apart[close] = gaps[close] > np.maximum(own[:, 1:], own[:, :-1])
        tie_group = np.pad(apart[tied].cumsum(axis=1), ((0, 0), (1, 0)))
        candidates[tied] = np.sort(tie_group * size + candidates[tied], axis=1) % size
    settled = (floor > distances[:, k - 1] + tolerance[:, k - 1]) | (width == size)
    return candidates[:, :k], distances[:, :k], settled


def _tolerance(distances: Floats, coordinates: Floats) -> Floats:
    """A coordinate is only as precise as its size allows, however small the distance."""
    lengths: Floats = np.sqrt(np.einsum("ijk,ijk->ij", coordinates, coordinates))
    return _RELATIVE_ERROR * distances + 1e-14 * lengths


def _merge_copies(queries: Floats, k: int) -> tuple[Floats, Ints | slice]:
    """The queries to ask, and which of them answers each, so that a much repeated row is asked only once."""
    if len(queries) < _QUERIES_WORTH_MERGING or not has_copies(queries, more_than=k):
        return queries, slice(None)
    frame = pl.from_numpy(queries, orient="row")
    first = frame.with_row_index().select(pl.first("index").over(frame.columns)).to_series().to_numpy()
    is_first = first == np.arange(len(queries))
    return queries[is_first], (is_first.cumsum() - 1)[first]


def first_copies(x: Floats, k: int) -> Ints:
    """All rows but the copies after the first `k` of a repeated row, which can never be among the `k` nearest."""
    if not has_copies(x, more_than=k):
        return np.arange(len(x))
    frame = pl.from_numpy(x, orient="row")
    return np.flatnonzero(frame.select(pl.int_range(pl.len()).over(frame.columns) < k).to_series().to_numpy())
