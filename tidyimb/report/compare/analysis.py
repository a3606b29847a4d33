"""The analysis that `tidyimb compare` runs, chosen to suit the table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import polars as pl

from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError, collected_warnings, warn
from tidyimb.core.memory import available_memory
from tidyimb.core.threads import thread_count
from tidyimb.metrics.metric import Metric
from tidyimb.report.calls import ScriptCall, Statements, Variable, call, method, run_call, run_statements
from tidyimb.report.compare.failures import no_winner, require_winner
from tidyimb.report.compare.sizes import SizePlan
from tidyimb.report.parts.held_out import HeldOutRows
from tidyimb.report.parts.scores import threshold_metrics
from tidyimb.report.table.choices import TableChoices
from tidyimb.report.table.defaults import default_models
from tidyimb.report.table.drift import Drift
from tidyimb.report.table.memory import bytes_of, within_memory
from tidyimb.report.table.prepared import PreparedTable
from tidyimb.report.table.thinning import recipe_width
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.default_models import DEFAULT_MODELS
from tidyimb.tuning.results.notes import AllFitsFailed
from tidyimb.workflows.fitted import WorkflowFit

_TOO_MANY_TO_REPEAT = 100_000  # rows, on which one more repeat takes minutes


@attrs.frozen(kw_only=True)
class CompareChoices(TableChoices):
    models: Sequence[str] = DEFAULT_MODELS
    strategies: Sequence[str] | None = None
    repeats: int | None = attrs.field(
        default=None, validator=Number(at_least=1, at_most=100, whole=True, optional=True)
    )
    smallest_gain: float | None = None
    thin: bool = True
    thin_to: int | None = attrs.field(default=None, validator=Number(at_least=100, whole=True, optional=True))

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.thin_to is not None and not self.thin:
            raise ArgumentError("Pass --thin-to or --no-thin, not both.")


@attrs.frozen(eq=False, slots=False)
class CompareAnalysis(PreparedTable):
    choices: CompareChoices

    @cached_property
    def sizes(self) -> SizePlan:
        choices, data = self.choices, self.data
        return SizePlan(
            counts=self.counts,
            width=recipe_width(data, self.predictors),
            table_bytes=bytes_of(data),
            folds=self.most_folds,
            models=len(choices.models),
            named_strategies=choices.strategies or None,
            may_thin=choices.thin,
            thin_to=choices.thin_to,
        )

    @property
    def remarks(self) -> list[str]:
        return [*super().remarks, *self.sizes.remarks]

    @cached_property
    def comparison(self) -> StrategyComparison:
        """It has a winner. If there is none, the error lists what went wrong."""
        try:
            with within_memory(self._workers), collected_warnings() as caught:
                variables = run_statements(self._statements, {"pl": pl, "data": self.table})
        except AllFitsFailed as error:
            raise no_winner(error.failures, self.choices.aim) from None
        comparison: StrategyComparison = variables["comparison"]
        require_winner(comparison, self.choices.aim)
        for warning in caught:
            warn(str(warning))
        return comparison

    @cached_property
    def fit(self) -> WorkflowFit:
        """The winner, fitted to all the rows."""
        fit: WorkflowFit = run_call(self._final_fit, {"comparison": self.comparison})
        return fit

    @property
    def threshold(self) -> float | None:
        """The winner's: the one in the table, and in `fit`."""
        threshold: float | None = self._winner["threshold"]
        return threshold

    @property
    def threshold_metrics(self) -> list[Metric]:
        return threshold_metrics(self.comparison._first_results.extract_workflow().postprocessor)

    def held_out(self, model: str, strategy: str) -> HeldOutRows:
        """The rows that some fold has scored. Forward in time, those are not all."""
        predicted = self.comparison.results_of(model, strategy).collect_predictions(summarize=True)
        return HeldOutRows.of(predicted, self.classes)

    @cached_property
    def winner_rows(self) -> HeldOutRows:
        """The winner's decisions on the held-out rows of all folds, at `threshold`."""
        return self.held_out(*self.comparison.winner).at(self.threshold)

    @property
    def aim_remark(self) -> str | None:
        """A caution, if the winner's held-out decisions miss the precision, recall or alerts that were asked for."""
        return self.choices.aim.shortfall(self.winner_rows.confusion, self.classes.event)

    @cached_property
    def drift(self) -> Drift | None:
        """A clear fall in the winner's score when later rows are held out, if the folds were shuffled."""
        return self._find_drift(self.comparison.extract_workflow(), self._workers) if self.may_drift else None

    @property
    def drift_remark(self) -> str | None:
        return self.drift and self.drift.remark("The winner's AUC", self._winner["roc_auc"])

    @property
    def script(self) -> str:
        """Python that gives the same comparison and the same fit."""
        return self._script([*self._statements, ("fit", self._final_fit)], "comparison")

    @cached_property
    def _workers(self) -> int:
        return self.sizes.workers(self.choices.workers, thread_count(), available_memory())

    @property
    def _winner(self) -> dict[str, Any]:
        model, strategy = self.comparison.winner
        return self.comparison.table.filter(model=model, strategy=strategy).row(0, named=True)

    @property
    def _final_fit(self) -> ScriptCall:
        return method("comparison", "fit_best", seed=self.choices.seed)

    @cached_property
    def _statements(self) -> Statements:
        choices = self.choices
        control = (
            {} if choices.workers is None else {"control": call("control_resamples", workers=choices.workers)}
        )
        strategies = self.sizes.strategies if self.sizes.left_out else choices.strategies
        options = {
            "strategies": strategies and list(strategies),
            "event": self.event,
            "max_repeats": choices.repeats or (1 if self.data.height >= _TOO_MANY_TO_REPEAT else None),
        }
        comparison = call(
            "compare_strategies",
            *map(Variable, ["recipe", "folds", "models"]),
            **{name: value for name, value in options.items() if value},
            **choices.aim.options,
            **({} if choices.smallest_gain is None else {"smallest_gain": choices.smallest_gain}),
            **control,
            seed=choices.seed,
        )
        return [
            *self._data_statements,
            ("recipe", self._default_recipe(self.sizes.max_rows)),
            ("folds", self.plan.script_call),
            ("models", default_models(choices.models, len(self.counts))),
            *choices.aim.beyond_defaults,
            ("comparison", comparison),
        ]
