"""Settling the mode and the event once for a run, so that every resample agrees."""

from collections.abc import Sequence

import attrs
import polars as pl

from tidyimb.core.cache import UNSHARED, Stages
from tidyimb.core.errors import TidyimbError, without_warnings
from tidyimb.data.outcome import Classes, EventChoice, Outcome
from tidyimb.data.training import TrainingData
from tidyimb.models.inputs import settle_outcome
from tidyimb.recipes.recipe import Recipe
from tidyimb.recipes.step import Step
from tidyimb.selectors import names_in
from tidyimb.workflows.workflow import Workflow


@attrs.frozen
class _EventOfMany(EventChoice):
    """Among three or more classes the event is often the rarest, and a fold that lacks it can still be fitted."""

    is_named: bool = False

    def names(self, event: str) -> bool:
        return self.is_named and event == self.event

    def among(self, levels: Sequence[str]) -> str | None:
        return str(self.event) if self.event in levels else levels[0]


def outcome_of(workflow: Workflow, frame: pl.DataFrame, stages: Stages) -> Outcome:
    """What a fit to all of `frame` would settle on, found without the model and most of the recipe."""
    model, formula, preprocessor = workflow.extract_spec_parsnip(), workflow.formula, workflow.preprocessor
    with without_warnings():  # each fit gives them again
        if isinstance(preprocessor, Recipe):
            steps = _steps_that_shape_outcome(workflow, preprocessor, frame)
            preprocessor = attrs.evolve(preprocessor, steps=steps)
        shorter = attrs.evolve(workflow, preprocessor=preprocessor, weight_scheme=None)
        _, rows = shorter.preprocess(frame, stages)
    return settle_outcome(rows, formula, model.backend, model.mode_for(rows, formula), workflow.event_choice)


def with_outcome(workflow: Workflow, outcome: Outcome) -> Workflow:
    model = workflow.extract_spec_parsnip()
    if not isinstance(outcome, Classes):
        return attrs.evolve(workflow, model=model.set_mode("regression"))
    choice = (
        EventChoice(outcome.event)
        if len(outcome.levels) == 2
        else _EventOfMany(outcome.event, None, outcome.is_named)
    )
    return attrs.evolve(workflow, model=model.set_mode("classification"), event_choice=choice)


def _steps_that_shape_outcome(workflow: Workflow, recipe: Recipe, frame: pl.DataFrame) -> tuple[Step, ...]:
    """Up to the last that drops rows. Once a step has changed the outcome, any later one might select it too."""
    outcome, formula = workflow.outcome_column(frame), workflow.model_formula
    if formula is not None and formula.outcome_columns != [outcome]:
        return recipe.steps
    _, rows = recipe.start(frame, UNSHARED)
    numbered = {number: step for number, step in enumerate(recipe.steps, 1) if not step.balances}
    is_changed = any(outcome in _selected(step, rows) for step in numbered.values())
    last = max((number for number, step in numbered.items() if is_changed or step.drops_rows), default=0)
    return recipe.steps[:last]


def _selected(step: Step, rows: TrainingData) -> list[str]:
    try:
        return step.select(rows)
    except TidyimbError:  # it needs what an earlier step makes
        return list(names_in(step.columns))
