"""Searching a grid one resample at a time, and dropping the candidates that are clearly behind."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import find_placeholders
from tidyimb.core.random import stream_for
from tidyimb.core.text import pluralize
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.resamples import APPARENT, Resamples
from tidyimb.tuning.execution.checkpoint import Task
from tidyimb.tuning.execution.control import Control, read_control, takes_control
from tidyimb.tuning.execution.folds import Fold, folds_of
from tidyimb.tuning.execution.parameters import Grid
from tidyimb.tuning.execution.run import read_resamples
from tidyimb.tuning.execution.runner import Runner, searching
from tidyimb.tuning.execution.study import Metrics, workflow_and_rows
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.results.notes import report_run
from tidyimb.tuning.results.race_results import RaceResults
from tidyimb.tuning.results.selection import metric_column
from tidyimb.tuning.search.elimination import MAX_PLAYERS, Rule, anova_rule, survivors, win_loss_rule
from tidyimb.tuning.search.grid import grid_study
from tidyimb.verbs.methods import Resampled
from tidyimb.workflows.estimator import Estimator

RULES: Mapping[str, Rule] = {"tune_race_anova": anova_rule, "tune_race_win_loss": win_loss_rule}


@public
@takes_control
def tune_race_anova(
    object: Resampled,
    preprocessor: Recipe | str | Resamples | None = None,
    resamples: Resamples | None = None,
    *,
    grid: Grid = 10,
    param_info: ParameterSet | None = None,
    metrics: Metrics = None,
    control: Control | None = None,
    seed: int | None = None,
) -> RaceResults:
    """Search a grid as :func:`tune_grid` does, but stop fitting the candidates that are clearly worse than the best.

    Every candidate is run on three resamples. After those and after each further one, an analysis of variance compares
    each with the leader, by the first of `metrics`, and drops it if it is significantly worse (Kuhn, 2014, "Futility
    analysis in the cross-validation of machine learning models"). That pays most with many candidates and resamples.
    The results hold the candidates that finished, and :func:`plot_race` shows when the others were dropped.

    Args:
        object: A workflow or a model, with arguments marked `tune()`.
        preprocessor: For a model, its recipe or formula. For a workflow, the resamples may stand here.
        resamples: More of them than the control's `burn_in`.
        grid: A frame with a row for each candidate, or the size of a space-filling grid to make.
        param_info: Ranges for that grid, from `extract_parameter_set_dials` and `update`.
        metrics: A metric, a list of them or a :func:`metric_set`. All are measured, and the first decides the race.
        control: From :func:`control_race`.
        seed: Fixes the order of the resamples and the fits. By default they follow `set_seed`.

    Returns:
        :class:`RaceResults`.

    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=10, strata="Survival")
    >>> race = wf.tune_race_anova(folds, grid=pl.DataFrame({"neighbors": [1, 30]}), metrics=ti.brier_class)
    >>> race.collect_metrics(all_configs=True).select("neighbors", "n").rows()
    [(1, 3), (30, 10)]
    """
    workflow, rows = workflow_and_rows(object, preprocessor, resamples)
    return _run(anova_rule, workflow, read_resamples(rows), grid, param_info, metrics, control, seed)


@public
@takes_control
def tune_race_win_loss(
    object: Resampled,
    preprocessor: Recipe | str | Resamples | None = None,
    resamples: Resamples | None = None,
    *,
    grid: Grid = 10,
    param_info: ParameterSet | None = None,
    metrics: Metrics = None,
    control: Control | None = None,
    seed: int | None = None,
) -> RaceResults:
    """Race a grid by who beats whom on each resample, whatever the margin.

    A Bradley-Terry model of the wins and losses estimates each candidate's ability, and drops it if that is
    significantly below the leader's. One wild score cannot sway it, but it usually drops candidates later than
    :func:`tune_race_anova`, which has the same arguments. It takes up to 2,000 candidates.

    Args:
        object: A workflow or a stack, or a model if a `preprocessor` follows.
        preprocessor: For a model, its recipe or formula. For a workflow, the resamples may stand here.
        resamples: More of them than the control's `burn_in`.
        grid: A frame with a column for each `tune()` and a row for each candidate, or the size of a space-filling grid
            to make.
        param_info: Ranges for that grid, from `extract_parameter_set_dials` and `update`.
        metrics: A metric, a list of them or a :func:`metric_set`. All are measured, and the first decides the race.
        control: From :func:`control_race`.
        seed: Fixes the order of the resamples and the fits. By default they follow `set_seed`.

    Returns:
        :class:`RaceResults`.

    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=10, strata="Survival")
    >>> race = wf.tune_race_win_loss(folds, grid=pl.DataFrame({"neighbors": [1, 30]}), metrics=ti.brier_class)
    >>> race.collect_metrics().select("neighbors", "n").rows()
    [(30, 10)]
    """
    workflow, rows = workflow_and_rows(object, preprocessor, resamples)
    return _run(win_loss_rule, workflow, read_resamples(rows), grid, param_info, metrics, control, seed)


def _run(
    rule: Rule,
    workflow: Estimator,
    resamples: Resamples,
    grid: Grid,
    param_info: ParameterSet | None,
    metrics: Metrics,
    control: Control | None,
    seed: int | None,
) -> RaceResults:
    if not find_placeholders(workflow):
        raise ArgumentError("No argument is marked tune(), so there is nothing to race. Use fit_resamples().")
    control = read_control(control)
    with searching({"": Task(workflow, resamples, metrics, control)}, seed) as runner:
        folds = folds_of(resamples)
        race = Race.of(workflow, resamples, rule, control, grid=grid, param_info=param_info, metrics=metrics)
        run_races({"": race}, folds, runner)
    report_run({"": (results := race.results())}, runner)
    return results


@attrs.define(eq=False)
class Race:
    """One workflow's race, as far as it has come."""

    table: TrialTable
    rule: Rule
    order: Sequence[int]  # of the held-out resamples
    column: int  # of the metric that decides
    stage: int = 0  # how many resamples have been run
    ties: int = 0  # on how many of those, after the burn-in, there were just two candidates

    @classmethod
    def of(
        cls, workflow: Estimator, resamples: Resamples, rule: Rule, control: Control, **options: Any
    ) -> "Race":
        """`options` are for `grid_study`."""
        order = _order_of(resamples, control.randomize)
        if len(order) <= control.burn_in:
            raise ArgumentError(
                f"A race needs more resamples than its `burn_in` of {control.burn_in}, but there are {len(order)}. "
                "Use more resamples, or tune_grid()."
            )
        study = grid_study(workflow, resamples, control=control, **options)
        if rule is win_loss_rule and study.grid.height > MAX_PLAYERS:
            raise ArgumentError(
                f"{study.grid.height:,} candidates are over the limit of {MAX_PLAYERS:,}. Use tune_race_anova()."
            )
        return cls(
            TrialTable.not_run(study, resamples), rule, order, metric_column(study.scoring.metrics, None)
        )

    @property
    def control(self) -> Control:
        return self.table.study.scoring.control

    @property
    def is_open(self) -> bool:
        """Whether a candidate may still be dropped after the next stage."""
        return self.next_stage < len(self.order) and (~self.table.is_dropped).sum() > 1

    @property
    def next_stage(self) -> int:
        return max(self.stage + 1, int(self.control.burn_in))

    def advance(self, name: str) -> None:
        """Once the next stage has been run, drop the candidates that it has shown to be worse."""
        running = np.flatnonzero(~self.table.is_dropped)
        is_past_burn_in = self.stage > 0
        self.ties += is_past_burn_in and len(running) == 2
        self.stage = self.next_stage
        scores = self.table.estimates[self.order[: self.stage]][:, running, self.column]
        metric = self.table.study.scoring.metrics._members[self.column]
        scores = -metric._loss(scores, self.table.mean[running, self.column])
        # A candidate that leaves rows unscored cannot win.
        scores[:, self.table.skipped[running] > 0] = np.nan
        stays = survivors(scores, self.rule, self.control.alpha)
        if stays.sum() == 2 and is_past_burn_in and self.ties >= self.control.num_ties:
            stays[np.flatnonzero(stays)[np.nansum(scores[:, stays], axis=0).argmin()]] = False
        self.table = self.table.without(running[~stays].tolist())
        if self.control.verbose_elim:
            left = f"{(~stays).sum():,} dropped, {pluralize(int(stays.sum()), 'candidate')} left"
            print(f"{name} {self.stage} resamples: {left}".lstrip(), file=sys.stderr, flush=True)

    def results(self) -> RaceResults:
        return RaceResults._of(self.table, self.order, self.table.study.scoring.metrics._members[self.column])


def run_races(races: Mapping[str, Race], folds: Sequence[Fold], runner: Runner) -> None:
    """Side by side, so that they share the cores and their first steps, and are level if the run is stopped."""
    everyone = list(races.values())

    def run(resamples: Sequence[Sequence[int]] | None) -> None:
        tables = runner.run([race.table for race in everyone], folds, list(races), resamples=resamples)
        for race, table in zip(everyone, tables, strict=True):
            race.table = table

    with runner.until_interrupted():
        while still_open := {name: race for name, race in races.items() if race.is_open}:
            stage = min(race.next_stage for race in still_open.values())
            run([race.order[:stage] for race in everyone])
            if runner.stopped:
                return
            for name, race in still_open.items():
                if race.next_stage == stage:
                    race.advance(name)
        run(None)


def _order_of(resamples: Resamples, randomize: bool) -> list[int]:
    ids = resamples.ids.with_row_index(".position")
    if randomize:
        ids = ids.with_columns(pl.Series(".draw", stream_for(None).uniform(ids.height)))
        ids = ids.sort(["id", ".draw"] if "id2" in ids else ".draw")
    return ids.filter(pl.col("id") != APPARENT)[".position"].to_list()
