"""Any number of trees, as flat arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import in_threads, stop_if_asked, thread_count

COLUMN, LEFT, RIGHT, MISSING = range(4)  # in a row of `splits`
NO_LEVELS = np.empty(0, np.uint8)

_ROWS_IN_A_BLOCK = 256, 32_768  # with more rows at once, a large tree is fetched from memory less often
_WALKS_IN_A_CALL = 1 << 21  # few enough that Ctrl-C is soon seen
_NONE_SKIPPED = np.empty((0, 0), np.uint8)


@saved_as("tree_arrays")
@attrs.frozen(eq=False)
class Trees:
    """The splits and leaves of all trees, end to end. Positions count from the start of their own tree.

    A child is the position of a later split, or `~position` of a leaf. A tree starts at its first split, or without
    any at its first leaf. Splits may share children: a surrogate is the `MISSING` child of the split that it stands in
    for.

    A value that is at most the split's threshold goes `LEFT`. A split on levels has `~column` instead, and as its
    threshold a position in `level_sides`, from which there is an entry for each level: 0 for left, 1 for right, and 2
    to be treated as missing.
    """

    width: int  # the number of columns
    ends: Ints  # for each tree, where its splits, its leaves and its level sides end
    splits: NDArray[np.int32]
    thresholds: Floats
    level_sides: NDArray[np.uint8]
    values: Floats  # a row for each leaf

    @classmethod
    def from_nodes(
        cls, width: int, sizes: Ints, columns: Ints, children: Ints, thresholds: Floats, values: Floats
    ) -> Self:
        """From trees that number their splits and leaves together, with `sizes` nodes each.

        A leaf's column is negative. `children` and `thresholds` are for each split, and `values` for each leaf.
        """
        is_split, lasts = columns >= 0, np.cumsum(sizes) - 1
        counts = np.column_stack([is_split.cumsum(), (~is_split).cumsum(), np.zeros(len(columns), np.int64)])
        ends, tree = counts[lasts], np.arange(len(sizes)).repeat(sizes)
        own = counts - 1 - np.vstack([[0, 0, 0], ends[:-1]])[tree]
        positions, roots = np.where(is_split, own[:, 0], ~own[:, 1]), (lasts + 1 - sizes)[tree[is_split]]
        splits = np.column_stack([columns[is_split], positions[roots[:, None] + children]]).astype(np.int32)
        return cls(width, ends, splits, thresholds, NO_LEVELS, np.ascontiguousarray(values))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        starts = np.cumsum([[0, 0, 0], *(part.ends[-1] for part in parts[:-1])], axis=0)
        ends = np.concatenate([part.ends + start for part, start in zip(parts, starts, strict=True)])
        names = ("splits", "thresholds", "level_sides", "values")
        return cls(
            parts[0].width, ends, *(np.concatenate([getattr(part, n) for part in parts]) for n in names)
        )

    def __len__(self) -> int:
        return len(self.ends)

    def between(self, first: int, last: int) -> Self:
        start, end = self.ends[first - 1] if first else np.zeros(3, np.int64), self.ends[last - 1]
        splits, leaves, sides = map(slice, start, end)
        arrays = self.splits[splits], self.thresholds[splits], self.level_sides[sides], self.values[leaves]
        return type(self)(self.width, self.ends[first:last] - start, *arrays)

    @property
    def split_columns(self) -> Ints:
        columns = self.splits[:, COLUMN].astype(np.int64)
        return np.where(columns < 0, ~columns, columns)

    def on_columns(self, columns: Ints) -> Self:
        """For an `x` of only these columns, which are sorted and include all that are split on."""
        splits, places = self.splits.copy(), columns.searchsorted(self.split_columns)
        splits[:, COLUMN] = np.where(splits[:, COLUMN] < 0, ~places, places)
        return attrs.evolve(self, width=len(columns), splits=splits)

    def mean(self, x: Floats) -> Floats:
        """For each row, the mean of its leaves' values."""
        found: Floats = self.means(x, [len(self)])[0][0]
        return found

    def means(
        self, x: Floats, sizes: Sequence[int], skipped: NDArray[np.uint8] = _NONE_SKIPPED
    ) -> tuple[Floats, Ints]:
        """For each of the rising `sizes`, each row's mean over that many first trees, and how many it is over.

        `skipped` has, for each tree, a bit for each row that is to pass it by, from `np.packbits`. Threads share out
        the rows and never the trees, so each sum is made in the same order.
        """
        from tidyimb.numerics.trees.walker import add_leaf_values

        if x.ndim != 2 or x.shape[1] != self.width:
            raise ValueError(f"the trees need {self.width} columns")
        totals = np.zeros((len(sizes), len(x), self.values.shape[1]))
        counts = np.zeros((len(sizes), len(x)), np.int64)
        arrays = self.ends, self.splits, self.thresholds, self.level_sides, self.values

        def walk(rows: slice) -> None:
            block = np.require(x[rows], np.float64, ["C", "W"])
            step = max(_WALKS_IN_A_CALL // max(len(block), 1), 1)
            for position, (done, size) in enumerate(pairwise([0, *sizes])):
                total, count = totals[position, rows], counts[position, rows]
                if position:
                    total[:], count[:] = totals[position - 1, rows], counts[position - 1, rows]
                for first in range(done, size, step):
                    stop_if_asked()
                    last = min(first + step, size)
                    add_leaf_values(block, *arrays, first, last, skipped, rows.start, total, count)

        fewest, most = _ROWS_IN_A_BLOCK
        height = min(
            max(-(-len(x) // thread_count()), fewest), most, max(2**22 // max(self.width, 1), fewest)
        )
        in_threads(walk, row_blocks(len(x), cells=height))
        with np.errstate(invalid="ignore"):  # a row that skipped every tree has no mean
            totals /= counts[:, :, None]
        return totals, counts

    def find_fault(self) -> str | None:
        """What is wrong with arrays from a file. Compiled code follows children and columns without looking."""
        layouts: list[tuple[NDArray[Any], type, int]] = [
            (self.ends, np.int64, 2),
            (self.splits, np.int32, 2),
            (self.thresholds, np.float64, 1),
            (self.level_sides, np.uint8, 1),
            (self.values, np.float64, 2),
        ]
        if type(self.width) is not int or not all(
            part.dtype == dtype and part.ndim == axes and part.flags.c_contiguous
            for part, dtype, axes in layouts
        ):
            return "a forest has the wrong types"
        if not len(self) or self.ends.shape[1] != 3 or self.splits.shape != (len(self.thresholds), 4):
            return "a forest has the wrong number of splits"
        sizes = np.diff(self.ends, axis=0, prepend=0)
        totals = [len(self.splits), len(self.values), len(self.level_sides)]
        if self.ends.min() < 0 or sizes.min() < 0 or self.ends[-1].tolist() != totals:
            return "a forest has the wrong number of nodes"
        if sizes[:, 1].min() < 1 or not self.values.size:
            return "a leaf has no value"
        columns = self.splits[:, COLUMN]
        if self.width < 1 or not ((-self.width <= columns) & (columns < self.width)).all():
            return "a split has no such column"
        splits, leaves, sides = (size.repeat(sizes[:, 0]) for size in sizes.T)
        own = np.arange(len(columns)) - (self.ends[:, 0] - sizes[:, 0]).repeat(sizes[:, 0])
        for child in self.splits[:, LEFT:].T:  # a child comes after its parent, so every walk ends
            if not np.where(child < 0, ~child < leaves, (own < child) & (child < splits)).all():
                return "a split has no such child"
        starts = self.thresholds[columns < 0]
        if self.level_sides.max(initial=0) > 2 or not ((starts >= 0) & (starts < sides[columns < 0])).all():
            return "a split has no such levels"
        return None
