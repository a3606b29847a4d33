"""What the steps that predict missing values from other columns share."""

from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import Kind, values_of, with_columns
from tidyimb.data.levels import codes_of
from tidyimb.data.matrices import floats_of
from tidyimb.data.numbers import integer_range
from tidyimb.data.training import CASE_WEIGHTS, TrainingData
from tidyimb.recipes.statistics import check_finite
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Selector, as_selector


@saved_as("recipe.imputed_variable")
@attrs.frozen
class ColumnCoding:
    """How a column is read as numbers, and written back."""

    kind: Kind
    levels: list[str]
    is_integer: bool

    def read(self, values: pl.Series) -> Floats:
        """NaN stands for a missing or infinite value, and -1 for a new level."""
        if self.kind == "nominal":
            return np.where(values.is_null().to_numpy(), np.nan, codes_of(values, self.levels))
        numbers = floats_of(values.to_physical() if self.kind == "date" else values)
        return np.where(np.isinf(numbers), np.nan, numbers)

    def filled(self, values: pl.Series, predictions: Floats) -> pl.Series:
        """The column with one prediction for each null. NaN leaves it null."""
        spread = np.full(len(values), np.nan)
        spread[values.is_null().to_numpy()] = np.where(np.isinf(predictions), np.nan, predictions)
        new = pl.Series(spread, nan_to_null=True)
        if self.kind == "nominal":
            new = pl.Series(self.levels, dtype=values.dtype).gather(new.cast(pl.Int64))
        elif self.is_integer and values.dtype.is_integer():
            values, new = _as_integers(values, new.round())
        else:
            values, new = values.cast(pl.Float64), new.round() if self.is_integer else new
        return values.zip_with(values.is_not_null(), new)


def _as_integers(values: pl.Series, predictions: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A prediction may lie outside a narrow type's range, so those widen. The widest take their nearest value."""
    dtype = values.dtype if values.dtype in (pl.UInt64, pl.Int128, pl.UInt128) else pl.Int64()
    low, high = integer_range(dtype)
    nearest = pl.Series([low, high], dtype=dtype).gather((predictions > 0).cast(pl.UInt32))
    return values.cast(dtype), predictions.cast(dtype, strict=False).fill_null(nearest)


def as_matrix(frame: pl.DataFrame, variables: Mapping[str, ColumnCoding], names: Iterable[str]) -> Floats:
    return np.array([variables[name].read(values_of(frame, name)) for name in names]).T


@attrs.frozen(kw_only=True)
class Imputer(Step):
    impute_with: Selector = attrs.field(converter=as_selector)

    def plan(
        self, data: TrainingData, columns: list[str], *, dummies: bool = False
    ) -> tuple[dict[str, list[str]], dict[str, ColumnCoding]]:
        """The predictors of each column, and how to read every column involved."""
        if not columns:
            return {}, {}
        schema = data.schema
        chosen = [n for n in self.impute_with.resolve(schema, data.roles) if data.roles[n] != CASE_WEIGHTS]
        if wrong := [name for name in chosen if predictor_kind(schema[name]) == "other"]:
            raise DataError(
                f"Cannot impute with {format_list(wrong)} ({schema[wrong[0]]}). Narrow `impute_with`."
            )
        predictors = {name: [other for other in chosen if other != name] for name in columns}
        if alone := [name for name, others in predictors.items() if not others]:
            raise DataError(
                f"`impute_with` chooses no other column from which to impute {format_list(alone)}."
            )
        involved = list(dict.fromkeys(chosen + columns))
        check_finite(data, involved)
        levels = {name: data.levels(name, as_columns=dummies) for name in data.of_kind("nominal", involved)}
        return predictors, {
            name: ColumnCoding(predictor_kind(schema[name]), levels.get(name, []), schema[name].is_integer())
            for name in involved
        }


@attrs.frozen(eq=False)
class FittedImputer(FittedStep):
    keeps_labels = True

    predictors: dict[str, list[str]]
    variables: dict[str, ColumnCoding]

    def predict(self, name: str, x: Floats) -> Floats:
        """The values of a column, or NaN, for rows of its predictors."""
        raise NotImplementedError

    def seen_levels(self) -> Mapping[str, Sequence[str]]:
        return {name: variable.levels for name, variable in self.variables.items() if variable.levels}

    def lineage(self) -> Mapping[str, Sequence[str]]:
        return {name: [name, *others] for name, others in self.predictors.items()}

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Every column is predicted from the values as they came, not from those just imputed."""
        columns = {name: values_of(frame, name) for name in self.predictors}
        missing = {
            name: values.is_null().to_numpy() for name, values in columns.items() if values.null_count()
        }
        predictions = {}
        if missing:
            rows = np.flatnonzero(np.logical_or.reduce(list(missing.values())))
            x = as_matrix(frame[rows], self.variables, self.variables)
            position = {name: j for j, name in enumerate(self.variables)}
            for name, is_null in missing.items():
                its_x = x[is_null[rows]][:, [position[other] for other in self.predictors[name]]]
                predictions[name] = self.predict(name, its_x)
        filled = [
            self.variables[name].filled(values, predictions.get(name, np.empty(0))).alias(name)
            for name, values in columns.items()
        ]
        if left := {column.name: column.null_count() for column in filled if column.null_count()}:
            warn(
                f"Could not impute {pluralize(sum(left.values()), 'value')} in {format_list(left)}, where the "
                "`impute_with` columns are missing or have new levels. Add a step such as step_impute_median() "
                "after this one, since even step_novel() gives a new level no effect to impute from."
            )
        return with_columns(frame, filled)
