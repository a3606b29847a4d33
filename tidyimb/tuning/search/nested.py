"""Scoring a whole tuning procedure on rows that it has not seen."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import polars as pl

from tidyimb.core.checks import Number, public
from tidyimb.core.errors import ArgumentError, DataError, collected_warnings, error_context, without_warnings
from tidyimb.core.placeholders import fill_checked, find_placeholders
from tidyimb.core.random import own_stream, upcoming_seeds
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.models.spec import read_parameters
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.nested import NestedResamples
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.execution.checkpoint import Task
from tidyimb.tuning.execution.control import Control, read_control, takes_control
from tidyimb.tuning.execution.folds import Fold, folds_of
from tidyimb.tuning.execution.outcome import with_outcome
from tidyimb.tuning.execution.parameters import CONFIG, Grid, read_values
from tidyimb.tuning.execution.progress import progress
from tidyimb.tuning.execution.runner import Runner, searching
from tidyimb.tuning.execution.study import Metrics, Study, describe_values, workflow_and_rows
from tidyimb.tuning.execution.table import TrialTable, check_trials
from tidyimb.tuning.execution.trials import Note, Trial
from tidyimb.tuning.results.nested_results import Choice, NestedResults
from tidyimb.tuning.results.notes import report_notes, report_run
from tidyimb.tuning.results.selection import metric_column
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.search.bayes import search
from tidyimb.tuning.search.grid import grid_study, refuse_tuning
from tidyimb.verbs.methods import Resampled

Select = Callable[[TuneResults], pl.DataFrame | Mapping[str, Any]]


@public
@takes_control
def tune_nested(
    object: Resampled,
    preprocessor: Recipe | str | NestedResamples | None = None,
    resamples: NestedResamples | None = None,
    *,
    grid: Grid = 10,
    iter: int = 0,
    select: Select | None = None,
    param_info: ParameterSet | None = None,
    metrics: Metrics = None,
    control: Control | None = None,
    seed: int | None = None,
) -> NestedResults:
    """Estimate how well tuning, and then fitting the winner, does on new rows.

    The best score of :func:`tune_grid` flatters, because the same rows chose the winner. Here each outer resample
    of :func:`nested_cv` is tuned on its inner resamples alone. The chosen candidate is fitted to the outer analysis
    rows, and scored once on the outer assessment rows. The score is that of the procedure, so it picks no
    parameters: for the model to use, run the same tuning on all the rows and call `fit_best`.

    Args:
        object: A workflow or a stack, or a model if a `preprocessor` follows.
        preprocessor: For a model, its recipe or formula. For a workflow, the resamples may stand here.
        resamples: The result of :func:`nested_cv`.
        grid: A frame with a column for each `tune()` and a row for each candidate, or the size of a space-filling grid
            to make.
        iter: How many candidates :func:`tune_bayes` may add to the grid in each outer resample.
        select: A function from the inner results to one candidate's values, such as `lambda results:
            results.select_by_one_std_err("-penalty")`. By default `select_best`, by the first metric.
        param_info: Ranges for that grid, from `extract_parameter_set_dials` and `update`.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `roc_auc`, `accuracy` and `brier_class`,
            or for regression `rmse` and `rsq`.
        control: From :func:`control_grid`, to save predictions, set the number of workers and so on.
        seed: Fixes the fits. By default they follow `set_seed`.

    Returns:
        :class:`NestedResults`.

    >>> folds = lambda rows: ti.vfold_cv(rows, v=3, strata="Survival")
    >>> nested = ti.nested_cv(ti.datasets.haberman(), folds, folds)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_nested(nested, grid=pl.DataFrame({"neighbors": [1, 25]}), metrics=ti.brier_class)
    >>> results.collect_metrics().select(".metric", "n").rows()
    [('brier_class', 3)]
    >>> results.collect_parameters().rows()
    [('Fold1', 25), ('Fold2', 25), ('Fold3', 25)]
    """
    workflow, nested = workflow_and_rows(object, preprocessor, resamples)
    if not isinstance(nested, NestedResamples):
        raise ArgumentError(f"`resamples` must be made by nested_cv(), not a {type(nested).__name__}.")
    if not find_placeholders(workflow):
        raise ArgumentError("No argument is marked tune(), so nothing needs nesting. Use fit_resamples().")
    if select is not None and not callable(select):
        raise ArgumentError(
            f"`select` must be a function such as lambda results: results.select_best(), not {select!r}."
        )
    Number(at_least=0, at_most=10_000, whole=True).check("iter", iter)
    outer = nested.outer
    with searching({"": Task(workflow, nested, metrics, read_control(control))}, seed) as runner:
        folds, seeds = folds_of(outer), upcoming_seeds(len(outer))
        # All the rows settle the event, so that every resample agrees. They have no say in the candidates.
        study = grid_study(workflow, outer, grid, param_info, metrics, control)
        check_trials(study.grid.height + int(iter), len(outer) * len(nested.inner_resamples[0]))
        procedure = _Procedure(
            study, grid, int(iter), param_info, select or _best_by_first_metric(study), runner
        )
        outcomes = procedure.run_each(nested, folds, seeds)
    scores = TuneResults(TrialTable(_as_one_candidate(study), outer, [[trial] for trial, _ in outcomes]))
    report_run({"": scores}, runner)
    return NestedResults(scores, [choice for _, choice in outcomes])


@attrs.frozen(eq=False)
class _Procedure:
    """Tuning, selecting and refitting, as in each outer resample."""

    study: Study  # of all the rows
    grid: Grid
    iter: int
    param_info: ParameterSet | None
    select: Select
    runner: Runner

    @property
    def quiet(self) -> Control:
        return attrs.evolve(self.study.scoring.control, verbose=False, progress=False, event_level=None)

    def run_each(
        self, nested: NestedResamples, folds: Sequence[Fold], seeds: Sequence[int]
    ) -> list[tuple[Trial, Choice | None]]:
        """The time limit counts only between outer resamples, so that it changes none of their searches."""
        runner, outcomes = self.runner, list[tuple[Trial, Choice | None]]()
        with (
            runner.until_interrupted(),
            progress(len(folds), "resample", self.study.scoring.control) as advance,
        ):
            for position, (fold, inner) in enumerate(zip(folds, nested.inner_resamples, strict=True)):
                if position and runner.is_late:
                    runner.stopped = "the time limit"
                    break
                with own_stream(seeds[position]), runner.clock_ignored():
                    outcomes.append(self.run(position, inner, fold))
                if runner.stopped:
                    break
                choice = outcomes[-1][1]
                advance(f"resample {position + 1}: {describe_values(choice.values) if choice else 'failed'}")
        return outcomes + [(Trial(), None)] * (len(folds) - len(outcomes))

    def run(self, position: int, inner: Resamples, fold: Fold) -> tuple[Trial, Choice | None]:
        """If the run is stopped meanwhile, the trial is "not run": half a search is another procedure."""
        notes: list[Note] = []
        choice, failure = None, ""
        with collected_warnings() as caught:
            try:
                results = self._tune(inner, f"tuning {position}")
                if self.runner.stopped:
                    return Trial(), None
                notes += (note for row in results._table.trials for trial in row for note in trial.notes)
                with without_warnings():  # the notes have them
                    report_notes({"": results})
                choice = self._choose(results)
            except DataError as error:  # an early period may have no events, and yet later ones do
                failure = str(error)
        notes += (Note("fit", "warning", str(warning)) for warning in caught)
        notes = [note._replace(note=f"While tuning: {note.note}") for note in dict.fromkeys(notes)]
        if choice is None:
            cause = f" {notes[0].note}" if notes and notes[0].type == "warning" else ""
            return Trial("failed", [*notes, Note("fit", "error", f"Tuning failed. {failure}{cause}")]), None
        trial = self._refit(choice, fold, f"refit {position}")
        if not trial.was_run:
            return trial, None
        return attrs.evolve(trial, notes=[*notes, *trial.notes]), choice

    def _tune(self, inner: Resamples, scope: str) -> TuneResults:
        scoring, control = self.study.scoring, attrs.evolve(self.quiet, extract=None)
        workflow = self.study.workflow._map_workflows(lambda each: with_outcome(each, scoring.outcome))
        study = grid_study(workflow, inner, self.grid, self.param_info, scoring.metrics, control)
        table = TrialTable.not_run(study, inner)
        results = TuneResults(*self.runner.run([table], folds_of(inner), scope=scope))
        if not self.iter or self.runner.stopped:
            return results
        return search(
            self.runner, scope, workflow, inner, self.iter, results, self.param_info, scoring.metrics, control
        )

    def _choose(self, results: TuneResults) -> Choice:
        selected = self.select(results)
        with error_context("The result of `select`"):
            if len(rows := read_values(selected)) != 1:
                raise ArgumentError(f"It must have one row, not {len(rows):,}.")
            values = read_parameters(rows[0])
            refuse_tuning(fill_checked(self.study.workflow, values), "It must give each a value.")
        return Choice(values, results.collect_metrics())

    def _refit(self, choice: Choice, fold: Fold, scope: str) -> Trial:
        study = self.study.with_grid(pl.DataFrame([choice.values | {CONFIG: ""}]))
        alone = Resamples(fold.split.data, (fold.split,), pl.DataFrame({"id": ["outer"]}), "")
        (table,) = self.runner.run(
            [TrialTable.not_run(study, alone)], [fold], control=self.quiet, scope=scope
        )
        return table.trials[0][0]


def _best_by_first_metric(study: Study) -> Select:
    metrics = study.scoring.metrics
    label = metrics._members[metric_column(metrics, None)].label  # any warning comes once
    return lambda results: results.select_best(label)


def _as_one_candidate(study: Study) -> Study:
    """To the tables of results, the whole procedure is one candidate without parameters."""
    grid = pl.DataFrame({CONFIG: [""]})
    return attrs.evolve(study, space=ParameterSet({}), grid=grid, candidates=[study.workflow])
