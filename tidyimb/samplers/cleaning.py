"""Samplers that remove rows whose neighbours are of another class. Each gives a mask of the rows to keep."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.numerics.neighbors.search import nearest_others
from tidyimb.samplers.sample import ClassLabels, Sample, most_common

_SCREEN_RATIO = 3  # rows of a large class per row of the others, in a first search among a subsample


def tomek(x: Floats, labels: ClassLabels, cleaned: Sequence[int]) -> Bools:
    """Tomek (1976): two rows of different classes that are each other's nearest form a link."""
    # Every link has an end outside the largest class, so the search can start from those few rows.
    starts = np.flatnonzero(labels.codes != labels.counts.argmax())
    ends = nearest_others(x, 1, starts)[:, 0]
    across = labels.codes[starts] != labels.codes[ends]
    starts, ends = starts[across], ends[across]
    mutual = nearest_others(x, 1, ends)[:, 0] == starts
    linked = np.concatenate([starts[mutual], ends[mutual]])
    keep = np.ones(len(x), bool)
    is_spared = np.array([code not in cleaned for code in range(len(labels.names))])
    keep[linked] = is_spared[labels.codes[linked]]
    return keep


def enn(x: Floats, labels: ClassLabels, cleaned: Sequence[int], neighbors: int, unanimous: bool) -> Bools:
    """Wilson (1972): keep a row if its neighbours vote for its class."""

    def wins_vote(rows: Ints, among: Ints | None = None) -> Bools:
        votes = labels.codes[nearest_others(x, neighbors, rows, among=among)]
        own = labels.codes[rows]
        return np.asarray((votes == own[:, None]).all(axis=1) if unanimous else _winner(votes) == own)

    keep = np.ones(len(x), bool)
    suspects = [np.empty(0, np.int64)]
    for code in cleaned:
        rows = labels.rows[code]
        # A row that wins its vote among a few of its own class wins it among all of them too.
        stride = len(rows) // max(_SCREEN_RATIO * (len(x) - len(rows)), 50 * neighbors)
        if stride > 2:
            screen = labels.codes != code
            screen[rows[::stride]] = True
            rows = rows[~wins_vote(rows, np.flatnonzero(screen))]
        suspects.append(rows)
    rows = np.concatenate(suspects)
    keep[rows] = wins_vote(rows)
    return keep


def repeated_enn(
    x: Floats, labels: ClassLabels, cleaned: Sequence[int], passes: Iterable[int], unanimous: bool
) -> Bools:
    """One pass for each number of neighbours in `passes`, until a common class has become the rarest."""
    keep, unchanged_at = np.ones(len(x), bool), None
    for neighbors in passes:
        if neighbors == unchanged_at:
            break
        rows = np.flatnonzero(keep)
        keep[rows] = enn(x[rows], labels.take(rows), cleaned, neighbors, unanimous)
        unchanged_at = neighbors if keep[rows].all() else None
        counts = np.bincount(labels.codes[keep], minlength=len(labels.names))
        if counts[labels.common].min() < labels.counts[labels.rarest] or counts.sum() <= neighbors + 1:
            break
    return keep


def ncl(x: Floats, labels: ClassLabels, neighbors: int) -> Bools:
    """Laurikkala (2001): ENN, and also drop the neighbours that outvote a row of the rarest class."""
    keep = enn(x, labels, labels.common, neighbors, unanimous=False)
    rare = labels.rows[labels.rarest]
    around = nearest_others(x, neighbors, rare)
    # As in imbalanced-learn, the row itself is one of the voters.
    outvoted = _winner(labels.codes[np.column_stack([rare, around[:, :-1]])]) != labels.rarest
    keep[around[outvoted]] = False
    keep[rare] = True
    return keep


def clean_after_oversampling(
    x: Floats, labels: ClassLabels, grown: Sample, clean: Callable[[Floats, ClassLabels], Bools]
) -> Sample:
    synthetic = np.empty((0, x.shape[1])) if grown.synthetic is None else grown.synthetic
    keep = clean(np.concatenate([x, synthetic]), labels.take(grown.source_row_ids(len(x))))
    old, new = keep[: len(x)], keep[len(x) :]
    return Sample(np.flatnonzero(old), grown.seeds[new], synthetic[new])


def _winner(votes: Ints) -> Ints:
    """The class with the most votes. The earlier level wins a tie, as in imbalanced-learn."""
    ordered = np.sort(votes, axis=1)
    return ordered[np.arange(len(votes)), most_common(ordered)]
