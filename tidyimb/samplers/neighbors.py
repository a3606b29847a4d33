"""The one nearest-neighbour search: exact, in bounded memory, and the same on every machine.

A fast method proposes a few more candidates than are needed, with a floor under the distance of every row
that it left out. The candidates are then ranked by exact distance, and a query whose answer might lie among
the rows left out asks again for more. Distances that differ only by rounding are ties, which the lower row
number wins.
"""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.samplers.proposals import Proposer, choose_proposer

_CELLS_AT_ONCE = 1 << 21


def nearest(reference: Floats, queries: Floats, k: int) -> tuple[Ints, Floats]:
    """The `k` reference rows nearest to each query, nearest first, and their Euclidean distances."""
    useful = _first_copies(reference, k)
    reference = np.ascontiguousarray(reference if len(useful) == len(reference) else reference[useful])
    found, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    proposer = choose_proposer(reference, queries, k)
    pending, width = np.arange(len(queries)), k + 1
    while len(pending):
        width = min(width, len(reference))
        unsettled = []
        for rows in np.array_split(pending, -(-len(pending) * width // _CELLS_AT_ONCE)):
            found[rows], distances[rows], settled = _rank(
                proposer, np.ascontiguousarray(queries[rows]), k, width
            )
            unsettled.append(rows[~settled])
        pending, width = np.concatenate(unsettled), width * 3
        proposer = proposer.more_precise()
    return useful[found], distances


def nearest_others(x: Floats, k: int, rows: Ints | None = None) -> Ints:
    """The `k` other rows nearest to each of `rows` (default: all)."""
    found, _ = nearest(x, x if rows is None else x[rows], k + 1)
    is_self = found == (np.arange(len(x)) if rows is None else rows)[:, None]
    is_self[:, -1] |= ~is_self.any(axis=1)  # earlier duplicates crowded the row itself out
    others: Ints = found[~is_self]
    return others.reshape(-1, k)


def _rank(proposer: Proposer, queries: Floats, k: int, width: int) -> tuple[Ints, Floats, Bools]:
    candidates, distances, floor = proposer.propose(queries, width)
    # A coordinate is only as precise as its size allows, however small the distance.
    noise = 1e-14 * np.sqrt(np.einsum("ij,ij->i", queries, queries))[:, None]
    tolerance = 1e-11 * distances + noise
    apart = np.diff(distances, axis=1) > tolerance[:, 1:]
    tied = np.flatnonzero(~apart.all(axis=1))
    tie_group = np.pad(apart[tied].cumsum(axis=1), ((0, 0), (1, 0)))
    size = len(proposer.reference)
    candidates[tied] = np.sort(tie_group * size + candidates[tied], axis=1) % size
    settled = (floor > distances[:, k - 1] + tolerance[:, k - 1]) | (width == size)
    return candidates[:, :k], distances[:, :k], settled


def _first_copies(reference: Floats, k: int) -> Ints:
    """All rows but the copies after the first `k` of a repeated row, which can never be chosen."""
    fingerprints = np.sort(reference @ np.sqrt(np.arange(2.5, reference.shape[1] + 2)))
    if not (fingerprints[k:] == fingerprints[:-k]).any():
        return np.arange(len(reference))
    frame = pl.from_numpy(reference, orient="row")
    return np.flatnonzero(frame.select(pl.int_range(pl.len()).over(frame.columns) < k).to_series().to_numpy())
