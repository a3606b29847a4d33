"""Searching one candidate at a time, where a Gaussian process expects the most improvement."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import find_placeholders
from tidyimb.core.random import own_stream, set_seed, stream_for, upcoming_seeds
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.resamples import Resamples, numbered
from tidyimb.tuning.execution.control import Control, read_control, takes_control
from tidyimb.tuning.execution.folds import Fold, folds_of
from tidyimb.tuning.execution.jobs import workflow_key
from tidyimb.tuning.execution.parameters import CONFIG, ITERATION, search_space
from tidyimb.tuning.execution.progress import progress
from tidyimb.tuning.execution.run import read_resamples, run_studies
from tidyimb.tuning.execution.study import Metrics, as_metric_set, describe_values, workflow_and_rows
from tidyimb.tuning.results.notes import report_notes
from tidyimb.tuning.results.selection import metric_column
from tidyimb.tuning.results.standings import complete_candidates
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.search.grid import grid_study
from tidyimb.tuning.search.optimiser import Optimiser
from tidyimb.verbs.methods import Resampled
from tidyimb.workflows.workflow import Workflow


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
    """Try up to `iter` more candidates, each chosen from the results so far, to improve the first of `metrics`.

    `initial` is the size of a space-filling grid to start from, or the results of an earlier run of this workflow
    on these resamples. The results gain the column `.iter`. The other arguments are those of :func:`tune_grid`,
    and :func:`control_bayes` has ways to stop early. The optimiser is the package bayesian-optimization.
    """
    workflow, rows = workflow_and_rows(object, preprocessor, resamples)
    with own_stream(seed):
        results = search(workflow, read_resamples(rows), iter, initial, param_info, metrics, control)
    report_notes({"": results})
    return results


def search(
    workflow: Workflow,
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
    control, folds, began = read_control(control), folds_of(resamples), time.monotonic()
    space = search_space(workflow, param_info, resamples.training)
    if isinstance(initial, TuneResults):
        results = _continued(initial, workflow, resamples, metrics, control)
    else:
        Number(at_least=2, whole=True).check("initial", initial)
        study = grid_study(workflow, resamples, initial, space, metrics, control)
        results = TuneResults(study, resamples, run_studies([study], folds)[0])
    if np.isnan(results.estimates).all():
        return results
    grid = results.study.grid
    grid = grid if ITERATION in grid else grid.with_columns(pl.lit(0, pl.Int64).alias(ITERATION))
    results = attrs.evolve(results, study=attrs.evolve(results.study, space=space, grid=grid))

    column, done = metric_column(results.study.scoring.metrics, None), grid[ITERATION][-1]
    optimiser, stale = Optimiser(space.known(), upcoming_seeds(1)[0]), 0
    seed = stream_for(None).integer(100_000) + 1  # as R's control_bayes draws it
    with progress(int(iter), "candidate", control) as advance:
        for number, name in enumerate(numbered("iter", done + int(iter))[done:], done + 1):
            if stale >= control.no_improve or time.monotonic() - began > 60 * (control.time_limit or np.inf):
                break
            if (values := optimiser.suggest(results.study.grid, _gains(results, column))) is None:
                break
            set_seed(seed + number + 2)  # where R leaves the stream after this iteration
            results = _with_candidate(results, values | {CONFIG: name, ITERATION: number}, folds)
            gains = _gains(results, column)
            stale = 0 if gains[-1] > gains[:-1].max() else stale + 1
            advance(f"{name}, {describe_values(values)}: {results.mean[-1, column]:.4g}")
    return results


def _continued(
    earlier: TuneResults, workflow: Workflow, resamples: Resamples, metrics: Metrics, control: Control
) -> TuneResults:
    """The new trials keep what the earlier ones kept, so that the tables are whole."""
    study, kept = earlier.study, earlier.study.scoring.control
    workflow = attrs.evolve(workflow, event_choice=workflow.event_choice or study.workflow.event_choice)
    differences = {
        "other resamples": not earlier.resamples.equals(resamples),
        "another workflow": workflow_key(study.workflow) != workflow_key(workflow),
        "other metrics": metrics is not None and as_metric_set(metrics) != study.scoring.metrics,
        "a run without save_pred": control.save_pred and not kept.save_pred,
    }
    for difference in (difference for difference, holds in differences.items() if holds):
        raise ArgumentError(f"`initial` comes from {difference}, so the search cannot go on from it.")
    scoring = attrs.evolve(
        study.scoring, control=attrs.evolve(control, save_pred=kept.save_pred, extract=kept.extract)
    )
    return attrs.evolve(earlier, study=attrs.evolve(study, scoring=scoring))


def _with_candidate(results: TuneResults, row: Mapping[str, Any], folds: Sequence[Fold]) -> TuneResults:
    study, added = results.study, pl.DataFrame([row])
    quiet = attrs.evolve(study.scoring.control, verbose=False, progress=False)
    (trials,) = run_studies(
        [attrs.evolve(study, scoring=attrs.evolve(study.scoring, control=quiet)).with_grid(added)], folds
    )
    longer = attrs.evolve(study, grid=pl.concat([study.grid, added], how="vertical_relaxed"))
    return TuneResults(
        longer, results.resamples, [old + new for old, new in zip(results.trials, trials, strict=True)]
    )


def _gains(results: TuneResults, column: int) -> Floats:
    """Each candidate's mean, the higher the better. One that cannot win counts as the worst, to steer away from it."""
    metric = results.study.scoring.metrics.members[column]
    gains = results.mean[:, column] * (1 if metric.direction == "maximize" else -1)
    usable = complete_candidates(results.held_out[:, :, column], results.skipped) & np.isfinite(gains)
    return np.where(usable, gains, gains[usable].min() if usable.any() else 0)
