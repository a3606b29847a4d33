"""The "ranger" and "randomForest" engines, and the balanced random forest."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, rows_by_code
from tidyimb.core.checks import COUNT, FLAG, Number, OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.core.threads import in_threads, thread_count, with_threads
from tidyimb.models.engine import Arguments, Engine, Problem, setting
from tidyimb.models.out_of_bag import OutOfBag
from tidyimb.models.trees.forest_fit import ForestFit
from tidyimb.models.trees.growing import KERNELS, Grown, RankedRows
from tidyimb.models.trees.inputs import SHARE, THREADS, Checks, check_given, resolve_mtry, warn_if_no_splits
from tidyimb.models.trees.sampling import Draw, row_sampler
from tidyimb.numerics.trees.arrays import COLUMN

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

TREES = 500

_RANGER_CHECKS: Checks = {
    "importance": OneOf("none", "impurity", "permutation"),
    "max_depth": Number(at_least=0, at_most=1_000_000, whole=True),
    "min_bucket": COUNT,
    "num_threads": THREADS,
    "oob_error": FLAG,
    "probability": FLAG,
    "respect_unordered_factors": OneOf("ignore", "order", "partition", True, False),
    "splitrule": OneOf("gini", "variance", "extratrees"),
    "verbose": FLAG,
    "keep_inbag": FLAG,
}


class Ranger(Engine):
    name = "ranger"
    library = "Numba"
    imports = KERNELS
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
        if _factor_rule(arguments) == "partition" and arguments.get("splitrule") != "extratrees":
            raise ArgumentError('respect_unordered_factors="partition" is only for extra trees. Use "order".')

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

    def fit(self, problem: Problem, arguments: Arguments) -> ForestFit:
        from tidyimb.numerics.trees.grower import Rules

        columns, trees = problem.x.shape[1], int(setting(arguments, "trees", TREES))
        votes = bool(problem.classes) and not setting(arguments, "probability", True)
        rules = Rules(
            classes=len(problem.classes),
            mtry=resolve_mtry(arguments, columns, math.sqrt(columns)),
            largest_leaf=int(setting(arguments, "min_n", 1 if votes else 10 if problem.classes else 5)),
            smallest_leaf=int(setting(arguments, "min_bucket", 1)),
            depth=int(setting(arguments, "max_depth", 0)) or len(problem.y),
            random_cuts=arguments.get("splitrule") == "extratrees",
        )
        with with_threads(int(setting(arguments, "num_threads", thread_count()))):
            rows = problem.shared(RankedRows.of, _factor_rule(arguments))
            grown = rows.grow(rules, self.sampler(problem, arguments), trees, problem.seed)
            warn_if_no_splits(len(grown.trees.splits) > 0)
            if votes:
                _turn_into_votes(grown.trees.values)
            importances, oob = grown.importances, None
            if arguments.get("importance") == "permutation":
                importances = _permutation_importances(rows, grown, problem.seed)
            # A row's relatives in the bag would flatter the forest, and so would levels that its outcome has ordered.
            is_honest = problem.relations.are_independent and not rows.columns.ranks
            if setting(arguments, "oob_error", True) and is_honest:
                oob = _out_of_bag(rows, grown, problem, is_vote=votes)
        return ForestFit(
            rows.columns, rows.targets, grown.trees, importances, oob.error if oob else None, oob
        )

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

    def fit(self, problem: Problem, arguments: Arguments) -> ForestFit:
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

    def fit(self, problem: Problem, arguments: Arguments) -> ForestFit:
        return super().fit(problem, {**arguments, "min_n": setting(arguments, "min_n", 1)})

    def sampler(self, problem: Problem, arguments: Arguments) -> Draw:
        groups = rows_by_code(problem.codes, len(problem.classes))
        size = min(map(len, groups))
        return lambda random: np.concatenate([random.choice(rows, size) for rows in groups])


def _factor_rule(arguments: Arguments) -> str:
    default = "partition" if arguments.get("splitrule") == "extratrees" else "ignore"
    rule = setting(arguments, "respect_unordered_factors", default)
    return rule if isinstance(rule, str) else "order" if rule else "ignore"


def _turn_into_votes(shares: Floats) -> None:
    """A leaf gives all to its largest class. A tie shares the vote."""
    if shares.shape[1] == 1:
        shares[:] = (np.sign(shares - 0.5) + 1) / 2
    else:
        winners = shares == shares.max(axis=1, keepdims=True)
        shares[:] = winners / winners.sum(axis=1, keepdims=True)


def _out_of_bag(rows: RankedRows, grown: Grown, problem: Problem, *, is_vote: bool) -> OutOfBag:
    means, counts = grown.trees.means(rows.x, [*problem.smaller, len(grown.trees)], grown.in_bag)
    *smaller, whole = (
        OutOfBag(problem.y, rows.targets.decode(each), int(trees.min()), is_vote)
        for each, trees in zip(means, counts, strict=True)
    )
    return attrs.evolve(whole, smaller=dict(zip(problem.smaller, smaller, strict=True)))


def _permutation_importances(rows: RankedRows, grown: Grown, seed: int) -> Floats:
    """For each tree, the error that shuffling each column adds on its out-of-bag rows."""

    def of_tree(number: int) -> Floats:
        tree, added = grown.trees.between(number, number + 1), np.zeros(rows.x.shape[1])
        unseen = np.flatnonzero(np.unpackbits(grown.in_bag[number], count=len(rows.y)) == 0)
        if not len(unseen):
            return added
        x, y, random = (
            np.ascontiguousarray(rows.x[unseen]),
            rows.y[unseen],
            np.random.default_rng([seed, number]),
        )

        def error() -> float:
            found = tree.mean(x)
            if found.shape[1] > 1:  # on a row's own class
                return float(np.mean((1 - found[np.arange(len(y)), y.astype(np.int64)]) ** 2))
            return float(np.mean((y - found[:, 0]) ** 2))

        before = error()
        for column in np.unique(np.maximum(tree.splits[:, COLUMN], ~tree.splits[:, COLUMN])):
            original = x[:, column].copy()
            x[:, column] = random.permutation(original)
            added[column] = error() - before
            x[:, column] = original
        return added

    return rows.targets.squared(np.array(in_threads(of_tree, range(len(grown.trees)))))
