"""The loop that takes rows down trees. `Trees` describes the arrays."""

from typing import Any

import numpy as np

from tidyimb.numerics.trees.compiled import Kernel

Array = Any
u = np.uint64  # as an index, it spares Numba the test for a negative one


@Kernel
def add_leaf_values(
    x: Array,
    ends: Array,
    splits: Array,
    thresholds: Array,
    level_sides: Array,
    values: Array,
    first: int,
    last: int,
    skipped: Array,
    first_row: int,
    totals: Array,
    counts: Array,
) -> None:
    """Add each row's leaf in the trees from `first` to `last`, unless its bit in `skipped` is set.

    All rows take one step in turn. Their steps do not depend on each other, so the processor overlaps them.
    """
    height = len(x)
    walking, nodes = np.empty(height, np.int32), np.empty(height, np.int32)
    chosen = np.empty(height, np.int32)
    for tree in range(first, last):
        root = first_leaf = first_side = 0
        if tree:
            root, first_leaf, first_side = ends[tree - 1, 0], ends[tree - 1, 1], ends[tree - 1, 2]
        has_splits, count = ends[tree, 0] > root, 0
        for row in range(height):
            walking[u(count)] = chosen[u(count)] = row
            nodes[row] = 0 if has_splits else -1
            bit = first_row + row
            count += 1 - ((skipped[tree, u(bit >> 3)] >> (7 - (bit & 7))) & 1) if len(skipped) else 1
        left = count if has_splits else 0
        while left:
            still = 0
            for place in range(left):
                row = walking[place]
                node = u(root + nodes[u(row)])
                column = splits[node, 0]
                if column >= 0:
                    value = x[u(row), u(column)]
                    side = (value > thresholds[node]) + 2 * (value != value)
                else:
                    value = x[u(row), u(~column)]
                    position = first_side + thresholds[node] + value
                    side = level_sides[u(position)] if value >= 0 and position < ends[tree, 2] else 2
                child = splits[node, u(1 + side)]
                nodes[u(row)], walking[u(still)] = child, row
                still += child >= 0
            left = still
        for place in range(count):
            at = u(chosen[place])
            leaf = u(first_leaf + ~nodes[at])
            counts[at] += 1
            for output in range(values.shape[1]):
                totals[at, output] += values[leaf, output]
