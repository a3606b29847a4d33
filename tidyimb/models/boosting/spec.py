"""Boosted trees."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.boosting.engine import XgboostBoosting, XgboostOnCategories
from tidyimb.models.boosting.lightgbm_engine import LightgbmBoosting
from tidyimb.models.boosting.rounds import Boosting
from tidyimb.models.engine import Engine
from tidyimb.models.spec import AnyMode, ModelSpec
from tidyimb.models.trees.inputs import MOST_TREES
from tidyimb.models.trees.spec import count_field

_AMOUNT = Number(at_least=0, at_most=1e30, optional=True)
_ON_CATEGORIES = XgboostOnCategories()


@saved_as("model.boost_tree")
@attrs.frozen(kw_only=True, repr=False)
class BoostTree(ModelSpec):
    name = "boost_tree"
    engines: ClassVar[Mapping[str, Engine]] = {"xgboost": XgboostBoosting(), "lightgbm": LightgbmBoosting()}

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

    def __attrs_post_init__(self) -> None:
        self._refuse(self.engine_args)
        super().__attrs_post_init__()

    @property
    def _backend(self) -> Engine:
        if self.engine == "xgboost" and self.engine_args.get("enable_categorical"):
            return _ON_CATEGORIES
        return super()._backend

    @public
    def set_args(self, **arguments: Any) -> Self:
        """Change some of the model's or the engine's arguments."""
        self._refuse(arguments)
        return super().set_args(**arguments)

    def _refuse(self, arguments: Mapping[str, Any]) -> None:
        """A library's argument that is left out on purpose gets its reason, and not a guess at its spelling."""
        if isinstance(self.engine, str) and isinstance(engine := self.engines.get(self.engine), Boosting):
            engine.refuse(arguments)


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

    Both engines take case weights and missing values. "xgboost" gives each level of a nominal predictor a column, in
    a sparse matrix if the levels are many. "lightgbm", as in R's bonsai, splits on sets of levels. Importance is a
    column's share of the gain. For either, `set_engine` takes:

    - `history`: keep the loss after each round, or for regression the root mean squared error, for `history()`.
      A `validation` share or an `eval_metric` keeps it too.
    - `validation`: the share of each class to set aside before the recipe runs. The model never trains on it.
    - `loss`: :func:`focal_loss` or :func:`weighted_cross_entropy`, for any number of classes.
    - `scale_pos_weight`: how many times an event counts, with two classes.
    - `eval_metric`: one of the library's metrics, such as "auc", to record and stop by in place of the loss.
    - `monotone_constraints`: such as `{"age": 1, "income": -1}`, by which the event's probability, or the outcome,
      can only rise with age and fall with income.
    - `interaction_constraints`: lists of the predictors that may share a branch. Any other acts alone.
    - `counts`: with False, `mtry` and xgboost's `colsample_bytree` are shares of the columns.
    - The library's own arguments, such as xgboost's `lambda_` and LightGBM's `num_leaves`. :doc:`/models` lists them.

    "xgboost" also takes `enable_categorical=True`, to split on sets of levels, and `device="cuda"`.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: "xgboost" or "lightgbm". Where two defaults follow, they are in this order.
        mtry: The number of columns that each split tries (all).
        trees: The number of rounds (15, 100).
        min_n: For xgboost, the least sum of hessians in a leaf (1). For two classes a row adds `p * (1 - p)`, so a
            large value can prevent every split when the event is rare. For LightGBM, the fewest rows in a leaf (20).
        tree_depth: The most splits above a leaf (6, any). LightGBM also stops at `num_leaves` (31).
        learn_rate: What each tree is multiplied by (0.3, 0.1).
        loss_reduction: The least gain of a split (0).
        sample_size: The share of the rows that each round sees (1).
        stop_iter: Stop after this many rounds without improvement on the `validation` rows, and keep the best.
        seed: Fixes the draws of rows and columns. By default it comes from the stream of `set_seed`.

    >>> spec = ti.boost_tree(trees=50).set_engine("lightgbm", num_leaves=4, monotone_constraints={"B": -1})
    >>> spec.fit("Class ~ .", ti.datasets.two_class_dat(), event="Class1").extract_fit_engine().describe()
    '50 rounds.'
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
