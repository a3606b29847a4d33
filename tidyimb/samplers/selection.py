"""Samplers that choose which rows of the common classes to keep. Each gives a mask."""

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import warn
from tidyimb.core.random import Stream
from tidyimb.core.threads import thread_count
from tidyimb.numerics.float32 import as_float32
from tidyimb.numerics.neighbors.search import distances_to_farthest, nearest, without_extra_copies
from tidyimb.samplers.cleaning import tomek
from tidyimb.samplers.sample import ClassLabels

_FEW_POINTS = 128  # for more, halving them is faster than taking them one by one


def nearmiss(
    x: Floats, labels: ClassLabels, targets: Ints, version: int, neighbors: int, shortlist: int
) -> Bools:
    """Mani and Zhang (2003): choose rows by their mean distance to rows of the rarest class."""
    labels.check_size(labels.rarest, neighbors, own=False)
    rare, keep = x[labels.rows[labels.rarest]], np.ones(len(x), bool)
    for code in _classes_above(labels, targets):
        rows, target = labels.rows[code], targets[code]
        keep[rows] = False
        if version == 3:
            rows = rows[np.unique(nearest(x[rows], rare, min(shortlist, len(rows)))[0])]
            if len(rows) < target:
                warn(
                    f"NearMiss-3 shortlisted {len(rows):,} rows of class {labels.names[code]!r}, short of the "
                    f"target of {target:,}. Raise shortlist={shortlist} to keep more."
                )
        distances = (
            distances_to_farthest(rare, x[rows], neighbors)
            if version == 2
            else nearest(rare, x[rows], neighbors)[1]
        )
        totals = distances.sum(axis=1)
        keep[rows[np.argsort(-totals if version == 3 else totals, kind="stable")[:target]]] = True
    return keep


def starting_rows(labels: ClassLabels, count: int, stream: Stream) -> Bools:
    """The store that condensing starts from: the rarest class, and a few random rows of each other."""
    keep: Bools = labels.codes == labels.rarest
    for code in labels.common:
        rows = labels.rows[code]
        keep[rows[stream.distinct(len(rows), min(count, len(rows)))]] = True
    return keep


def condense(x: Floats, labels: ClassLabels, start: Bools, *, incremental: bool) -> Bools:
    """Hart (1968): add each row whose nearest stored row is of the rarest class.

    With `incremental`, a row that is added counts as stored for later ones.
    """
    keep, rare = start.copy(), x[labels.rows[labels.rarest]]
    for code in labels.common:
        own = labels.rows[code]
        rows = own[~start[own]]
        rare_distance = nearest(rare, x[rows], 1)[1][:, 0]
        misclassified = _is_misclassified(x[rows], rare_distance, x[own[start[own]]])
        rows, rare_distance = rows[misclassified], rare_distance[misclassified]
        if incremental:
            keep[rows[rare_distance == 0]] = True  # no stored row can be nearer than a rare copy
            firsts = without_extra_copies(x[rows], 1)  # later copies of a row are never added
            rows = rows[firsts[_condense_in_order(x[rows[firsts]], rare_distance[firsts])]]
        keep[rows] = True
    return keep


def one_sided(x: Floats, labels: ClassLabels, start: Bools) -> Bools:
    """Kubat and Matwin (1997): condense against the starting store, then remove Tomek links."""
    keep = condense(x, labels, start, incremental=False)
    rows = np.flatnonzero(keep)
    keep[rows] = tomek(x[rows], labels.take(rows), labels.common)
    return keep


def instance_hardness(x: Floats, labels: ClassLabels, targets: Ints, trees: int, stream: Stream) -> Bools:
    """Smith et al. (2014): keep the rows that a forest most surely gets right when it has not seen them."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        trees, oob_score=True, n_jobs=thread_count(), random_state=stream.library_seed()
    )
    probabilities = forest.fit(as_float32(x), labels.codes).oob_decision_function_
    keep = np.ones(len(x), bool)
    for code in _classes_above(labels, targets):
        rows = labels.rows[code]
        rows = rows[stream.distinct(len(rows), len(rows))]  # many rows are equally easy
        keep[rows[np.argsort(-probabilities[rows, code], kind="stable")[targets[code] :]]] = False
    return keep


def _classes_above(labels: ClassLabels, targets: Ints) -> list[int]:
    return [code for code in labels.common if labels.counts[code] > targets[code]]


def _is_misclassified(points: Floats, rare_distance: Floats, stored: Floats) -> Bools:
    """Whether no stored row of a point's class is nearer than the nearest rare row."""
    return nearest(stored, points, 1)[1][:, 0] >= rare_distance


def _condense_in_order(points: Floats, rare_distance: Floats) -> Ints:
    """The points that have no earlier chosen point nearer than the nearest rare row."""
    if len(points) > _FEW_POINTS:  # those chosen from the first half rule out most of the second at once
        half = len(points) // 2
        early = _condense_in_order(points[:half], rare_distance[:half])
        late = half + np.flatnonzero(_is_misclassified(points[half:], rare_distance[half:], points[early]))
        return np.concatenate([early, late[_condense_in_order(points[late], rare_distance[late])]])
    waiting, chosen = np.arange(len(points)), []
    while len(waiting):
        chosen.append(waiting[0])
        offsets = points[waiting[1:]] - points[waiting[0]]
        waiting = waiting[1:][np.sqrt(np.einsum("ij,ij->i", offsets, offsets)) >= rare_distance[waiting[1:]]]
    return np.array(chosen, np.int64)
