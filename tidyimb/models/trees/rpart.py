"""The "rpart" engines: trees that scikit-learn grows, pruned by rpart's rule."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.checks import COUNT, FLAG, Number
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.threads import thread_count
from tidyimb.models.engine import Arguments, Engine, Problem, setting, with_event_weight
from tidyimb.models.trees.growing import (
    Grower,
    Grown,
    Tree,
    TreeSettings,
    TreesFit,
    for_each_tree,
    row_sampler,
    tree_seed,
)
from tidyimb.models.trees.inputs import MOST_TREES, Checks, check_given

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

_LEAF, _UNDEFINED = -1, -2  # scikit-learn's marks for a leaf's children, and for its split
_ROUNDING = 1e-10


class Rpart(Engine):
    name = "rpart"
    library = "scikit-learn"
    imports = SKLEARN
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

    def fit(self, problem: Problem, arguments: Arguments) -> TreesFit:
        grower, cost = Grower.of(problem, order_levels=True), setting(arguments, "cost_complexity", 0.01)
        grown = grower.grow(_tree_settings(arguments, min_n=20), None, problem.scaled_weights, seed=0)
        tree = prune(grown, cost, classify=bool(problem.classes))
        if tree.node_count == 1 < grown.node_count:
            remedy = "balance the classes with weights or a sampler" if problem.classes else "add predictors"
            warn(
                f"No split is worth cost_complexity={cost:g}, so every row gets the same prediction. "
                f"Lower {'it' if cost else 'min_n'}, or {remedy}."
            )
        return grower.average([(tree, grower.impurity_importance(tree))])


class BaggedRpart(Rpart):
    fits_single_rows = True
    checks: ClassVar[Checks] = {
        "minbucket": COUNT,
        "times": Number(at_least=1, at_most=MOST_TREES, whole=True),
    }
    arguments = tuple(checks)
    is_random = True

    def fit(self, problem: Problem, arguments: Arguments) -> TreesFit:
        grower, settings = Grower.of(problem, order_levels=True), _tree_settings(arguments, min_n=2)
        weights, size = _sampling_weights(problem, setting(arguments, "class_cost", 1)), len(problem.y)
        draw = row_sampler(size, size, weights)

        def grow(random: np.random.Generator) -> Grown:
            rows, counts = draw(random), None
            if settings.min_split <= 2 and settings.min_leaf <= 1:  # then copies need not be counted singly
                rows, repeats = np.unique(rows, return_counts=True)
                counts = repeats.astype(np.float64)
            grown = grower.grow(settings, rows, counts, tree_seed(random))
            tree = prune(grown, setting(arguments, "cost_complexity", 0), classify=bool(problem.classes))
            return tree, grower.impurity_importance(tree)

        times = int(setting(arguments, "times", 11))
        return grower.average(for_each_tree(grow, times, problem.seed, thread_count()))


def _tree_settings(arguments: Arguments, min_n: int) -> TreeSettings:
    """Either node size follows from the other, as 3 to 1."""
    minbucket = arguments.get("minbucket")
    min_split = int(setting(arguments, "min_n", min_n if minbucket is None else 3 * minbucket))
    return TreeSettings(
        min_split=min_split,
        min_leaf=int(minbucket or round(min_split / 3)),
        depth=int(setting(arguments, "tree_depth", 30)),
    )


def _sampling_weights(problem: Problem, class_cost: float) -> Floats | None:
    """Weights act on the draw, since they would change nothing in a leaf that holds one class."""
    if class_cost == 1:
        return problem.weights
    if not problem.classes:
        raise ArgumentError(f"Regression has no classes, so leave out class_cost={class_cost!r}.")
    costs = np.where(problem.y == problem.event, float(class_cost), 1.0)
    return costs if problem.weights is None else costs * problem.weights


def prune(tree: Tree, cost_complexity: float, *, classify: bool) -> Tree:
    """The smallest subtree with the least risk, when each leaf costs that share of the root's risk.

    Risk is the weight of the misclassified rows, or the squared error. scikit-learn's own pruning uses impurity,
    and so keeps splits that change no row's class.
    """
    left, right = tree.children_left, tree.children_right
    risk = tree.weighted_n_node_samples * (_share_wrong(tree) if classify else tree.impurity)
    best = risk + cost_complexity * risk[0]
    margin = _ROUNDING * np.abs(risk)
    layers = _splits_by_depth(tree, left != _LEAF)
    worthwhile = np.zeros(tree.node_count, bool)
    for nodes in reversed(layers):
        below = best[left[nodes]] + best[right[nodes]]
        worthwhile[nodes] = (below < best[nodes] - margin[nodes]) & (tree.impurity[nodes] > _ROUNDING)
        best[nodes] = np.where(worthwhile[nodes], below, best[nodes])
    return _subtree(tree, _splits_by_depth(tree, worthwhile))


def _share_wrong(tree: Tree) -> Floats:
    shares: Floats = tree.value[:, :, 0]
    return np.minimum(shares, 1 - shares)[:, 0] if tree.n_outputs == 1 else 1 - shares.max(axis=1)


def _splits_by_depth(tree: Tree, is_split: Bools) -> list[Ints]:
    """The splits that can be reached from the root through other splits."""
    layers, nodes = [], np.zeros(1, np.int64)
    while len(nodes := nodes[is_split[nodes]]):
        layers.append(nodes)
        nodes = np.concatenate([tree.children_left[nodes], tree.children_right[nodes]])
    return layers


def _subtree(tree: Tree, layers: list[Ints]) -> Tree:
    """A tree of only these splits. It is made as pickle would make it, there being no other way in."""
    splits = np.concatenate([np.empty(0, np.int64), *layers])
    kept = np.sort(np.concatenate([[0], tree.children_left[splits], tree.children_right[splits]]))
    kind, shape, state = tree.__reduce__()
    nodes, is_split = state["nodes"][kept], np.isin(kept, splits)
    for side in ("left_child", "right_child"):
        nodes[side] = np.where(is_split, np.searchsorted(kept, nodes[side]), _LEAF)
    nodes["feature"][~is_split] = _UNDEFINED
    # In rpart, a value that lies exactly on a cut goes with the larger values.
    nodes["threshold"] = np.where(is_split, np.nextafter(nodes["threshold"], -np.inf), _UNDEFINED)
    smaller = kind(*shape)
    smaller.__setstate__(
        {"max_depth": len(layers), "node_count": len(kept), "nodes": nodes, "values": state["values"][kept]}
    )
    return smaller
