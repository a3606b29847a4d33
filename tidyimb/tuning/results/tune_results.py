"""What a run has measured, as tidy tables."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import COUNT, FLAG, OneOf, check_type, public_methods
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list, pluralize, suggestion
from tidyimb.data.display import Titled
from tidyimb.data.frames import pick, require_columns
from tidyimb.data.outcome import Classes
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.metrics.metric import plan_columns
from tidyimb.splits.resamples import APPARENT, Resamples
from tidyimb.tuning.execution.parameters import CONFIG, ITERATION, read_values
from tidyimb.tuning.execution.run import Trials
from tidyimb.tuning.execution.study import Study
from tidyimb.tuning.results import predictions, selection
from tidyimb.tuning.results.standings import skipped_rows
from tidyimb.verbs.functions import autoplot
from tidyimb.workflows.workflow import Workflow

if TYPE_CHECKING:
    from plotnine import ggplot


@public_methods
@attrs.frozen(eq=False, repr=False, slots=False)
class TuneResults(Titled):
    """How each candidate did on each resample."""

    study: Study
    resamples: Resamples
    trials: Trials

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

        With `summarize=False`, each resample's `.estimate`. `type="wide"` gives each metric a column.
        """
        FLAG.check("summarize", summarize)
        OneOf("long", "wide").check("type", type)
        if type == "wide":
            return self._wide(summarize)
        if summarize:
            order = np.argsort(self._metrics[".metric"].to_list(), kind="stable")
            candidate, metric = np.indices(self.mean.shape).reshape(2, -1)
            return self.summary(candidate, order[metric])
        candidate, fold, metric = np.indices(self.estimates.swapaxes(0, 1).shape).reshape(3, -1)
        values = self._metrics[metric].hstack(
            [pl.Series(".estimate", self.estimates[fold, candidate, metric], nan_to_null=True)]
        )
        return self.labelled(values, candidate, fold)

    def collect_notes(self) -> pl.DataFrame:
        """Each error and warning, with the resample and the candidate that gave it."""
        found = [
            (fold, candidate, *note)
            for fold, trials in enumerate(self.trials)
            for candidate, trial in enumerate(trials)
            for note in trial.notes
        ]
        schema = {"fold": int, "candidate": int, "location": str, "type": str, "note": str}
        notes = pl.DataFrame(found, schema, orient="row")
        return self.labelled(notes.drop("fold", "candidate"), notes["candidate"], notes["fold"])

    def show_notes(self, n: int = 10) -> None:
        """Print the first `n` different errors and warnings."""
        COUNT.check("n", n)
        notes = self.collect_notes().select("type", "note").unique(maintain_order=True)
        lines = [f"{type}: {note}" for type, note in notes.head(int(n)).iter_rows()]
        rest = [f"... and {notes.height - len(lines):,} more"] if notes.height > len(lines) else []
        print("\n".join(lines + rest) or "No fit left a note.")

    def filter_parameters(self, *conditions: pl.Expr, parameters: predictions.Values = None) -> Self:
        """Keep the candidates that meet Polars `conditions`, and have the values in a row of `parameters`."""
        for condition in conditions:
            check_type("conditions", condition, pl.Expr, 'Polars expressions such as pl.col("mtry") > 2')
            require_columns(self.study.grid.columns, condition.meta.root_names())
        passes = self.study.grid.with_columns(pl.all_horizontal(True, *conditions).alias(".kept"))[".kept"]
        if not (kept := [position for position in self.positions_of(parameters) if passes[position]]):
            raise ArgumentError("No candidate meets the conditions.")
        trials = [[row[position] for position in kept] for row in self.trials]
        return attrs.evolve(self, study=self.study.with_grid(self.study.grid[kept]), trials=trials)

    def collect_extracts(self) -> pl.DataFrame:
        """In `.extracts`, what the control's `extract` function gave for each resample and candidate."""
        if self.study.scoring.control.extract is None:
            raise ArgumentError("Nothing was extracted. Run with control=control_grid(extract=...).")
        fold, candidate = np.indices(self.estimates.shape[:2]).reshape(2, -1)
        values = [trial.extracted for trials in self.trials for trial in trials]
        return self.labelled(pl.Series(".extracts", values, pl.Object).to_frame(), candidate, fold)

    def extract_workflow(self) -> Workflow:
        """The workflow that was run, with any `tune()` still in it."""
        return self.study.workflow

    def extract_parameter_set_dials(self) -> ParameterSet:
        """The parameters, with the ranges that were searched."""
        return self.study.space

    def autoplot(self, *args: Any, **options: Any) -> "ggplot":
        """Each metric against the parameters. `type` is "marginals", or after `tune_bayes` also "performance".

        `metric` names one or several metrics to show.
        """
        return autoplot(self, *args, **options)

    @property
    def event(self) -> str | None:
        """The class that counts as the event in every resample, or None for regression."""
        return getattr(self.study.scoring.outcome, "event", None)

    @cached_property
    def estimates(self) -> Floats:
        """By resample, candidate and metric. NaN where a fit failed or a metric is undefined."""
        missing = [None] * len(self.study.scoring.metrics.members)
        return np.array(
            [[trial.estimates or missing for trial in trials] for trials in self.trials], np.float64
        )

    @cached_property
    def held_out(self) -> Floats:
        """`estimates` without a bootstrap's apparent resample."""
        return self.estimates.compress(self._is_held_out, axis=0)

    @cached_property
    def held_out_trials(self) -> Trials:
        return list(compress(self.trials, self._is_held_out))

    @property
    def _is_held_out(self) -> list[bool]:
        return [name != APPARENT for name in self.resamples.ids["id"]]

    @cached_property
    def skipped(self) -> Ints:
        """How many held-out rows each candidate leaves unscored that another scores."""
        return skipped_rows([self])

    @cached_property
    def counts(self) -> Ints:
        counts: Ints = (~np.isnan(self.held_out)).sum(axis=0)
        return counts

    @cached_property
    def mean(self) -> Floats:
        mean: Floats = np.nansum(self.held_out, axis=0) / np.where(self.counts, self.counts, np.nan)
        return mean

    @cached_property
    def std_err(self) -> Floats:
        counts = self.counts
        with np.errstate(invalid="ignore"):  # a metric can be infinite
            squares = np.nansum((self.held_out - self.mean) ** 2, axis=0)
        return np.asarray(np.sqrt(squares / np.where(counts > 1, counts * (counts - 1), np.nan)))

    def summary(self, candidates: Any, metrics: Any) -> pl.DataFrame:
        """A row of `collect_metrics` for each pair of positions."""
        statistics = [
            pl.Series("mean", self.mean[candidates, metrics], nan_to_null=True),
            pl.Series("n", self.counts[candidates, metrics]),
            pl.Series("std_err", self.std_err[candidates, metrics], nan_to_null=True),
        ]
        return self.labelled(self._metrics[metrics].hstack(statistics), candidates)

    def labelled(self, table: pl.DataFrame, candidates: Any, folds: Any = None) -> pl.DataFrame:
        """A table between its rows' resamples and parameters on the left, and their `.config` on the right."""
        grid = self.study.grid[candidates]
        ids = [] if folds is None else self.resamples.ids[folds].get_columns()
        labels = [name for name in (CONFIG, ITERATION) if name in grid]
        return pl.DataFrame([*ids, *pick(grid, self.study.space), *table, *pick(grid, labels)])

    def positions_of(self, parameters: predictions.Values) -> Sequence[int]:
        """The candidates that have these values, or those of any row of a frame."""
        grid = self.study.grid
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
    def estimators(self) -> Sequence[str]:
        unknown = [""] * len(self.study.scoring.metrics.members)
        return next(
            (trial.estimators for trials in self.trials for trial in trials if trial.estimators), unknown
        )

    @cached_property
    def _metrics(self) -> pl.DataFrame:
        return plan_columns(list(zip(self.study.scoring.metrics.members, self.estimators, strict=True)))

    def _wide(self, summarize: bool) -> pl.DataFrame:
        values = self.mean if summarize else np.vstack(list(self.estimates.swapaxes(0, 1)))
        candidate, fold = np.divmod(np.arange(len(values)), 1 if summarize else len(self.resamples))
        labels = self.labelled(pl.DataFrame(), candidate, None if summarize else fold)
        names = [metric.label for metric in self.study.scoring.metrics.members]
        if clashes := [name for name in names if name in labels]:
            raise ArgumentError(
                f'The id {format_list(clashes)} is also the name of a metric. Use type="long".'
            )
        return labels.hstack(
            sorted(pl.DataFrame(values, names, orient="row").fill_nan(None), key=lambda s: s.name)
        )

    def heading(self) -> str:
        outcome = self.study.scoring.outcome
        event = f" {outcome.describe_event()}" if isinstance(outcome, Classes) else ""
        candidates = f", for {pluralize(self.study.grid.height, 'candidate')}" if self.study.space else ""
        notes = sum(len(trial.notes) for trials in self.trials for trial in trials)
        remark = f" collect_notes() has {pluralize(notes, 'note')}." if notes else ""
        return f"Results of {self.resamples.title}{candidates}.{event}{remark}"

    def shown(self) -> pl.DataFrame:
        try:
            return self.show_best() if self.study.space else self.collect_metrics()
        except DataError:
            return self.collect_metrics()
