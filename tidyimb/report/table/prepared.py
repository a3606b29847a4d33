"""The rows, the predictors and the folds that suit a table."""

from functools import cached_property

import attrs
import polars as pl

from tidyimb.core.errors import ArgumentError, DataError, without_warnings
from tidyimb.core.text import format_list, pluralize
from tidyimb.core.threads import thread_count, with_threads
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import as_frame, kind_of, require_columns, sharing_frames, values_of
from tidyimb.data.levels import codes_of, levels_of
from tidyimb.data.outcome import Classes, EventChoice, count_classes, resolve_classes
from tidyimb.data.spellings import match_spelling
from tidyimb.report.calls import ScriptCall, Statements, Variable, call, method, run_call, statement
from tidyimb.report.related.search import RelatedRows, find_related_rows
from tidyimb.report.table.choices import TableChoices
from tidyimb.report.table.columns import is_label, prediction_columns, unfit_columns
from tidyimb.report.table.defaults import default_recipe, has_infinities
from tidyimb.report.table.drift import Drift, find_drift
from tidyimb.report.table.folds import FoldPlan
from tidyimb.report.table.memory import within_memory
from tidyimb.report.table.small_classes import SmallClasses
from tidyimb.splits.copies import add_copy_groups
from tidyimb.tuning.compare.compare_strategies import refuse_amounts
from tidyimb.workflows.workflow import Workflow

_CLASSES_SHOWN = 10
_FOLDS = 5


@attrs.frozen(eq=False, slots=False)
class PreparedTable:
    """Each command's analysis adds its own run to this."""

    title: str
    source: ScriptCall  # gives the table
    choices: TableChoices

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
            count=self.most_folds,
            seed=choices.seed,
            group=self.related.fold_column,
            time=choices.time,
            gap=choices.gap,
        )
        return plan.fitted_to(self._resampled_data, may_lower=choices.folds is None)

    @property
    def most_folds(self) -> int:
        return self.choices.folds or _FOLDS

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.data.columns if name not in (self.choices.outcome, *self.set_aside)]

    @property
    def event(self) -> str | None:
        return self.classes.event if self.classes.has_event else None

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
        return lines

    @property
    def may_drift(self) -> bool:
        """Whether the folds are shuffled although the rows have dates."""
        return self.choices.time is None and any(kind_of(dtype) == "date" for dtype in self.data.dtypes)

    @property
    def _data_statements(self) -> Statements:
        """The script's way from `table` to the rows that are resampled."""
        changes, copies = self._row_changes, self.related.copies
        if copies is not None:
            changes = [*changes, call("add_copy_groups", Variable("data"), **copies.options)]
        return [("data", change) for change in changes]

    @property
    def _left_out_of_formula(self) -> list[str]:
        copies = self.related.copies
        return [*self.set_aside, *([] if copies is None else [copies.column])]

    def _default_recipe(self, max_rows: int | None) -> ScriptCall:
        choices = self.choices
        return default_recipe(
            self._resampled_data, choices.outcome, self._left_out_of_formula, max_rows, choices.seed
        )

    def _script(self, statements: Statements, printed: str) -> str:
        lines = [statement(*each) for each in [("data", self.source), *statements]]
        uses_polars = bool(self._row_changes) or "types" in self.source.kwargs
        imports = "import polars as pl\n\n" * uses_polars + "import tidyimb as ti\n"
        return "\n".join([imports, *lines, f"print({printed})\n"])

    def _find_drift(self, workflow: Workflow, workers: int) -> Drift | None:
        threads = min(self.choices.workers or thread_count(), thread_count())
        with within_memory(workers), with_threads(threads):
            return find_drift(workflow, self._resampled_data, self.plan)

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
