"""Two fast ways to propose candidate neighbours: a k-d tree, and matrix products in blocks."""

import math
import sys
import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from tidyimb.core.arrays import Floats, Ints, rows_of

_PAIRS_WORTH_A_TREE = 2e7  # below this, comparing every pair is quicker than importing scipy
_QUERIES_WORTH_BUILDING = 500
_ROWS_WORTH_A_TREE = 320  # with one column; each of the next few doubles it
_SURELY_TREE_COLUMNS = 5
_MOST_TREE_COLUMNS = 50
_PAIRS_IN_A_BLOCK = 1 << 20
_FEWEST_IN_A_BLOCK = 16  # and more with many columns, or the matrix product would wait on memory
_TRIAL_QUERIES = 48
_ROWS_IN_CACHE = 30_000
_CELLS_IN_CACHE = 1 << 16
_MOST_PASSES = 24
_FARTHEST_QUERY = 1e18
_GROUPS_PER_LAYER = 100  # there are about so many times more groups than layers


class Proposer(Protocol):
    reference: Floats

    def propose(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        """`width` candidates per query by distance, their exact distances, and a floor under all others."""

    def more_precise(self) -> "Proposer": ...


def choose_proposer(reference: Floats, queries: Floats, k: int, mismatch: Sequence[float]) -> Proposer:
    pairs, columns = len(reference) * len(queries), reference.shape[1]
    could_pay = (
        not mismatch
        and columns <= _MOST_TREE_COLUMNS
        and len(queries) > _QUERIES_WORTH_BUILDING
        and len(reference) > _ROWS_WORTH_A_TREE * 2 ** (min(columns, _SURELY_TREE_COLUMNS) - 1)
        and (pairs > _PAIRS_WORTH_A_TREE or "scipy.spatial" in sys.modules)
    )
    if not could_pay:
        return Products(reference, np.float32, mismatch)
    if columns <= _SURELY_TREE_COLUMNS:
        return Tree(reference)
    # A tree's speed depends on the shape of the data, so race the two. The result is the same either way.
    trial = np.ascontiguousarray(queries[:: max(len(queries) // _TRIAL_QUERIES, 1)])

    def seconds(proposer: Proposer) -> float:
        start = time.perf_counter()
        proposer.propose(trial, min(k + 1, len(reference)))
        return time.perf_counter() - start

    rivals: list[Proposer] = [Products(reference, np.float32), Tree(reference)]
    return min(rivals, key=seconds)


class Tree:
    def __init__(self, reference: Floats, power: float = 2) -> None:
        from scipy.spatial import KDTree

        self.reference, self.power = reference, power
        self.tree: KDTree = KDTree(reference, leafsize=32, balanced_tree=False)

    def propose(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        from scipy.spatial import KDTree

        # Queries that are near each other visit the same leaves, which are then still in cache.
        is_worth_sorting = len(self.reference) > _ROWS_IN_CACHE and len(queries) > _QUERIES_WORTH_BUILDING
        order = KDTree(queries, 32, balanced_tree=False).indices if is_worth_sorting else slice(None)
        distances, candidates = np.empty((len(queries), width)), np.empty((len(queries), width), np.int64)
        distances[order], candidates[order] = self.tree.query(
            queries[order], range(1, width + 1), p=self.power
        )
        return candidates, distances, distances[:, -1]

    def more_precise(self) -> Proposer:
        return self


class Products:
    """Ranks by |r|² - 2 q·r, which is fast but rough, so the floor allows for its rounding error."""

    def __init__(self, reference: Floats, dtype: type[np.floating], mismatch: Sequence[float] = ()) -> None:
        self.reference, self.dtype, self.mismatch = reference, dtype, mismatch
        count, columns = len(reference), reference.shape[1] - len(mismatch)
        numbers = reference[:, :columns]
        sample = np.sort(numbers[:: max(count // 30, 1)], axis=0)
        self.centre = sample[len(sample) // 2]
        # Rows are dealt into groups, a layer at a time. Only the groups with the smallest minima are searched.
        self.depth = max(math.isqrt(count // _GROUPS_PER_LAYER), 1)
        self.groups = -(-count // self.depth)
        factors = np.zeros((columns + 1, self.depth * self.groups), dtype)
        factors[-1, count:] = np.finfo(dtype).max
        self.scale = 1.0
        self.longest = self._centre_rows(numbers, factors[:, :count])
        if not 1e-6 < self.longest < 1e12:  # keep squares within float32
            self.scale = max([np.abs(numbers).max(initial=0), *mismatch]) or 1.0
            self.longest = self._centre_rows(numbers, factors[:, :count])
        self.layers = factors.reshape(columns + 1, self.depth, self.groups).transpose(1, 0, 2)
        codes = np.zeros((len(mismatch), self.depth * self.groups), np.int32)
        codes[:, :count] = reference[:, columns:].T
        self.codes = codes.reshape(len(mismatch), self.depth, 1, self.groups)

    def _centre_rows(self, numbers: Floats, factors: Floats) -> float:
        """Fill `factors` with the centred rows and their squared lengths. Gives a bound on those lengths."""
        centred = factors[:-1]
        with np.errstate(over="ignore"):
            if self.scale == 1:
                np.subtract(numbers.T, self.centre[:, None], out=centred)
            else:
                np.divide((numbers - self.centre).T, self.scale, out=centred)
        np.einsum("ij,ij->j", centred, centred, out=factors[-1])
        return math.sqrt(factors[-1].max()) + math.hypot(*self.mismatch) / self.scale

    def propose(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        columns = len(self.centre)
        centred = queries[:, :columns] - self.centre
        # Moving a far query nearer keeps its products within float32, and can only lower the floor.
        farthest = _FARTHEST_QUERY * float(self.scale)
        centred.clip(-farthest, farthest, out=centred)
        if self.scale != 1:
            centred /= self.scale
        extended = np.empty((len(queries), columns + 1), self.dtype)
        extended[:, -1] = 1
        np.multiply(centred, -2, out=extended[:, :-1])
        candidates, worst = np.empty((len(queries), width), np.int64), np.empty(len(queries))
        size = max(_PAIRS_IN_A_BLOCK // len(self.reference), _FEWEST_IN_A_BLOCK + columns // 2)
        room = np.empty(min(size, len(queries)) * self.depth * self.groups, self.dtype)
        for start in range(0, len(queries), size):
            block = slice(start, start + size)
            scores = room[: len(extended[block]) * self.depth * self.groups].reshape(
                self.depth, -1, self.groups
            )
            np.matmul(extended[block], self.layers, out=scores)
            candidates[block], worst[block] = self._best(scores, queries[block, columns:], width)

        distances = self._distances(queries, candidates)
        order = distances.argsort(axis=1) + width * np.arange(len(queries))[:, None]

        squared_norms = np.einsum("ij,ij->i", centred, centred)
        rough = worst + squared_norms
        norms = np.sqrt(squared_norms)
        reach = norms + np.minimum(
            norms + np.sqrt(np.abs(rough)), self.longest
        )  # |q| + |r|, for any r so near
        precision = np.finfo(self.dtype)
        error = (queries.shape[1] + 4) * (float(precision.eps) * reach**2 + float(precision.tiny))
        return (
            candidates.take(order),
            distances.take(order),
            np.sqrt(np.maximum(rough - error, 0)) * self.scale,
        )

    def _distances(self, queries: Floats, candidates: Ints) -> Floats:
        squares, columns = np.empty(candidates.shape), len(self.centre)
        size = max(_CELLS_IN_CACHE // max(candidates.shape[1] * queries.shape[1], 1), 1)
        for start in range(0, len(queries), size):
            block = slice(start, start + size)
            offsets = rows_of(self.reference, candidates[block].T)
            offsets -= queries[block]
            if self.mismatch:
                offsets[:, :, columns:] = (offsets[:, :, columns:] != 0) * np.array(self.mismatch)
            squares[block] = np.einsum("jik,jik->ij", offsets, offsets)
        return np.sqrt(squares, out=squares)

    def _best(self, scores: Floats, levels: Floats, width: int) -> tuple[Ints, Floats]:
        """The rows with the lowest scores, and the highest of those scores."""
        for penalty, codes, asked in zip(self.mismatch, self.codes, levels.T, strict=True):
            differs = asked.astype(np.int32)[:, None] != codes
            scores += differs * self.dtype((penalty / self.scale) ** 2)
        if self.depth == 1:
            return _smallest(scores[0], width)
        groups, _ = _smallest(scores.min(axis=0), min(width, self.groups))
        row = np.arange(len(groups))[:, None]
        members = scores.reshape(self.depth, -1).take(groups + row * self.groups, axis=1)
        best, worst = _smallest(members.transpose(1, 0, 2).reshape(len(groups), -1), width)
        layer = best // groups.shape[1]
        return groups[row, best - layer * groups.shape[1]] + layer * self.groups, worst

    def more_precise(self) -> Proposer:
        return self if self.dtype is np.float64 else Products(self.reference, np.float64, self.mismatch)


def _smallest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """The positions of the `count` smallest values in each row, and the largest of those. Spoils `values`."""
    row = np.arange(len(values))
    if count > min(_MOST_PASSES, values.shape[1] // 12):
        positions = values.argpartition(count - 1, axis=1)[:, :count]
        return positions, values[row, positions[:, -1]]
    # On a long row, one partition takes as long as dozens of passes for the minimum.
    taken, cells, starts = np.empty((count, len(values)), np.int64), values.reshape(-1), row * values.shape[1]
    for turn in range(count):
        if turn:
            cells[starts + taken[turn - 1]] = np.inf
        cells.reshape(values.shape).argmin(axis=1, out=taken[turn])
    return taken.T, cells[starts + taken[-1]]
