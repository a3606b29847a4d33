"""What a run has measured, as tidy tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, cast

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import COUNT, FLAG, OneOf, check_type, public_methods
from tidyimb.core.errors import ArgumentError, DataError, without_warnings
from tidyimb.core.text import format_list, pluralize, suggestion
from tidyimb.data.frames import pick, require_columns
from tidyimb.data.outcome import Classes
from tidyimb.data.relations import RelatedBy
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.metrics.metric import Metric, plan_columns
from tidyimb.tuning.execution.parameters import CONFIG, ITERATION, read_values
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.results import predictions, selection
from tidyimb.tuning.results.display import Titled
from tidyimb.verbs.functions import autoplot
from tidyimb.verbs.habits import HintsAtMethods
from tidyimb.workflows.workflow import Workflow

if TYPE_CHECKING:
    from plotnine import ggplot


@public_methods
@attrs.frozen(eq=False, repr=False, slots=False)
class TuneResults(Titled, HintsAtMethods):
    """How each candidate did on each resample.

    :func:`fit_resamples`, :func:`tune_grid` and :func:`tune_bayes` make one. Its methods give tables, choose a
    candidate and fit it.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
    >>> results.select_best("brier_class")["neighbors"].item()
    45
    """

    _table: TrialTable

    collect_predictions = predictions.collect_predictions
    conf_mat_resampled = predictions.conf_mat_resampled
    augment = predictions.augment
    show_best = selection.show_best
    select_best = selection.select_best
    select_by_one_std_err = selection.select_by_one_std_err
    select_by_pct_loss = selection.select_by_pct_loss
    fit_best = selection.fit_best

    def collect_metrics(
        self, *, summarize: bool = True, type: Literal["long", "wide"] = "long"
    ) -> pl.DataFrame:
        """Each candidate's `mean` and `std_err` for each metric, over the `n` resamples that gave a value.

        Args:
            summarize: With False, give the `.estimate` of each resample that was run, in place of their mean.
            type: "long" gives a row for each metric, and "wide" a column.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds)
        >>> results.collect_metrics().columns
        ['.metric', '.estimator', 'mean', 'n', 'std_err', '.config']
        >>> results.collect_metrics(summarize=False, type="wide").columns
        ['id', '.config', 'accuracy', 'brier_class', 'roc_auc']
        """
        FLAG.check("summarize", summarize)
        OneOf("long", "wide").check("type", type)
        if type == "wide":
            return self._wide(summarize)
        if summarize:
            order = np.argsort(self._metrics[".metric"].to_list(), kind="stable")
            candidate, metric = np.indices(self._table.mean.shape).reshape(2, -1)
            return self._summary(candidate, order[metric])
        candidate, fold, metric = np.indices(self._table.estimates.swapaxes(0, 1).shape).reshape(3, -1)
        values = self._metrics[metric].hstack(
            [pl.Series(".estimate", self._table.estimates[fold, candidate, metric], nan_to_null=True)]
        )
        return self._labelled(values, candidate, fold).filter(self._table.was_run[fold, candidate])

    def collect_notes(self) -> pl.DataFrame:
        """Each error and warning, with the resample and the candidate that gave it.

        A fit that fails does not stop the run. It leaves a `note`, with its `type` and the `location` in the fit.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds)
        >>> results.collect_notes().columns
        ['id', 'location', 'type', 'note', '.config']
        """
        whole = self._whole
        found = [
            (fold, candidate, *note)
            for fold, trials in enumerate(whole._table.trials)
            for candidate, trial in enumerate(trials)
            for note in trial.notes
        ]
        schema = {"fold": int, "candidate": int, "location": str, "type": str, "note": str}
        notes = pl.DataFrame(found, schema, orient="row")
        return whole._labelled(notes.drop("fold", "candidate"), notes["candidate"], notes["fold"])

    def show_notes(self, n: int = 10) -> None:
        """Print the different errors and warnings of the run, each once. `collect_notes` says which fits gave them.

        Args:
            n: The most notes to print.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds)
        >>> results.show_notes()
        No fit left a note.
        """
        COUNT.check("n", n)
        notes = self.collect_notes().select("type", "note").unique(maintain_order=True)
        lines = [f"{type}: {note}" for type, note in notes.head(int(n)).iter_rows()]
        rest = [f"... and {notes.height - len(lines):,} more"] if notes.height > len(lines) else []
        print("\n".join(lines + rest) or "No fit left a note.")

    def filter_parameters(self, *conditions: pl.Expr, parameters: predictions.Values = None) -> Self:
        """Keep only some of the candidates. The result is again tuning results.

        Args:
            conditions: Polars expressions on the parameters, all of which must hold.
            parameters: A mapping or a frame. A candidate must have the values of one of its rows.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
        >>> results.filter_parameters(pl.col("neighbors") > 1).show_best().height
        2
        """
        for condition in conditions:
            check_type("conditions", condition, pl.Expr, 'Polars expressions such as pl.col("mtry") > 2')
            require_columns(self._table.study.grid.columns, condition.meta.root_names())
        grid = self._table.study.grid
        passes = grid.with_columns(pl.all_horizontal(True, *conditions).alias(".kept"))[".kept"]
        if not (kept := [position for position in self._positions_of(parameters) if passes[position]]):
            raise ArgumentError("No candidate meets the conditions.")
        return attrs.evolve(self, table=self._table.take(kept))

    def collect_extracts(self) -> pl.DataFrame:
        """In `.extracts`, what the control's `extract` function gave for each resample and candidate.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> control = ti.control_grid(extract=lambda fit: fit.glance()["nobs"].item())
        >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds, control=control)
        >>> results.collect_extracts()[".extracts"].to_list()
        [204, 204, 204]
        """
        if self._table.study.scoring.control.extract is None:
            raise ArgumentError("Nothing was extracted. Run with control=control_grid(extract=...).")
        whole = self._whole
        fold, candidate = whole._table.was_run.nonzero()
        values = [trial.extracted for trials in whole._table.trials for trial in trials if trial.was_run]
        return whole._labelled(pl.Series(".extracts", values, pl.Object).to_frame(), candidate, fold)

    def extract_workflow(self) -> Workflow:
        """The workflow that was run, with any `tune()` still in it. It keeps the resamples' group and time.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds)
        >>> results.extract_workflow().extract_preprocessor()
        'Survival ~ .'
        """
        related_by = self._related_by
        return cast(
            Workflow, self._table.study.workflow._map_workflows(lambda each: each._carrying(related_by))
        )

    @property
    def _related_by(self) -> RelatedBy:
        """How each fit of the run held rows out."""
        resamples, first = self._table.resamples, self._table.study.workflow._workflows[0]
        return first._related_by(resamples.data, resamples[0]._related_by)

    def extract_parameter_set_dials(self) -> ParameterSet:
        """The parameters, with the ranges that were searched.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
        >>> list(results.extract_parameter_set_dials())
        ['neighbors']
        """
        return self._table.study.space

    def autoplot(
        self,
        type: Literal["marginals", "parameters", "performance"] = "marginals",
        metric: selection.MetricNames = None,
    ) -> "ggplot":
        """Plot each metric against the parameters.

        Args:
            type: "marginals" shows the metrics against the parameters. After `tune_bayes`, "performance" shows the
                metrics at each iteration, and "parameters" the values that were tried.
            metric: The metric or metrics to show. By default, all.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
        >>> plot = results.autoplot(metric="roc_auc")
        """
        return autoplot(self, type, metric)

    @property
    def event(self) -> str | None:
        """The class that counts as the event in every resample, or None for regression."""
        return getattr(self._table.study.scoring.outcome, "event", None)

    @property
    def _whole(self) -> "TuneResults":
        """With the candidates that a race has dropped."""
        return self

    def _check_ranking_by(self, metric: Metric) -> None:
        """A race warns if it went by another."""

    def _summary(self, candidates: Any, metrics: Any) -> pl.DataFrame:
        """A row of `collect_metrics` for each pair of positions."""
        statistics = [
            pl.Series("mean", self._table.mean[candidates, metrics], nan_to_null=True),
            pl.Series("n", self._table.counts[candidates, metrics]),
            pl.Series("std_err", self._table.std_err[candidates, metrics], nan_to_null=True),
        ]
        return self._labelled(self._metrics[metrics].hstack(statistics), candidates)

    def _labelled(self, table: pl.DataFrame, candidates: Any, folds: Any = None) -> pl.DataFrame:
        """A table between its rows' resamples and parameters on the left, and their `.config` on the right."""
        grid = self._table.study.grid[candidates]
        ids = [] if folds is None else self._table.resamples.ids[folds].get_columns()
        labels = [name for name in (CONFIG, ITERATION) if name in grid]
        return pl.DataFrame([*ids, *pick(grid, self._table.study.space), *table, *pick(grid, labels)])

    def _positions_of(self, parameters: predictions.Values) -> Sequence[int]:
        """The candidates that have these values, or those of any row of a frame."""
        grid = self._table.study.grid
        if parameters is None:
            return range(grid.height)
        wanted = read_values(parameters)
        for name in (name for row in wanted for name in row):
            if name not in grid:
                raise ArgumentError(f"No parameter has the id {name!r}. {suggestion(name, grid.columns)}")
        positions = [
            position
            for position, row in enumerate(grid.iter_rows(named=True))
            if any(all(row[name] == value for name, value in each.items()) for each in wanted)
        ]
        if not positions:
            raise ArgumentError(f"No candidate has the values {format_list(wanted, 2)}.")
        return positions

    @cached_property
    def _metrics(self) -> pl.DataFrame:
        return plan_columns(
            list(zip(self._table.study.scoring.metrics._members, self._table.estimators, strict=True))
        )

    def _wide(self, summarize: bool) -> pl.DataFrame:
        values = self._table.mean if summarize else np.vstack(list(self._table.estimates.swapaxes(0, 1)))
        candidate, fold = np.divmod(np.arange(len(values)), 1 if summarize else len(self._table.resamples))
        labels = self._labelled(pl.DataFrame(), candidate, None if summarize else fold)
        names = [metric.label for metric in self._table.study.scoring.metrics._members]
        if clashes := [name for name in names if name in labels]:
            raise ArgumentError(
                f'The id {format_list(clashes)} is also the name of a metric. Use type="long".'
            )
        table = labels.hstack(
            sorted(pl.DataFrame(values, names, orient="row").fill_nan(None), key=lambda s: s.name)
        )
        return table if summarize else table.filter(self._table.was_run[fold, candidate])

    def _heading(self) -> str:
        outcome = self._table.study.scoring.outcome
        event = f" {outcome.describe_event()}" if isinstance(outcome, Classes) else ""
        notes = sum(len(trial.notes) for trials in self._whole._table.trials for trial in trials)
        remark = f" collect_notes() has {pluralize(notes, 'note')}." if notes else ""
        if left := self._table.count("not run"):
            remark = f" Stopped early, with {pluralize(left, 'fit')} not run.{remark}"
        return f"Results of {self._table.resamples.title}{self._describe_candidates()}.{event}{remark}"

    def _describe_candidates(self) -> str:
        study = self._table.study
        return f", for {pluralize(study.grid.height, 'candidate')}" if study.space else ""

    def _shown(self) -> pl.DataFrame:
        try:
            with without_warnings():  # the heading says if the run was stopped
                return self.show_best() if self._table.study.space else self.collect_metrics()
        except DataError:
            return self.collect_metrics()
