"""Searching one candidate at a time, where a Gaussian process expects the most improvement."""

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import find_placeholders
from tidyimb.core.random import set_seed, stream_for, upcoming_seeds
from tidyimb.core.text import pluralize
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.metrics.metric import as_metric_set
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.resamples import Resamples, numbered_ids
from tidyimb.tuning.execution.checkpoint import Task
from tidyimb.tuning.execution.control import Control, read_control, takes_control
from tidyimb.tuning.execution.folds import folds_of
from tidyimb.tuning.execution.jobs import estimator_key
from tidyimb.tuning.execution.outcome import with_event
from tidyimb.tuning.execution.parameters import CONFIG, ITERATION, search_space
from tidyimb.tuning.execution.progress import progress
from tidyimb.tuning.execution.run import read_resamples
from tidyimb.tuning.execution.runner import Runner, searching
from tidyimb.tuning.execution.study import Metrics, describe_values, workflow_and_rows
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.execution.trials import Trial
from tidyimb.tuning.results.notes import report_run
from tidyimb.tuning.results.selection import metric_column
from tidyimb.tuning.results.standings import complete_candidates
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.search.grid import grid_study
from tidyimb.tuning.search.optimiser import Optimiser
from tidyimb.verbs.methods import Resampled
from tidyimb.workflows.estimator import Estimator


@public
@takes_control
def tune_bayes(
    object: Resampled,
    preprocessor: Recipe | str | Resamples | None = None,
    resamples: Resamples | None = None,
    *,
    iter: int = 10,
    initial: int | TuneResults = 5,
    param_info: ParameterSet | None = None,
    metrics: Metrics = None,
    control: Control | None = None,
    seed: int | None = None,
) -> TuneResults:
    """Search by Bayesian optimisation, which chooses each candidate from the results so far.

    A Gaussian process models the first of `metrics`, and the next candidate is the one with the greatest expected
    improvement. That pays when fits are slow and there are several parameters; otherwise use :func:`tune_grid`. The
    optimiser is the package bayesian-optimization.

    Args:
        object: A workflow or a stack, or a model if a `preprocessor` follows.
        preprocessor: For a model, its recipe or formula. For a workflow, the resamples may stand here.
        resamples: The result of a function such as :func:`vfold_cv`.
        iter: The most candidates to try after the initial ones.
        initial: The size of a space-filling grid to start from, or the results of an earlier run of this workflow on
            these resamples.
        param_info: The ranges to search, from `extract_parameter_set_dials` and `update`.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `roc_auc`, `accuracy` and `brier_class`,
            or for regression `rmse` and `rsq`.
        control: From :func:`control_bayes`, which has ways to stop early.
        seed: Fixes the search and the fits. By default they follow `set_seed`.

    Returns:
        :class:`TuneResults`, whose tables have the iteration in `.iter`.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_bayes(folds, initial=3, iter=1, metrics=ti.brier_class, seed=1)
    >>> results.collect_metrics()[".iter"].to_list()
    [0, 0, 0, 1]
    """
    workflow, rows = workflow_and_rows(object, preprocessor, resamples)
    resamples, control = read_resamples(rows), read_control(control)
    with searching({"": task_of(workflow, resamples, metrics, control, initial)}, seed) as runner:
        results = search(runner, "", workflow, resamples, iter, initial, param_info, metrics, control)
    report_run({"": results}, runner)
    return results


def task_of(
    workflow: Estimator, resamples: Resamples, metrics: Metrics, control: Control, initial: object = None
) -> Task:
    """A search that goes on from earlier results measures and keeps what they did."""
    if isinstance(initial, TuneResults):
        scoring = initial._table.study.scoring
        metrics = scoring.metrics
        control = attrs.evolve(control, save_pred=scoring.control.save_pred, extract=scoring.control.extract)
    return Task(workflow, resamples, metrics, control)


