"""The one nearest-neighbour search: exact, in bounded memory, and the same on every machine.

A fast method proposes a few more candidates than are needed, with a floor under the distance of every row
that it left out. The candidates are then ranked by exact distance, and a query whose answer might lie among
the rows left out asks again for more. Distances that differ only by rounding are ties, which the lower row
number wins.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints, has_copies
from tidyimb.core.errors import DataError
from tidyimb.core.text import counted
from tidyimb.samplers.minkowski import proposer_for_power
from tidyimb.samplers.proposals import Proposer, choose_proposer

_CELLS_AT_ONCE = 1 << 21


def nearest(
    reference: Floats, queries: Floats, k: int, mismatch: Sequence[float] = (), *, power: float = 2
) -> tuple[Ints, Floats]:
    """The `k` reference rows nearest to each query, nearest first, and their distances, by default Euclidean.

    With `mismatch`, as many last columns hold codes, and two different codes are that far apart.
    """
    found, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    if not len(queries):
        return found, distances
    useful = _first_copies(reference, k)
    reference = reference if len(useful) == len(reference) else reference[useful]
    proposer = (
        choose_proposer(reference, queries, k, mismatch)
        if power == 2
        else proposer_for_power(reference, power)
    )
    pending, width = np.arange(len(queries)), k + 1
    while True:
        width = min(width, len(reference))
        unsettled = []
        for rows in np.array_split(
            pending, -(-len(pending) * max(width, queries.shape[1]) // _CELLS_AT_ONCE)
        ):
            found[rows], distances[rows], settled = _rank(
                proposer, np.ascontiguousarray(queries[rows]), k, width
            )
            unsettled.append(rows[~settled])
        asked, pending = len(pending), np.concatenate(unsettled)
        if not len(pending):
            return useful[found], distances
        # A few near-ties only need more candidates; many suggest that rounding hides the order.
        proposer, width = proposer.more_precise() if 5 * len(pending) > asked else proposer, width * 3


def nearest_others(
    x: Floats, k: int, rows: Ints | None = None, *, among: Ints | None = None, mismatch: Sequence[float] = ()
) -> Ints:
    """The `k` other rows nearest to each of `rows`, chosen from the sorted rows `among`. Both default to all."""
    if len(x) <= k:
        raise DataError(
            f"{counted(len(x), 'row')} are too few for each to have {k} neighbours. Ask for fewer."
        )
    found, _ = nearest(x if among is None else x[among], x if rows is None else x[rows], k + 1, mismatch)
    found = found if among is None else among[found]
    is_self = found == (np.arange(len(x)) if rows is None else rows)[:, None]
    is_self[:, -1] |= ~is_self.any(axis=1)  # it is not a candidate, or earlier duplicates crowded it out
    others: Ints = found[~is_self]
    return others.reshape(-1, k)


def distances_to_farthest(reference: Floats, queries: Floats, k: int) -> Floats:
    """The distances from each query to its `k` farthest reference rows.

    Those are the rows nearest to the query's mirror image, once a further column evens out their lengths.
    """
    centre = reference.mean(axis=0)
    reference, queries = reference - centre, queries - centre
    lengths = np.einsum("ij,ij->i", reference, reference)
    lifted = np.column_stack([reference, np.sqrt(2 * (lengths.max() - lengths))])
    _, mirrored = nearest(lifted, np.pad(-queries, ((0, 0), (0, 1))), k)
    squares = 2 * (np.einsum("ij,ij->i", queries, queries)[:, None] + lengths.max()) - mirrored**2
    distances: Floats = np.sqrt(np.maximum(squares, 0))
    return distances


def _rank(proposer: Proposer, queries: Floats, k: int, width: int) -> tuple[Ints, Floats, Bools]:
    candidates, distances, floor = proposer.propose(queries, width)
    # A coordinate is only as precise as its size allows, however small the distance.
    noise = 1e-14 * np.sqrt(np.einsum("ij,ij->i", queries, queries))[:, None]
    tolerance = 1e-11 * distances + noise
    apart = np.diff(distances, axis=1) > tolerance[:, 1:]
    size = len(proposer.reference)
    if len(tied := np.flatnonzero(~apart.all(axis=1))):
        tie_group = np.pad(apart[tied].cumsum(axis=1), ((0, 0), (1, 0)))
        candidates[tied] = np.sort(tie_group * size + candidates[tied], axis=1) % size
    settled = (floor > distances[:, k - 1] + tolerance[:, k - 1]) | (width == size)
    return candidates[:, :k], distances[:, :k], settled


def _first_copies(reference: Floats, k: int) -> Ints:
    """All rows but the copies after the first `k` of a repeated row, which can never be chosen."""
    if not has_copies(reference, more_than=k):
        return np.arange(len(reference))
    frame = pl.from_numpy(reference, orient="row")
    return np.flatnonzero(frame.select(pl.int_range(pl.len()).over(frame.columns) < k).to_series().to_numpy())
