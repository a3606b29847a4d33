"""The "ranger" and "randomForest" engines, and the balanced random forest, on scikit-learn's trees."""

import math
from typing import ClassVar, Literal

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, has_copies, other_rows, rows_by_code
from tidyimb.core.checks import COUNT, FLAG, Number, OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.threads import thread_count
from tidyimb.models.engine import Arguments, Engine, Problem, setting
from tidyimb.models.trees.growing import (
    Draw,
    Grower,
    Grown,
    Growth,
    Tree,
    TreesFit,
    for_each_tree,
    leaf_values,
    row_sampler,
    tree_seed,
)
from tidyimb.models.trees.inputs import SHARE, THREADS, Checks, check_given, columns_to_try, warn_unless_split
from tidyimb.numerics.copies import merged_copies

TREES = 500
# Of the columns that a split tries, in the rows of one tree.
_CELLS_WORTH_THREADS = 300  # with fewer, threads mostly wait for Python
_CELLS_WORTH_WEIGHTS = 1_000  # with fewer, scikit-learn takes longer to check weights than to sort repeats

_RANGER_GROWTH: Checks = {
    "importance": OneOf("none", "impurity", "permutation"),
    "max_depth": Number(at_least=0, at_most=1_000_000, whole=True),
    "min_bucket": COUNT,
    "num_threads": THREADS,
    "probability": FLAG,
    "respect_unordered_factors": OneOf("ignore", "order", True, False),
    "splitrule": OneOf("gini", "variance", "extratrees"),
    "verbose": FLAG,
    "keep_inbag": FLAG,
}


class Ranger(Engine):
    name = "ranger"
    library = "scikit-learn"
    imports = SKLEARN
    checks: ClassVar[Checks] = {**_RANGER_GROWTH, "replace": FLAG, "sample_fraction": SHARE}
    arguments: tuple[str, ...] = tuple(checks)
    nominal = "codes"
    missing: Literal["refuse", "drop", "allow"] = "allow"
    takes_weights = True
    memorises = True
    is_random = True
    releases_gil = True

    def check(self, arguments: Arguments) -> None:
        check_given(arguments, self.checks)

    def size_argument(self, arguments: Arguments) -> str | None:
        return "trees"

    def fit(self, problem: Problem, arguments: Arguments) -> TreesFit:
        columns = problem.x.shape[1]
        votes = bool(problem.classes) and not setting(arguments, "probability", True)
        largest_unsplit = setting(arguments, "min_n", 1 if votes else 10 if problem.classes else 5)
        growth = Growth(
            min_split=int(largest_unsplit) + 1,
            min_leaf=int(setting(arguments, "min_bucket", 1)),
            depth=int(setting(arguments, "max_depth", 0)) or None,
            mtry=columns_to_try(arguments, columns, math.sqrt(columns)),
            random_cuts=arguments.get("splitrule") == "extratrees",
        )
        grower = Grower.of(
            problem, order_levels=arguments.get("respect_unordered_factors") in ("order", True)
        )
        draw, stand_ins = self.sampler(problem, arguments), _stand_ins(problem, growth)

        mtry = growth.mtry or columns

        def tree_on(drawn: Ints, seed: int) -> Tree:
            if len(drawn) * mtry < _CELLS_WORTH_WEIGHTS:
                return grower.grow(growth, drawn, None, seed)
            counts = np.bincount(drawn)
            distinct = _for_distinct_rows(growth, np.count_nonzero(counts) / len(drawn))
            if stand_ins is not None:
                counts = np.bincount(stand_ins[: len(counts)], counts)
            rows = np.flatnonzero(counts > 0)
            return grower.grow(distinct, rows, counts[rows].astype(np.float64), seed)

        def grow(random: np.random.Generator) -> Grown:
            drawn = draw(random)
            tree = tree_on(drawn, tree_seed(random))
            if votes:
                _turn_into_votes(tree)
            if arguments.get("importance") == "permutation":
                return tree, _error_added_by_shuffling(grower, tree, other_rows(drawn, len(grower.x)), random)
            return tree, grower.impurity_removed(tree)

        trees = int(setting(arguments, "trees", TREES))
        is_small = len(problem.y) * mtry < _CELLS_WORTH_THREADS
        threads = int(setting(arguments, "num_threads", 1 if is_small else thread_count()))
        grown = for_each_tree(grow, trees, problem.seed, threads)
        warn_unless_split(any(tree.node_count > 1 for tree, _ in grown))
        return grower.average(grown)

    def sampler(self, problem: Problem, arguments: Arguments) -> Draw:
        """What draws the rows for one tree."""
        replace, rows, weights = setting(arguments, "replace", True), len(problem.y), problem.weights
        size = max(int(rows * setting(arguments, "sample_fraction", 1 if replace else 0.632)), 1)
        if weights is not None and size == rows and not replace:
            raise ArgumentError(
                "Case weights are chances of being drawn, so they do nothing with replace=False and "
                "sample_fraction=1. Lower sample_fraction."
            )
        return row_sampler(rows, size, weights, replace=replace)