def search(
    runner: Runner,
    scope: str,
    workflow: Estimator,
    resamples: Resamples,
    iter: int = 10,
    initial: int | TuneResults = 5,
    param_info: ParameterSet | None = None,
    metrics: Metrics = None,
    control: Control | None = None,
) -> TuneResults:
    Number(at_least=0, at_most=10_000, whole=True).check("iter", iter)
    if not find_placeholders(workflow):
        raise ArgumentError(
            "No argument is marked tune(), so there is nothing to search. Use fit_resamples()."
        )
    control, folds = read_control(control), folds_of(resamples)
    space = search_space(workflow, param_info, resamples.training)
    if isinstance(initial, TuneResults):
        table = _continued(initial._whole._table, workflow, resamples, metrics, control)
    else:
        Number(at_least=2, whole=True).check("initial", initial)
        study = grid_study(workflow, resamples, initial, space, metrics, control)
        table = TrialTable.not_run(study, resamples)
    with runner.clock_ignored():
        (table,) = runner.run([table], folds, scope=scope)
    if runner.stopped or np.isnan(table.estimates).all():
        return TuneResults(table)
    grid = table.study.grid
    grid = grid if ITERATION in grid else grid.with_columns(pl.lit(0, pl.Int64).alias(ITERATION))
    table = attrs.evolve(table, study=attrs.evolve(table.study, space=space, grid=grid))

    column, done = metric_column(table.study.scoring.metrics, None), grid[ITERATION][-1]
    optimiser, since_best = Optimiser(space._known(), upcoming_seeds(1)[0]), 0
    seed = stream_for(None).integer(100_000) + 1  # as R's control_bayes draws it
    quiet = attrs.evolve(control, verbose=False, progress=False)
    with runner.until_interrupted(), progress(int(iter), "candidate", control) as advance:
        for number, name in enumerate(numbered_ids("iter", done + int(iter))[done:], done + 1):
            if since_best >= control.no_improve:
                break
            # This does not stop the runner, since the next workflow of a set has its own clock.
            if runner.is_late:
                finished = f"{number - done - 1:,} of {pluralize(int(iter), 'iteration')}"
                runner.warn_of_stop("the time limit", finished + f" of {scope!r}" * bool(scope))
                break
            if (values := optimiser.suggest(table.study.grid, _gains(table, column))) is None:
                break
            set_seed(seed + number + 2)  # where R leaves the stream after this iteration
            longer = table.with_candidates(pl.DataFrame([values | {CONFIG: name, ITERATION: number}]))
            with runner.clock_ignored():
                (longer,) = runner.run([longer], folds, control=quiet, scope=scope)
            if runner.stopped:  # the others are not to be compared on the few resamples that this one has
                table = longer.without([table.study.grid.height]) if longer.was_run[:, -1].any() else table
                break
            table = longer
            gains = _gains(table, column)
            since_best = 0 if gains[-1] > gains[:-1].max() else since_best + 1
            advance(f"{name}, {describe_values(values)}: {table.mean[-1, column]:.4g}")
    return TuneResults(table)


def _continued(
    earlier: TrialTable, workflow: Estimator, resamples: Resamples, metrics: Metrics, control: Control
) -> TrialTable:
    """The new trials keep what the earlier ones kept, so that the tables are whole."""
    study, kept = earlier.study, earlier.study.scoring.control
    workflow = with_event(
        workflow, workflow._workflows[0].event_choice or study.workflow._workflows[0].event_choice
    )
    differences = {
        "other resamples": not earlier.resamples.equals(resamples),
        "another workflow": estimator_key(study.workflow) != estimator_key(workflow),
        "other metrics": metrics is not None and as_metric_set(metrics) != study.scoring.metrics,
        "a run without save_pred": control.save_pred and not kept.save_pred,
    }
    for difference in (difference for difference, holds in differences.items() if holds):
        raise ArgumentError(f"`initial` comes from {difference}, so the search cannot go on from it.")
    scoring = attrs.evolve(
        study.scoring, control=attrs.evolve(control, save_pred=kept.save_pred, extract=kept.extract)
    )
    # What a race has dropped stays so, but a candidate that Ctrl-C cut short is finished.
    was_suggested = (
        (study.grid[ITERATION] > 0).to_list() if ITERATION in study.grid else [False] * study.grid.height
    )
    trials = [
        [
            Trial() if is_due and not trial.was_run else trial
            for trial, is_due in zip(row, was_suggested, strict=True)
        ]
        for row in earlier.trials
    ]
    return attrs.evolve(earlier, study=attrs.evolve(study, scoring=scoring), trials=trials)


def _gains(table: TrialTable, column: int) -> Floats:
    """Each candidate's mean, the higher the better. One that cannot win counts as the worst, to steer away from it."""
    metric = table.study.scoring.metrics._members[column]
    gains = -metric._loss(table.mean[:, column])
    usable = complete_candidates(table.held_out[:, :, column], table.skipped) & np.isfinite(gains)
    return np.where(usable, gains, gains[usable].min() if usable.any() else 0)
