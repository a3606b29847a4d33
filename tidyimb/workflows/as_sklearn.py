"""Handing a workflow, a fit or a recipe to scikit-learn's tools."""

from collections.abc import Collection, Set
from typing import Any

import polars as pl

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import SEED, stream_for
from tidyimb.data.frames import values_of
from tidyimb.data.outcome import Label
from tidyimb.data.vectors import as_series
from tidyimb.models.predictor import Predictor
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.recipe import Recipe
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.workflow import Workflow


@public
def as_sklearn(
    workflow: Estimator | Predictor | Recipe | FittedRecipe,
    *,
    seed: int | None = None,
    classes: Collection[Label] | None = None,
) -> Any:
    """A scikit-learn estimator, for `cross_val_score`, `GridSearchCV`, `permutation_importance` and the like.

    Its parameters are the ids of the workflow's `tune()` arguments. `X` is a Polars or pandas frame of raw predictors,
    or an array, whose columns are called `x0`, `x1` and so on unless the recipe has `data`. `predict` applies the
    workflow's threshold. After `fit`, the fitted workflow is `workflow_`.

    It is a classifier unless the model's mode is "regression".

    `fit(X, y, groups=)` keeps each group whole in the workflow's inner splits. scikit-learn's tools hand `groups` on
    if metadata routing is enabled; otherwise they give it to the splitter alone, so add `params={"groups": ...}` to
    `cross_val_score`. Or leave the column in `X`, and give it the role "group" in the recipe.

    `cross_val_predict`, scikit-learn's ensembles and its multiclass wrappers replace the labels by 0, 1, ... before
    they fit. `classes` lists the labels of `y`, in any order, so that class weights and the event still reach their
    class. By default they come from the recipe's `data`. Without them, a workflow that depends on a label is refused.
    The order of a `y` that is an Enum or an ordered categorical names the event there too.

    **A fit**, such as a loaded one or a stack, gives an estimator that is ready to predict, and that `fit` and cloning
    leave as it is. An array's columns are those of `feature_names_in_`. Classes such as 1 and True are numbers
    and Booleans, unless a recipe knows that they were text; `classes` gives them another type.

    **A recipe** gives a transformer for a `Pipeline`, whose parameters are the ids of its `tune()` arguments. It
    returns the baked predictors, in pandas if `X` is and otherwise in Polars. It refuses samplers, filters and weights,
    since a transformer cannot change `y`. A trained recipe gives one that `fit` leaves as it is.

    Args:
        workflow: A workflow or a stack, a fit, or a recipe, trained or not.
        seed: The estimator's `random_state`. By default it is drawn now, from the stream of `set_seed`.
        classes: The labels of `y`, in any order. By default they come from the recipe's `data`.

    >>> from sklearn.model_selection import GridSearchCV
    >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_smote(), ti.nearest_neighbor(neighbors=ti.tune()))
    >>> data = ti.datasets.haberman()
    >>> search = GridSearchCV(ti.as_sklearn(wf), {"neighbors": [1, 25]}, scoring="neg_log_loss")
    >>> search.fit(data.drop("Survival"), data["Survival"]).best_params_
    {'neighbors': 25}
    >>> ti.as_sklearn(search.best_estimator_.workflow_).predict_proba(data.head(2)).shape
    (2, 2)
    >>> ti.as_sklearn(ti.recipe("Survival ~ .").step_pca(num_comp=2)).fit_transform(data).columns
    ['PC1', 'PC2']
    """
    from tidyimb.workflows.sklearn_estimators import WorkflowClassifier, WorkflowRegressor

    kinds = Estimator, Predictor, Recipe, FittedRecipe
    check_type("workflow", workflow, kinds, "a workflow(), a fit or a recipe()")
    SEED.check("seed", seed)
    if not isinstance(workflow, Estimator):
        return _adapter(workflow, seed, classes)
    first, without_rows = workflow._workflows[0], workflow._map_workflows(Workflow._without_rows)
    model = first.extract_spec_parsnip()
    is_regression = model.mode == "regression" or model._possible_modes == ["regression"]
    random_state = stream_for(None).library_seed() if seed is None else seed
    if is_regression:
        return WorkflowRegressor(without_rows, random_state)
    return WorkflowClassifier(without_rows, random_state, _known_classes(first, classes))


def _adapter(
    part: Predictor | Recipe | FittedRecipe, seed: int | None, classes: Collection[Label] | None
) -> Any:
    from tidyimb.workflows import sklearn_adapters as adapters

    if isinstance(part, Predictor) and part.classes:
        return adapters.FrozenClassifier.of(part, None if classes is None else _listed(classes))
    if classes is not None:
        raise ArgumentError("`classes` is only for a classifier.")
    if isinstance(part, Predictor):
        return adapters.FrozenRegressor(part)
    if isinstance(part, FittedRecipe):
        return adapters.FrozenRecipe(part)
    adapters.check_keeps_rows(part)
    return adapters.RecipeTransformer(
        part._without_rows(), stream_for(None).library_seed() if seed is None else seed
    )


def _listed(classes: Collection[Label]) -> pl.Series:
    if isinstance(classes, str) or not isinstance(classes, Collection):
        raise ArgumentError(f"`classes` must be a list of labels, not {classes!r}.")
    return as_series("classes", list(classes) if isinstance(classes, Set) else classes).unique(
        maintain_order=True
    )


def _known_classes(workflow: Workflow, classes: Collection[Label] | None) -> pl.Series | None:
    if classes is not None:
        return _listed(classes)
    data = getattr(workflow.preprocessor, "data", None)
    outcome = None if data is None else workflow._outcome_column(data)
    return None if data is None or outcome is None else values_of(data, outcome).unique(maintain_order=True)
