"""Boosted trees in tidyimb's own arrays, which predict and load without the library that grew them."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.boosting.rounds import Losses, RoundsFit
from tidyimb.models.engine import RawPredictions
from tidyimb.models.trees.inputs import TreeColumns
from tidyimb.numerics.trees.arrays import COLUMN, Trees


@saved_as("engine.tree_sum")
@attrs.frozen(eq=False)
class TreeSum:
    """One margin: `start`, plus a leaf of each tree.

    A node's cover is how much of the training data reached it: rows for LightGBM, and hessians for xgboost.
    """

    start: float
    trees: Trees
    gains: Floats  # of each split
    split_covers: Floats
    leaf_covers: Floats

    def first(self, count: int) -> Self:
        trees = self.trees.between(0, count)
        splits, leaves = slice(len(trees.splits)), slice(len(trees.values))
        return type(self)(
            self.start, trees, self.gains[splits], self.split_covers[splits], self.leaf_covers[leaves]
        )

    def margins(self, x: Floats, counts: Sequence[int]) -> Floats:
        """A row for each of these rising numbers of trees."""
        means, _ = self.trees.means(x, counts)
        return np.asarray(self.start + means[:, :, 0] * np.array(counts)[:, None])

    @property
    def split_columns(self) -> Ints:
        return self.trees.split_columns


@attrs.frozen(eq=False)
class GrownTrees:
    """A library's trees for one margin, in which every split is still written as one on a number."""

    tree_sum: TreeSum
    on_levels: Bools  # for each split
    left_levels: list[Ints]  # for each split on levels, the codes that go left. All others go right.


def with_level_splits(
    grown: Sequence[GrownTrees], level_counts: Sequence[int]
) -> tuple[list[TreeSum], dict[int, Floats]]:
    """The finished trees, and the `ranks` by which their columns renumber levels.

    A split keeps a side for each level. Those that no split names become one, so that rare levels cost nothing.
    """
    columns = [each.tree_sum.split_columns[each.on_levels] for each in grown]
    is_named = {
        int(column): np.zeros(level_counts[column], bool) for column in np.unique(np.concatenate(columns))
    }
    for each, own in zip(grown, columns, strict=True):
        for column, codes in zip(own.tolist(), each.left_levels, strict=True):
            is_named[column][codes] = True
    ranks = {column: named.cumsum() * named for column, named in is_named.items()}
    sums = [_with_sides(each, own.tolist(), ranks) for each, own in zip(grown, columns, strict=True)]
    return sums, {column: rank.astype(np.float64) for column, rank in ranks.items()}


def _with_sides(grown: GrownTrees, columns: list[int], ranks: dict[int, Ints]) -> TreeSum:
    trees, on_levels = grown.tree_sum.trees, grown.on_levels
    counts = {column: int(rank.max()) + 1 for column, rank in ranks.items()}
    sizes = np.zeros(len(on_levels), np.int64)
    sizes[on_levels] = [counts[column] for column in columns]
    bounds = np.append(0, sizes.cumsum())
    check_size(
        int(bounds[-1]), 1, "Each split keeps a side for each level. Pool rare ones with step_other()."
    )
    sides = np.ones(bounds[-1], np.uint8)
    for first, column, codes in zip(bounds[:-1][on_levels], columns, grown.left_levels, strict=True):
        sides[first + ranks[column][codes]] = 0
    ends, splits = trees.ends.copy(), trees.splits.copy()
    ends[:, 2] = bounds[ends[:, 0]]
    splits[on_levels, COLUMN] = ~splits[on_levels, COLUMN]
    tree_starts = np.append(0, ends[:-1, 2]).repeat(np.diff(ends[:, 0], prepend=0))
    thresholds = np.where(on_levels, bounds[:-1] - tree_starts, trees.thresholds)
    return attrs.evolve(
        grown.tree_sum, trees=Trees(trees.width, ends, splits, thresholds, sides, trees.values)
    )


def additive_sums(sums: Sequence[TreeSum], columns: TreeColumns, classes: int, event: int) -> AdditiveForm:
    """With two classes, the one margin is the event's score, and the other class's is 0."""
    to_scores = np.eye(2)[[event]] if classes == 2 else np.eye(len(sums))
    trees = [(each.trees, row[None]) for each, row in zip(sums, to_scores, strict=True)]
    starts = np.array([each.start for each in sums])
    return AdditiveForm(classes > 0, starts @ to_scores, trees=trees, columns=columns)


@saved_as("engine.tree_sums")
@attrs.frozen(eq=False)
class TreeSumsFit(RoundsFit):
    columns: TreeColumns
    sums: list[TreeSum]  # one for each of three or more classes, and otherwise one
    tree_counts: Ints  # of each sum after each round, since a round may add no tree, or several
    classes: int
    event: int
    losses: Losses

    @property
    def rounds(self) -> int:
        return len(self.tree_counts)

    def predict(self, x: Floats) -> Floats:
        return self.evaluate_reduced(x, [self.rounds])[0].values

    def evaluate_reduced(self, x: Floats, sizes: Sequence[int]) -> list[RawPredictions]:
        converted, counts = self.columns.convert(x), [int(self.tree_counts[size - 1]) for size in sizes]
        margins = np.stack([each.margins(converted, counts) for each in self.sums], axis=2)
        return [RawPredictions(self.from_margins(each)) for each in margins]

    def additive_form(self) -> AdditiveForm:
        return additive_sums(self.sums, self.columns, self.classes, self.event)

    def reduced(self, size: int) -> "TreeSumsFit":
        sums = [each.first(int(self.tree_counts[size - 1])) for each in self.sums]
        return attrs.evolve(
            self, sums=sums, tree_counts=self.tree_counts[:size], losses=self.first_losses(size)
        )

    def importance(self) -> Floats:
        """Each column's share of the gain of all splits."""
        gains = np.sum([np.bincount(s.split_columns, s.gains, s.trees.width) for s in self.sums], axis=0)
        return np.asarray(gains / (gains.sum() or 1))

    def find_fault(self, width: int, classes: int) -> str | None:
        """What is wrong with a fit from a file, whose `Trees` have been checked."""
        counts = self.tree_counts
        if self.classes != classes or len(self.sums) != (classes if classes > 2 else 1):
            return "the booster has the wrong classes"
        if counts.dtype != np.int64 or counts.ndim != 1 or not len(counts) or counts.min() < 1:
            return "the booster miscounts its rounds"
        for each in self.sums:
            trees = each.trees
            if trees.width != width:
                return "the booster has the wrong columns"
            if (np.diff(counts) < 0).any() or counts[-1] != len(trees):
                return "the booster miscounts its rounds"
            if trees.values.shape[1] != 1 or not np.isfinite(np.append(trees.values, each.start)).all():
                return "a leaf of the booster has no value"
            sizes = (each.gains, len(trees.splits)), (each.split_covers, len(trees.splits))
            for values, size in (*sizes, (each.leaf_covers, len(trees.values))):
                if values.dtype != np.float64 or values.shape != (size,) or not np.isfinite(values).all():
                    return "a node of the booster has no gain or cover"
        return None
