"""Samplers that choose which rows of the common classes to keep. Each gives a mask."""

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, rows_of
from tidyimb.core.errors import warn
from tidyimb.core.random import Stream
from tidyimb.core.threads import thread_count
from tidyimb.numerics.neighbors.search import distances_to_farthest, first_copies, nearest
from tidyimb.samplers.cleaning import tomek
from tidyimb.samplers.sample import Labels

_FEW_POINTS = 128


def nearmiss(x: Floats, labels: Labels, target: int, version: int, neighbors: int, shortlist: int) -> Bools:
    """Mani and Zhang (2003): choose rows by their mean distance to rows of the rarest class."""
    labels.check_size(labels.rarest, neighbors, own=False)
    rare, keep = x[labels.rows[labels.rarest]], np.ones(len(x), bool)
    for code in _over(labels, target):
        rows = labels.rows[code]
        keep[rows] = False
        if version == 3:
            rows = rows[np.unique(nearest(rows_of(x, rows), rare, min(shortlist, len(rows)))[0])]
            if len(rows) < target:
                warn(
                    f"NearMiss-3 shortlisted {len(rows):,} rows of class {labels.names[code]!r}, short of the "
                    f"target of {target:,}. Raise shortlist={shortlist} to keep more."
                )
        distances = (
            distances_to_farthest(rare, rows_of(x, rows), neighbors)
            if version == 2
            else nearest(rare, rows_of(x, rows), neighbors)[1]
        )
        totals = distances.sum(axis=1)
        keep[rows[_lowest(-totals if version == 3 else totals, target)]] = True
    return keep


def starting_rows(labels: Labels, count: int, stream: Stream) -> Bools:
    """The store that condensing starts from: the rarest class, and a few random rows of each other."""
    keep: Bools = labels.codes == labels.rarest
    for code in labels.common:
        rows = labels.rows[code]
        keep[rows[stream.distinct(len(rows), min(count, len(rows)))]] = True
    return keep


def condense(x: Floats, labels: Labels, start: Bools, *, learning: bool) -> Bools:
    """Hart (1968): add each row whose nearest stored row is of the rarest class.

    With `learning`, a row that is added can vouch for later ones.
    """
    keep, rare = start.copy(), x[labels.rows[labels.rarest]]
    for code in labels.common:
        own = labels.rows[code]
        rows = own[~start[own]]
        reach = nearest(rare, rows_of(x, rows), 1)[1][:, 0]
        exposed = _is_exposed(rows_of(x, rows), reach, x[own[start[own]]])
        rows, reach = rows[exposed], reach[exposed]
        if learning:
            keep[rows[reach == 0]] = True  # nothing can vouch for a copy of a rare row
            firsts = first_copies(rows_of(x, rows), 1)  # whatever explains a row explains its copies
            rows = rows[firsts[_first_come(x[rows[firsts]], reach[firsts])]]
        keep[rows] = True
    return keep


def one_sided(x: Floats, labels: Labels, start: Bools) -> Bools:
    """Kubat and Matwin (1997): condense against the starting store, then remove Tomek links."""
    keep = condense(x, labels, start, learning=False)
    rows = np.flatnonzero(keep)
    keep[rows] = tomek(rows_of(x, rows), labels.take(rows), labels.common)
    return keep


def easiest(x: Floats, labels: Labels, target: int, trees: int, stream: Stream) -> Bools:
    """Smith et al. (2014): keep the rows that a forest most surely gets right when it has not seen them."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        trees, oob_score=True, n_jobs=thread_count(), random_state=stream.library_seed()
    )
    sureness = forest.fit(x, labels.codes).oob_decision_function_
    keep = np.ones(len(x), bool)
    for code in _over(labels, target):
        rows = labels.rows[code]
        rows = rows[stream.distinct(len(rows), len(rows))]  # many rows are equally easy
        keep[rows[np.argsort(-sureness[rows, code], kind="stable")[target:]]] = False
    return keep


def _lowest(values: Floats, count: int) -> Ints:
    """The positions of the `count` lowest values. The earlier wins a tie."""
    last = min(count, len(values)) - 1
    contenders = (values <= np.partition(values, last)[last]).nonzero()[0]
    lowest: Ints = contenders[values[contenders].argsort(kind="stable")[:count]]
    return lowest


def _over(labels: Labels, target: int) -> list[int]:
    return [code for code in labels.common if labels.counts[code] > target]


def _is_exposed(points: Floats, radius: Floats, stored: Floats) -> Bools:
    return nearest(stored, points, 1)[1][:, 0] >= radius


def _first_come(points: Floats, radius: Floats) -> Ints:
    """The points that have no earlier chosen point within their radius."""
    if len(points) > _FEW_POINTS:  # those chosen from the first half rule out most of the second at once
        half = len(points) // 2
        early = _first_come(points[:half], radius[:half])
        late = half + np.flatnonzero(_is_exposed(points[half:], radius[half:], points[early]))
        return np.concatenate([early, late[_first_come(points[late], radius[late])]])
    waiting, chosen = np.arange(len(points)), []
    while len(waiting):
        chosen.append(waiting[0])
        offsets = points[waiting[1:]] - points[waiting[0]]
        waiting = waiting[1:][np.sqrt(np.einsum("ij,ij->i", offsets, offsets)) >= radius[waiting[1:]]]
    return np.array(chosen, np.int64)
