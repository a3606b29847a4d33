"""Exact interventional Shapley values of a sum of trees, for players that may each own several columns.

Take a row, a background row and a leaf. A mix of the two reaches the leaf if it takes from the row each player on which
the background row fails a test of the path, and from the background each on which the row fails. If those are `a` and
`b` different players, each of the first gains `(a - 1)! b! / (a + b)!` of the leaf's value, and each other loses
`a! (b - 1)! / (a + b)!` (Lundberg et al., 2020). That depends only on the two sets of players, so it is worked out once
for all the rows, and all the background rows, that have the same set.
"""

import math
from functools import cache

import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.threads import in_threads, stop_if_asked, thread_count
from tidyimb.numerics.trees.arrays import Trees
from tidyimb.numerics.trees.leaf_shares import WORD, add_leaf_shares, longest_path

_ROWS_IN_A_BLOCK = 128, 2048
_VISITS_IN_A_CALL = 1 << 24  # of rows to leaves: few enough that Ctrl-C is soon seen


def is_within_reach(trees: Trees, players: int) -> bool:
    """Whether the players on any path are sure to fit in a word."""
    return players <= WORD or longest_path(trees.ends, trees.splits) <= WORD


def tree_shapley(trees: Trees, x: Floats, background: Floats, players: Ints, count: int) -> Floats:
    """An array by row, player and output. `players` has, for each column, a number below `count`."""
    arrays = trees.ends, trees.splits, trees.thresholds, trees.level_sides, trees.values
    longest = longest_path(trees.ends, trees.splits)
    parts = [_by_column(background[rows]) for rows in row_blocks(len(background), cells=2 * WORD)]

    def of_block(rows: slice) -> Floats:
        block, totals = _by_column(x[rows]), np.zeros((trees.values.shape[1], count, rows.stop - rows.start))
        step = max(_VISITS_IN_A_CALL * len(trees) // (len(trees.values) * max(totals.shape[2], WORD)), 1)
        for part in parts:
            for first in range(0, len(trees), step):
                stop_if_asked()
                last = min(first + step, len(trees))
                add_leaf_shares(block, part, players, *arrays, first, last, longest, _weights(), totals)
        return totals.T

    fewest, most = _ROWS_IN_A_BLOCK
    height = min(max(-(-len(x) // thread_count()), fewest), most)
    return np.concatenate(in_threads(of_block, row_blocks(len(x), cells=height))) / len(background)


def _by_column(x: Floats) -> Floats:
    return np.array(x.T, np.float64, order="C")


@cache
def _weights() -> Floats:
    """At `[a, b]`, the share of each of `a` players that a leaf needs, when it needs `b` others to be absent."""
    sizes = range(WORD + 1)
    return np.array([[1 / (a * math.comb(a + b, a)) if a else 0.0 for b in sizes] for a in sizes])
