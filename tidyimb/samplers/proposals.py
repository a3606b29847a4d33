"""Two fast ways to propose candidate neighbours: a k-d tree, and matrix products in blocks."""

import sys
import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.threads import in_threads, thread_count

_PAIRS_WORTH_A_TREE = 2e7  # below this, comparing every pair is quicker than importing scipy
_QUERIES_WORTH_BUILDING = 200
_MOST_TREE_COLUMNS = 50
_PAIRS_IN_A_BLOCK = 1 << 19
_FEWEST_IN_A_BLOCK = 48  # fewer queries than this make the matrix product wait on memory
_TRIAL_QUERIES = 24


class Proposer(Protocol):
    reference: Floats

    def propose(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        """`width` candidates per query by distance, their exact distances, and a floor under all others."""

    def more_precise(self) -> "Proposer": ...


def choose_proposer(reference: Floats, queries: Floats, k: int, mismatch: Sequence[float]) -> Proposer:
    pairs, columns = len(reference) * len(queries), reference.shape[1]
    has_trees = pairs > _PAIRS_WORTH_A_TREE or "scipy.spatial" in sys.modules
    if not mismatch and has_trees and columns <= 5 and len(queries) > _QUERIES_WORTH_BUILDING:
        return Tree(reference)
    if (
        mismatch
        or pairs < _PAIRS_WORTH_A_TREE
        or columns > _MOST_TREE_COLUMNS
        or len(queries) < 16 * _TRIAL_QUERIES
    ):
        return Products(reference, np.float32, mismatch)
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
        workers = thread_count() if len(queries) > 1_000 else 1
        distances, candidates = self.tree.query(queries, range(1, width + 1), p=self.power, workers=workers)
        return np.asarray(candidates, np.int64), np.asarray(distances), np.asarray(distances)[:, -1]

    def more_precise(self) -> Proposer:
        return self


class Products:
    """Ranks by |r|² - 2 q·r, which is fast but rough, so the floor allows for its rounding error."""

    def __init__(self, reference: Floats, dtype: type[np.floating], mismatch: Sequence[float] = ()) -> None:
        self.reference, self.dtype, self.mismatch = reference, dtype, mismatch
        count, columns = len(reference), reference.shape[1] - len(mismatch)
        numbers, self.codes = reference[:, :columns], np.ascontiguousarray(reference[:, columns:].T, np.int32)
        sample = np.sort(numbers[:: max(count // 30, 1)], axis=0)
        self.centre = sample[len(sample) // 2]
        extent = max(numbers.max(initial=0), -numbers.min(initial=0), *mismatch)
        self.scale = extent if extent > 1e12 or 0 < extent < 1e-6 else 1.0  # keeps squares within float32
        # Rows are dealt into groups, and only the groups with the smallest minima are searched.
        self.depth = max(int(np.sqrt(count) / 5), 1)
        self.groups = -(-count // self.depth)
        self.factors = np.zeros((columns + 1, self.depth * self.groups), dtype)
        centred = self.factors[:-1, :count]
        np.subtract(
            (numbers if self.scale == 1 else numbers / self.scale).T,
            self.centre[:, None] / self.scale,
            out=centred,
        )
        self.factors[-1, :count] = np.einsum("ij,ij->j", centred, centred)
        self.factors[-1, count:] = np.finfo(dtype).max

    def propose(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        size = max(
            _PAIRS_IN_A_BLOCK // max(len(self.reference), width * queries.shape[1]), _FEWEST_IN_A_BLOCK
        )
        if len(queries) * width > len(self.reference):  # candidates are fetched by row
            self.reference = np.ascontiguousarray(self.reference)
        blocks = [queries[start : start + size] for start in range(0, len(queries), size)]
        candidates, distances, floors = zip(*in_threads(lambda q: self._block(q, width), blocks), strict=True)
        return np.concatenate(candidates), np.concatenate(distances), np.concatenate(floors)

    def _block(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        columns = len(self.centre)
        centred = (queries[:, :columns] - self.centre) / self.scale
        extended = np.ones((len(queries), len(self.factors)), self.dtype)
        extended[:, :-1] = -2 * centred
        scores = extended @ self.factors
        for penalty, codes, asked in zip(self.mismatch, self.codes, queries[:, columns:].T, strict=True):
            differs = asked.astype(np.int32)[:, None] != codes
            scores[:, : len(codes)] += differs * self.dtype((penalty / self.scale) ** 2)

        row = np.arange(len(queries))[:, None]
        best_groups = _smallest(scores.reshape(len(queries), self.depth, self.groups).min(axis=1), width)
        members = (best_groups[:, :, None] + np.arange(self.depth) * self.groups).reshape(len(queries), -1)
        candidates = members[row, _smallest(scores[row, members], width)]

        offsets = self.reference[candidates]
        offsets -= queries[:, None, :]
        if self.mismatch:
            offsets[:, :, columns:] = (offsets[:, :, columns:] != 0) * np.array(self.mismatch)
        distances = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
        order = distances.argsort(axis=1)

        squared_norms = np.einsum("ij,ij->i", centred, centred)
        rough = scores[row, candidates].max(axis=1) + squared_norms
        reach = 2 * np.sqrt(squared_norms) + np.sqrt(np.abs(rough))
        precision = np.finfo(self.dtype)
        error = (queries.shape[1] + 4) * (float(precision.eps) * reach**2 + float(precision.tiny))
        return (
            candidates[row, order],
            distances[row, order],
            np.sqrt(np.maximum(rough - error, 0)) * self.scale,
        )

    def more_precise(self) -> Proposer:
        return self if self.dtype is np.float64 else Products(self.reference, np.float64, self.mismatch)


def _smallest(values: NDArray[np.floating], count: int) -> Ints:
    """The positions of the `count` smallest values in each row, in any order."""
    return values.argpartition(min(count, values.shape[1]) - 1, axis=1)[:, :count]
