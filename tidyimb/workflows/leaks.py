"""Checks that a recipe leaves a model what it needs: an intact outcome, and honest predictors."""

from tidyimb.core.errors import DataError
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.training import OUTCOME, PREDICTOR
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.training import refuse_training_only


def check_recipe(recipe: FittedRecipe) -> None:
    predictors = [name for name, role in recipe.roles.items() if role == PREDICTOR]
    sources = recipe._sources_of(predictors, skipped_too=True)
    for name in (name for name, role in recipe.input_roles.items() if role == OUTCOME):
        for trained in recipe.steps:
            is_read = any(name in inputs and output != name for output, inputs in trained.lineage.items())
            if is_read and name in sources:
                raise DataError(
                    f"{trained.step.title}() makes predictors from the outcome {name!r}, which gives the model "
                    "the answer. Use predictors only, for example with all_nominal_predictors()."
                )
            if name in trained.removed and OUTCOME not in recipe.roles.values():
                raise DataError(
                    f"{trained.step.title}() removes the outcome {name!r}. Select predictors only."
                )
    refuse_training_only(recipe, predictors)


def check_outcome_is_intact(recipe: FittedRecipe, outcome: Outcome) -> None:
    """Classes coded 0/1 are numeric, so `all_numeric()` catches them, where R's factor would be safe."""
    for trained in recipe.steps if isinstance(outcome, Classes) else ():
        if outcome.name in trained.rescaled_outcomes:
            raise DataError(
                f"{trained.step.title}() changes the classes of the outcome {outcome.name!r}. "
                "Select predictors only, for example with all_numeric_predictors()."
            )
