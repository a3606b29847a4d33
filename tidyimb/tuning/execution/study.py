"""One workflow's candidates, checked and ready to be fitted."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import check_type
from tidyimb.core.errors import ArgumentError, TidyimbError, error_context, warn
from tidyimb.core.keys import Run
from tidyimb.core.placeholders import Tune, fill_placeholders
from tidyimb.core.text import format_list
from tidyimb.data.frames import require_columns
from tidyimb.data.outcome import Classes, EventChoice, Outcome
from tidyimb.data.predictions import EQUIVOCAL
from tidyimb.data.relations import UNRELATED
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.metrics.definitions.class_metrics import accuracy
from tidyimb.metrics.definitions.numeric_metrics import rmse, rsq
from tidyimb.metrics.definitions.probability_metrics import brier_class, roc_auc
from tidyimb.metrics.metric import Metric, MetricSet, as_metric_set, metric_set
from tidyimb.models.spec import ModelSpec, read_parameters
from tidyimb.postprocess.budget import Budget
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.leaks import describe_leak, suitable_resamples
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.execution.control import Control
from tidyimb.tuning.execution.outcome import outcome_of, with_event, with_outcome
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.workflow import Workflow
from tidyimb.workflows.workflow import workflow as new_workflow

Metrics = Metric | MetricSet | Sequence[Metric | MetricSet] | None


@attrs.frozen(eq=False)
class Scoring:
    """How each fit is judged, and what is kept of it."""

    outcome: Outcome
    metrics: MetricSet
    control: Control
    keeps_fit: bool = False


@attrs.frozen(eq=False)
class Study:
    workflow: Estimator  # as the user gave it
    space: ParameterSet
    grid: pl.DataFrame  # a row for each candidate: its values, and its `.config`
    candidates: Sequence[Estimator]
    scoring: Scoring

    @classmethod
    def of(
        cls,
        workflow: Estimator,
        space: ParameterSet,
        grid: pl.DataFrame,
        frame: pl.DataFrame,
        metrics: Metrics,
        control: Control,
        run: Run,
    ) -> Self:
        """Mistakes that do not depend on the resample are raised here, before anything is fitted."""
        if control.event_level is not None:
            if workflow._workflows[0].event_choice:
                raise ArgumentError(
                    "The workflow has chosen the event, so leave `event_level` out of the control."
                )
            workflow = with_event(workflow, EventChoice(event_level=control.event_level))
        outcome = _first_outcome(workflow, grid, frame, run)
        if outcome.name in space and control.save_pred:
            raise ArgumentError(f"The id {outcome.name!r} is also the outcome's name. Give tune() another.")
        for tailor in filter(None, (each.postprocessor for each in workflow._workflows)):
            tailor._check_outcome(outcome)
        scoring = Scoring(outcome, _read_metrics(metrics, outcome, frame), control)
        return cls(workflow, space, grid, [], scoring).with_grid(grid)

    def with_grid(self, grid: pl.DataFrame) -> Self:
        with_event_and_mode = self.workflow._map_workflows(
            lambda each: with_outcome(each._without_rows(), self.scoring.outcome)
        )
        return attrs.evolve(
            self,
            grid=grid,
            candidates=[_candidate(with_event_and_mode, row) for row in grid.iter_rows(named=True)],
        )


def _candidate(workflow: Estimator, row: dict[str, object]) -> Estimator:
    values = read_parameters(row)
    with error_context(describe_values(values)) if values else nullcontext():
        candidate = fill_placeholders(workflow, values)
        for model in map(Workflow.extract_spec_parsnip, candidate._workflows):
            with error_context(f"{model.name}()"):
                model._backend.check(model._all_arguments)
    return candidate


def describe_values(values: dict[str, object]) -> str:
    return ", ".join(
        f"{id}={value:.4g}" if isinstance(value, float) else f"{id}={value!r}" for id, value in values.items()
    )


def _first_outcome(workflow: Estimator, grid: pl.DataFrame, frame: pl.DataFrame, run: Run) -> Outcome:
    """From the first candidate that gets so far."""
    errors = []
    for row in grid.iter_rows(named=True):
        candidate = _candidate(workflow, row)
        try:
            return outcome_of(candidate._workflows[0], frame, run)
        except TidyimbError as error:
            errors.append(error)
    raise errors[0]


def _read_metrics(metrics: Metrics, outcome: Outcome, frame: pl.DataFrame) -> MetricSet:
    has_classes = isinstance(outcome, Classes)
    if metrics is None:
        return metric_set(roc_auc, accuracy, brier_class) if has_classes else metric_set(rmse, rsq)
    chosen = as_metric_set(metrics)
    if chosen._joint_needs.numbers == has_classes:
        found, wanted = ("classes", "regression") if has_classes else ("amounts", "classification")
        raise ArgumentError(
            f"{outcome.name!r} holds {found}, but {format_list(chosen.metrics)} measures {wanted}."
        )
    require_columns(frame.columns, [name for metric in chosen.metrics for name in metric.by])
    require_columns(frame.columns, [name for name in chosen._other_columns() if name != EQUIVOCAL])
    return chosen


def warn_of_leak(estimator: Estimator, resamples: Resamples) -> None:
    """If the rows are known to be related, and the resamples were made as if they were not."""
    split, frame = resamples[0], resamples.data
    related_by = estimator._workflows[0]._related_by(frame, split._related_by)
    if not related_by:
        return
    relations = UNRELATED.read(frame, attrs.evolve(related_by, gap=0))
    if leak := describe_leak(relations, split.analysis_rows, split.assessment_rows):
        first = "group_initial_split()" if relations.times is None else "initial_time_split()"
        warn(f"{leak}, so the scores may flatter the model. Use {first} and {suitable_resamples(relations)}.")


def warn_of_split_budget(estimator: Estimator, resamples: Resamples) -> None:
    """If a part of each group is assessed, and would get the budget of the whole group."""
    tailor, split = getattr(estimator, "postprocessor", None), resamples[0]
    for budget in () if tailor is None else tailor.adjustments:
        if (
            isinstance(budget, Budget)
            and budget.k is not None
            and budget.by
            and not isinstance(budget.period, Tune)
        ):
            groups = budget.groups(resamples.data)
            if np.isin(groups[split.assessment_rows], groups[split.analysis_rows]).mean() > 0.5:
                warn(
                    f"Only a part of each group of {format_list(budget.by)} is assessed, but it gets the whole "
                    "group's budget, so the scores are for a larger one. Hold out whole groups or periods, "
                    "or use `prop`."
                )


def workflow_and_rows(object: object, preprocessor: object, rows: object) -> tuple[Estimator, object]:
    """R's two spellings: a workflow and its rows, or a model, a preprocessor and the rows."""
    check_type("object", object, (Estimator, ModelSpec), "a workflow or a model that has not been fitted")
    if isinstance(object, ModelSpec):
        if not isinstance(preprocessor, Recipe | str):
            raise ArgumentError(
                'A model needs a formula such as "y ~ .", or a recipe that has not been prepped, as the next argument.'
            )
        return new_workflow(preprocessor, object), rows
    assert isinstance(object, Estimator)
    if preprocessor is not None and (rows is not None or isinstance(preprocessor, Recipe | str)):
        raise ArgumentError(
            "A workflow has its own preprocessor. Pass only its rows by position, and the rest by name, as in metrics=."
        )
    object._workflows[0].extract_spec_parsnip()
    return object, preprocessor if rows is None else rows
