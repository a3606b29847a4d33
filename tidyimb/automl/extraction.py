"""Taking a member out of a fitted portfolio."""

import attrs

from tidyimb.automl.fitted import PortfolioFit
from tidyimb.core.checks import OneOf, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list
from tidyimb.data.outcome import Classes, EventChoice
from tidyimb.formula import Formula
from tidyimb.models.fitted import ModelFit
from tidyimb.recipes.recipe import Recipe
from tidyimb.tuning.execution.outcome import fixed_event
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.workflow import Workflow


@public
def extract_member(fit: ModelFit | WorkflowFit, member: str) -> Workflow:
    """One member of a fitted :func:`auto_ml`, as an ordinary workflow to read, change, tune or fit.

    It has your own recipe, case weights, groups and times, then `step_auto_encode`, and the member's model at the
    setting that won the race. It has no tailor, and is not fitted, since the portfolio holds a bag of fits to folds.

    Args:
        fit: The fitted model or workflow.
        member: A `member` of `fit.tidy()`, even one without weight.

    >>> data = ti.datasets.haberman()
    >>> fit = ti.auto_ml(effort="quick").fit("Survival ~ .", data)
    >>> ti.extract_member(fit, "linear").fit(data).tidy()["term"].to_list()
    ['(Intercept)', 'Age', 'OpYear', 'AxNodes']
    """
    model = fit.model if isinstance(fit, WorkflowFit) else fit
    if not isinstance(model, ModelFit) or not isinstance(model.engine_fit, PortfolioFit):
        raise ArgumentError("Only a fitted auto_ml() has such members. For a stack, use extract_workflow().")
    standings = {each.name: each for each in model.engine_fit.standings}
    OneOf(*standings).check("member", member)
    workflow = model.source and model.source.preprocessor
    assert isinstance(workflow, Workflow)
    standing, outcome = standings[member], model.outcome
    seed = 1 if model.spec.seed is None else model.spec.seed
    recipe = _as_recipe(workflow).step_auto_encode(
        method=standing.method, seed=seed, id=f"auto_encode_{member}"
    )
    event = EventChoice()
    if isinstance(outcome, Classes) and outcome.has_event:
        event = fixed_event(fit.workflow if isinstance(fit, WorkflowFit) else workflow, outcome)
    return attrs.evolve(workflow, preprocessor=recipe, model=standing.spec, event_choice=event)


def _as_recipe(workflow: Workflow) -> Recipe:
    preprocessor = workflow._preprocessor()
    if workflow.model_formula is not None:
        raise ArgumentError(
            "A member encodes its columns in a recipe, so it cannot keep the model's formula."
        )
    if isinstance(preprocessor, Formula) and preprocessor.computed:
        raise ArgumentError(
            f"A member needs a recipe, whose formula cannot hold {format_list(preprocessor.computed)}. "
            "Compute that with a step, and fit again."
        )
    return Recipe(preprocessor) if isinstance(preprocessor, Formula) else preprocessor
