"""The analysis that `tidyimb compare` runs, chosen to suit the table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import polars as pl

from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import as_frame, pick, require_columns, values_of
from tidyimb.data.levels import codes_of, levels_of
from tidyimb.data.outcome import Classes, EventChoice, count_classes, resolve_classes
from tidyimb.data.predictions import class_predictions, probability_column
from tidyimb.data.spellings import match_spelling
from tidyimb.metrics.confusion import ConfusionMatrix, conf_mat
from tidyimb.report.calls import ScriptCall, Variable, call, method, run_call, statement
from tidyimb.report.columns import REPEATED_IDENTIFIER, unfit_columns
from tidyimb.report.defaults import default_models, default_recipe, has_infinities
from tidyimb.tuning.compare.compare_strategies import refuse_amounts
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.default_models import DEFAULT_MODELS
from tidyimb.workflows.fitted import WorkflowFit

_FEWEST_IN_A_CLASS, _CLASSES_SHOWN = 5, 10
_ROWS_FOR_TEN_FOLDS, _CASES_FOR_TEN_FOLDS = 2000, 30  # ten narrow the intervals, and on few rows cost little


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
    models: Sequence[str] = DEFAULT_MODELS
    strategies: Sequence[str] | None = None
    folds: int | None = attrs.field(
        default=None, validator=Number(at_least=2, at_most=100, whole=True, optional=True)
    )
    seed: int = 1


@attrs.frozen(eq=False, slots=False)
class Analysis:
    title: str
    source: ScriptCall  # gives the table
    choices: Choices

    @cached_property
    def table(self) -> pl.DataFrame:
        """As it was read."""
        table, choices = as_frame(run_call(self.source, {})), self.choices
        require_columns(
            table.columns, [choices.outcome, *choices.ignore, *choices.keep, *filter(None, [choices.group])]
        )
        if choices.group == choices.outcome:
            raise ArgumentError("The outcome cannot also be the `group`.")
        return table

    @cached_property
    def data(self) -> pl.DataFrame:
        """The rows that have an outcome."""
        return self.table.filter(values_of(self.table, self.choices.outcome).is_not_null())

    @cached_property
    def classes(self) -> Classes:
        name, event = self.choices.outcome, self.choices.event
        values = values_of(self.data, name)
        if event is not None:  # the user sees the file's TRUE or 1.0, and not the label that it became
            event = match_spelling(pl.Series([event]), levels_of(values)).item()
        classes = resolve_classes(name, values, None, EventChoice(event))
        refuse_amounts(classes, values.dtype)
        return classes

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of each class, the event first."""
        levels = self.classes.event_first
        counts = count_classes(codes_of(values_of(self.data, self.classes.name), levels), len(levels))
        if scarce := [
            level for level, count in zip(levels, counts, strict=True) if count < _FEWEST_IN_A_CLASS
        ]:
            raise DataError(
                f"Class {format_list(scarce)} of {self.classes.name!r} has under {_FEWEST_IN_A_CLASS} rows, "
                "too few to learn from and to score. Is it a misspelling?"
            )
        return dict(zip(levels, map(int, counts), strict=True))

    @cached_property
    def set_aside(self) -> dict[str, str]:
        """The columns that are not predictors, with the reason for each."""
        choices = self.choices
        candidates = [name for name in self.data.columns if name not in (choices.outcome, *choices.keep)]
        grouping = {} if choices.group is None else {choices.group: "it names the groups"}
        found = unfit_columns(self.data, candidates) | grouping | dict.fromkeys(choices.ignore, "as asked")
        found.pop(choices.outcome, None)
        if len(found) == self.data.width - 1:
            reasons = "; ".join(f"{name!r} ({reason})" for name, reason in found.items())
            raise DataError(f"No predictors are left. Set aside: {reasons or 'nothing'}.")
        return found

    @cached_property
    def group(self) -> str | None:
        """Rows of one patient or customer are alike, so scores would flatter if a fold could part them."""
        repeating = (name for name, reason in self.set_aside.items() if reason == REPEATED_IDENTIFIER)
        return self.choices.group or next(
            (name for name in repeating if not self.data[name].null_count()), None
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
        if unlabelled := self.table.height - self.data.height:
            lines.append(f"Left out: {pluralize(unlabelled, 'row')} with no outcome.")
        lines += [f"Set aside: {name!r} ({reason})." for name, reason in self.set_aside.items()]
        used = (name for name in self.data.columns if name not in self.set_aside)
        if infinite := [name for name in used if has_infinities(values_of(self.data, name))]:
            lines.append(f"Infinite values in {format_list(infinite)} count as missing.")
        if self.group is not None:
            lines.append(f"Rows with the same {self.group!r} stay in one fold.")
        elif REPEATED_IDENTIFIER in self.set_aside.values():
            lines.append(
                "An identifier with gaps cannot keep its rows in one fold, so the scores may flatter."
            )
        return lines

    @cached_property
    def comparison(self) -> StrategyComparison:
        variables: dict[str, Any] = {"pl": pl, "data": self.table}
        for name, value in self._statements:
            variables[name] = run_call(value, variables)
        comparison: StrategyComparison = variables["comparison"]
        return comparison

    @cached_property
    def fit(self) -> WorkflowFit:
        """The winner, fitted to all the rows."""
        fit: WorkflowFit = run_call(self._final_fit, {"comparison": self.comparison})
        return fit

    @property
    def threshold(self) -> float | None:
        """The winner's: the one in the table, and in `fit`."""
        model, strategy = self.comparison.winner
        threshold: float | None = self.comparison.table.filter(model=model, strategy=strategy)[
            "threshold"
        ].item()
        return threshold

    @cached_property
    def confusion(self) -> ConfusionMatrix:
        """The winner's decisions on the held-out rows of all folds, at `threshold`."""
        predicted, classes = self.comparison.results_of().augment(), self.classes
        probabilities = pick(predicted, map(probability_column, classes.levels)).to_numpy()
        called, *_ = class_predictions(classes, probabilities, self.threshold)
        return conf_mat(pick(predicted, [classes.name]).with_columns(called), classes.name)

    @property
    def script(self) -> str:
        """Python that gives the same comparison and the same fit."""
        lines = [
            statement(*each) for each in [("data", self.source), *self._statements, ("fit", self._final_fit)]
        ]
        uses_polars = self.data.height < self.table.height or "types" in self.source.kwargs
        imports = "import polars as pl\n\n" * uses_polars + "import tidyimb as ti\n"
        return "\n".join([imports, *lines, "print(comparison)\n"])

    @property
    def fold_count(self) -> int:
        is_cheap = (
            self.data.height <= _ROWS_FOR_TEN_FOLDS and min(self.counts.values()) >= _CASES_FOR_TEN_FOLDS
        )
        return self.choices.folds or (10 if is_cheap else 5)

    @property
    def _final_fit(self) -> ScriptCall:
        return method("comparison", "fit_best", seed=self.choices.seed)

    @cached_property
    def _statements(self) -> list[tuple[str, Any]]:
        choices = self.choices
        labelled = method("data", "drop_nulls", method("pl", "selectors.by_name", choices.outcome))
        event = self.classes.event if self.classes.has_event else None
        options = {"strategies": choices.strategies and list(choices.strategies), "event": event}
        comparison = call(
            "compare_strategies",
            *map(Variable, ["recipe", "folds", "models"]),
            **{name: value for name, value in options.items() if value},
            control=call("control_resamples", save_pred=True),
            seed=choices.seed,
        )
        return [
            *([("data", labelled)] if self.data.height < self.table.height else []),
            ("recipe", default_recipe(self.data, choices.outcome, list(self.set_aside))),
            ("folds", self._folds()),
            ("models", default_models(choices.models, len(self.counts))),
            ("comparison", comparison),
        ]

    def _folds(self) -> ScriptCall:
        outcome, options = self.choices.outcome, {"v": self.fold_count, "seed": self.choices.seed}
        if self.group is None:
            return call("vfold_cv", Variable("data"), strata=outcome, **options)
        is_constant = (
            pick(self.data, [self.group, outcome]).n_unique() == values_of(self.data, self.group).n_unique()
        )
        return call(
            "group_vfold_cv",
            Variable("data"),
            self.group,
            **({"strata": outcome} if is_constant else {}),
            **options,
        )
