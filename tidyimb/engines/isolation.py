"""The isolation forest: grown by scikit-learn, and kept as plain arrays."""

from typing import Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.core.text import counted
from tidyimb.core.threads import in_threads, thread_count
from tidyimb.engines.base import Arguments, setting
from tidyimb.engines.detector import Detector, NormalModel

_CELLS_AT_ONCE = 1 << 16
_ROWS_WORTH_THREADS = 10_000


@attrs.frozen(eq=False)
class IsolationTrees(NormalModel):
    """The nodes of all trees, end to end. A leaf is its own child, so every walk can take `depth` steps."""

    roots: Ints
    columns: Ints
    thresholds: Floats
    children: Ints  # the left and the right one of each node in turn
    path_lengths: Floats  # relative to the mean for a tree of this size
    depth: int

    @classmethod
    def of(cls, forest: Any) -> Self:
        trees = [estimator.tree_ for estimator in forest.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
        lengths = [tree.compute_node_depths() - 1 + _mean_path(tree.n_node_samples) for tree in trees]
        return cls(
            roots=roots,
            columns=np.concatenate([tree.feature for tree in trees]).clip(min=0),
            thresholds=np.concatenate([tree.threshold for tree in trees]),
            children=np.concatenate(children).ravel(),
            path_lengths=np.concatenate(lengths) / _mean_path(np.array(forest.max_samples_)),
            depth=max(tree.max_depth for tree in trees),
        )

    def scores(self, x: Floats) -> Floats:
        rows = max(_CELLS_AT_ONCE // len(self.roots), 1)
        blocks = [x[start : start + rows] for start in range(0, len(x), rows)]
        return np.concatenate(in_threads(self._score_block, blocks))

    def _score_block(self, x: Floats) -> Floats:
        values = x.astype(np.float32).ravel()  # as the trees saw them
        starts = np.arange(len(x))[:, None] * x.shape[1]
        nodes = np.tile(self.roots, (len(x), 1))
        for _ in range(self.depth):
            goes_right = values.take(starts + self.columns.take(nodes)) > self.thresholds.take(nodes)
            nodes = self.children.take(2 * nodes + goes_right)
        return np.asarray(np.exp2(-self.path_lengths.take(nodes).mean(axis=1)))

    def describe(self) -> str:
        return f"{counted(len(self.roots), 'tree')}, at most {self.depth} deep."


class SklearnIsolation(Detector):
    name = "sklearn"
    library = "scikit-learn"
    releases_gil = True

    def learn(self, x: Floats, arguments: Arguments, seed: int) -> IsolationTrees:
        from sklearn.ensemble import IsolationForest

        trees = int(setting(arguments, "trees", 100))
        sample_size = min(int(setting(arguments, "sample_size", 256)), len(x))
        check_size(2 * trees * sample_size, 10, "Ask for fewer trees, or a smaller sample_size.")
        threads = thread_count() if len(x) >= _ROWS_WORTH_THREADS else 1
        forest = IsolationForest(
            n_estimators=trees, max_samples=sample_size, n_jobs=threads, random_state=seed
        )
        return IsolationTrees.of(forest.fit(x))


def _mean_path(rows: Ints) -> Floats:
    """How many more splits would isolate one of this many rows, on average (Liu, Ting and Zhou, 2008)."""
    many = np.maximum(rows, 3)
    return np.where(rows > 2, 2 * (np.log(many - 1) + np.euler_gamma - (many - 1) / many), rows - 1)
