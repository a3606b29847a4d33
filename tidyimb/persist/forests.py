"""scikit-learn's trees as plain arrays, and back."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints
from tidyimb.persist.errors import require
from tidyimb.persist.limits import MAX_FOREST_WIDTH, check_limit

_LEAF, _UNDEFINED = -1, -2  # scikit-learn's marks for a leaf's children, and for its split


@attrs.frozen(eq=False)
class Forest:
    """The nodes of all trees, end to end. Only what predicts is kept, and not how many rows a node had."""

    width: int
    sizes: NDArray[Any]  # the number of nodes in each tree
    columns: NDArray[Any]  # for each node; negative for a leaf
    left: NDArray[Any]  # this and the next three for each split; children count from their tree's root
    right: NDArray[Any]
    thresholds: Floats  # a value that is at most this goes left
    missing_left: NDArray[Any]
    values: Floats  # a row for each leaf

    @classmethod
    def of(cls, trees: Sequence[Any]) -> Self:
        parts: list[tuple[NDArray[Any], ...]] = []
        for tree in trees:
            columns = tree.feature.astype(np.int32)
            (splits,), (leaves,) = (columns >= 0).nonzero(), (columns < 0).nonzero()
            parts.append(
                (
                    columns,
                    tree.children_left[splits].astype(np.int32),
                    tree.children_right[splits].astype(np.int32),
                    tree.threshold[splits],
                    tree.missing_go_to_left[splits].astype(bool),
                    tree.value[:, :, 0].take(leaves, axis=0),
                )
            )
        sizes = np.array([tree.node_count for tree in trees], np.int32)
        return cls(int(trees[0].n_features), sizes, *map(np.concatenate, zip(*parts, strict=True)))

    def __attrs_post_init__(self) -> None:
        check_limit(self.width, MAX_FOREST_WIDTH, "columns in a forest")

    def trees(self) -> list[Any]:
        splits, leaves = self._checked_positions()
        ends = np.append(0, np.cumsum(self.sizes, dtype=np.int64))
        spans = zip(*(pairwise(at.tolist()) for at in (ends, splits.searchsorted(ends))), strict=True)
        trees, compiled = [], compiler(self.width, self.values.shape[1])
        for (start, end), (first, last) in spans:  # tree by tree, so that the work stays in the cache
            own, size = splits[first:last] - start, end - start
            values = np.zeros((size, self.values.shape[1], 1))
            values[leaves[start - first : end - last] - start, :, 0] = self.values[start - first : end - last]
            plain = PlainTree(
                n_features=self.width,
                feature=self.columns[start:end],
                children_left=_scatter(self.left[first:last], own, size, _LEAF),
                children_right=_scatter(self.right[first:last], own, size, _LEAF),
                threshold=_scatter(self.thresholds[first:last], own, size, _UNDEFINED),
                missing_go_to_left=_scatter(self.missing_left[first:last], own, size, 0),
                value=values,
            )
            trees.append(compiled(plain))
        return trees

    def _checked_positions(self) -> tuple[Ints, Ints]:
        """The positions of the splits and the leaves. Compiled code follows children and columns without looking."""
        whole = (self.sizes, self.columns, self.left, self.right)
        require(
            all(part.ndim == 1 and part.dtype == np.int32 for part in whole), "a forest has the wrong types"
        )
        require(len(self.sizes) and self.sizes.min() > 0, "a tree has no nodes")
        require(self.sizes.sum(dtype=np.int64) == len(self.columns), "a forest has the wrong number of nodes")
        require(type(self.width) is int and self.columns.max() < self.width, "a split has no such column")
        splits, leaves = np.flatnonzero(self.columns >= 0), np.flatnonzero(self.columns < 0)
        of_splits = (self.left, self.right, self.thresholds, self.missing_left)
        require(
            all(part.shape == splits.shape for part in of_splits), "a forest has the wrong number of splits"
        )
        require(
            self.values.size and self.values.ndim == 2 and len(self.values) == len(leaves),
            "a leaf has no value",
        )
        roots = np.cumsum(self.sizes, dtype=np.int64) - self.sizes
        counts = np.diff(splits.searchsorted(roots), append=len(splits))
        own, sizes = splits - roots.repeat(counts), self.sizes.repeat(counts)
        for children in (self.left, self.right):  # a child comes after its parent, so every walk ends
            require(((own < children) & (children < sizes)).all(), "a split has no such child")
        return splits, leaves


@attrs.frozen(eq=False)
class PlainTree:
    """What predictions use of scikit-learn's tree, under its names."""

    n_features: int
    feature: NDArray[Any]
    children_left: NDArray[Any]
    children_right: NDArray[Any]
    threshold: Floats
    missing_go_to_left: NDArray[Any]
    value: Floats

    @property
    def node_count(self) -> int:
        return len(self.feature)

    def apply(self, x: Floats) -> Ints:
        """The leaf of each row."""
        nodes, rows = np.zeros(len(x), np.int64), np.arange(len(x))
        while len(rows := rows[self.feature[nodes[rows]] >= 0]):
            at = nodes[rows]
            values = x[rows, self.feature[at]]
            goes_left = np.where(np.isnan(values), self.missing_go_to_left[at], values <= self.threshold[at])
            nodes[rows] = np.where(goes_left, self.children_left[at], self.children_right[at])
        return nodes


