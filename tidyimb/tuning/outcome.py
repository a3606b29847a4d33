"""Settling the mode and the event once for a run, so that every resample agrees."""

import attrs
import polars as pl

from tidyimb.core.errors import TidyimbError, without_warnings
from tidyimb.core.stages import Stages
from tidyimb.data.outcome import Classes, EventChoice, Outcome
from tidyimb.models.problem import settle_outcome
from tidyimb.recipes.recipe import Recipe
from tidyimb.recipes.sampler import Sampler
from tidyimb.recipes.step import Step
from tidyimb.recipes.steps.weighting import CaseWeights
from tidyimb.selectors import names_in
from tidyimb.workflows.workflow import Workflow


def outcome_of(workflow: Workflow, frame: pl.DataFrame, stages: Stages) -> Outcome:
    """What a fit to all of `frame` would settle on, found without the model and most of the recipe."""
    model, formula, preprocessor = workflow.extract_spec_parsnip(), workflow.formula, workflow.preprocessor
    if isinstance(preprocessor, Recipe):
        preprocessor = attrs.evolve(
            preprocessor, steps=_steps_that_shape_outcome(workflow, preprocessor, frame)
        )
    with without_warnings():  # each fit gives them again
        _, rows = attrs.evolve(workflow, preprocessor=preprocessor, weight_scheme=None).preprocess(
            frame, stages
        )
    return settle_outcome(rows, formula, model.backend, model.mode_for(rows, formula), workflow.event_choice)


def with_outcome(workflow: Workflow, outcome: Outcome) -> Workflow:
    model = workflow.extract_spec_parsnip()
    if isinstance(outcome, Classes):
        return attrs.evolve(
            workflow, model=model.set_mode("classification"), event_choice=EventChoice(outcome.event)
        )
    return attrs.evolve(workflow, model=model.set_mode("regression"))


def _steps_that_shape_outcome(workflow: Workflow, recipe: Recipe, frame: pl.DataFrame) -> tuple[Step, ...]:
    """Up to the last one that drops rows or selects the outcome."""
    outcome, roles = (
        workflow.outcome_column(frame),
        recipe.roles(frame if recipe.data is None else recipe.data),
    )
    if workflow.model_formula is not None and workflow.model_formula.outcome_columns != [outcome]:
        return recipe.steps
    schema = {name: dtype for name, dtype in frame.schema.items() if name in roles}

    def matters(step: Step) -> bool:
        if isinstance(step, Sampler | CaseWeights):
            return False
        try:
            return step.drops_rows or outcome in step.columns.resolve(schema, roles)
        except TidyimbError:  # it names a column that an earlier step makes
            return outcome in names_in(step.columns)

    return recipe.steps[
        : max((number for number, step in enumerate(recipe.steps, 1) if matters(step)), default=0)
    ]
