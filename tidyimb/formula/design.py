"""From terms and a frame to the matrix of numbers that an engine takes."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import kind_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.matrices import floats_of
from tidyimb.data.raw_columns import CLOCK_TYPES, raw_numbers
from tidyimb.data.schema import (
    Labels,
    Schema,
    describe_new_levels,
    describe_nonfinite,
    with_exact_spellings,
    with_novel_hint,
)
from tidyimb.data.spellings import ComparedLabels
from tidyimb.data.times import clock_days
from tidyimb.data.training import TrainingData
from tidyimb.formula.bases import is_basis, learn_basis, source_of
from tidyimb.formula.contrasts import contrast_name, contrasts_of, is_contrasts, learn_contrasts
from tidyimb.formula.functions import compared_labels, evaluate, is_factor
from tidyimb.formula.polynomials import Polynomials
from tidyimb.formula.syntax import Call, Name, Node, columns_in
from tidyimb.formula.terms import Terms

Coding = Literal["treatment", "one_hot", "codes"]

INTERCEPT = "(Intercept)"
_LOGICAL = ("FALSE", "TRUE")
_STEPS_FOR: Mapping[object, str] = {
    pl.Date: "step_date()",
    pl.Datetime: "step_date() or step_time()",
    pl.Time: "step_time()",
}

# A variable, with the index of the level that it indicates or of its polynomial, or None for a
# number or a code.
_Factor = tuple[Node, int | None]
# Below this many columns, or columns per variable, a dense matrix is as quick as a sparse one.
_MIN_SPARSE_WIDTH, _MIN_SPARSE_RATIO = 100, 4
_MAX_SPARSE_COLUMNS = 100_000  # more than that come from an identifier


@saved_as("formula.design")
@attrs.frozen
class Design:
    """The columns of R's `model.matrix`. Each is a product of factors, and the intercept is the empty one."""

    inputs: Schema
    levels: Mapping[Node, tuple[str, ...] | None]  # None for a numeric variable
    columns: tuple[tuple[_Factor, ...], ...]
    intercept: bool
    bases: Mapping[Node, Polynomials]  # what poly() and scale() have learned, and ordered factors' contrasts

    @classmethod
    def learn(
        cls,
        terms: Terms,
        data: TrainingData,
        used: TrainingData,
        nominal: Coding,
        intercept_column: bool,
        is_sparse: bool,
        is_raw: bool = False,
    ) -> Self:
        """As in R, `scale()` learns from all of `data`, but levels count only in the rows that are `used`.

        If `is_sparse`, the engine takes the `coded` design, in which a set of dummies is one column. If `is_raw`,
        it takes the `raw_matrix`.
        """
        bases: dict[Node, Polynomials] = {v: learn_basis(v, data) for v in terms.variables if is_basis(v)}
        levels = {
            variable: _learn_levels(source_of(variable), used, nominal != "codes" and not is_sparse, is_raw)
            for variable in terms.variables
        }
        for variable in map(Name, sorted(terms.ordered)):
            if nominal == "treatment" and (labels := levels.get(variable)) and labels != _LOGICAL:
                levels[contrasts_of(variable)] = labels
                bases[contrasts_of(variable)] = learn_contrasts(variable, len(labels))
        codings = list(_codings(terms, levels, bases, nominal))
        if intercept_column and terms.intercept:
            codings.insert(0, [])
        width = sum(math.prod(map(len, coding)) for coding in codings)
        widest = max(levels, key=lambda variable: len(levels[variable] or ()), default=None)
        remedy = f"Does {widest} have more levels than you expect? If it is an identifier, leave it out."
        if not is_sparse or width > _MAX_SPARSE_COLUMNS:
            check_size(data.frame.height, width, remedy)
        # The first variable of an interaction varies fastest.
        columns = tuple(column[::-1] for coding in codings for column in itertools.product(*coding[::-1]))
        schema = data.schema
        design = cls({name: schema[name] for name in terms.columns}, levels, columns, terms.intercept, bases)
        if is_sparse:
            check_size(data.frame.height, len((design.coded or design).columns), remedy)
        return attrs.evolve(
            design, inputs=with_exact_spellings(design.inputs, data.frame, design.input_labels)
        )

    @cached_property
    def names(self) -> list[str]:
        def name(variable: Node, level: int | None) -> str:
            if level is not None and is_contrasts(variable):
                return contrast_name(variable, level)
            if level is not None and variable in self.bases:
                return f"{variable}{level + 1 if len(self.bases[variable].roots) > 1 else ''}"
            return f"{variable}{'' if level is None else (self.levels[variable] or ())[level]}"

        return [":".join(name(*factor) for factor in column) or INTERCEPT for column in self.columns]

    @cached_property
    def input_labels(self) -> Labels:
        """The levels of the inputs that have some, or else the text that they are compared with."""
        found: dict[str, tuple[str, ...]] = {}
        comparisons = [pair for variable in self.levels for pair in compared_labels(variable)]

        def labels_of(name: str) -> tuple[str, ...]:
            dtype = self.inputs[name]
            return (
                tuple(dtype.categories)
                if isinstance(dtype, pl.Enum)
                else ComparedLabels.of(name, comparisons)
            )

        for variable, levels in self.levels.items():
            source = variable.arguments[0] if isinstance(variable, Call) and is_factor(variable) else variable
            if not isinstance(source, Name):
                found = {name: labels_of(name) for name in columns_in(source)} | found
            elif levels is not None:
                found[source.name] = levels
        return found

    @cached_property
    def code_labels(self) -> tuple[tuple[str, ...], ...]:
        """For each column, its levels if it holds codes."""
        return tuple(
            self.levels[column[0][0]] or () if len(column) == 1 and column[0][1] is None else ()
            for column in self.columns
        )

    @cached_property
    def level_counts(self) -> tuple[int, ...]:
        """For each column, the number of levels if it holds codes, and otherwise 0."""
        return tuple(map(len, self.code_labels))

    @cached_property
    def coded(self) -> Self | None:
        """If this is mostly dummies, the design in which a column of codes replaces each full set of them."""
        columns: list[tuple[_Factor, ...]] = []
        position = 0
        while position < len(self.columns):
            column, width = self.columns[position], 1
            starts_dummies = len(column) == 1 and column[0][1] == 0 and column[0][0] not in self.bases
            if starts_dummies and (levels := self.levels[column[0][0]]):
                column, width = ((column[0][0], None),), len(levels)
            columns.append(column)
            position += width
        is_sparse = len(self.columns) >= max(_MIN_SPARSE_WIDTH, _MIN_SPARSE_RATIO * len(columns))
        return attrs.evolve(self, columns=tuple(columns)) if is_sparse else None

    def matrix(self, frame: pl.DataFrame) -> Floats:
        """NaN stands for a missing value or a new level."""
        values = {v: _numbers(evaluate(source_of(v), frame), levels) for v, levels in self.levels.items()}
        with np.errstate(invalid="ignore", over="ignore"):
            polynomials = {variable: basis.at(values[variable]) for variable, basis in self.bases.items()}

        unknown = {
            v: np.flatnonzero(values[v] < 0) for v, levels in self.levels.items() if levels is not None
        }

        def part(variable: Node, level: int | None) -> Any:
            if level is None:
                return values[variable]
            return polynomials[variable][level] if variable in polynomials else values[variable] == level

        matrix = np.empty((frame.height, len(self.columns)), order="F")
        with np.errstate(invalid="ignore", over="ignore"):
            for target, column in zip(matrix.T, self.columns, strict=True):
                target[:] = part(*column[0]) if column else 1
                for factor in column[1:]:
                    target *= part(*factor)
                for variable, _ in column:
                    if variable in unknown:
                        target[unknown[variable]] = np.nan
        return matrix

    def raw_matrix(self, frame: pl.DataFrame) -> Floats:
        """Like `matrix`, but an infinite value is missing too, and a new level has the code after the last."""
        matrix = self.matrix(frame)
        for target, column, levels in zip(matrix.T, self.columns, self.code_labels, strict=True):
            if not levels:
                target[np.isinf(target)] = np.nan
            elif levels != _LOGICAL and np.isnan(target).any():
                target[:] = raw_numbers(evaluate(column[0][0], frame), levels)
        return matrix

    @cached_property
    def dated(self) -> tuple[int, ...]:
        """The positions of the columns that hold dates or date-times, which only a raw design has."""
        dates = [((Name(name), None),) for name, dtype in self.inputs.items() if kind_of(dtype) == "date"]
        return tuple(position for position, column in enumerate(self.columns) if column in dates)

    def has_new_level(self, frame: pl.DataFrame) -> Bools:
        found = np.zeros(frame.height, bool)
        for variable, levels in self.levels.items():
            if levels is not None:
                values = evaluate(source_of(variable), frame)
                found |= (_numbers(values, levels) < 0) & values.is_not_null().to_numpy()
        return found

    def describe_null_causes(self, frame: pl.DataFrame) -> list[str]:
        """Why these rows give values that are not finite."""
        names = {v: v.name if isinstance(v, Name) else str(v) for v in self.levels if not is_contrasts(v)}
        values = pl.DataFrame([evaluate(source_of(v), frame).alias(name) for v, name in names.items()])
        known = {name: self.levels[v] for v, name in names.items() if self.levels[v] not in (None, _LOGICAL)}
        unseen = describe_new_levels(values, {name: levels or () for name, levels in known.items()})
        return with_novel_hint(unseen) + describe_nonfinite(values)


