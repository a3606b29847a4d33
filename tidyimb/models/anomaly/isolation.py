"""The isolation forest: grown by scikit-learn, and kept as plain arrays."""

import math
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads
from tidyimb.models.anomaly.detector import Detector, NormalModel
from tidyimb.models.engine import Arguments, setting
from tidyimb.numerics.trees.arrays import Trees


@saved_as("engine.isolation_trees")
@attrs.frozen(eq=False)
class IsolationTrees(NormalModel):
    """The nodes of all trees, end to end. A leaf is its own child."""

    roots: Ints
    columns: Ints
    thresholds: Floats
    children: Ints  # the left and the right one of each node in turn
    path_lengths: Floats  # relative to the mean for a tree of this size
    depth: int

    @classmethod
    def of(cls, trees: list[Any]) -> Self:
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

    @cached_property
    def trees(self) -> Trees:
        pairs, sizes = self.children.reshape(-1, 2), np.diff(self.roots, append=len(self.columns))
        is_split = pairs[:, 0] != np.arange(len(pairs))
        left, right = (pairs - self.roots.repeat(sizes)[:, None])[is_split].T
        return Trees.from_nodes(
            int(self.columns.max()) + 1,
            sizes,
            np.where(is_split, self.columns, -1),
            np.column_stack([left, right, left]),
            self.thresholds[is_split],
            self.path_lengths[~is_split, None],
        )

    def scores(self, x: Floats) -> Floats:
        values = x[:, : self.trees.width].astype(np.float32)  # as the trees saw them
        return np.asarray(np.exp2(-self.trees.mean(values)[:, 0]))

    def describe(self) -> str:
        return f"{pluralize(len(self.roots), 'tree')}, at most {self.depth} deep."


class SklearnIsolation(Detector):
    name = "sklearn"
    library = "scikit-learn"
    imports = (*SKLEARN, "tidyimb.numerics.trees.walker")
    releases_gil = True

    def learn(self, x: Floats, arguments: Arguments, seed: int) -> IsolationTrees:
        from sklearn import config_context
        from sklearn.tree import ExtraTreeRegressor

        trees = int(setting(arguments, "trees", 100))
        sample_size = min(int(setting(arguments, "sample_size", 256)), len(x))
        check_size(2 * trees * sample_size, 10, "Ask for fewer trees, or a smaller sample_size.")
        depth = math.ceil(math.log2(max(sample_size, 2)))
        # With one random cut to choose from, the outcome only has to differ, so that no node looks finished.
        y = np.arange(sample_size, dtype=np.float64)

        def grow(random: np.random.Generator) -> Any:
            sample = x[random.choice(len(x), sample_size, replace=False)].astype(np.float32)
            learner = ExtraTreeRegressor(
                max_depth=depth, max_features=1, random_state=int(random.integers(2**31))
            )
            with config_context(skip_parameter_validation=True):
                return learner.fit(sample, y, check_input=False).tree_

        return IsolationTrees.of(in_threads(grow, np.random.default_rng(seed).spawn(trees)))


def _mean_path(rows: Ints) -> Floats:
    """How many more splits would isolate one of this many rows, on average (Liu, Ting and Zhou, 2008)."""
    many = np.maximum(rows, 3)
    return np.where(rows > 2, 2 * (np.log(many - 1) + np.euler_gamma - (many - 1) / many), rows - 1)