class RandomForest(Ranger):
    """The same forest, with the defaults of R's randomForest."""

    name = "randomForest"
    checks: ClassVar[Checks] = {"importance": FLAG, "replace": FLAG}
    arguments = tuple(checks)
    missing = "refuse"
    takes_weights = False

    def fit(self, problem: Problem, arguments: Arguments) -> TreesFit:
        columns = problem.x.shape[1]
        translated = {
            "mtry": setting(arguments, "mtry", math.sqrt(columns) if problem.classes else columns / 3),
            "probability": False,
            "importance": "permutation" if arguments.get("importance") else "impurity",
            "respect_unordered_factors": "order",
        }
        return super().fit(problem, {**arguments, **translated})


class BalancedRanger(Ranger):
    """Each tree sees a bootstrap of each class, of the rarest one's size (Chen, Liaw and Breiman, 2004)."""

    modes = ("classification",)
    checks: ClassVar[Checks] = _RANGER_GROWTH
    arguments = tuple(checks)
    takes_weights = False

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return np.ones(len(problem.classes))

    def fit(self, problem: Problem, arguments: Arguments) -> TreesFit:
        return super().fit(problem, {**arguments, "min_n": setting(arguments, "min_n", 1)})

    def sampler(self, problem: Problem, arguments: Arguments) -> Draw:
        groups = rows_by_code(problem.codes, len(problem.classes))
        size = min(map(len, groups))
        return lambda random: np.concatenate([random.choice(rows, size) for rows in groups])


def _stand_ins(problem: Problem, growth: Growth) -> Ints | None:
    """No split parts the copies of a row, so a few can carry the weight of all: enough to pass any node size."""
    enough = max(growth.min_split, 2 * growth.min_leaf)
    if not has_copies(problem.x, enough):
        return None
    return merged_copies(np.column_stack([problem.x, problem.y]), enough)


def _for_distinct_rows(growth: Growth, share: float) -> Growth:
    """R's node sizes count a row as often as it was drawn, and scikit-learn's count it once."""
    return attrs.evolve(
        growth, min_split=round(growth.min_split * share), min_leaf=round(growth.min_leaf * share)
    )


def _turn_into_votes(tree: Tree) -> None:
    """A leaf gives all to its largest class. A tie shares the vote."""
    shares = tree.value[:, :, 0]
    if tree.n_outputs == 1:
        shares[:] = (np.sign(shares - 0.5) + 1) / 2
    else:
        winners = shares == shares.max(axis=1, keepdims=True)
        shares[:] = winners / winners.sum(axis=1, keepdims=True)


def _error_added_by_shuffling(
    grower: Grower, tree: Tree, unseen: Ints, random: np.random.Generator
) -> Floats:
    """For each column, on the rows that the tree did not see."""
    x, y, added = grower.x[unseen], grower.y[unseen], np.zeros(grower.x.shape[1])
    if not len(unseen):
        return added

    def error() -> float:
        misses = (y - leaf_values(tree, x)) * grower.targets.scale
        return float((misses**2 * (y if tree.n_outputs > 1 else 1)).sum() / len(y))  # on a row's own class

    before = error()
    for column in np.unique(tree.feature[tree.feature >= 0]):
        original = x[:, column].copy()
        x[:, column] = random.permutation(original)
        added[column] = error() - before
        x[:, column] = original
    return added
