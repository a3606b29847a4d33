"""Decision trees, alone and bagged."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import Engine
from tidyimb.models.spec import AnyMode, ModelSpec
from tidyimb.models.trees.rpart import BaggedRpart, Rpart


def count_field(low: float, high: float, *, at_most: float = 1_000_000_000) -> Any:
    """An optional whole number from 1 up, to be tuned between `low` and `high`."""
    return attrs.field(
        validator=Number(at_least=1, at_most=at_most, whole=True, optional=True),
        metadata=searched(low, high, whole=True),
    )


@saved_as("model.decision_tree")
@attrs.frozen(kw_only=True, repr=False)
class DecisionTree(ModelSpec):
    name = "decision_tree"
    engines: ClassVar[Mapping[str, Engine]] = {"rpart": Rpart()}

    cost_complexity: float | None = attrs.field(
        validator=Number(at_least=0, optional=True), metadata=searched(-10, -1, log10=True)
    )
    tree_depth: int | None = count_field(1, 15, at_most=30)
    min_n: int | None = count_field(2, 40)


@saved_as("model.bag_tree")
@attrs.frozen(kw_only=True, repr=False)
class BagTree(DecisionTree):
    name = "bag_tree"
    engines: ClassVar[Mapping[str, Engine]] = {"rpart": BaggedRpart()}

    class_cost: float | None = attrs.field(
        validator=Number(above=0, at_most=1_000_000, optional=True), metadata=searched(0.1, 5)
    )


@public
def decision_tree(
    mode: AnyMode = "unknown",
    engine: str = "rpart",
    cost_complexity: float | None = None,
    tree_depth: int | None = None,
    min_n: int | None = None,
) -> ModelSpec:
    """One tree, for classification or regression.

    The engine "rpart" gives the tree of R's rpart. It is pruned by misclassified rows, or by squared error. Splits
    that only rank rows are pruned, so a rare class can leave none, and you get a warning. Importance weights count
    in splits, pruning and leaves, but not in node sizes. Tuning `cost_complexity` or `tree_depth` prunes one tree.

    Each node finds the best subset of a nominal predictor's levels. With three or more classes, that means trying
    every subset, so a node with over 16 levels orders them by the first principal component of their class shares
    instead, and cuts that order.

    A row that lacks a split's value, or has a level that the node did not have, follows up to five surrogates:
    splits on other columns that best agree with it. Failing those, it goes with most rows, or after a tie stays at
    the node. Without weights, training leaves out rows that have no predictor at all. Importance is the
    impurity that a predictor's splits remove, with a share for its surrogates.

    The fit prints its rules, and `autoplot` draws them. `tidy` gives a row for each leaf: R's number for the `node`,
    its `rule` in SQL, its `n` training rows and its predictions. The rules leave out the surrogates.

    `set_engine` takes `minbucket`, the fewest rows in a leaf (a third of `min_n`), and `model`, which only R needs.

    The three numbers below can be tuned. :func:`bag_tree` and :func:`rand_forest` usually predict better, but cannot be
    read as rules.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: Always "rpart".
        cost_complexity: The share of the root's error that each split must remove (0.01).
        tree_depth: The most splits above a leaf (30).
        min_n: The fewest rows in a node that is split (20, or 3 times `minbucket`).

    >>> fit = ti.decision_tree(tree_depth=1).fit("Class ~ .", ti.datasets.two_class_dat())
    >>> fit.tidy().select("rule", "n", ".pred_class").rows()
    [('"B" < 1.4955...', 403, 'Class1'), ('"B" >= 1.4955...', 388, 'Class2')]
    """
    return DecisionTree(
        mode=mode, engine=engine, cost_complexity=cost_complexity, tree_depth=tree_depth, min_n=min_n
    )


@public
def bag_tree(
    mode: AnyMode = "unknown",
    cost_complexity: float | None = 0,
    tree_depth: int | None = None,
    min_n: int | None = 2,
    class_cost: float | None = None,
    engine: str = "rpart",
    *,
    seed: int | None = None,
) -> ModelSpec:
    """The mean of several trees, each grown on a bootstrap of the rows.

    The engine "rpart" grows each as :func:`decision_tree` does. `set_engine` takes `times`, the number of trees (11),
    and `minbucket`. The method is bagging (Breiman, 1996).

    Case weights are the rows' chances of being drawn, so like `class_cost` they move the probabilities. The four
    numbers below can be tuned.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        cost_complexity: The share of the root's error that each split must remove. With 0, the trees are not pruned.
        tree_depth: The most splits above a leaf (30).
        min_n: The fewest rows in a node that is split.
        class_cost: What the events' chances of being drawn are multiplied by (1), so that missing one costs that many
            false alarms.
        engine: Always "rpart".
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> spec = ti.bag_tree(class_cost=2).set_engine("rpart", times=25)
    >>> spec.fit("Class ~ .", ti.datasets.two_class_dat()).extract_fit_engine().describe()
    '25 trees, with ... leaves in all.'
    """
    return BagTree(
        mode=mode,
        engine=engine,
        cost_complexity=cost_complexity,
        tree_depth=tree_depth,
        min_n=min_n,
        class_cost=class_cost,
        seed=seed,
    )
