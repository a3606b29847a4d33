"""The result of `compare_strategies`: a ranked table, a verdict and a winner."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import OneOf, public_methods
from tidyimb.core.errors import DataError
from tidyimb.core.random import own_stream
from tidyimb.data.display import Titled
from tidyimb.data.outcome import Classes
from tidyimb.metrics.metric import Metric
from tidyimb.tuning.compare.paired import overlap_of, paired_interval
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import BASELINE, BETTER, INCOMPLETE, MIXED, UNCLEAR, WORSE, write_verdict
from tidyimb.tuning.execution.table import skipped_rows
from tidyimb.tuning.results.selection import refit
from tidyimb.tuning.results.standings import complete_candidates, rank_candidates
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.workflow_set import WorkflowSet
from tidyimb.verbs.functions import autoplot
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.workflow import Workflow

if TYPE_CHECKING:
    from plotnine import ggplot

_ROUNDING = 1e-9
_INTERVAL = (".difference", ".lower", ".upper")


@public_methods
@attrs.frozen(eq=False, repr=False, slots=False)
class StrategyComparison(Titled):
    """Models crossed with strategies, each set against the same model untreated."""

    workflow_set: WorkflowSet
    """Every workflow with its results, for their predictions and notes."""
    cells: Mapping[str, tuple[str, str]]  # the model and the strategy, by workflow id
    judged: Sequence[Metric]  # on which the verdict rests; the first ranks
    level: float

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each model and strategy, the best first, with the mean `threshold` and mean metrics.

        `.difference`, `.lower` and `.upper` set the ranking metric against the same model untreated. `finding` is
        "better" or "worse" if that interval, or the one for the threshold's metric, leaves out 0.
        """
        ranking = self._estimates[:, :, self._metrics.index(self.judged[0])]
        metrics = self._first_results._table.study.scoring.metrics.metrics
        means = np.vstack([results._table.mean for results in self._results])
        interval = self.collect_metrics().filter(pl.col(".metric") == self.judged[0].label)
        table = interval.select("model", "strategy").hstack(
            [
                pl.Series("threshold", list(map(_mean_threshold, self._results)), pl.Float64),
                *(pl.Series(m.label, means[:, self._metrics.index(m)], nan_to_null=True) for m in metrics),
                *interval.select(_INTERVAL),
                pl.Series("finding", self._findings),
            ]
        )
        ranked = table[rank_candidates(ranking, self._skipped, self.judged[0])[0]]
        ranked = ranked.sort(pl.col("finding") == INCOMPLETE, maintain_order=True)
        return ranked.select(pl.int_range(1, pl.len() + 1).alias("rank"), pl.all())

    @property
    def helps(self) -> bool:
        """Whether any strategy is shown to beat the same model untreated."""
        return BETTER in self._findings

    @property
    def verdict(self) -> str:
        """The findings in a few sentences."""
        return write_verdict(self)

    @property
    def winner(self) -> tuple[str, str]:
        """The model and strategy of the best row that is untreated or is shown to be better than that.

        So a strategy that leads by no more than chance does not win.
        """
        eligible = self.table.filter(pl.col("finding").is_in([BASELINE, BETTER]))
        if eligible.is_empty():
            raise DataError(
                "No untreated model scored every resample and row, so nothing can win. See collect_notes()."
            )
        model, strategy = eligible.select("model", "strategy").row(0)
        return model, strategy

    def extract_workflow(self, model: str | None = None, strategy: str | None = None) -> Workflow:
        """The winner, or another row, as an unfitted workflow that learns its threshold."""
        return self.results_of(model, strategy).extract_workflow()

    def fit_best(self, *, seed: int | None = None) -> WorkflowFit:
        """Fit the winner to all the rows that were resampled. It gets the `threshold` that the table shows."""
        results, workflow = self.results_of(), self.extract_workflow()
        tailor, threshold = workflow.postprocessor, _mean_threshold(results)
        fixed = tailor if tailor is None or threshold is None else tailor._with_threshold(threshold)
        with own_stream(seed):
            fit = refit(results, attrs.evolve(workflow, postprocessor=fixed))
        # On other rows, the workflow should search again.
        return attrs.evolve(fit, workflow=attrs.evolve(fit.workflow, postprocessor=tailor))

    def results_of(self, model: str | None = None, strategy: str | None = None) -> TuneResults:
        """The winner's results, or another row's, with any saved predictions."""
        ids = {cell: id for id, cell in self.cells.items()}
        cell = (self.winner[0] if model is None else model, self.winner[1] if strategy is None else strategy)
        for position, argument in enumerate(("model", "strategy")):
            OneOf(*dict.fromkeys(each[position] for each in ids)).check(argument, cell[position])
        return self.workflow_set.results[ids[cell]]

    def collect_metrics(self) -> pl.DataFrame:
        """A row for each model, strategy and metric, with its interval against the same model untreated."""
        return self._long.clone()

    def collect_notes(self) -> pl.DataFrame:
        """The errors and warnings of every fit."""
        return self.workflow_set.collect_notes()

    def autoplot(self, *args: Any, **options: Any) -> "ggplot":
        """Each strategy's difference from the untreated model. `metric` names one or several metrics to show."""
        return autoplot(self, *args, **options)

    @property
    def _comparisons(self) -> int:
        """How many intervals the verdict looks at."""
        return sum(strategy != UNTREATED for _, strategy in self.cells.values()) * len(self.judged)

    def _changes(self, metric: Metric) -> pl.DataFrame:
        """One metric's rows of `collect_metrics`, with `sign`: 1 if clearly better than untreated, -1 if worse."""
        is_above, is_below = pl.col(".lower") > _ROUNDING, pl.col(".upper") < -_ROUNDING
        sign = (is_above.cast(pl.Int8) - is_below.cast(pl.Int8)).fill_null(0)
        rows = self._long.filter(pl.col(".metric") == metric.label)
        return rows.with_columns(sign=sign if metric.direction == "maximize" else -sign)

    @cached_property
    def _long(self) -> pl.DataFrame:
        overlap, rows = overlap_of(self._first_results._table.resamples), []
        for cell, ((model, strategy), results) in enumerate(
            zip(self.cells.values(), self._results, strict=True)
        ):
            with np.errstate(invalid="ignore"):  # a metric can be infinite
                differences = self._estimates[:, cell] - self._estimates[:, self._baseline(model)]
            if skipped_rows([results._table, self._results[self._baseline(model)]._table]).any():
                differences[:] = np.nan
            for metric in self._first_results._table.study.scoring.metrics.metrics:
                column = self._metrics.index(metric)
                interval = paired_interval(differences[:, column], overlap, self.level, self._comparisons)
                summary = (
                    results._table.mean[0, column],
                    results._table.counts[0, column],
                    results._table.std_err[0, column],
                )
                rows.append(
                    (
                        model,
                        strategy,
                        metric.label,
                        results._table.estimators[column],
                        *summary,
                        *([None] * 3 if strategy == UNTREATED else interval),
                    )
                )
        schema = dict.fromkeys(("model", "strategy", ".metric", ".estimator"), str) | {
            "mean": float,
            "n": int,
            "std_err": float,
        }
        return pl.DataFrame(rows, schema | dict.fromkeys(_INTERVAL, float), orient="row").fill_nan(None)

    @cached_property
    def _findings(self) -> list[str]:
        signs = np.column_stack([self._changes(metric)["sign"] for metric in self.judged])
        columns = [self._metrics.index(metric) for metric in self.judged]
        is_complete = np.all(
            [complete_candidates(self._estimates[:, :, column], self._skipped) for column in columns], axis=0
        )

        def finding(cell: int, model: str, strategy: str) -> str:
            if not (is_complete[cell] and is_complete[self._baseline(model)]):
                return INCOMPLETE
            if strategy == UNTREATED:
                return BASELINE
            loses = signs[cell].min() < 0
            if signs[cell].max() > 0:
                return MIXED if loses else BETTER
            return WORSE if loses else UNCLEAR

        return [finding(cell, *names) for cell, names in enumerate(self.cells.values())]

    def _baseline(self, model: str) -> int:
        return list(self.cells.values()).index((model, UNTREATED))

    @property
    def _results(self) -> list[TuneResults]:
        return list(self.workflow_set.results.values())

    @property
    def _first_results(self) -> TuneResults:
        """For what every row shares: the resamples, the metrics and the event."""
        return self._results[0]

    @property
    def classes(self) -> Classes:
        outcome = self._first_results._table.study.scoring.outcome
        assert isinstance(outcome, Classes)
        return outcome

    @property
    def _metrics(self) -> Sequence[Metric]:
        return self._first_results._table.study.scoring.metrics._members

    @cached_property
    def _skipped(self) -> Ints:
        """For each cell, how many held-out rows it leaves unscored that another scores."""
        return skipped_rows([results._table for results in self._results])

    @cached_property
    def _estimates(self) -> Floats:
        """By resample, cell and metric."""
        return np.hstack([results._table.held_out for results in self._results])

    def _heading(self) -> str:
        return self.verdict

    def _shown(self) -> pl.DataFrame:
        return self.table.with_columns(pl.selectors.float().round_sig_figs(3))


def _mean_threshold(results: TuneResults) -> float | None:
    thresholds = [
        t.score.threshold for (t,) in results._table.trials if t.score and t.score.threshold is not None
    ]
    # Rounding must not lift the mean of equal thresholds over the tied probabilities that they stand for.
    return float(np.clip(np.mean(thresholds), min(thresholds), max(thresholds))) if thresholds else None
