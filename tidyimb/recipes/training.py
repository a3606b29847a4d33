"""Training a recipe's steps in order."""

from typing import TYPE_CHECKING

import attrs
import polars as pl

from tidyimb.core.errors import DataError, error_context
from tidyimb.core.keys import Run, run_directly
from tidyimb.data.frames import require_columns
from tidyimb.data.relations import UNRELATED, RowRelations
from tidyimb.data.schema import with_exact_spellings
from tidyimb.data.training import OUTCOME, TrainingData
from tidyimb.recipes.fitted import FittedRecipe, TrainedStep
from tidyimb.recipes.step import FittedStep, Step

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tidyimb.recipes.recipe import Recipe


def train_recipe(
    recipe: "Recipe", frame: pl.DataFrame, relations: RowRelations = UNRELATED, run: Run = run_directly
) -> tuple[FittedRecipe, TrainingData]:
    """The trained recipe, and the training rows after it. No step changes its input, so `run` may share them."""
    roles = recipe._roles_for(frame)
    require_columns(frame.columns, roles)
    data = run(TrainingData.start, frame, roles, recipe.weight_column, relations)
    fitted = FittedRecipe(data.schema, data.roles, data.frame.height, data.schema, data.roles)
    for number, step in enumerate(recipe.steps, 1):
        with error_context(f"{step.title}()"):
            columns, learned, after = run(fit_step, step, data, stream=number)
            trained = _describe_step(fitted, step, columns, learned, data, after)
        fitted = attrs.evolve(fitted, outputs=after.schema, roles=after.roles, steps=(*fitted.steps, trained))
        data = after
    return attrs.evolve(fitted, inputs=with_exact_spellings(fitted.inputs, frame, fitted._input_labels)), data


def fit_step(step: Step, data: TrainingData) -> tuple[list[str], FittedStep, TrainingData]:
    columns = step.select(data)
    return columns, *step.train(step._with_days(data, columns), columns)


def refuse_training_only(recipe: FittedRecipe, names: "Iterable[str]") -> None:
    makers = {name: trained.step for trained in recipe.steps if trained.step.skip for name in trained.added}
    for name in (name for name in names if name in makers):
        raise DataError(
            f"{name!r} is needed for new data too, but {makers[name].title}() makes it in training only, "
            "because it has skip=True."
        )


def _describe_step(
    earlier: FittedRecipe,
    step: Step,
    columns: list[str],
    fitted: FittedStep,
    before: TrainingData,
    after: TrainingData,
) -> TrainedStep:
    """What the step reads, adds and removes."""
    added = [name for name in after.roles if name not in before.roles]
    removed = [name for name in before.roles if name not in after.roles]
    lineage = dict.fromkeys(added, columns) if (given := fitted.lineage()) is None else given
    if not step.skip:
        read = {name for names in (columns, *lineage.values()) for name in names}
        refuse_training_only(
            earlier, (name for name in before.roles if name in read and (name in after.roles or added))
        )
    rescaled = [
        name for name in columns if step.accepts == ("numeric",) and _outcome_changed(name, before, after)
    ]
    return TrainedStep(step, fitted, columns, lineage, added, removed, rescaled)


def _outcome_changed(name: str, before: TrainingData, after: TrainingData) -> bool:
    """Whether an outcome that is still numeric has other numbers than before. Filling gaps does not count."""
    if before.roles.get(name) != OUTCOME or name not in after.schema or not after.schema[name].is_numeric():
        return False
    return bool((before.values(name) != after.values(name)).any())
