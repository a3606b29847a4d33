"""Two ways to find candidate neighbours: a k-d tree, and matrix products in blocks."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks

_PAIRS_WORTH_A_TREE = 2e7  # below this, comparing every pair is quicker than importing SciPy
_QUERIES_WORTH_A_TREE = 500
_ROWS_WORTH_A_TREE = 320  # times 2 for each dimension that the rows fill
_MOST_TREE_COLUMNS = 50
_PAIRS_IN_A_BLOCK = 1 << 20
_FEWEST_IN_A_BLOCK = 16  # and more with many columns, or the matrix product would wait on memory
_FARTHEST_QUERY = 1e18
_GROUPS_PER_LAYER = 100  # there are about so many times more groups than layers


class CandidateFinder(Protocol):
    reference: Floats

    def candidates(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        """`width` candidates per query by distance, their exact distances, and a lower bound on all others."""

    def more_precise(self) -> "CandidateFinder": ...


def choose_finder(reference: Floats, queries: Floats, mismatch: Sequence[float]) -> CandidateFinder:
    """The one that is likely to be faster. Both lead to the same neighbours."""
    rows, columns = reference.shape
    brute_force = BruteForceFinder(reference, np.float32, mismatch)
    if (
        not mismatch
        and columns <= _MOST_TREE_COLUMNS
        and len(queries) > _QUERIES_WORTH_A_TREE
        and rows * len(queries) > _PAIRS_WORTH_A_TREE
        and rows > _ROWS_WORTH_A_TREE
        and rows > _ROWS_WORTH_A_TREE * 2 ** min(columns, _intrinsic_dimension(brute_force, queries))
    ):
        return KDTreeFinder(reference)
    return brute_force


def _intrinsic_dimension(finder: CandidateFinder, queries: Floats) -> float:
    """In d dimensions, twice as many neighbours lie within 2 ** (1 / d) times the distance."""
    _, distances, _ = finder.candidates(queries[:: len(queries) // 48], 17)
    near, far = distances[:, 8], distances[:, 16]
    growth = np.median(np.divide(far, near, out=np.ones(len(far)), where=near > 0))
    return 1 / math.log2(growth) if growth > 1 else math.inf


class KDTreeFinder:
    def __init__(self, reference: Floats, power: float = 2) -> None:
        from scipy.spatial import KDTree

        self.reference, self.power = reference, power
        self.tree: KDTree = KDTree(reference, leafsize=32, balanced_tree=False)

    def candidates(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        from scipy.spatial import KDTree

        # Queries that are near each other visit the same leaves, which are then still in cache.
        order = KDTree(queries, 32, balanced_tree=False).indices
        distances, candidates = np.empty((len(queries), width)), np.empty((len(queries), width), np.int64)
        distances[order], candidates[order] = self.tree.query(
            queries[order], range(1, width + 1), p=self.power
        )
        return candidates, distances, distances[:, -1]

    def more_precise(self) -> CandidateFinder:
        return self


class BruteForceFinder:
    """Ranks by |r|² - 2 q·r, which is fast but rough, so the lower bound allows for its rounding error."""

    def __init__(self, reference: Floats, dtype: type[np.floating], mismatch: Sequence[float] = ()) -> None:
        self.reference, self.dtype, self.mismatch = reference, dtype, mismatch
        count, columns = len(reference), reference.shape[1] - len(mismatch)
        numbers = reference[:, :columns]
        sample = np.sort(numbers[:: max(count // 30, 1)], axis=0)
        self.centre = sample[len(sample) // 2]
        # Row i is in group i % groups and layer i // groups. Only the groups with the smallest minima are searched.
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
            np.divide((numbers - self.centre).T, self.scale, out=centred)
        np.einsum("ij,ij->j", centred, centred, out=factors[-1])
        return math.sqrt(factors[-1].max()) + math.hypot(*self.mismatch) / self.scale

    def candidates(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        columns = len(self.centre)
        # Moving a far query nearer keeps its products within float32, and can only lower the bound.
        farthest = _FARTHEST_QUERY * float(self.scale)
        centred = (queries[:, :columns] - self.centre).clip(-farthest, farthest) / self.scale
        extended = np.column_stack([-2 * centred, np.ones(len(queries))]).astype(self.dtype)
        candidates, worst = np.empty((len(queries), width), np.int64), np.empty(len(queries))
        pairs = max(_PAIRS_IN_A_BLOCK, len(self.reference) * (_FEWEST_IN_A_BLOCK + columns // 2))
        for block in row_blocks(len(queries), len(self.reference), pairs):
            scores = extended[block] @ self.layers
            candidates[block], worst[block] = self._best(scores, queries[block, columns:], width)

        distances = self._distances(queries, candidates)
        order = distances.argsort(axis=1) + width * np.arange(len(queries))[:, None]

        squared_norms = np.einsum("ij,ij->i", centred, centred)
        rough = worst + squared_norms
        norms = np.sqrt(squared_norms)
        # A bound on |q| + |r|, for any reference row r that is so near.
        reach = norms + np.minimum(norms + np.sqrt(np.abs(rough)), self.longest)
        precision = np.finfo(self.dtype)
        error = (queries.shape[1] + 4) * (float(precision.eps) * reach**2 + float(precision.tiny))
        lower_bound = np.sqrt(np.maximum(rough - error, 0)) * self.scale
        return candidates.take(order), distances.take(order), lower_bound

    def _distances(self, queries: Floats, candidates: Ints) -> Floats:
        offsets, columns = self.reference[candidates.T], len(self.centre)
        offsets -= queries
        offsets[:, :, columns:] = (offsets[:, :, columns:] != 0) * np.array(self.mismatch)
        return np.asarray(np.sqrt(np.einsum("jik,jik->ij", offsets, offsets)))

    def _best(self, scores: Floats, levels: Floats, width: int) -> tuple[Ints, Floats]:
        """The rows with the lowest scores, and the highest of those scores."""
        for penalty, codes, asked in zip(self.mismatch, self.codes, levels.T, strict=True):
            differs = asked.astype(np.int32)[:, None] != codes
            scores += differs * self.dtype((penalty / self.scale) ** 2)
        groups, _ = _smallest_in_rows(scores.min(axis=0), min(width, self.groups))
        row = np.arange(len(groups))[:, None]
        members = scores.reshape(self.depth, -1).take(groups + row * self.groups, axis=1)
        best, worst = _smallest_in_rows(members.transpose(1, 0, 2).reshape(len(groups), -1), width)
        layer = best // groups.shape[1]
        return groups[row, best - layer * groups.shape[1]] + layer * self.groups, worst

    def more_precise(self) -> CandidateFinder:
        return (
            self if self.dtype is np.float64 else BruteForceFinder(self.reference, np.float64, self.mismatch)
        )


def _smallest_in_rows(values: Floats, count: int) -> tuple[Ints, Floats]:
    """The positions of the `count` smallest values in each row, and the largest of those."""
    positions = values.argpartition(count - 1, axis=1)[:, :count]
    return positions, values[np.arange(len(values)), positions[:, -1]]
