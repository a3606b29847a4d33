"""Random forests."""

import math
from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import public
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Mode
from tidyimb.models.boosting.boosters import XgboostForest
from tidyimb.models.engine import Engine
from tidyimb.models.spec import AnyMode, ModelSpec
from tidyimb.models.trees.forest import BalancedRanger, RandomForest, Ranger
from tidyimb.models.trees.inputs import MOST_TREES
from tidyimb.models.trees.spec import count_field


@saved_as("model.rand_forest")
@attrs.frozen(kw_only=True, repr=False)
class RandForest(ModelSpec):
    name = "rand_forest"
    engines: ClassVar[Mapping[str, Engine]] = {
        "ranger": Ranger(),
        "randomForest": RandomForest(),
        "xgboost": XgboostForest(),
    }

    mtry: int | None = count_field(1, math.inf)  # up to the number of predictors
    trees: int | None = count_field(1, 2000, at_most=MOST_TREES)
    min_n: int | None = count_field(2, 40)


@saved_as("model.balanced_rand_forest")
@attrs.frozen(kw_only=True, repr=False)
class BalancedRandForest(RandForest):
    name = "balanced_rand_forest"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"ranger": BalancedRanger()}


@public
def rand_forest(
    mode: AnyMode = "unknown",
    engine: str = "ranger",
    mtry: int | None = None,
    trees: int | None = None,
    min_n: int | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """A random forest (Breiman, 2001), for classification or regression.

    A nominal predictor is one column to every engine. The same seed gives the same forest, but not R's.

    **"ranger"** follows that package's rules, and averages the trees' leaves. Case weights are the rows' chances of
    being drawn. Splits cut levels in their own order, and learn which way missing values go. The fit shows its
    out-of-bag error, and `oob_predictions()` gives the rows behind it. `set_engine` takes:

    - `importance`: "impurity" (given even for "none") or "permutation", on each tree's unseen rows.
    - `probability`: with False, the trees vote, and `min_n` defaults to 1.
    - `respect_unordered_factors`: "order" sorts the levels by their outcomes. Extra trees default to "partition",
      which draws a set of levels for each cut, if there are up to 53.
    - `replace`, `sample_fraction`, `max_depth`, `min_bucket`, `splitrule` ("extratrees" cuts at random),
      `oob_error` (False saves a little time), `num_threads`, and `verbose`, which prints nothing.

    **"randomForest"** grows the same trees, but gives shares of votes, and sorts levels by their outcomes. For
    classes `min_n` defaults to 1, and for regression `mtry` to a third of the predictors. It refuses case weights
    and missing values. `set_engine` takes `replace`, and `importance=True` for ranger's "permutation".

    **"xgboost"** cuts binned predictors, which is quicker on many rows. Each tree sees 63.2% of the rows, and each
    leaf holds at least half of `min_n`, by weight. Three or more classes get `trees` trees each. It treats levels
    and missing values as "ranger" does. `set_engine` takes `subsample`, `max_depth` (30), `max_bin` and `nthread`.

    `mtry`, `trees` and `min_n` can be tuned. For a rare class, see also :func:`balanced_rand_forest`.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: "ranger", "randomForest" or "xgboost".
        mtry: The number of predictors that each split tries (the square root of their number).
        trees: The number of trees (500).
        min_n: A node is split only if it has more rows than this (10, or 5 for regression).
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> spec = ti.rand_forest(trees=20).set_engine("ranger", importance="impurity")
    >>> spec.fit("Class ~ .", ti.datasets.two_class_dat()).extract_fit_engine().describe()
    '20 trees, with ... leaves in all. Out-of-bag Brier score: 0.1....'
    """
    return RandForest(mode=mode, engine=engine, mtry=mtry, trees=trees, min_n=min_n, seed=seed)


@public
def balanced_rand_forest(
    mode: Mode = "classification",
    engine: str = "ranger",
    mtry: int | None = None,
    trees: int | None = None,
    min_n: int | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """A forest in which each tree sees as many rows of each class (Chen, Liaw and Breiman, 2004).

    Each tree gets a bootstrap of every class, of the rarest class's size. So the forest uses most of the majority
    between its trees, and is quick when a class is rare. Its probabilities suppose equally common classes.

    The engine "ranger" is that of :func:`rand_forest`. It has no `replace` or `sample_fraction`, and refuses case
    weights, which the balancing would undo. `mtry`, `trees` and `min_n` can be tuned.

    Args:
        mode: Always "classification".
        engine: Always "ranger".
        mtry: The number of predictors that each split tries (the square root of their number).
        trees: The number of trees (500).
        min_n: A node is split only if it has more rows than this (1).
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> data = ti.datasets.two_class_dat()
    >>> ti.balanced_rand_forest(trees=20).fit("Class ~ .", data).predict(data, "prob").columns
    ['.pred_Class1', '.pred_Class2']
    """
    return BalancedRandForest(mode=mode, engine=engine, mtry=mtry, trees=trees, min_n=min_n, seed=seed)
