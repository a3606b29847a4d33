"""Hartigan and Wong's k-means, which moves one row at a time. Its end depends on the order of the moves."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.numerics.trees.compiled import Kernel, helper


@helper
def _cost(x: Floats, centers: Floats, sizes: Ints, row: int, cluster: int, change: int) -> float:
    """What the cluster's sum of squares gains if the row joins it (1), or loses if it leaves (-1)."""
    distance = 0.0
    for column in range(x.shape[1]):
        distance += (x[row, column] - centers[cluster, column]) ** 2
    return float(distance * sizes[cluster] / (sizes[cluster] + change))


@helper
def _move(x: Floats, centers: Floats, sizes: Ints, nearest: Ints, row: int, to: int) -> None:
    old = nearest[row, 0]
    for column in range(x.shape[1]):
        centers[old, column] = (centers[old, column] * sizes[old] - x[row, column]) / (sizes[old] - 1)
        centers[to, column] = (centers[to, column] * sizes[to] + x[row, column]) / (sizes[to] + 1)
    sizes[old], sizes[to] = sizes[old] - 1, sizes[to] + 1
    nearest[row, 0], nearest[row, 1] = to, old


@Kernel
def improve(x: Floats, centers: Floats, sizes: Ints, nearest: Ints, rounds: int) -> None:
    """Change the last three in place. `nearest` holds each row's cluster and its second choice."""
    rows, settled = len(x), 0
    for _ in range(rounds):
        for row in range(rows):  # each row may go to any cluster
            settled += 1
            own, best = nearest[row, 0], nearest[row, 1]
            if sizes[own] > 1:
                least = _cost(x, centers, sizes, row, best, 1)
                for other in range(len(centers)):
                    cost = _cost(x, centers, sizes, row, other, 1)
                    if other != own and cost < least:
                        best, least = other, cost
                nearest[row, 1] = best
                if least < _cost(x, centers, sizes, row, own, -1):
                    _move(x, centers, sizes, nearest, row, best)
                    settled = 0
            if settled == rows:
                return
        unmoved = 0
        for step in range(50 * rows):  # and then only to its second choice
            row, unmoved = step % rows, unmoved + 1
            own, other = nearest[row, 0], nearest[row, 1]
            if sizes[own] > 1 and _cost(x, centers, sizes, row, other, 1) < _cost(
                x, centers, sizes, row, own, -1
            ):
                _move(x, centers, sizes, nearest, row, other)
                settled = unmoved = 0
            if unmoved == rows:
                break
        if len(centers) == 2:
            return


def clusters_from(x: Floats, starts: Floats, rounds: int) -> Ints:
    """The cluster of each row, from 0. `starts` are distinct rows of `x`."""
    if len(starts) == 1:
        return np.zeros(len(x), np.int64)
    distances = np.column_stack([((x - start) ** 2).sum(axis=1) for start in starts])
    nearest = np.ascontiguousarray(distances.argsort(axis=1, kind="stable")[:, :2])
    centers = np.array([x[nearest[:, 0] == each].mean(axis=0) for each in range(len(starts))])
    improve(x, centers, np.bincount(nearest[:, 0]), nearest, rounds)
    return nearest[:, 0]
