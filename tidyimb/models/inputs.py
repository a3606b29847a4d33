"""From training rows to the arrays that an engine takes."""

from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, nonfinite_rows
from tidyimb.core.errors import ArgumentError, DataError, warn, without_warnings
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import frame_of, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.outcome import (
    Classes,
    EventChoice,
    Mode,
    NumericOutcome,
    Outcome,
    count_classes,
    resolve_classes,
)
from tidyimb.data.predictions import PRED_CLASS
from tidyimb.data.training import CASE_WEIGHTS, PREDICTOR, TrainingData, missing_rows
from tidyimb.formula import Design, Formula, Terms
from tidyimb.formula.bases import source_of
from tidyimb.formula.functions import evaluate
from tidyimb.formula.syntax import Name, Operation
from tidyimb.models.engine import Engine, Problem


def outcome_values(data: TrainingData, formula: Formula | None) -> tuple[str, pl.Series]:
    left = Name(data.outcome) if formula is None else formula.left
    if left is None or isinstance(left, Operation):
        raise ArgumentError(f'The formula {formula!r} needs one outcome on its left, as in "y ~ .".')
    return left.name if isinstance(left, Name) else str(left), evaluate(left, data.frame)


def _terms(data: TrainingData, formula: Formula | None) -> Terms:
    if formula is None:
        return Terms.main_effects(data.predictors)
    return formula.terms(data.frame.columns, [name for name, role in data.roles.items() if role != PREDICTOR])


def required_values(
    frame: pl.DataFrame, data: TrainingData, formula: Formula | None, engine: Engine
) -> pl.DataFrame:
    """For rows like those of `data`, the variables in which a missing value makes this engine drop the row."""
    variables = map(source_of, _terms(data, formula).variables) if engine.missing == "drop" else ()
    columns = [
        evaluate(each, frame).alias(each.name if isinstance(each, Name) else str(each))
        for each in dict.fromkeys(variables)
    ]
    return frame_of(columns, frame.height)


@saved_as("model_input")
@attrs.frozen
class ModelInput:
    """How a model reads a frame: its outcome, and the design of its predictors."""

    formula: Formula | None
    outcome: Outcome
    design: Design

    @classmethod
    def learn(
        cls, data: TrainingData, formula: Formula | None, engine: Engine, mode: Mode, choice: EventChoice
    ) -> Self:
        terms = _terms(data, formula)
        if weights := [name for name in terms.columns if data.roles[name] == CASE_WEIGHTS]:
            raise ArgumentError(
                f"{format_list(weights)} holds case weights, so it cannot also be a predictor."
            )
        outcome = resolve_outcome(data, formula, engine, mode, choice)
        needed = [data.outcome] if formula is None else formula.outcome_columns
        used = _complete(data, needed + (terms.columns if engine.missing == "drop" else []))
        if engine.nominal == "codes" and engine.missing == "allow" and not engine.takes_raw_columns:
            terms = _without_single_levels(terms, used)
        options = engine.nominal, engine.intercept_column, engine.expands_codes, engine.takes_raw_columns
        return cls(formula, outcome, Design.learn(terms, data, used, *options))

    def problem(self, data: TrainingData, engine: Engine) -> Problem:
        if not engine.takes_weights and data.importance is not None:
            raise ArgumentError(
                f"With the engine {engine.name!r}, this model cannot use case weights. Remove them."
            )
        if not self.design.columns and engine.needs_predictors:
            raise DataError("There are no predictors.")
        problem = self._arrays(data, engine, engine.missing)
        needed = [
            code for code in range(len(problem.classes)) if engine.needs_events or code != problem.event
        ]
        if empty := [problem.classes[code] for code in needed if code not in problem.y]:
            raise DataError(
                f"No usable rows are left in class {format_list(empty)} of {self.outcome.name!r}."
            )
        return problem

    def natural_totals(self, data: TrainingData, engine: Engine) -> Floats | None:
        """The usable cases of each class before any sampler, or None if a later step has recoded the classes."""
        assert isinstance(self.outcome, Classes)
        natural = data.natural(self.outcome.name) if self.outcome.name in data.schema else data
        if natural.unsampled is not None:
            return None
        codes = codes_of(outcome_values(natural, self.formula)[1], self.outcome.levels)
        if natural is data:  # a sampler is given usable rows only
            codes = np.where(missing_rows(required_values(data.frame, data, self.formula, engine)), -1, codes)
        return count_classes(codes, len(self.outcome.levels), natural.frequencies)

    def holdout_problem(self, data: TrainingData, engine: Engine) -> Problem:
        with without_warnings():  # these rows are never fitted
            return self._arrays(data, engine, "allow" if engine.missing == "allow" else "drop")

    def design_for(self, engine: Engine) -> Design:
        """The design of the `x` that this engine is given."""
        return (self.design.coded if engine.expands_codes else None) or self.design

    def _arrays(self, data: TrainingData, engine: Engine, missing: str) -> Problem:
        # To repeat thinned rows would undo the saving.
        is_counted = engine.counts_frequencies or (data.is_thinned and engine.takes_weights)
        data, design = data if is_counted else data.repeated(), self.design_for(engine)
        x = design.raw_matrix(data.frame) if engine.takes_raw_columns else design.matrix(data.frame)
        y = self.targets(outcome_values(data, self.formula)[1])
        frequencies = data.frequencies if is_counted else None
        problem = Problem(
            x,
            y,
            design.names,
            self.outcome,
            design.level_counts,
            design.intercept,
            data.importance,
            frequencies,
            data.weigh_classes,
            relations=data.relations,
            levels=design.code_labels,
            dated=design.dated,
        )
        usable = self._usable_rows(data.frame, problem, engine.name, missing)
        if not usable.any():
            raise DataError("No usable rows are left.")
        return problem if usable.all() else problem.take(np.flatnonzero(usable))

    def targets(self, values: pl.Series) -> Floats:
        """The outcome as numbers, with NaN where it is missing."""
        if isinstance(self.outcome, NumericOutcome):
            return values.cast(pl.Float64).to_numpy()
        codes = codes_of(values, self.outcome.levels)
        return codes.astype(np.float64) if codes.min(initial=0) == 0 else np.where(codes < 0, np.nan, codes)

    def _usable_rows(self, frame: pl.DataFrame, problem: Problem, engine: str, missing: str) -> Bools:
        x, y = problem.x, problem.y
        if np.isinf(y).any():
            raise DataError(f"The outcome {self.outcome.name!r} has infinite values.")
        dropped = np.isnan(y)
        faults = [f"missing values in {self.outcome.name!r}"] if dropped.any() else []
        if (flawed := nonfinite_rows(x)).any():
            found = self.design.describe_null_causes(frame.filter(flawed))
            if np.isinf(x[flawed]).any():
                raise DataError(f"Found {'; '.join(found)}. Remove or replace the infinite ones.")
            if missing == "refuse":
                raise DataError(
                    f"The engine {engine!r} cannot take {'; '.join(found)}. "
                    f"Add a step such as step_impute_median() or step_unknown()."
                )
            if missing == "drop":
                dropped, faults = dropped | flawed, faults + found
        if dropped.any():
            warn(
                f"The fit leaves out {dropped.sum():,} of {pluralize(len(y), 'row')}, for {'; '.join(faults)}."
            )
        return ~dropped if problem.importance is None else ~dropped & (problem.importance > 0)


