"""The stage before the model: a recipe or a formula's columns, and then the workflow's case weights."""

from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError, collected_warnings, error_context, warn
from tidyimb.core.keys import Run, run_directly
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import values_of
from tidyimb.data.levels import observed_levels
from tidyimb.data.outcome import Classes, EventChoice, Outcome
from tidyimb.data.training import OUTCOME, PREDICTOR, TrainingData, missing_rows
from tidyimb.formula import Formula
from tidyimb.models.inputs import required_values, resolve_outcome
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.recipe import Recipe
from tidyimb.recipes.training import train_recipe
from tidyimb.splits.raw import RawRows
from tidyimb.splits.strata import is_classes
from tidyimb.weights.schemes import SCHEME_COLUMN, WeightScheme
from tidyimb.workflows.leaks import check_recipe

if TYPE_CHECKING:
    from tidyimb.workflows.workflow import Workflow


def preprocess(
    workflow: "Workflow", rows: RawRows, run: Run = run_directly
) -> tuple[FittedRecipe | None, TrainingData]:
    recipe, preprocessor = None, workflow._preprocessor()
    if isinstance(preprocessor, Recipe):
        preprocessor = attrs.evolve(preprocessor, weight_column=workflow._weights)
        recipe, data = train_recipe(preprocessor, rows, run)
        check_recipe(recipe)
    else:
        data = run(_rows_for_formula, rows, preprocessor, workflow._weights)
    if workflow.weight_scheme is None:
        return recipe, data
    with error_context("add_case_weights()"):
        return recipe, run(_add_weights, workflow.weight_scheme, data)


def preprocess_usable_rows(
    workflow: "Workflow", rows: RawRows, run: Run = run_directly
) -> tuple[FittedRecipe | None, TrainingData, EventChoice]:
    """Like `preprocess`, but samplers and class weights count only the rows that the model will use.

    Dropping rows for missing values afterwards would undo the balance. Only a trained recipe shows which gaps it
    fills, so it is trained again in that case.
    """
    with collected_warnings() as caught:
        recipe, data = preprocess(workflow, rows, run)
    if (lost := _balanced_and_dropped(workflow, recipe, data, rows.frame)) is None:
        for warning in caught:
            warn(str(warning))
        return recipe, data, workflow.event_choice
    outcome = outcome_in(workflow, data)  # which class is the rarer must not depend on which has more gaps
    event = (
        EventChoice(outcome.event)
        if isinstance(outcome, Classes) and outcome.has_event
        else workflow.event_choice
    )
    return *preprocess(
        workflow, run(_without_rows, rows, *lost, workflow._outcome_column(rows.frame)), run
    ), event


def outcome_in(workflow: "Workflow", data: TrainingData) -> Outcome:
    spec, formula = workflow.extract_spec_parsnip(), workflow._formula
    return resolve_outcome(data, formula, spec._backend, spec._mode_for(data, formula), workflow.event_choice)


def bake_holdout(workflow: "Workflow", recipe: FittedRecipe | None, frame: pl.DataFrame) -> TrainingData:
    """Other raw rows in the form of the training rows, with nothing learned from them and nothing sampled."""
    if recipe is None:
        assert isinstance(workflow.preprocessor, Formula)
        return _rows_for_formula(RawRows(frame), workflow.preprocessor, workflow._weights)
    baked = recipe._bake_with_skipped_steps(frame)
    return TrainingData.start(
        baked, {name: role for name, role in recipe.roles.items() if name in baked}, workflow._weights
    )


def _rows_for_formula(rows: RawRows, formula: Formula, weights: WeightColumn | None) -> TrainingData:
    """The columns that a formula uses, with their roles."""
    frame = rows.frame
    predictors = formula.terms(frame.columns, [weights.column] if weights else []).columns
    used: dict[str, str | None] = dict.fromkeys(formula.columns)  # those after a minus sign get no role
    used |= dict.fromkeys(predictors, PREDICTOR) | dict.fromkeys(formula.outcome_columns, OUTCOME)
    return TrainingData.start(
        frame,
        {name: used[name] for name in frame.columns if name in used},
        weights,
        rows.relations,
        rows.all_rows,
    )


def _add_weights(scheme: WeightScheme, data: TrainingData) -> TrainingData:
    return scheme.add_to(data)


def _balanced_and_dropped(
    workflow: "Workflow", recipe: FittedRecipe | None, data: TrainingData, frame: pl.DataFrame
) -> tuple[bytes, list[str]] | None:
    """A mask of the raw rows that are balanced and then dropped, and the variables that the engine misses in them."""
    if data.unsampled is None and SCHEME_COLUMN not in data.frame:
        return None
    model = data, workflow._formula, workflow.extract_spec_parsnip()._backend
    columns = [*required_values(data.frame, *model), *_earlier_values(recipe, data)]
    if not any(column.has_nulls() for column in columns):
        return None
    everything = np.arange(frame.height)
    balanced, kept, baked = (everything, everything, frame) if recipe is None else recipe._follow_rows(frame)
    required, lost = required_values(baked, *model), np.zeros(frame.height, bool)
    lost[balanced] = True
    lost[kept[~missing_rows(required)]] = False
    return (
        (lost.tobytes(), [column.name for column in required if column.has_nulls()]) if lost.any() else None
    )


def _earlier_values(recipe: FittedRecipe | None, data: TrainingData) -> list[pl.Series]:
    """Columns whose missing values may have gone with the rows that a sampler or a later step has dropped."""
    if recipe is None:
        return []
    if any(each.step.drops_rows for each in recipe.steps):
        frame = data.all_rows if data.unsampled is None else data.unsampled.frame
        return [] if frame is None else frame.get_columns()
    if (before := data.unsampled) is None:
        return []
    return [before.values(name) for name, role in before.roles.items() if role or name in recipe._touched]


def _without_rows(rows: RawRows, mask: bytes, gaps: list[str], outcome: str | None) -> RawRows:
    lost, frame = np.frombuffer(mask, bool), rows.frame
    if lost.all():
        raise DataError("No usable rows are left.")
    if outcome is not None and outcome in frame and is_classes(values := values_of(frame, outcome)):
        left = observed_levels(values.filter(~lost))
        if gone := [level for level in observed_levels(values) if level not in left]:
            raise DataError(f"No usable rows are left in class {format_list(gone)} of {outcome!r}.")
    if gaps:  # otherwise step_naomit has asked for this
        warn(
            f"The fit leaves out {lost.sum():,} of {pluralize(len(lost), 'row')}, for missing values in "
            f"{format_list(gaps)}. The classes are balanced without them."
        )
    return rows.where(~lost)
