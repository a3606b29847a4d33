"""The result of `compare_strategies`: a ranked table, a verdict and a winner."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import OneOf, public_methods
from tidyimb.core.errors import DataError
from tidyimb.core.random import own_stream
from tidyimb.data.outcome import Classes
from tidyimb.metrics.metric import Metric
from tidyimb.tuning.compare.fold_scores import FoldScores, ranked_events
from tidyimb.tuning.compare.paired import Difference, joint_alpha, overlap_of, range_of
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import (
    BASELINE,
    BETTER,
    INCOMPLETE,
    MIXED,
    NO_GAIN,
    UNCLEAR,
    WORSE,
    write_verdict,
)
from tidyimb.tuning.execution.table import skipped_rows
from tidyimb.tuning.results.display import Titled
from tidyimb.tuning.results.selection import MetricNames, refit
from tidyimb.tuning.results.standings import complete_candidates, rank_candidates
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.workflow_set import WorkflowSet
from tidyimb.verbs.functions import autoplot
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.workflow import Workflow

if TYPE_CHECKING:
    from plotnine import ggplot

SMALLEST_GAIN = 0.1
_ROUNDING = 1e-9
# The rule of three: two workflows can treat fewer events alike by luck, even if they differ on a tenth of all.
_FEWEST_EVENTS = 30
_INTERVAL = (".difference", ".lower", ".upper")


@public_methods
@attrs.frozen(eq=False, repr=False, slots=False)
class StrategyComparison(Titled):
    """Models crossed with strategies, each set against the same model untreated.

    :func:`compare_strategies` makes one. It prints its `verdict` above its `table`.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> rec = ti.recipe("Survival ~ .")
    >>> comparison = ti.compare_strategies(rec, folds, ti.logistic_reg(), ["weights"], max_repeats=1, seed=1)
    >>> comparison.helps, comparison.winner
    (False, ('logistic_reg', 'none'))
    """

    workflow_set: WorkflowSet
    """Every workflow with its results, for their predictions and notes."""
    cells: Mapping[str, tuple[str, str]]  # the model and the strategy, by workflow id
    judged: Sequence[Metric]  # on which the verdict rests; the first ranks
    level: float
    smallest_gain: float  # as a share of the untreated score
    _scores: Mapping[str, FoldScores]  # by workflow id, on the resamples and then on any further repeats
    _looks: Sequence[int]  # the numbers of repeats after which the findings may be read
    _alpha: float = attrs.field()  # how often each interval may miss

    @_alpha.default
    def _joint_alpha(self) -> float:
        treated = [id for id, (_, strategy) in self.cells.items() if strategy != UNTREATED]
        differences = [self._difference(id, metric) for id in treated for metric in self.judged]
        return joint_alpha(differences, self._looks, self.level)

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each model and strategy, the best first, with the mean `threshold` and mean metrics.

        `.difference`, `.lower` and `.upper` set the ranking metric against the same model untreated. `finding` is
        "better" or "worse" if that interval, or the one for the threshold's metric, leaves out 0. Otherwise it is
        "no gain worth having" if that interval rules out the smallest gain that matters, which takes 30 events, and
        "unclear" if the data are too few. The means are over the resamples that you passed. The interval also uses any
        further repeats.
        """
        ranking = self._estimates[:, :, self._metrics.index(self.judged[0])]
        metrics = self._shown_metrics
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
        # Further repeats can show a gain that the ranking, which is from the first, does not.
        gains = self._changes(self.judged[0]).filter(sign=1)
        beaten = self.table.filter(finding=BETTER).join(gains, ["model", "strategy"], "semi")["model"]
        is_unbeaten = (pl.col("finding") == BASELINE) & ~pl.col("model").is_in(beaten.implode())
        eligible = self.table.filter(is_unbeaten | (pl.col("finding") == BETTER))
        if eligible.is_empty():
            raise DataError(
                "No untreated model scored every resample and row, so nothing can win. See collect_notes()."
            )
        model, strategy = eligible.select("model", "strategy").row(0)
        return model, strategy

    def extract_workflow(self, model: str | None = None, strategy: str | None = None) -> Workflow:
        """The winner, or another row, as an unfitted workflow that learns its threshold.

        Args:
            model: The model's name in the table. By default, the winner's.
            strategy: The strategy's name in the table. By default, the winner's.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> rec = ti.recipe("Survival ~ .")
        >>> comparison = ti.compare_strategies(rec, folds, ti.logistic_reg(), ["weights"], max_repeats=1, seed=1)
        >>> comparison.extract_workflow(strategy="weights").extract_spec_parsnip().name
        'logistic_reg'
        """
        return self.results_of(model, strategy).extract_workflow()

    def fit_best(self, *, seed: int | None = None) -> WorkflowFit:
        """Fit the winner to all the rows that were resampled. It gets the `threshold` that the table shows.

        Args:
            seed: Fixes a random fit. By default it follows `set_seed`.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> rec = ti.recipe("Survival ~ .")
        >>> comparison = ti.compare_strategies(rec, folds, ti.logistic_reg(), ["weights"], max_repeats=1, seed=1)
        >>> round(comparison.fit_best().threshold, 1)
        0.3
        """
        results, workflow = self.results_of(), self.extract_workflow()
        tailor, threshold = workflow.postprocessor, _mean_threshold(results)
        fixed = tailor if tailor is None or threshold is None else tailor._with_threshold(threshold)
        with own_stream(seed):
            fit = refit(results, attrs.evolve(workflow, postprocessor=fixed))
        # On other rows, the workflow should search again.
        return attrs.evolve(fit, workflow=attrs.evolve(fit.workflow, postprocessor=tailor))

    def results_of(self, model: str | None = None, strategy: str | None = None) -> TuneResults:
        """The winner's results, or another row's, with any saved predictions.

        Args:
            model: The model's name in the table. By default, the winner's.
            strategy: The strategy's name in the table. By default, the winner's.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> rec = ti.recipe("Survival ~ .")
        >>> comparison = ti.compare_strategies(rec, folds, ti.logistic_reg(), ["weights"], max_repeats=1, seed=1)
        >>> comparison.results_of(strategy="weights").collect_predictions().height
        306
        """
        ids = {cell: id for id, cell in self.cells.items()}
        cell = (self.winner[0] if model is None else model, self.winner[1] if strategy is None else strategy)
        for position, argument in enumerate(("model", "strategy")):
            OneOf(*dict.fromkeys(each[position] for each in ids)).check(argument, cell[position])
        return self.workflow_set.results[ids[cell]]

    def collect_metrics(self) -> pl.DataFrame:
        """A row for each model, strategy and metric, with its interval against the same model untreated.

        `n` resamples gave the mean, and `.pairs` the interval, which includes any further repeats.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> rec = ti.recipe("Survival ~ .")
        >>> comparison = ti.compare_strategies(rec, folds, ti.logistic_reg(), ["weights"], max_repeats=1, seed=1)
        >>> comparison.collect_metrics().select("strategy", ".metric", ".pairs").row(-1)
        ('weights', 'recall', 3)
        """
        return self._long.drop("untreated")

    def collect_notes(self) -> pl.DataFrame:
        """The errors and warnings of every fit.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> rec = ti.recipe("Survival ~ .")
        >>> comparison = ti.compare_strategies(rec, folds, ti.logistic_reg(), ["weights"], max_repeats=1, seed=1)
        >>> comparison.collect_notes().height
        0
        """
        return self.workflow_set.collect_notes()

    def autoplot(self, metric: MetricNames = None) -> "ggplot":
        """Plot each strategy's difference from the untreated model, with its interval.

        Args:
            metric: The metric or metrics to show. By default, those on which the verdict rests, and `brier_class` if it
                was measured.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> rec = ti.recipe("Survival ~ .")
        >>> comparison = ti.compare_strategies(rec, folds, ti.logistic_reg(), ["weights"], max_repeats=1, seed=1)
        >>> plot = comparison.autoplot("roc_auc")
        """
        return autoplot(self, metric)

    @property
    def _plotted_metrics(self) -> list[Metric]:
        calibration = [each for each in self._shown_metrics if each.name == "brier_class"]
        return list({each.label: each for each in [*self.judged, *calibration]}.values())

    @property
    def _repeated_count(self) -> int:
        """How many strategies got further repeats."""
        treated = (id for id, (_, strategy) in self.cells.items() if strategy != UNTREATED)
        return sum(len(self._scores[id].estimates) > len(self._estimates) for id in treated)

    def _changes(self, metric: Metric, narrowing: float = 1) -> pl.DataFrame:
        """One metric's rows of `collect_metrics`, with what they say of a gain.

        `untreated` is the score to beat, `most_gain` the largest gain that the interval holds, and `is_small` whether
        that is not worth having. `sign` is 1 if the row is clearly better than untreated, and -1 if worse.
        `narrowing` scales the intervals' widths.
        """
        is_above, is_below = pl.col(".lower") > _ROUNDING, pl.col(".upper") < -_ROUNDING
        sign = (is_above.cast(pl.Int8) - is_below.cast(pl.Int8)).fill_null(0)
        rows = self._long.filter(pl.col(".metric") == metric.label).with_columns(
            (pl.col(".lower", ".upper") * narrowing + pl.col(".difference") * (1 - narrowing)).name.keep()
        )
        if metric._ideal is not None:
            return _changes_of_distance(rows, metric._ideal)
        is_maximized = metric.direction == "maximize"
        most_gain, untreated = pl.col(".upper") if is_maximized else -pl.col(".lower"), pl.col("untreated")
        is_small = most_gain < self.smallest_gain * untreated.abs() - _ROUNDING
        if self.smallest_gain and not is_maximized:  # no share of a loss of 0 is a gain, and none is possible
            is_small |= (untreated == range_of(metric)[0]) & most_gain.is_not_null()
        return rows.with_columns(
            sign=sign if is_maximized else -sign,
            most_gain=most_gain,
            is_small=is_small.fill_null(False) & (not self._has_few_events),
        )

    def _difference(self, id: str, metric: Metric) -> Difference:
        baseline = list(self.cells)[self._baseline(self.cells[id][0])]
        column, results = self._metrics.index(metric), self.workflow_set.results
        found = Difference.of(self._scores[id], self._scores[baseline], column)
        is_on_same_rows = not skipped_rows([results[id]._table, results[baseline]._table]).any()
        return found if is_on_same_rows else Difference(np.empty(0), None, np.nan)

    @cached_property
    def _long(self) -> pl.DataFrame:
        overlap, rows = overlap_of(self._first_results._table.resamples), []
        for (id, (model, strategy)), metric in product(self.cells.items(), self._shown_metrics):
            table, column = self.workflow_set.results[id]._table, self._metrics.index(metric)
            difference = self._difference(id, metric)
            mean, margin = difference.mean, difference.margin(overlap, self._alpha)
            if margin <= _ROUNDING and strategy != UNTREATED and self._has_few_events:
                margin = np.nan
            # No change can take the untreated score out of the metric's range.
            lowest, highest = np.subtract(range_of(metric), difference.baseline)
            limits = np.clip([mean - margin, mean + margin], min(lowest, mean), max(highest, mean))
            interval = [None] * 4 if strategy == UNTREATED else [mean, *limits, len(difference.by_fold)]
            summary = table.mean[0, column], table.counts[0, column], table.std_err[0, column]
            names = model, strategy, metric.label, table.estimators[column]
            rows.append((*names, *summary, *interval, difference.baseline))
        schema = {
            **dict.fromkeys(("model", "strategy", ".metric", ".estimator"), str),
            **{"mean": float, "n": int, "std_err": float},
            **dict.fromkeys(_INTERVAL, float),
            **{".pairs": int, "untreated": float},
        }
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)

    @cached_property
    def _ranked_events(self) -> int | None:
        return ranked_events(results._table for results in self._results)

    @property
    def _has_few_events(self) -> bool:
        """Too few to rule out a gain, or to give an interval to a difference that never varies."""
        return self._ranked_events is not None and self._ranked_events < _FEWEST_EVENTS

    @cached_property
    def _findings(self) -> list[str]:
        return self._findings_with(narrowing=1)

    def _findings_with(self, narrowing: float) -> list[str]:
        changes = [self._changes(metric, narrowing) for metric in self.judged]
        signs, is_small = np.column_stack([each["sign"] for each in changes]), changes[0]["is_small"]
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
            if loses:
                return WORSE
            return NO_GAIN if is_small[cell] else UNCLEAR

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
        """The outcome's levels and its event."""
        outcome = self._first_results._table.study.scoring.outcome
        assert isinstance(outcome, Classes)
        return outcome

    @property
    def _shown_metrics(self) -> Sequence[Metric]:
        """Those that the table has a column for."""
        return self._first_results._table.study.scoring.metrics.metrics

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

    def _shown_in_notebook(self) -> pl.DataFrame:
        """The last columns of so wide a table are out of view, so the finding comes first."""
        first = ["rank", "model", "strategy", "finding", *_INTERVAL]
        return self._shown().select(*first, pl.exclude(first))


def _changes_of_distance(rows: pl.DataFrame, ideal: float) -> pl.DataFrame:
    """For a metric that is best at `ideal`: whether the whole interval is nearer to that than untreated, or farther."""
    before = pl.col("untreated") - ideal
    lower, upper = before + pl.col(".lower"), before + pl.col(".upper")
    most_gain = before.abs() - (lower.clip(lower_bound=0) - upper.clip(upper_bound=0))
    least_gain = before.abs() - pl.max_horizontal(lower.abs(), upper.abs())
    sign = (least_gain > _ROUNDING).cast(pl.Int8) - (most_gain < -_ROUNDING).cast(pl.Int8)
    return rows.with_columns(sign=sign.fill_null(0), most_gain=most_gain, is_small=False)


def _mean_threshold(results: TuneResults) -> float | None:
    thresholds = [
        t.score.threshold for (t,) in results._table.trials if t.score and t.score.threshold is not None
    ]
    # Rounding must not lift the mean of equal thresholds over the tied probabilities that they stand for.
    return float(np.clip(np.mean(thresholds), min(thresholds), max(thresholds))) if thresholds else None
