"""R's `sample.int(n, size, replace, prob)` for unequal weights. Indices start at 0."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random.stream import ALIAS_FROM, Stream


def weighted_sample(stream: Stream, weights: Floats, size: int, replace: bool) -> Ints:
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ArgumentError("`prob` has missing, infinite or negative values.")
    if (positive := np.count_nonzero(weights)) < (1 if replace else size):
        raise ArgumentError(f"`prob` has {positive:,} positive values, which is too few to draw {size:,}.")
    shares = weights / weights.cumsum()[-1]  # summed in order, as R rounds it
    if replace and np.count_nonzero(len(shares) * shares > 0.1) > ALIAS_FROM:
        return _by_alias(stream, shares, size)
    order = _heapsort_descending(shares.tolist())
    if replace:
        return np.asarray(order[shares[order].cumsum()[:-1].searchsorted(stream.uniform(size))])
    found, left, total = np.empty(size, np.int64), shares[order], 1.0
    for turn, uniform in enumerate(stream.uniform(size)):
        position = left[:-1].cumsum().searchsorted(total * uniform)
        found[turn], total = order[position], total - left[position]
        order, left = np.delete(order, position), np.delete(left, position)
    return found


def _heapsort_descending(values: list[float]) -> Ints:
    """R sorts the weights with a heap, and the order in which that leaves ties decides the sample."""
    heap = list(range(len(values)))

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            child += child + 1 < end and values[heap[child]] > values[heap[child + 1]]
            if values[heap[parent]] <= values[heap[child]]:
                return
            heap[parent], heap[child], parent = heap[child], heap[parent], child

    for parent in reversed(range(len(heap) // 2)):
        sift_down(parent, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sift_down(0, end)
    return np.array(heap, np.int64)


def _by_alias(stream: Stream, shares: Floats, size: int) -> Ints:
    """Walker's method (1977): draw a cell, then either its own item or the one that fills it up."""
    n = len(shares)
    own, alias = shares * n, np.arange(n)
    queue = [*np.flatnonzero(own < 1), *np.flatnonzero(own >= 1)[::-1]]
    donor = np.count_nonzero(own < 1)
    for cell in queue[:-1] if donor else []:
        if donor == n:
            break
        alias[cell] = queue[donor]
        own[queue[donor]] += own[cell] - 1
        donor += int(own[queue[donor]] < 1)
    found = np.empty(size, np.int64)
    for turn in range(size):
        cell = stream.integer(n)
        found[turn] = cell if stream.uniform(1)[0] < own[cell] else alias[cell]
    return found
