"""The "rpart" engines: rpart's tree, alone and bagged."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import COUNT, FLAG, Number
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, setting, with_event_weight
from tidyimb.models.trees.inputs import MOST_TREES, Checks, check_class_count, check_given
from tidyimb.models.trees.rpart_fits import BaggedTreesFit, DecisionTreeFit
from tidyimb.models.trees.rules import LOGICAL, Outline
from tidyimb.models.trees.sampling import row_sampler
from tidyimb.numerics.trees.arrays import Trees

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter
    from tidyimb.numerics.trees.cart.growth import Growth, SortedRows

_CELLS_IN_A_NODE = 9  # besides its values, with every surrogate


class Rpart(Engine):
    name = "rpart"
    library = "Numba"
    imports = ("tidyimb.numerics.trees.cart.growth", "tidyimb.numerics.trees.walker")
    releases_gil = True
    checks: ClassVar[Checks] = {"minbucket": COUNT, "model": FLAG}
    arguments: tuple[str, ...] = tuple(checks)
    nominal = "codes"
    missing = "allow"
    takes_weights = True

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return with_event_weight(problem, setting(arguments, "class_cost", 1))

    def check(self, arguments: Arguments) -> None:
        check_given(arguments, self.checks)

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials
        from tidyimb.dials.constructors import quantitative

        leaf_size = quantitative("minbucket", "Minimal Leaf Size", (1, 20), None, whole=True)
        return {"minbucket": leaf_size, "times": dials.trees((5, 50))}

    def fit(self, problem: Problem, arguments: Arguments) -> EngineFit:
        min_split, min_leaf = _node_sizes(arguments, min_n=20)
        cost, depth = setting(arguments, "cost_complexity", 0.01), setting(arguments, "tree_depth", 30)
        # Candidates with the same leaf size would find the same splits, so they prune one tree.
        tree = problem.shared(_growth, problem.shared(_sorted_rows), min_leaf).pruned(cost, min_split, depth)
        if len(tree.sizes) == 1 and tree.root_can_split and tree.sizes[0] >= min_split:
            remedy = "balance the classes with weights or a sampler" if problem.classes else "add predictors"
            warn(
                f"No split is worth cost_complexity={cost:g}, so every row gets the same prediction. "
                f"Lower {'it' if cost else 'min_n'}, or {remedy}."
            )
        names = tuple(map(_unquoted, problem.names))
        outline = Outline(names, _levels(problem), tree.entries, tree.sizes, tree.risks)
        return DecisionTreeFit(tree.trees, tree.importance, problem.outcome, outline)


class BaggedRpart(Rpart):
    fits_single_rows = True
    checks: ClassVar[Checks] = {
        "minbucket": COUNT,
        "times": Number(at_least=1, at_most=MOST_TREES, whole=True),
    }
    arguments = tuple(checks)
    is_random = True

    def fit(self, problem: Problem, arguments: Arguments) -> EngineFit:
        from tidyimb.numerics.trees.cart.growth import Growth

        min_split, min_leaf = _node_sizes(arguments, min_n=2)
        cost, depth = setting(arguments, "cost_complexity", 0), setting(arguments, "tree_depth", 30)
        times, rows = int(setting(arguments, "times", 11)), problem.shared(_sorted_rows)
        chances, size = _sampling_weights(problem, setting(arguments, "class_cost", 1)), len(rows.y)
        draw = row_sampler(size, size, None if chances is None else chances[_informative_rows(problem)])

        def grow(number: int) -> tuple[Trees, Floats]:
            """Each tree has a generator of its own, so the number of threads changes nothing."""
            random = np.random.default_rng(np.random.SeedSequence(problem.seed, spawn_key=[number]))
            copies = np.bincount(draw(random), minlength=size)
            tree = Growth(rows, min_leaf, copies=copies).pruned(cost, min_split, depth)
            check_size(  # only a grown tree tells how large they are
                len(tree.sizes) * times,
                _CELLS_IN_A_NODE + rows.classes + len(tree.trees.level_sides) // (8 * len(tree.sizes)),
                "Each row is a node of a tree. Ask for fewer trees, or a larger min_n.",
            )
            return tree.trees, tree.importance / times

        trees, importances = zip(*in_threads(grow, range(times)), strict=True)
        return BaggedTreesFit(Trees.joined(trees), np.sum(importances, axis=0), problem.outcome)


def _node_sizes(arguments: Arguments, min_n: int) -> tuple[int, int]:
    """The fewest rows in a node that is split, and in a leaf. Either follows from the other, as 3 to 1."""
    minbucket = arguments.get("minbucket")
    min_split = int(setting(arguments, "min_n", min_n if minbucket is None else 3 * minbucket))
    return min_split, int(minbucket or max(round(min_split / 3), 1))


def _sampling_weights(problem: Problem, class_cost: float) -> Floats | None:
    """Weights act on the draw, since they would change nothing in a leaf that holds one class."""
    if class_cost == 1:
        return problem.weights
    if not problem.classes:
        raise ArgumentError(f"Regression has no classes, so leave out class_cost={class_cost!r}.")
    costs = np.where(problem.y == problem.event, float(class_cost), 1.0)
    return costs if problem.weights is None else costs * problem.weights


def _unquoted(name: str) -> str:
    """A column's own name, where a formula puts it in backticks."""
    quoted = re.fullmatch(r"`((?:[^`\\]|\\.)*)`", name)
    return re.sub(r"\\(.)", r"\1", quoted[1]) if quoted else name


def _levels(problem: Problem) -> tuple[tuple[str, ...], ...]:
    """Of each column. A `Problem` that was made by hand has only their number."""
    return problem.levels or tuple(tuple(map(str, range(count))) for count in problem.level_counts)


def _informative_rows(problem: Problem) -> Ints | slice:
    """rpart leaves out a row that has nothing but its outcome. A weight counts as something."""
    is_empty = np.isnan(problem.x).all(axis=1) & (problem.weights is None)
    return np.flatnonzero(~is_empty) if 0 < is_empty.sum() < len(problem.y) else slice(None)


def _sorted_rows(problem: Problem) -> "SortedRows":
    from tidyimb.numerics.trees.cart.growth import SortedRows

    check_class_count(problem)
    used = _informative_rows(problem)
    # To rpart a Boolean is a number, whose surrogates follow other rules than a factor's.
    level_counts = [0 if levels == LOGICAL else len(levels) for levels in _levels(problem)]
    return SortedRows.of(problem.x[used], problem.y[used], len(problem.classes), level_counts)


def _growth(problem: Problem, rows: "SortedRows", min_leaf: int) -> "Growth":
    from tidyimb.numerics.trees.cart.growth import Growth

    return Growth(rows, min_leaf, weights=problem.weights)
