"""The analysis that `tidyimb compare` runs, chosen to suit the table."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import attrs
import polars as pl

from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError, DataError, collected_warnings, warn, without_warnings
from tidyimb.core.memory import available_memory, return_free_memory
from tidyimb.core.text import format_list, pluralize
from tidyimb.core.threads import thread_count, with_threads
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import as_frame, kind_of, pick, require_columns, sharing_frames, values_of
from tidyimb.data.levels import codes_of, levels_of
from tidyimb.data.outcome import Classes, EventChoice, count_classes, resolve_classes
from tidyimb.data.predictions import class_predictions, probability_column
from tidyimb.data.spellings import match_spelling
from tidyimb.metrics.confusion import ConfusionMatrix, conf_mat
from tidyimb.report.aims import Aim
from tidyimb.report.calls import ScriptCall, Variable, call, method, run_call, statement
from tidyimb.report.columns import is_label, prediction_columns, refuse_reserved_outcome, unfit_columns
from tidyimb.report.defaults import default_models, default_recipe, has_infinities
from tidyimb.report.drift import Drift, find_drift
from tidyimb.report.failures import no_winner, require_winner
from tidyimb.report.folds import FoldPlan
from tidyimb.report.related import RelatedRows, find_related_rows
from tidyimb.report.sizes import SizePlan, bytes_of, recipe_width
from tidyimb.report.small_classes import SmallClasses, Treatment
from tidyimb.splits.copies import add_copy_groups
from tidyimb.tuning.compare.compare_strategies import refuse_amounts
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.default_models import DEFAULT_MODELS
from tidyimb.tuning.results.notes import AllFitsFailed
from tidyimb.workflows.fitted import WorkflowFit

_CLASSES_SHOWN = 10
_FOLDS = 5
_TOO_MANY_TO_REPEAT = 100_000  # rows, on which one more repeat takes minutes


def format_threshold(threshold: float | None) -> str:
    """One spelling for the page and the terminal. A rare event's threshold needs more than three decimals."""
    return "" if threshold is None else f"{threshold:#.3g}"


@attrs.frozen(kw_only=True)
class Choices:
    outcome: str
    event: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    group: str | None = None
    independent: bool = False
    time: str | None = None
    gap: float = attrs.field(default=0, validator=Number(at_least=0))
    models: Sequence[str] = DEFAULT_MODELS
    strategies: Sequence[str] | None = None
    folds: int | None = attrs.field(
        default=None, validator=Number(at_least=2, at_most=100, whole=True, optional=True)
    )
    repeats: int | None = attrs.field(
        default=None, validator=Number(at_least=1, at_most=100, whole=True, optional=True)
    )
    seed: int = 1
    aim: Aim = Aim()
    smallest_gain: float | None = None
    small_classes: Treatment | None = None
    workers: int | None = attrs.field(
        default=None, validator=Number(at_least=1, at_most=4096, whole=True, optional=True)
    )
    thin: bool = True
    thin_to: int | None = attrs.field(default=None, validator=Number(at_least=100, whole=True, optional=True))

    def __attrs_post_init__(self) -> None:
        refuse_reserved_outcome(self.outcome)
        for option, name in (("group", self.group), ("time", self.time)):
            if name == self.outcome:
                raise ArgumentError(f"The outcome cannot also be the `{option}`.")
        if self.group is not None and self.group == self.time:
            raise ArgumentError("`group` and `time` must name different columns.")
        if self.group is not None and self.independent:
            raise ArgumentError("Pass `group` or `independent`, not both.")
        if self.thin_to is not None and not self.thin:
            raise ArgumentError("Pass --thin-to or --no-thin, not both.")
        if self.gap and self.time is None:
            raise ArgumentError("`gap` needs `time`.")


