"""Settling the mode and the event once for a run, so that every resample agrees."""

import attrs
import polars as pl

from tidyimb.core.errors import TidyimbError, without_warnings
from tidyimb.core.keys import Run, run_directly
from tidyimb.data.outcome import Classes, EventChoice, EventOfRun, Outcome
from tidyimb.data.relations import mark_of
from tidyimb.data.training import TrainingData
from tidyimb.recipes.recipe import Recipe
from tidyimb.recipes.step import Step
from tidyimb.recipes.training import train_recipe
from tidyimb.selectors import named_columns
from tidyimb.splits.raw import RawRows
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.preprocessing import outcome_in, preprocess
from tidyimb.workflows.workflow import Workflow


def outcome_of(workflow: Workflow, frame: pl.DataFrame, run: Run = run_directly) -> Outcome:
    """What a fit to all of `frame` would settle on, found without the model and most of the recipe."""
    preprocessor = workflow.preprocessor
    with without_warnings():  # each fit gives them again
        if isinstance(preprocessor, Recipe):
            preprocessor = attrs.evolve(
                preprocessor, steps=_steps_that_shape_outcome(workflow, preprocessor, frame)
            )
        shorter = attrs.evolve(workflow, preprocessor=preprocessor, weight_scheme=None)
        _, data = preprocess(shorter, RawRows(frame).related(mark_of(frame)), run)
    return outcome_in(workflow, data)


def with_event(estimator: Estimator, choice: EventChoice) -> Estimator:
    return estimator._map_workflows(lambda each: attrs.evolve(each, event_choice=choice))


def fixed_event(workflow: Workflow, outcome: Classes) -> EventChoice:
    """The choice that gives this event in any rows. "sorted" already does, and it also orders the levels."""
    choice = workflow.event_choice
    return choice if choice.event_level == "sorted" else EventChoice(outcome.event)


def with_outcome(workflow: Workflow, outcome: Outcome) -> Workflow:
    model = workflow.extract_spec_parsnip()
    if not isinstance(outcome, Classes):
        return attrs.evolve(workflow, model=model.set_mode("regression"))
    choice = fixed_event(workflow, outcome)
    if len(outcome.levels) != 2:
        choice = EventOfRun(outcome.event, None, outcome.is_named)
    return attrs.evolve(workflow, model=model.set_mode("classification"), event_choice=choice)


def _steps_that_shape_outcome(workflow: Workflow, recipe: Recipe, frame: pl.DataFrame) -> tuple[Step, ...]:
    """Up to the last that drops rows. Once a step has changed the outcome, any later one might select it too."""
    outcome, formula = workflow._outcome_column(frame), workflow.model_formula
    if formula is not None and formula.outcome_columns != [outcome]:
        return recipe.steps
    _, rows = train_recipe(attrs.evolve(recipe, steps=()), RawRows(frame))
    numbered = {number: step for number, step in enumerate(recipe.steps, 1) if not step.balances}
    is_changed = any(outcome in _selected(step, rows) for step in numbered.values())
    last = max((number for number, step in numbered.items() if is_changed or step.drops_rows), default=0)
    return recipe.steps[:last]


def _selected(step: Step, rows: TrainingData) -> list[str]:
    try:
        return step.select(rows)
    except TidyimbError:  # it needs what an earlier step makes
        return list(named_columns(step.columns))