def _learn_levels(
    variable: Node, data: TrainingData, as_columns: bool, is_raw: bool
) -> tuple[str, ...] | None:
    values = evaluate(variable, data.frame)
    kind = "nominal" if is_factor(variable) and values.dtype != pl.Boolean else predictor_kind(values.dtype)
    if kind == "numeric" or (is_raw and kind != "nominal" and values.dtype in (*CLOCK_TYPES, pl.Null)):
        return None
    if kind == "logical":
        return _LOGICAL
    if kind != "nominal":
        steps = _STEPS_FOR.get(values.dtype.base_type())
        how = f" with {steps} and keep_original_cols=False," if steps else ""
        raise DataError(
            f"A model cannot use {variable}, which is {values.dtype}. Convert it{how} or leave it out."
        )
    levels = (
        data.levels(variable.name, unused=False, as_columns=as_columns)
        if isinstance(variable, Name)
        else observed_levels(values)
    )
    if is_raw:
        return tuple(levels) or ("",)  # a column without any value must not pass for numbers
    if len(levels) < 2:
        raise DataError(f"{variable} has fewer than two levels, so it cannot predict anything. Leave it out.")
    return tuple(levels)


def _codings(
    terms: Terms,
    levels: Mapping[Node, tuple[str, ...] | None],
    bases: Mapping[Node, Polynomials],
    nominal: Coding,
) -> Iterator[list[list[_Factor]]]:
    """For each term, the columns of each of its variables.

    A nominal variable drops its first level if the rest of the term is already in the model.
    """

    def polynomials(variable: Node) -> list[_Factor]:
        return [(variable, index) for index in range(len(bases[variable].roots))]

    earlier: dict[Node, list[frozenset[Node]]] = {variable: [] for variable in levels}
    has_baseline = terms.intercept
    for term in terms.terms:
        coding: list[list[_Factor]] = []
        for variable in term:
            if variable in bases:
                coding.append(polynomials(variable))
                continue
            if (own_levels := levels[variable]) is None:
                coding.append([(variable, None)])
                continue
            if nominal == "codes" and len(term) == 1:
                coding.append([(variable, None)])
                continue
            rest = [other for other in term if other != variable]
            covered = not rest or any(seen.issuperset(rest) for seen in earlier[rest[0]])
            covered = covered and (nominal == "treatment" or own_levels == _LOGICAL)
            first = covered and has_baseline
            dummies: list[_Factor] = [(variable, level) for level in range(first, len(own_levels))]
            contrasts = contrasts_of(variable)
            coding.append(polynomials(contrasts) if first and contrasts in bases else dummies)
            has_baseline = True  # without an intercept, the first nominal variable supplies one
        for variable in term:
            earlier[variable].append(frozenset(term))
        yield coding


def _numbers(values: pl.Series, levels: tuple[str, ...] | None) -> NDArray[Any]:
    if levels is None:
        return clock_days(values) if values.dtype in CLOCK_TYPES else floats_of(values)
    return codes_of(
        values, ("False", "True") if values.dtype == pl.Boolean and levels == _LOGICAL else levels
    )