@attrs.frozen(eq=False, slots=False)
class Analysis:
    title: str
    source: ScriptCall  # gives the table
    choices: Choices

    @cached_property
    @sharing_frames()
    def table(self) -> pl.DataFrame:
        """As it was read."""
        table, choices = as_frame(run_call(self.source, {})), self.choices
        require_columns(table.columns, [*self._required, *choices.ignore, *choices.keep])
        require_columns(table.columns, [] if choices.group is None else [choices.group])
        if choices.time is not None:
            dtype = table.schema[choices.time]
            if kind_of(dtype) != "date" and predictor_kind(dtype) != "numeric":
                raise DataError(
                    f"`time` needs dates, timestamps or numbers, but {choices.time!r} is {dtype.base_type()}. "
                    "If it holds dates, say how they are written with `date_format`."
                )
        return table

    @cached_property
    def data(self) -> pl.DataFrame:
        """The rows that have an outcome, and a time if that is needed, with any small classes dropped or pooled."""
        data = self._labelled
        for each in self._small_classes.script_calls:
            data = run_call(each, {"pl": pl, "data": data})
        return data

    @cached_property
    def classes(self) -> Classes:
        name, event = self.choices.outcome, self.choices.event
        values = values_of(self.data, name)
        if event is not None:  # the user sees the file's TRUE or 1.0, and not the label that it became
            event = match_spelling(pl.Series([event]), levels_of(values)).item()
        classes = resolve_classes(name, values, None, EventChoice(event))
        if not classes.has_event and self.choices.aim.needs_event:
            raise ArgumentError(
                f"`aim` is about one class, but {name!r} has {format_list(classes.levels)}. Name it with `event`."
            )
        return classes

    @property
    def aim_description(self) -> str:
        """Such as "the highest F1". It can follow "The threshold is chosen for"."""
        return self.choices.aim.description

    @property
    def aim_remark(self) -> str | None:
        """A caution, if the winner's held-out decisions miss the precision, recall or alerts that were asked for."""
        aim = self.choices.aim
        return aim.shortfall(self.confusion, self.classes.event) if aim.needs_event else None

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of each class, the event first."""
        levels = self.classes.event_first
        counts = count_classes(codes_of(values_of(self.data, self.classes.name), levels), len(levels))
        return dict(zip(levels, map(int, counts), strict=True))

    @cached_property
    def set_aside(self) -> dict[str, str]:
        """The columns that are not predictors, with the reason for each."""
        choices, related = self.choices, self.related
        units = {unit.name: "it names related rows" for unit in related.units}
        found = self._unfit | units
        if related.group is not None and related.group not in choices.keep:
            found[related.group] = "it names the groups"
        for unit in related.units:
            # It may be a measurement that each patient has once, and held-out groups have other values of it.
            if unit.name not in self._unfit and not is_label(values_of(self.data, unit.name)):
                del found[unit.name]
        found.pop(choices.outcome, None)
        if len(found) == self.data.width - 1:
            reasons = "; ".join(f"{name!r} ({reason})" for name, reason in found.items())
            raise DataError(f"No predictors are left. Set aside: {reasons or 'nothing'}.")
        return found

    @cached_property
    @sharing_frames()
    def related(self) -> RelatedRows:
        """Rows of one patient or customer are alike, so scores would flatter if a fold could part them."""
        choices = self.choices
        if choices.independent:
            return RelatedRows()
        never_units = [*choices.keep, *self._required]
        return find_related_rows(self.data, choices.outcome, self._unfit, never_units, choices.group)

    @cached_property
    @sharing_frames()
    def plan(self) -> FoldPlan:
        choices = self.choices
        plan = FoldPlan(
            outcome=choices.outcome,
            levels=list(self.counts),
            count=choices.folds or _FOLDS,
            seed=choices.seed,
            group=self.related.fold_column,
            time=choices.time,
            gap=choices.gap,
        )
        return plan.fitted_to(self._resampled_data, may_lower=choices.folds is None)

    @cached_property
    def sizes(self) -> SizePlan:
        choices, data = self.choices, self.data
        predictors = [name for name in data.columns if name not in (choices.outcome, *self.set_aside)]
        return SizePlan(
            counts=self.counts,
            width=recipe_width(data, predictors),
            table_bytes=bytes_of(data),
            folds=choices.folds or _FOLDS,
            models=len(choices.models),
            named_strategies=choices.strategies or None,
            may_thin=choices.thin,
            thin_to=choices.thin_to,
        )

    @property
    def remarks(self) -> list[str]:
        """What the user should know of the choices made for them."""
        counts = [f"{level!r} in {count:,}" for level, count in self.counts.items()]
        classes = ", ".join(counts[:_CLASSES_SHOWN]) + ", and so on" * (len(counts) > _CLASSES_SHOWN)
        predictors = pluralize(self.data.width - 1 - len(self.set_aside), "predictor")
        lines = [
            f"{pluralize(self.data.height, 'row')} and {predictors}. {self.classes.name!r} is {classes}."
        ]
        if unlabelled := values_of(self.table, self.choices.outcome).null_count():
            lines.append(f"Left out: {pluralize(unlabelled, 'row')} with no outcome.")
        if undated := self.table.height - self._labelled.height - unlabelled:
            lines.append(f"Left out: {pluralize(undated, 'row')} with no {self.choices.time!r}.")
        lines += self._small_classes.remarks
        lines += [f"Set aside: {name!r} ({reason})." for name, reason in self.set_aside.items()]
        used = (name for name in self.data.columns if name not in self.set_aside)
        if infinite := [name for name in used if has_infinities(values_of(self.data, name))]:
            lines.append(f"Infinite values in {format_list(infinite)} count as missing.")
        if self.choices.independent:
            lines.append("Rows count as independent, as asked.")
        else:
            lines += self.related.remarks(self.choices.outcome, self.data.height)
        if (time := self.choices.time) is not None:
            is_days = not self.data.schema[time].is_numeric()
            gap = f", after a gap of {self.choices.gap:g}{' day' * is_days}" * bool(self.choices.gap)
            lines.append(
                f"Each fold learns from earlier rows by {time!r} and is scored on the next period"
                f"{gap}{'s' * (is_days and self.choices.gap not in (0, 1))}. The first period is never scored."
            )
            if self.related.group is not None:
                lines.append(
                    f"A fold scores only values of {self.related.group!r} that it has not learned from. "
                    "If the model is for ones that return, pass --independent."
                )
        return [*lines, *self.sizes.remarks]

    @cached_property
    def drift(self) -> Drift | None:
        """A clear fall in the winner's score when later rows are held out, if the folds were shuffled."""
        if self.choices.time is not None or not any(kind_of(dtype) == "date" for dtype in self.data.dtypes):
            return None
        workflow, workers = self.comparison.extract_workflow(), self.choices.workers
        with self._within_memory(), with_threads(min(workers or thread_count(), thread_count())):
            return find_drift(workflow, self._resampled_data, self.plan)

    @property
    def drift_remark(self) -> str | None:
        if self.drift is None:
            return None
        return (
            f"Scores fall when later rows are held out. The winner's AUC is {self._winner['roc_auc']:.3f} on "
            f"shuffled folds, but {self.drift.later:.3f} forward in time by {self.drift.time!r}. If the model is for "
            f"future rows, pass --time {shlex.quote(self.drift.time)}."
        )

    @cached_property
    def comparison(self) -> StrategyComparison:
        """It has a winner. If there is none, the error lists what went wrong."""
        variables: dict[str, Any] = {"pl": pl, "data": self.table}
        try:
            with self._within_memory(), collected_warnings() as caught:
                for name, value in self._statements:
                    variables[name] = run_call(value, variables)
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

    def held_out(self, model: str, strategy: str) -> pl.DataFrame:
        """The outcome and predictions of the rows that some fold has scored. Forward in time, those are not all."""
        predicted = self.comparison.results_of(model, strategy).collect_predictions(summarize=True)
        return predicted.filter(
            values_of(predicted, probability_column(self.classes.levels[0])).is_not_null()
        )

    @cached_property
    def confusion(self) -> ConfusionMatrix:
        """The winner's decisions on the held-out rows of all folds, at `threshold`."""
        predicted, classes = self.held_out(*self.comparison.winner), self.classes
        probabilities = pick(predicted, map(probability_column, classes.levels)).to_numpy()
        called, *_ = class_predictions(classes, probabilities, self.threshold)
        return conf_mat(pick(predicted, [classes.name]).with_columns(called), classes.name)

    @property
    def script(self) -> str:
        """Python that gives the same comparison and the same fit."""
        lines = [
            statement(*each) for each in [("data", self.source), *self._statements, ("fit", self._final_fit)]
        ]
        uses_polars = bool(self._row_changes) or "types" in self.source.kwargs
        imports = "import polars as pl\n\n" * uses_polars + "import tidyimb as ti\n"
        return "\n".join([imports, *lines, "print(comparison)\n"])

    @contextmanager
    def _within_memory(self) -> Iterator[None]:
        """The script does not name this number of workers, which suits one machine and changes no result."""
        from joblib import parallel_config

        with parallel_config(n_jobs=self._workers), sharing_frames():
            yield
        return_free_memory()

    @cached_property
    def _workers(self) -> int:
        return self.sizes.workers(self.choices.workers, thread_count(), available_memory())

    @property
    def _required(self) -> list[str]:
        return [name for name in (self.choices.outcome, self.choices.time) if name is not None]

    @cached_property
    def _labelled(self) -> pl.DataFrame:
        if not any(values_of(self.table, name).has_nulls() for name in self._required):
            return self.table
        return self.table.drop_nulls(pl.selectors.by_name(self._required)).rechunk()

    @cached_property
    def _small_classes(self) -> SmallClasses:
        name = self.choices.outcome
        values = values_of(self._labelled, name)
        with without_warnings():  # they may be about an event that is not the user's
            refuse_amounts(resolve_classes(name, values, None, EventChoice()), values.dtype)
        return SmallClasses(name, values, self.choices.small_classes)

    @property
    def _row_changes(self) -> list[ScriptCall]:
        """The script's way from `table` to `data`."""
        labelled = method("data", "drop_nulls", method("pl", "selectors.by_name", *self._required))
        return [labelled] * (self._labelled.height < self.table.height) + self._small_classes.script_calls

    @cached_property
    def _unfit(self) -> dict[str, str]:
        """The columns that are no predictors, however the rows are related."""
        choices, data = self.choices, self.data
        found = unfit_columns(
            data, [name for name in data.columns if name not in (choices.outcome, *choices.keep)]
        )
        # A date has a weekday and a month, which come round again. Later numbers are only ever new.
        if (
            (time := choices.time) is not None
            and time not in choices.keep
            and kind_of(data.schema[time]) != "date"
        ):
            found[time] = "it orders the rows"
        for name in prediction_columns(data.columns, self.classes):
            if name in choices.keep:
                raise ArgumentError(
                    f"The model's own predictions are called {name!r}. Rename that column to keep it."
                )
            found[name] = "an earlier prediction"
        return found | dict.fromkeys(choices.ignore, "as asked")

    @cached_property
    @sharing_frames()
    def _resampled_data(self) -> pl.DataFrame:
        copies = self.related.copies
        return self.data if copies is None else add_copy_groups(self.data, **copies.options)

    @property
    def _winner(self) -> dict[str, Any]:
        model, strategy = self.comparison.winner
        return self.comparison.table.filter(model=model, strategy=strategy).row(0, named=True)

    @property
    def _final_fit(self) -> ScriptCall:
        return method("comparison", "fit_best", seed=self.choices.seed)

    @cached_property
    def _statements(self) -> list[tuple[str, Any]]:
        choices, copies = self.choices, self.related.copies
        control = (
            {} if choices.workers is None else {"control": call("control_resamples", workers=choices.workers)}
        )
        set_aside = [*self.set_aside, *([] if copies is None else [copies.column])]
        event = self.classes.event if self.classes.has_event else None
        strategies = self.sizes.strategies if self.sizes.left_out else choices.strategies
        options = {
            "strategies": strategies and list(strategies),
            "event": event,
            "max_repeats": choices.repeats or (1 if self.data.height >= _TOO_MANY_TO_REPEAT else None),
        }
        recipe = default_recipe(
            self._resampled_data, choices.outcome, set_aside, self.sizes.max_rows, choices.seed
        )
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
            *(("data", change) for change in self._row_changes),
            *(
                []
                if copies is None
                else [("data", call("add_copy_groups", Variable("data"), **copies.options))]
            ),
            ("recipe", recipe),
            ("folds", self.plan.script_call),
            ("models", default_models(choices.models, len(self.counts))),
            *choices.aim.statements,
            ("comparison", comparison),
        ]