def _scatter(values: NDArray[Any], positions: Ints, size: int, filler: int) -> NDArray[Any]:
    scattered = np.full(size, filler, values.dtype)
    scattered[positions] = values
    return scattered


@lru_cache(maxsize=16)
def compiler(width: int, outputs: int) -> Callable[[PlainTree], Any]:
    """A function that turns a plain tree into scikit-learn's, which is walked several times as fast.

    Its constructor and nodes are private and change between releases, so they are copied from a stump that the
    installed release grows. If the result fails or sends a row the wrong way, trees stay plain.
    """
    rows = np.zeros((4, width), np.float32)
    rows[:, 0] = 0, 1, 0.5, np.nan
    try:
        from sklearn.tree import DecisionTreeRegressor

        stump = DecisionTreeRegressor(random_state=0).fit(rows[:2], rows[:2, :1].repeat(outputs, axis=1))
        kind, arguments, state = stump.tree_.__reduce__()
        compiled = partial(_to_sklearn_tree, kind, arguments, state)
        probes = [_stump(width, outputs, missing_left) for missing_left in (False, True)]
        if all((compiled(probe).apply(rows) == probe.apply(rows)).all() for probe in probes):
            return compiled
    except Exception:  # there is no telling how a private interface will fail
        pass
    return lambda plain: plain


def _to_sklearn_tree(kind: Any, arguments: tuple[Any, ...], stump: dict[str, Any], plain: PlainTree) -> Any:
    nodes = stump["nodes"].take(plain.feature < 0)  # its first node is a split, and its second a leaf
    nodes["left_child"], nodes["right_child"] = plain.children_left, plain.children_right
    nodes["feature"], nodes["threshold"] = plain.feature, plain.threshold
    nodes["missing_go_to_left"] = plain.missing_go_to_left
    sizes = dict.fromkeys(("node_count", "max_depth"), len(nodes))  # the depth only sizes a buffer
    tree = kind(*arguments)
    tree.__setstate__({**stump, **sizes, "nodes": nodes, "values": plain.value})
    return tree


def _stump(width: int, outputs: int, missing_left: bool) -> PlainTree:
    nodes = [0, _UNDEFINED, _UNDEFINED], [1, _LEAF, _LEAF], [2, _LEAF, _LEAF], [0.5, 0, 0], [missing_left] * 3
    columns, left, right, thresholds, missing = map(np.array, nodes)
    return PlainTree(width, columns, left, right, thresholds, missing, np.zeros((3, outputs, 1)))
