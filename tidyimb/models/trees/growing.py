"""Growing a forest: its rows as ranks, and its trees in batches."""

from typing import TYPE_CHECKING, Any, Literal, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads
from tidyimb.models.engine import Problem
from tidyimb.models.trees.inputs import ExactColumns, Targets
from tidyimb.models.trees.sampling import Draw
from tidyimb.numerics.trees.arrays import COLUMN, NO_LEVELS, Trees

if TYPE_CHECKING:
    from tidyimb.numerics.trees.grower import Rules

KERNELS = ("tidyimb.numerics.trees.grower", "tidyimb.numerics.trees.walker")

_CELLS_IN_A_SPLIT = 3
# One call grows several small trees, so that threads seldom wait for Python.
_ROWS_IN_A_BATCH, _MOST_TREES_IN_A_BATCH = 1 << 15, 16


@attrs.frozen(eq=False)
class Grown:
    trees: Trees
    importances: Floats  # the impurity that each column's splits remove, with a row for each tree
    in_bag: NDArray[np.uint8]  # for each tree, a bit for each row


@attrs.frozen(eq=False)
class RankedRows:
    """One fit's rows, ready to grow trees on."""

    columns: ExactColumns
    targets: Targets
    x: Floats
    y: Floats  # a class's code, or a number of the targets' scale
    ranks: NDArray[np.uint32]  # a row for each column: from 1, with 0 for a missing value
    highest_ranks: Ints
    parted_levels: (
        Ints  # for each column, how many levels it has if they are to be parted at random, or else 0
    )

    @classmethod
    def of(cls, problem: Problem, factors: Literal["ignore", "order", "partition"]) -> Self:
        from tidyimb.numerics.trees.grower import MOST_PARTED_LEVELS

        columns, targets = (
            ExactColumns.learn(problem, order_levels=factors == "order"),
            Targets.exact(problem),
        )
        levels = np.array(problem.level_counts, np.int64)
        parted = levels * (levels <= MOST_PARTED_LEVELS) * (factors == "partition")
        x, y = np.asfortranarray(columns.convert(problem.x)), problem.y / targets.scale
        ranks = np.empty(x.T.shape, np.uint32)

        def rank(chosen: slice) -> None:
            order = x.T[chosen].argsort()  # missing values come last
            ordered = np.take_along_axis(x.T[chosen], order, 1)
            is_new = np.ones(order.shape, np.uint32)
            is_new[:, 1:] = ordered[:, 1:] > ordered[:, :-1]
            found = is_new.cumsum(axis=1, dtype=np.uint32) * ~np.isnan(ordered)
            np.put_along_axis(ranks[chosen], order, found, 1)

        in_threads(rank, row_blocks(len(ranks), len(x), 1 << 16))
        return cls(columns, targets, x, y, ranks, ranks.max(axis=1).astype(np.int64), parted)

    def grow(self, rules: "Rules", draw: Draw, trees: int, seed: int) -> Grown:
        """Each batch has a generator of its own, so neither the threads nor the number of trees change a tree."""

        def batch(numbers: slice) -> Grown:
            random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[numbers.start]))
            own_seed = int(random.integers(2**62))
            grown = self._batch(rules, np.array([draw(random) for _ in range(trees)[numbers]]), own_seed)
            check_size(  # only a grown tree tells how large they are
                int(grown.trees.ends[0, 1]) * trees,
                _CELLS_IN_A_SPLIT + grown.trees.values.shape[1],
                "Each row is a leaf of a tree. Ask for fewer trees, or a larger min_n.",
            )
            return grown

        size = min(_ROWS_IN_A_BATCH // len(self.y), _MOST_TREES_IN_A_BATCH)
        batches = in_threads(batch, row_blocks(trees, cells=size))
        return Grown(
            Trees.joined([each.trees for each in batches]),
            np.concatenate([each.importances for each in batches]),
            np.concatenate([each.in_bag for each in batches]),
        )

    def _batch(self, rules: "Rules", drawn: Ints, seed: int) -> Grown:
        from tidyimb.numerics.trees.grower import grow_trees

        (count, size), (width, height), classes = drawn.shape, self.ranks.shape, self.targets.classes
        most = count * min(size, height)  # memory that is never written to costs nothing
        ends, splits, thresholds = (
            np.zeros((count, 3), np.int64),
            np.empty((most, 4), np.int32),
            np.empty(most),
        )
        values, gains = np.zeros((most, classes if classes > 2 else 1)), np.zeros((count, width))
        in_bag = np.zeros((count, -(-height // 8)), np.uint8)
        rows = _read_only(self.x.T), self.ranks, self.highest_ranks, self.parted_levels > 0, self.y, drawn
        grow_trees(*rows, rules, seed, ends, splits, thresholds, values, gains, in_bag)
        used, leaves, _ = ends[-1]
        trees = Trees(
            width, ends, splits[:used].copy(), thresholds[:used].copy(), NO_LEVELS, values[:leaves].copy()
        )
        if self.parted_levels.any():
            trees = _with_level_sides(trees, self.parted_levels)
        # With two classes the Gini index is twice the variance of one.
        return Grown(trees, gains * 2 if classes == 2 else self.targets.squared(gains), in_bag)


def _with_level_sides(trees: Trees, level_counts: Ints) -> Trees:
    """Spell out the sets of levels, which the grower gives as the bits of a threshold."""
    columns, ends = trees.splits[:, COLUMN], trees.ends.copy()
    sizes = np.where(columns < 0, level_counts[np.where(columns < 0, ~columns, 0)], 0)
    starts = np.append(0, sizes.cumsum())
    split, ends[:, 2] = np.arange(len(sizes)).repeat(sizes), starts[ends[:, 0]]
    sides = trees.thresholds[split].astype(np.int64) >> (np.arange(len(split)) - starts[split]) & 1
    own_starts = starts[:-1] - np.append(0, ends[:-1, 2]).repeat(np.diff(ends[:, 0], prepend=0))
    thresholds = np.where(columns < 0, own_starts, trees.thresholds)
    return attrs.evolve(trees, ends=ends, thresholds=thresholds, level_sides=sides.astype(np.uint8))


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Numba would compile once for arrays that can be written to, and again for the others."""
    view = array.view()
    view.flags.writeable = False
    return view
