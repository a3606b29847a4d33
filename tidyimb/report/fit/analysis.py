"""The run of `tidyimb fit`: the whole of `auto_ml` within outer folds, and then once more on all the rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.automl.portfolio import EFFORTS, Effort
from tidyimb.core.checks import Number, OneOf
from tidyimb.core.errors import DataError, TidyimbError, collected_warnings, warn, without_warnings
from tidyimb.core.memory import available_memory
from tidyimb.core.text import pluralize
from tidyimb.core.threads import thread_count
from tidyimb.data.frames import values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.relations import group_ids_of
from tidyimb.metrics.definitions.probability_metrics import average_precision, brier_class, roc_auc
from tidyimb.metrics.metric import Metric
from tidyimb.report.aims import closest_precision
from tidyimb.report.calls import (
    Last,
    Public,
    ScriptCall,
    Statements,
    Variable,
    call,
    method,
    run_call,
    run_statements,
)
from tidyimb.report.fit.memory import memory_need
from tidyimb.report.parts.held_out import HeldOutRows
from tidyimb.report.parts.scores import Contrast, Score, contrast_rows, score_rows
from tidyimb.report.table.choices import TableChoices
from tidyimb.report.table.defaults import default_models, raw_recipe
from tidyimb.report.table.drift import Drift
from tidyimb.report.table.memory import bytes_of, within_memory
from tidyimb.report.table.prepared import PreparedTable
from tidyimb.report.table.thinning import is_large, recipe_width, rows_to_keep
from tidyimb.tuning.results.notes import AllFitsFailed
from tidyimb.tuning.results.predictions import ROW
from tidyimb.workflows.fitted import WorkflowFit

# Cases of each class. They put AUC within about 0.02, and average precision and recall within about 0.03.
ENOUGH_IN_ONE_FOLD = 1000
# They need no threshold, so the logistic regression can be judged even if it cannot meet the aim.
_CONTRASTED = (average_precision, roc_auc, brier_class)


@attrs.frozen(kw_only=True)
class FitChoices(TableChoices):
    effort: Effort = attrs.field(default="default", validator=OneOf(*EFFORTS))
    time_limit: float | None = attrs.field(default=None, validator=Number(above=0, optional=True))


@attrs.frozen(eq=False, slots=False)
class FitAnalysis(PreparedTable):
    choices: FitChoices

    @cached_property
    def scored_folds(self) -> int:
        """Only the last, if that alone is precise enough. Each fold costs nearly as much as the model itself."""
        if self.choices.folds is not None or min(self.counts.values()) < ENOUGH_IN_ONE_FOLD:
            return self.plan.count
        data, group = self._resampled_data, self.plan.group
        rows = self.plan.resamples(data)[-1].assessment_rows
        codes = codes_of(values_of(data, self.classes.name), list(self.counts))[rows]
        cases = rows if group is None else group_ids_of(data, group)[rows]
        fewest = min(len(np.unique(cases[codes == code])) for code in range(len(self.counts)))
        return 1 if fewest >= ENOUGH_IN_ONE_FOLD else self.plan.count

    @cached_property
    def workers(self) -> int:
        """How many folds are fitted at once. Within each, the members share the cores that are left."""
        choices, rows = self.choices, self.data.height
        need = memory_need(
            self.counts, len(self.predictors), self._width, bytes_of(self.data), choices.effort
        )
        fitting = need.fits_at_once(min(choices.workers or 1, self.scored_folds), available_memory())
        # Under a time limit, a fold must have the cores that the final fit has, or its scores are another model's.
        is_alone = choices.time_limit is not None or is_large(rows, self._width)
        return choices.workers or (1 if is_alone else min(thread_count(), fitting))

    @property
    def remarks(self) -> list[str]:
        lines = super().remarks
        if self.scored_folds == 1:
            lines.append(
                f"Only the last of {self.plan.count} folds is scored, since it has at least {ENOUGH_IN_ONE_FOLD:,} "
                f"cases of each class. Pass --folds {self.plan.count} to score them all."
            )
        if self._seconds_for_a_fit is not None:
            lines.append(
                f"Each of the {self.scored_folds + 1} fits has {self._seconds_for_a_fit:g} seconds, "
                "so another run may give another model."
            )
        if self._most_plain_rows is not None:
            lines.append(
                f"The logistic regression learns from at most {self._most_plain_rows:,} rows of a class, "
                "weighted so that the classes keep their true shares."
            )
        return lines

    @cached_property
    def rows(self) -> HeldOutRows:
        """Each has its class from the threshold of its own fold, which it took no part in setting."""
        return HeldOutRows.of(self._resampled["held_out"], self.classes, **self._relations)

    @cached_property
    def plain_rows(self) -> HeldOutRows | None:
        """A logistic regression's predictions for the same rows, unless it failed on some."""
        try:
            with within_memory(self.workers), without_warnings():
                found = run_statements(self._plain_statements, self._resampled)["plain_held_out"]
        except TidyimbError:
            return None
        rows = HeldOutRows.of(found, self.classes)
        return rows if rows.frame[ROW].equals(self.rows.frame[ROW]) else None

    @cached_property
    def fit(self) -> WorkflowFit:
        """To all the rows."""
        variables = self._resampled
        try:
            with within_memory(self.workers):
                fit: WorkflowFit = run_call(self._final_fit, variables)
        except DataError as error:
            raise self._failure([("the fit to all rows", str(error))]) from None
        return fit

    @property
    def threshold(self) -> float | None:
        return self.fit.threshold if self.classes.has_event else None

    @property
    def metrics(self) -> Sequence[Metric]:
        metrics: Sequence[Metric] = self._resampled["metrics"].metrics
        return metrics

    @cached_property
    def scores(self) -> list[Score]:
        return score_rows(self.rows, self.metrics, self.choices.seed)

    @property
    def has_intervals(self) -> bool:
        return any(score.own.lower is not None for score in self.scores)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """With the logistic regression. The first is by average precision."""
        plain = self.plain_rows
        return [] if plain is None else contrast_rows(self.rows, plain, _CONTRASTED, self.choices.seed)

    @property
    def notes(self) -> pl.DataFrame:
        notes: pl.DataFrame = self._resampled["results"].collect_notes()
        return notes

    @property
    def aim_remark(self) -> str | None:
        return self.choices.aim.shortfall(self.rows.confusion, self.classes.event, "the model")

    @cached_property
    def drift(self) -> Drift | None:
        """Boosted trees stand in for the blend, since the check takes ten fits for each date."""
        if not self.may_drift:
            return None
        recipe, seed = self._raw_recipe, self.choices.seed
        if self._most_plain_rows is not None:
            recipe = recipe.then("step_thin", max_rows=self._most_plain_rows, seed=seed)
        # They get the blend's own columns, in which a date is a number that trees can cut into periods.
        recipe = recipe.then("step_auto_encode", method="trees", seed=seed)
        return self._find_drift(run_call(self._single_model("boosting", recipe), {}), self.workers)

    @property
    def script(self) -> str:
        """Python that gives the same scores and the same fit."""
        statements, outcome = [*self._statements], self.choices.outcome
        options = {**self._relations, "seed": self.choices.seed}
        scores = method("results", "collect_metrics")
        if self.has_intervals:
            scores = call("metric_intervals", Variable("held_out"), outcome, Variable("metrics"), **options)
        statements.append(("scores", scores))
        if self.plain_rows is not None:
            statements += self._plain_statements
            if self.has_intervals:
                both = map(Variable, ["held_out", "plain_held_out"])
                metrics = [Public(metric.name) for metric in _CONTRASTED]
                statements.append(
                    ("differences", call("compare_metrics", *both, outcome, metrics, **options))
                )
        return self._script([*statements, ("fit", self._final_fit)], "scores, fit.tidy(), ti.vi(fit)")

    @cached_property
    def _resampled(self) -> dict[str, Any]:
        """The script's variables. Every fold has worked: to skip one that failed would flatter."""
        try:
            with within_memory(self.workers), collected_warnings() as caught:
                variables = run_statements(self._statements, {"pl": pl, "data": self.table})
        except AllFitsFailed as error:
            raise self._failure([("a fold", message) for _, message in error.failures]) from None
        if errors := variables["results"].collect_notes().filter(type="error").select("id", "note").rows():
            raise self._failure(errors)
        for warning in caught:
            warn(str(warning))
        return variables

    def _failure(self, failures: Sequence[tuple[str, str]]) -> DataError:
        """`failures` has the name and the message of each fit that went wrong."""
        if reached := [found for _, message in failures if (found := closest_precision(message)) is not None]:
            return DataError(
                f"No threshold gives a precision of {100 * self.choices.aim.value:g}% in every fit: the worst reaches "
                f"at most {100 * min(reached):.3g}%. Ask for less with `aim`, or for a number of alerts."
            )
        name, message = failures[0]
        more = f" and in {pluralize(len(failures) - 1, 'other')}" * (len(failures) > 1)
        return DataError(f"The model failed in {name}{more}: {message}")

    @property
    def _relations(self) -> dict[str, str]:
        columns = {"group": self.plan.group, "time": self.plan.time}
        return {role: name for role, name in columns.items() if name is not None}

    @cached_property
    def _width(self) -> int:
        return recipe_width(self.data, self.predictors)

    @property
    def _most_plain_rows(self) -> int | None:
        return rows_to_keep(self.counts, self._width)

    @property
    def _seconds_for_a_fit(self) -> float | None:
        limit = self.choices.time_limit
        return None if limit is None else float(f"{limit / (self.scored_folds + 1):.3g}")

    @property
    def _raw_recipe(self) -> ScriptCall:
        return raw_recipe(self._resampled_data, self.choices.outcome, self._left_out_of_formula)

    @property
    def _final_fit(self) -> ScriptCall:
        return method("results", "fit_best")

    @property
    def _event_option(self) -> dict[str, str]:
        return {} if self.event is None else {"event": self.event}

    def _resampling(self, workflow: str) -> ScriptCall:
        options = {name: Variable(name) for name in ("metrics", "control")}
        return method(workflow, "fit_resamples", Variable("folds"), **options, seed=self.choices.seed)

    def _single_model(self, name: str, recipe: ScriptCall | Variable) -> ScriptCall:
        """As in `tidyimb compare`."""
        model = default_models([name], len(self.counts))[name].then("set_mode", "classification")
        return call("workflow", recipe, model, **self._event_option)

    @cached_property
    def _plain_statements(self) -> Statements:
        return [
            ("plain_recipe", self._default_recipe(self._most_plain_rows)),
            ("plain", self._single_model("logistic", Variable("plain_recipe"))),
            ("plain_results", self._resampling("plain")),
            ("plain_held_out", method("plain_results", "collect_predictions", summarize=True)),
        ]

    @cached_property
    def _statements(self) -> Statements:
        choices, seconds = self.choices, self._seconds_for_a_fit
        folds: Statements = [("folds", self.plan.script_call)]
        if self.scored_folds == 1:
            folds.append(("folds", call("manual_rset", [Last("folds")], ["the last fold"])))
        aim = dict(choices.aim.statements)
        if self.event is None:
            del aim["aim"]
        limit = {} if seconds is None else {"time_limit": seconds}
        workers = {} if choices.workers is None else {"workers": choices.workers}
        parts = ["recipe", "model", *["aim"] * ("aim" in aim)]
        related = [
            method("data", "get_column", name).then("gather", method("held_out", "get_column", ROW))
            for name in self._relations.values()
        ]
        return [
            *self._data_statements,
            *folds,
            ("recipe", self._raw_recipe),
            ("model", call("auto_ml", "classification", effort=choices.effort, **limit, seed=choices.seed)),
            *aim.items(),
            ("workflow", call("workflow", *map(Variable, parts), **self._event_option)),
            ("control", call("control_resamples", save_pred=True, **workers)),
            ("results", self._resampling("workflow")),
            ("held_out", method("results", "collect_predictions", summarize=True)),
            *[("held_out", method("held_out", "with_columns", *related))] * bool(related),
        ]
