"""Handing a workflow to scikit-learn's tools."""

from typing import Any

from tidyimb.core.checks import check_type, public
from tidyimb.core.random import SEED, stream_for
from tidyimb.workflows.workflow import Workflow


@public
def as_sklearn(workflow: Workflow, *, seed: int | None = None) -> Any:
    """A scikit-learn estimator, for `cross_val_score`, `GridSearchCV`, `permutation_importance` and the like.

    Its parameters are the ids of the workflow's `tune()` arguments. `X` is a Polars or pandas frame of raw predictors,
    or an array, whose columns are called `x0`, `x1` and so on unless the recipe has `data`. `predict` applies the
    workflow's threshold. After `fit`, the fitted workflow is `workflow_`.

    It is a classifier unless the model's mode is "regression". Its `random_state` is `seed`, by default drawn now.

    >>> from sklearn.model_selection import GridSearchCV
    >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_smote(), ti.nearest_neighbor(neighbors=ti.tune()))
    >>> data = ti.datasets.haberman()
    >>> search = GridSearchCV(ti.as_sklearn(wf), {"neighbors": [1, 25]}, scoring="neg_log_loss")
    >>> search.fit(data.drop("Survival"), data["Survival"]).best_params_
    {'neighbors': 25}
    """
    from tidyimb.workflows.sklearn_estimators import WorkflowClassifier, WorkflowRegressor

    check_type("workflow", workflow, Workflow, "a workflow() that has not been fitted")
    SEED.check("seed", seed)
    model = workflow.extract_spec_parsnip()
    is_regression = model.mode == "regression" or model.possible_modes == ["regression"]
    random_state = stream_for(None).library_seed() if seed is None else seed
    return (WorkflowRegressor if is_regression else WorkflowClassifier)(workflow.without_rows(), random_state)
