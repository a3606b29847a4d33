"""Checks that a recipe has not mixed the outcome up with the predictors."""

from tidyimb.core.errors import DataError
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.training import OUTCOME, PREDICTOR
from tidyimb.recipes.fitted import FittedRecipe


def check_outcome_stays_out(recipe: FittedRecipe) -> None:
    sources = recipe.sources_of(name for name, role in recipe.roles.items() if role == PREDICTOR)
    for name in (name for name, role in recipe.input_roles.items() if role == OUTCOME and name in sources):
        culprit = next(
            trained.step
            for trained in recipe.applied_steps
            if any(name in inputs and output != name for output, inputs in trained.lineage.items())
        )
        raise DataError(
            f"{culprit.title}() makes predictors from the outcome {name!r}, which gives the model the answer. "
            "Use predictors only, for example with all_nominal_predictors()."
        )


def check_outcome_is_intact(recipe: FittedRecipe, outcome: Outcome) -> None:
    """Classes coded 0/1 are numeric, so `all_numeric()` catches them, where R's factor would be safe."""
    if (
        isinstance(outcome, Classes)
        and outcome.name in recipe.outputs
        and recipe.outputs[outcome.name].is_numeric()
    ):
        for trained in recipe.steps:
            if trained.step.accepts == ("numeric",) and outcome.name in trained.columns:
                raise DataError(
                    f"{trained.step.title}() changes the classes of the outcome {outcome.name!r}. "
                    "Select predictors only, for example with all_numeric_predictors()."
                )
