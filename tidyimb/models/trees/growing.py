"""Growing scikit-learn's trees, and averaging them."""

import threading
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Self, TypeAlias

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads, stop_if_asked
from tidyimb.models.engine import EngineFit, Problem, RawPredictions
from tidyimb.models.trees.inputs import Targets, TreeColumns

Tree: TypeAlias = Any  # a scikit-learn estimator's `tree_`, which holds only arrays of nodes
Grown: TypeAlias = tuple[Tree, Floats]  # with the importance of each column
Draw: TypeAlias = Callable[[np.random.Generator], Ints]

_CELLS_IN_A_NODE = 8  # besides its values
_TREES_WORTH_SORTING = 10
_this_thread = threading.local()


@attrs.frozen(kw_only=True)
class TreeSettings:
    """When a tree stops growing, and how many columns a split tries."""

    min_split: int = 2
    min_leaf: int = 1
    depth: int | None = None
    mtry: int | None = None
    random_cuts: bool = False

    def tree(self, x: Floats, y: Floats, weights: Floats | None, seed: int, *, has_missing: bool) -> Tree:
        """`x` is float32."""
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        learner = DecisionTreeRegressor(
            splitter="random" if self.random_cuts else "best",
            max_depth=self.depth,
            min_samples_split=min(max(self.min_split, 2), len(x) + 1),
            min_samples_leaf=min(max(self.min_leaf, 1), len(x)),
            max_features=self.mtry,
            random_state=_legacy_generator(seed),
        )
        # Only its check of the input tells scikit-learn where values are missing. That check sums them.
        with config_context(skip_parameter_validation=True), np.errstate(over="ignore", invalid="ignore"):
            return learner.fit(x, y, weights, check_input=has_missing).tree_


@saved_as("engine.trees")
@attrs.frozen(eq=False)
class TreesFit(EngineFit):
    """The mean of one or more trees."""

    columns: TreeColumns
    targets: Targets
    trees: list[Tree]
    importances: Floats  # a row for each tree

    def predict(self, x: Floats) -> Floats:
        return self.evaluate_reduced(x, [len(self.trees)])[0].values

    def evaluate_reduced(self, x: Floats, sizes: Sequence[int]) -> list[RawPredictions]:
        """Each size adds to the sum of the previous one, so each tree is evaluated once."""

        def means_by_size(rows: Floats) -> Floats:
            total, means = leaf_values(self.trees[0], rows), []
            for done, size in pairwise([1, *sizes]):
                for tree in self.trees[done:size]:
                    total += leaf_values(tree, rows)
                means.append(total / size)
            return np.stack(means, axis=1)

        def sorted_by_leaf(rows: Floats) -> Floats:
            """Sort rows by leaf, for branch prediction."""
            order = self.trees[0].apply(rows).argsort()
            means = means_by_size(rows.take(order, axis=0))
            means[order] = means.copy()
            return means

        sorts = len(x) > 1 and sizes[-1] >= _TREES_WORTH_SORTING
        means = self.columns.predict_in_blocks(sorted_by_leaf if sorts else means_by_size, x)
        return [RawPredictions(self.targets.decode(means[:, position])) for position in range(len(sizes))]

    def importance(self) -> Floats:
        mean: Floats = self.importances.mean(axis=0)
        return mean

    def reduced(self, size: int) -> "TreesFit":
        return attrs.evolve(self, trees=self.trees[:size], importances=self.importances[:size])

    def describe(self) -> str:
        leaves = sum(tree.node_count + 1 for tree in self.trees) // 2
        if leaves == len(self.trees):
            return "No split was made, so every row gets the same prediction."
        return f"{pluralize(len(self.trees), 'tree')}, with {leaves:,} leaves in all."


@attrs.frozen(eq=False)
class Grower:
    """One fit's rows, ready to grow trees on."""

    columns: TreeColumns
    targets: Targets
    x: Floats
    y: Floats
    has_missing: bool

    @classmethod
    def of(cls, problem: Problem, *, order_levels: bool) -> Self:
        columns, targets = TreeColumns.learn(problem, order_levels=order_levels), Targets.learn(problem)
        x = columns.convert(problem.x)
        return cls(columns, targets, x, targets.encode(problem.y), bool(np.isnan(x).any()))

    def grow(self, settings: TreeSettings, rows: Ints | None, weights: Floats | None, seed: int) -> Tree:
        x, y = (
            (self.x, self.y) if rows is None else (self.x.T.take(rows, axis=1).T, self.y.take(rows, axis=0))
        )
        return settings.tree(x, y, weights, seed, has_missing=self.has_missing)

    def impurity_importance(self, tree: Tree) -> Floats:
        """By the splits on each column, summed over the rows."""
        per_row: Floats = tree.compute_feature_importances(normalize=False)
        return per_row * float(tree.weighted_n_node_samples[0] * self.targets.impurity_unit)

    def average(self, grown: list[Grown]) -> TreesFit:
        trees, importances = zip(*grown, strict=True)
        return TreesFit(self.columns, self.targets, list(trees), np.array(importances))


def leaf_values(tree: Tree, x: Floats) -> Floats:
    values: Floats = tree.value.take(tree.apply(x), axis=0)[:, :, 0]
    return values


def row_sampler(rows: int, size: int, weights: Floats | None, *, replace: bool = True) -> Draw:
    """A function that draws rows with probabilities in proportion to their weights, in no useful order."""
    probabilities = None if weights is None else weights / weights.sum()
    if not replace:
        return lambda random: random.choice(rows, size, replace, probabilities)
    if probabilities is None:
        return lambda random: random.integers(rows, size=size)
    limits = probabilities.cumsum()
    limits /= limits[-1]
    return lambda random: limits.searchsorted(np.sort(random.random(size)), "right")  # sorted is far quicker


def for_each_tree(
    grow: Callable[[np.random.Generator], Grown], trees: int, seed: int, threads: int
) -> list[Grown]:
    """Each tree has a generator of its own, so the number of threads changes nothing."""

    def checked(number: int) -> Grown:
        stop_if_asked()
        tree, importances = grow(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[number])))
        check_size(  # only a grown tree tells how large they are
            tree.node_count * trees,
            _CELLS_IN_A_NODE + tree.n_outputs,
            "Each row is a node of a tree. Ask for fewer trees, or a larger min_n.",
        )
        return tree, importances

    batches = row_blocks(trees, cells=-(-trees // threads))  # no more than `threads` can run at once
    grown = in_threads(lambda batch: [checked(number) for number in range(trees)[batch]], batches)
    return [each for batch in grown for each in batch]


def tree_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31))


def _legacy_generator(seed: int) -> np.random.RandomState:
    """Making one takes longer than growing a small tree, so each thread reseeds its own."""
    if not hasattr(_this_thread, "generator"):
        _this_thread.generator = np.random.RandomState()
    generator: np.random.RandomState = _this_thread.generator
    generator.seed(seed)
    return generator