def resolve_outcome(
    data: TrainingData, formula: Formula | None, engine: Engine, mode: Mode, choice: EventChoice
) -> Outcome:
    if mode == "classification":
        return _classes(data, formula, choice, engine.needs_events)
    return _quantity(data, formula, choice)


def _without_single_levels(terms: Terms, data: TrainingData) -> Terms:
    """A tree never splits on a nominal column with one level or none, so R fits it without complaint."""
    nominal = data.of_kind("nominal", [each.name for each in terms.variables if isinstance(each, Name)])
    flat = [name for name in nominal if values_of(data.frame, name).drop_nulls().n_unique() < 2]
    kept = tuple(term for term in terms.terms if not set(term) & set(map(Name, flat)))
    if not flat or not kept:
        return terms
    warn(f"The fit leaves out {format_list(flat)}, for having fewer than two levels.")
    return attrs.evolve(terms, terms=kept)


def _complete(data: TrainingData, names: list[str]) -> TrainingData:
    gappy = [name for name in names if data.frame.get_column(name).null_count()]
    frame = data.frame.drop_nulls(pl.selectors.by_name(gappy)) if gappy else data.frame
    return data if frame.is_empty() else attrs.evolve(data, frame=frame)


def _classes(data: TrainingData, formula: Formula | None, choice: EventChoice, needs_events: bool) -> Classes:
    name, values = outcome_values(data, formula)
    if name in data.frame:  # a sampler hides which class is rare
        data = data.natural(name)
        values = data.values(name)
    if needs_events and data.relations.has_groups_or_times and len(found := observed_levels(values)) == 1:
        units = "groups" if data.relations.times is None else "periods"
        raise DataError(
            f"The outcome {name!r} needs at least two classes, but the {units} to train on have only {found[0]!r}. "
            f"Too few {units} have events, so train on more of them."
        )
    classes = resolve_classes(name, values, data.frequencies, choice, needs_events=needs_events)
    if "class" in classes.levels:
        raise DataError(
            f"The class 'class' of {name!r} would clash with {PRED_CLASS!r}. Relabel it with factor()."
        )
    return classes


def _quantity(data: TrainingData, formula: Formula | None, choice: EventChoice) -> NumericOutcome:
    name, values = outcome_values(data, formula)
    if not values.dtype.is_numeric():
        raise DataError(f"Regression needs a numeric outcome, but {name!r} is {values.dtype}.")
    if choice:
        raise ArgumentError("Regression has no event, so leave out `event` and `event_level`.")
    return NumericOutcome(name)
