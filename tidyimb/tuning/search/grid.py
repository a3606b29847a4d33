"""Resampling a workflow, alone or over a grid of candidates."""

from numbers import Real

import polars as pl

from tidyimb.core.checks import COUNT, public
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.keys import Run, run_directly
from tidyimb.core.placeholders import find_placeholders
from tidyimb.core.text import format_list
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.execution.checkpoint import Task
from tidyimb.tuning.execution.control import Control, read_control, takes_control
from tidyimb.tuning.execution.folds import folds_of
from tidyimb.tuning.execution.parameters import Grid, read_grid
from tidyimb.tuning.execution.run import read_resamples
from tidyimb.tuning.execution.runner import searching
from tidyimb.tuning.execution.study import (
    Metrics,
    Study,
    warn_of_leak,
    warn_of_split_budget,
    workflow_and_rows,
)
from tidyimb.tuning.execution.table import TrialTable, check_trials
from tidyimb.tuning.results.notes import report_run
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.verbs.methods import Resampled
from tidyimb.workflows.estimator import Estimator


@public
@takes_control
def fit_resamples(
    object: Resampled,
    preprocessor: Recipe | str | Resamples | None = None,
    resamples: Resamples | None = None,
    *,
    metrics: Metrics = None,
    control: Control | None = None,
    seed: int | None = None,
) -> TuneResults:
    """Fit a workflow to each resample's analysis rows, and score it on the assessment rows.

    This estimates how the workflow will do on new rows. The recipe, with its samplers, is trained anew in each
    resample, so the assessment rows are never sampled or learned from. Call it as `fit_resamples(workflow, resamples)`
    or `fit_resamples(model, preprocessor, resamples)`, or as a method. For arguments marked `tune()`, use
    :func:`tune_grid`.

    Args:
        object: A workflow or a stack, or a model if a `preprocessor` follows.
        preprocessor: For a model, its recipe or formula. For a workflow, the resamples may stand here.
        resamples: The result of a function such as :func:`vfold_cv`.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `roc_auc`, `accuracy` and `brier_class`,
            or for regression `rmse` and `rsq`.
        control: From :func:`control_grid`, to save predictions, set the number of workers and so on.
        seed: Fixes the fits. By default they follow `set_seed`.

    Returns:
        :class:`TuneResults`, whose `collect_metrics` gives each metric's mean and standard error.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=5, strata="Survival")
    >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_smote(), ti.logistic_reg())
    >>> wf.fit_resamples(folds).collect_metrics().select(".metric", "n").rows()
    [('accuracy', 5), ('brier_class', 5), ('roc_auc', 5)]
    """
    workflow, rows = workflow_and_rows(object, preprocessor, resamples)
    refuse_tuning(workflow, "Use tune_grid(), or give them values with finalize_workflow().")
    return _run(workflow, read_resamples(rows), 1, None, metrics, control, seed)


@public
@takes_control
def tune_grid(
    object: Resampled,
    preprocessor: Recipe | str | Resamples | None = None,
    resamples: Resamples | None = None,
    *,
    grid: Grid = 10,
    param_info: ParameterSet | None = None,
    metrics: Metrics = None,
    control: Control | None = None,
    seed: int | None = None,
) -> TuneResults:
    """Resample every candidate of a grid, to choose values for the arguments marked `tune()`.

    Candidates share the work that they have in common, such as a recipe's first steps. With many candidates,
    :func:`tune_race_anova` is quicker. The best score flatters, since the same rows chose it, so judge the winner with
    :func:`last_fit` or :func:`tune_nested`.

    Args:
        object: A workflow or a stack, or a model if a `preprocessor` follows.
        preprocessor: For a model, its recipe or formula. For a workflow, the resamples may stand here.
        resamples: The result of a function such as :func:`vfold_cv`.
        grid: A frame with a column for each `tune()` and a row for each candidate, or the size of a space-filling grid
            to make.
        param_info: Ranges for that grid, from `extract_parameter_set_dials` and `update`.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `roc_auc`, `accuracy` and `brier_class`,
            or for regression `rmse` and `rsq`.
        control: From :func:`control_grid`, to save predictions, set the number of workers and so on.
        seed: Fixes the fits. By default they follow `set_seed`.

    Returns:
        :class:`TuneResults`, for `show_best`, `select_best`, `fit_best` and `autoplot`.

    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=5, strata="Survival")
    >>> wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 25]})).select_best("brier_class").rows()
    [(25, 'pre0_mod2_post0')]
    """
    workflow, rows = workflow_and_rows(object, preprocessor, resamples)
    if isinstance(grid, Real) and not find_placeholders(workflow):
        warn("No argument is marked tune(), so there is one candidate. fit_resamples() does that.")
    return _run(workflow, read_resamples(rows), grid, param_info, metrics, control, seed)


def _run(
    workflow: Estimator,
    resamples: Resamples,
    grid: Grid,
    param_info: ParameterSet | None,
    metrics: Metrics,
    control: Control | None,
    seed: int | None,
) -> TuneResults:
    with searching({"": Task(workflow, resamples, metrics, read_control(control))}, seed) as runner:
        folds = folds_of(resamples)
        study = grid_study(workflow, resamples, grid, param_info, metrics, control)
        results = TuneResults(*runner.run([TrialTable.not_run(study, resamples)], folds))
    report_run({"": results}, runner)
    return results


def grid_study(
    workflow: Estimator,
    resamples: Resamples,
    grid: Grid = 10,
    param_info: ParameterSet | None = None,
    metrics: Metrics = None,
    control: Control | None = None,
    run: Run = run_directly,
) -> Study:
    frame = resamples.training
    if isinstance(grid, Real):  # before a grid of that size is made
        COUNT.check("grid", grid)
        check_trials(int(grid), len(resamples))
    elif isinstance(grid, pl.DataFrame):
        check_trials(grid.height, len(resamples))
    space, table = read_grid(workflow, grid, param_info, frame)
    check_trials(table.height, len(resamples))
    warn_of_leak(workflow, resamples)
    warn_of_split_budget(workflow, resamples)
    return Study.of(workflow, space, table, frame, metrics, read_control(control), run)


def refuse_tuning(workflow: Estimator, remedy: str) -> None:
    if found := find_placeholders(workflow):
        raise ArgumentError(
            f"These arguments are marked tune(): {format_list(each.id for each in found)}. {remedy}"
        )
