"""The isolation forest: grown by scikit-learn, and kept as plain arrays."""

import math
from typing import Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads
from tidyimb.models.anomaly.detector import Detector, NormalModel
from tidyimb.models.engine import Arguments, setting
from tidyimb.models.trees.growing import Tree, TreeSettings, tree_seed

_CELLS_IN_A_BLOCK = 1 << 16  # few enough to stay in the CPU's cache


@saved_as("engine.isolation_trees")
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
    def of(cls, trees: list[Tree]) -> Self:
        def joined(name: str) -> Any:
            return np.concatenate([getattr(tree, name) for tree in trees])

        sizes = np.array([tree.node_count for tree in trees])
        roots, rows = sizes.cumsum() - sizes, joined("n_node_samples")
        pairs = np.array([joined("children_left"), joined("children_right")])
        depths = np.concatenate([tree.compute_node_depths() for tree in trees]) - 1
        return cls(
            roots=roots,
            columns=joined("feature").clip(min=0),
            thresholds=joined("threshold"),
            children=np.where(pairs < 0, np.arange(len(rows)), pairs + roots.repeat(sizes)).T.ravel(),
            path_lengths=(depths + _mean_path(rows)) / _mean_path(rows[:1]),
            depth=max(tree.max_depth for tree in trees),
        )

    def scores(self, x: Floats) -> Floats:
        blocks = row_blocks(len(x), len(self.roots), _CELLS_IN_A_BLOCK)
        return np.concatenate(in_threads(self._score_block, [x[rows] for rows in blocks]))

    def _score_block(self, x: Floats) -> Floats:
        values = x.astype(np.float32).ravel()  # as the trees saw them
        starts = np.arange(len(x))[:, None] * x.shape[1]
        nodes = np.tile(self.roots, (len(x), 1))
        for _ in range(self.depth):
            goes_right = values.take(starts + self.columns.take(nodes)) > self.thresholds.take(nodes)
            nodes = self.children.take(2 * nodes + goes_right)
        return np.asarray(np.exp2(-self.path_lengths.take(nodes).mean(axis=1)))

    def describe(self) -> str:
        return f"{pluralize(len(self.roots), 'tree')}, at most {self.depth} deep."


class SklearnIsolation(Detector):
    name = "sklearn"
    library = "scikit-learn"
    imports = SKLEARN
    releases_gil = True

    def learn(self, x: Floats, arguments: Arguments, seed: int) -> IsolationTrees:
        trees = int(setting(arguments, "trees", 100))
        sample_size = min(int(setting(arguments, "sample_size", 256)), len(x))
        check_size(2 * trees * sample_size, 10, "Ask for fewer trees, or a smaller sample_size.")
        settings = TreeSettings(depth=math.ceil(math.log2(max(sample_size, 2))), mtry=1, random_cuts=True)
        # With one random cut to choose from, the outcome only has to differ, so that no node looks finished.
        y = np.arange(sample_size, dtype=np.float64)

        def grow(random: np.random.Generator) -> Tree:
            sample = x[random.choice(len(x), sample_size, replace=False)].astype(np.float32)
            return settings.tree(sample, y, None, tree_seed(random), has_missing=False)

        return IsolationTrees.of(in_threads(grow, np.random.default_rng(seed).spawn(trees)))


def _mean_path(rows: Ints) -> Floats:
    """How many more splits would isolate one of this many rows, on average (Liu, Ting and Zhou, 2008)."""
    many = np.maximum(rows, 3)
    return np.where(rows > 2, 2 * (np.log(many - 1) + np.euler_gamma - (many - 1) / many), rows - 1)
