"""Boosted trees."""

import math
from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.boosting.engine import XgboostBoosting
from tidyimb.models.engine import Engine
from tidyimb.models.spec import AnyMode, ModelSpec
from tidyimb.models.trees.inputs import MOST_TREES
from tidyimb.models.trees.spec import count_field

_AMOUNT = Number(at_least=0, at_most=1e30, optional=True)


@saved_as("model.boost_tree")
@attrs.frozen(kw_only=True, repr=False)
class BoostTree(ModelSpec):
    name = "boost_tree"
    engines: ClassVar[Mapping[str, Engine]] = {"xgboost": XgboostBoosting()}

    mtry: float | None = attrs.field(
        validator=Number(above=0, optional=True), metadata=searched(1, math.inf, whole=True)
    )
    trees: int | None = count_field(1, 2000, at_most=MOST_TREES)
    min_n: float | None = attrs.field(validator=_AMOUNT, metadata=searched(2, 40, whole=True))
    tree_depth: int | None = count_field(1, 15, at_most=1000)
    learn_rate: float | None = attrs.field(
        validator=Number(above=0, at_most=10, optional=True), metadata=searched(-3, -0.5, log10=True)
    )
    loss_reduction: float | None = attrs.field(validator=_AMOUNT, metadata=searched(-10, 1.5, log10=True))
    sample_size: float | None = attrs.field(
        validator=Number(above=0, at_most=1, optional=True), metadata=searched(0.5, 1)
    )
    stop_iter: int | None = count_field(3, 20)


@public
def boost_tree(
    mode: AnyMode = "unknown",
    engine: str = "xgboost",
    mtry: float | None = None,
    trees: int | None = None,
    min_n: float | None = None,
    tree_depth: int | None = None,
    learn_rate: float | None = None,
    loss_reduction: float | None = None,
    sample_size: float | None = None,
    stop_iter: int | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """Gradient-boosted trees, for classification or regression.

    The engine "xgboost" uses that library. It takes case weights and missing values, and gives each level of a
    nominal predictor a column, in a sparse matrix if the levels are many. Importance is a column's share of the
    gain. `set_engine` takes:

    - `history`: keep the loss after each round, or for regression the root mean squared error, for `history()`.
      A `validation` share or an `eval_metric` keeps it too.
    - `validation`: the share of each class to set aside before the recipe runs. The model never trains on it.
    - `loss`: :func:`focal_loss` or :func:`weighted_cross_entropy`, for any number of classes.
    - `scale_pos_weight`: how many times an event counts, with two classes.
    - `eval_metric`: one of xgboost's metrics, such as "aucpr", to record and stop by in place of the loss.
    - `counts`: with False, `mtry` and `colsample_bytree` are shares of the columns.
    - `lambda_`, `alpha`, `colsample_bytree`, `max_delta_step`, `max_bin`, `nthread` and `verbose=0`.

    Args:
        mtry: The number of columns that each split tries (all).
        trees: The number of rounds (15).
        min_n: The least sum of hessians in a leaf (1). For two classes a row adds `p * (1 - p)`, so a large
            value can prevent every split when the event is rare.
        tree_depth: The most splits above a leaf (6).
        learn_rate: What each tree is multiplied by (0.3).
        loss_reduction: The least gain of a split (0).
        sample_size: The share of the rows that each round sees (1).
        stop_iter: Stop after this many rounds without improvement on the `validation` rows, and keep the best.

    >>> spec = ti.boost_tree(trees=200, stop_iter=5).set_engine("xgboost", validation=0.2)
    >>> spec.fit("Class ~ .", ti.datasets.two_class_dat()).history().columns
    ['iteration', 'training', 'validation']
    """
    return BoostTree(
        mode=mode,
        engine=engine,
        mtry=mtry,
        trees=trees,
        min_n=min_n,
        tree_depth=tree_depth,
        learn_rate=learn_rate,
        loss_reduction=loss_reduction,
        sample_size=sample_size,
        stop_iter=stop_iter,
        seed=seed,
    )
