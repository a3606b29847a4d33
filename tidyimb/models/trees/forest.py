"""The "ranger" and "randomForest" engines, and the balanced random forest, on scikit-learn's trees."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, has_duplicate_rows, other_rows, rows_by_code
from tidyimb.core.checks import COUNT, FLAG, Number, OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.threads import thread_count
from tidyimb.models.engine import Arguments, Engine, Problem, setting
from tidyimb.models.trees.growing import (
    Draw,
    Grower,
    Grown,
    Tree,
    TreeSettings,
    TreesFit,
    for_each_tree,
    leaf_values,
    row_sampler,
    tree_seed,
)
from tidyimb.models.trees.inputs import SHARE, THREADS, Checks, check_given, resolve_mtry, warn_if_no_splits
from tidyimb.numerics.copies import merged_copies

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

TREES = 500
# Of the columns that a split tries, in the rows of one tree.
_CELLS_WORTH_THREADS = 300  # with fewer, threads mostly wait for Python
_CELLS_WORTH_WEIGHTS = 1_000  # with fewer, scikit-learn takes longer to check weights than to sort repeats

_RANGER_CHECKS: Checks = {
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
    checks: ClassVar[Checks] = {**_RANGER_CHECKS, "replace": FLAG, "sample_fraction": SHARE}
    arguments: tuple[str, ...] = tuple(checks)
    nominal = "codes"
    missing: Literal["refuse", "drop", "allow"] = "allow"
    takes_weights = True
    fits_single_rows = True
    is_random = True
    releases_gil = True

    def check(self, arguments: Arguments) -> None:
        check_given(arguments, self.checks)

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials
        from tidyimb.dials.constructors import qualitative, quantitative

        default_rule = "variance" if mode == "regression" else "gini"
        return {
            "max_depth": dials.tree_depth((1, 30)),
            "min_bucket": quantitative("min_bucket", "Minimal Leaf Size", (1, 20), None, whole=True),
            "sample_fraction": dials.sample_prop(),
            "splitrule": qualitative("splitrule", "Splitting Rule", (default_rule, "extratrees")),
            "replace": qualitative("replace", "replace", (True, False)),
        }

    def size_argument(self, arguments: Arguments) -> str | None:
        return "trees"

    def fit(self, problem: Problem, arguments: Arguments) -> TreesFit:
        columns = problem.x.shape[1]
        votes = bool(problem.classes) and not setting(arguments, "probability", True)
        largest_unsplit = setting(arguments, "min_n", 1 if votes else 10 if problem.classes else 5)
        settings = TreeSettings(
            min_split=int(largest_unsplit) + 1,
            min_leaf=int(setting(arguments, "min_bucket", 1)),
            depth=int(setting(arguments, "max_depth", 0)) or None,
            mtry=resolve_mtry(arguments, columns, math.sqrt(columns)),
            random_cuts=arguments.get("splitrule") == "extratrees",
        )
        grower = Grower.of(
            problem, order_levels=arguments.get("respect_unordered_factors") in ("order", True)
        )
        draw, representatives = self.sampler(problem, arguments), _representative_rows(problem, settings)

        mtry = settings.mtry or columns

        def tree_on(drawn: Ints, seed: int) -> Tree:
            if len(drawn) * mtry < _CELLS_WORTH_WEIGHTS:
                return grower.grow(settings, drawn, None, seed)
            counts = np.bincount(drawn)
            distinct = _scale_node_sizes(settings, np.count_nonzero(counts) / len(drawn))
            if representatives is not None:
                counts = np.bincount(representatives[: len(counts)], counts)
            rows = np.flatnonzero(counts > 0)
            return grower.grow(distinct, rows, counts[rows].astype(np.float64), seed)

        def grow(random: np.random.Generator) -> Grown:
            drawn = draw(random)
            tree = tree_on(drawn, tree_seed(random))
            if votes:
                _turn_into_votes(tree)
            if arguments.get("importance") == "permutation":
                return tree, _permutation_importance(grower, tree, other_rows(drawn, len(grower.x)), random)
            return tree, grower.impurity_importance(tree)

        trees = int(setting(arguments, "trees", TREES))
        is_small = len(problem.y) * mtry < _CELLS_WORTH_THREADS
        threads = int(setting(arguments, "num_threads", 1 if is_small else thread_count()))
        grown = for_each_tree(grow, trees, problem.seed, threads)
        warn_if_no_splits(any(tree.node_count > 1 for tree, _ in grown))
        return grower.average(grown)

    def sampler(self, problem: Problem, arguments: Arguments) -> Draw:
        """A function that draws the rows for one tree."""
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
    checks: ClassVar[Checks] = _RANGER_CHECKS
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


def _representative_rows(problem: Problem, settings: TreeSettings) -> Ints | None:
    """No split separates duplicate rows, so a few can carry the weight of all: enough to meet any node size."""
    enough = max(settings.min_split, 2 * settings.min_leaf)
    if not has_duplicate_rows(problem.x, enough):
        return None
    return merged_copies(np.column_stack([problem.x, problem.y]), enough)


def _scale_node_sizes(settings: TreeSettings, share: float) -> TreeSettings:
    """R's node sizes count a row as often as it was drawn, and scikit-learn's count it once."""
    return attrs.evolve(
        settings, min_split=round(settings.min_split * share), min_leaf=round(settings.min_leaf * share)
    )


def _turn_into_votes(tree: Tree) -> None:
    """A leaf gives all to its largest class. A tie shares the vote."""
    shares = tree.value[:, :, 0]
    if tree.n_outputs == 1:
        shares[:] = (np.sign(shares - 0.5) + 1) / 2
    else:
        winners = shares == shares.max(axis=1, keepdims=True)
        shares[:] = winners / winners.sum(axis=1, keepdims=True)


def _permutation_importance(
    grower: Grower, tree: Tree, out_of_bag: Ints, random: np.random.Generator
) -> Floats:
    """The error that shuffling each column adds on the out-of-bag rows."""
    x, y, added = grower.x[out_of_bag], grower.y[out_of_bag], np.zeros(grower.x.shape[1])
    if not len(out_of_bag):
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
