"""Checking saved trees, and reading those of format 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats
from tidyimb.numerics.trees.arrays import Trees
from tidyimb.persist.errors import require
from tidyimb.persist.limits import MAX_FOREST_WIDTH, check_limit


def check_trees(trees: Trees) -> None:
    fault = trees.find_fault()
    require(fault is None, str(fault))
    check_limit(trees.width, MAX_FOREST_WIDTH, "columns in a forest")


def from_format_1(
    width: int,
    sizes: NDArray[Any],
    columns: NDArray[Any],
    left: NDArray[Any],
    right: NDArray[Any],
    thresholds: Floats,
    missing_left: NDArray[Any],
    values: Floats,
) -> Trees:
    """It numbers each tree's splits and leaves together. A migration cannot convert that, since it sees no arrays."""
    whole = (sizes, columns, left, right)
    require(all(part.ndim == 1 and part.dtype == np.int32 for part in whole), "a forest has the wrong types")
    require(len(sizes) and sizes.min() > 0, "a tree has no nodes")
    require(sizes.sum(dtype=np.int64) == len(columns), "a forest has the wrong number of nodes")
    limits = sizes.repeat(sizes)[columns >= 0]
    of_splits = (left, right, thresholds, missing_left)
    require(all(part.shape == limits.shape for part in of_splits), "a forest has the wrong number of splits")
    children = np.column_stack([left, right, np.where(missing_left, left, right)])
    require(((children > 0) & (children < limits[:, None])).all(), "a split has no such child")
    trees = Trees.from_nodes(width, sizes, columns, children, thresholds, values)
    check_trees(trees)
    return trees
