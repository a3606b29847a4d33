"""Steps that fill a column's missing values with one value, or mark where they were."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import col, number, with_columns
from tidyimb.data.numbers import integer_range
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.statistics import means_and_sds, summaries
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.encode.nominal import check_text, commonest, level_counts
from tidyimb.selectors import Columns, all_nominal_predictors, all_numeric_predictors, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_impute_mean(
    self: "Recipe", *columns: Columns, trim: float = 0, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Fill missing numbers with the mean of the training values.

    For a skewed column, :meth:`step_impute_median` is more typical. :meth:`step_impute_knn` and
    :meth:`step_impute_linear` use the other columns, and :meth:`step_indicate_na` records where the gaps were. As
    in R, the mean of an integer column is rounded, half to even; cast the column to float to keep the fraction.

    Args:
        columns: The columns to fill. By default, the numeric predictors.
        trim: The share of the values to leave out at each end, up to 0.5. It can be tuned.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their means in
        `value`.

    >>> rows = pl.DataFrame({"x": [1.0, 2.0, 9.0, None]})
    >>> ti.recipe("~ x", rows).step_impute_mean().prep().juice()["x"].to_list()
    [1.0, 2.0, 9.0, 4.0]
    """
    return self.add_step(ImputeMean(columns=columns or all_numeric_predictors(), trim=trim, skip=skip, id=id))


def step_impute_median(
    self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Fill missing numbers with the median of the training values.

    Unlike the mean of :meth:`step_impute_mean`, it is not moved by outliers. :meth:`step_indicate_na` records where
    the gaps were, and :meth:`step_impute_mode` fills nominal columns. As in R, the median of an integer column is
    rounded, half to even.

    Args:
        columns: The columns to fill. By default, the numeric predictors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their medians
        in `value`.

    >>> rows = pl.DataFrame({"x": [1.0, 2.0, 9.0, None]})
    >>> ti.recipe("~ x", rows).step_impute_median().prep().juice()["x"].to_list()
    [1.0, 2.0, 9.0, 2.0]
    """
    return self.add_step(ImputeMedian(columns=columns or all_numeric_predictors(), skip=skip, id=id))


def step_impute_mode(
    self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Fill missing values of nominal columns with the commonest training level.

    The first level wins a tie, where R picks one at random. If being missing may itself say something, give it a
    level with :meth:`step_unknown` instead.

    Args:
        columns: The columns to fill. By default, the nominal predictors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their
        commonest levels in `value`.

    >>> rows = pl.DataFrame({"home": ["rent", "own", "rent", None]})
    >>> ti.recipe("~ home", rows).step_impute_mode().prep().juice()["home"].to_list()
    ['rent', 'own', 'rent', 'rent']
    """
    return self.add_step(ImputeMode(columns=columns or all_nominal_predictors(), skip=skip, id=id))


def step_indicate_na(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    prefix: str = "na_ind",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Add a column `na_ind_<column>` that is 1 where a value is missing, and otherwise 0.

    It lets a model learn from the gaps themselves. Put it before the steps that impute, such as
    :meth:`step_impute_median`. A column without gaps gets a constant indicator, which :meth:`step_zv` removes.

    Args:
        columns: The columns to mark. By default, the predictors.
        role: The role of the new columns.
        prefix: The start of the new names.
        keep_original_cols: Keep the selected columns too.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the selected columns in `terms`.

    >>> rows = pl.DataFrame({"x": [1.0, None, 3.0]})
    >>> ti.recipe("~ x", rows).step_indicate_na().step_impute_mean("x").prep().juice().to_dict(as_series=False)
    {'x': [1.0, 2.0, 3.0], 'na_ind_x': [0, 1, 0]}
    """
    step = IndicateNa(
        columns=columns or all_predictors(),
        role=role,
        prefix=prefix,
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


def _trimmed_mean(values: pl.Series, trim: float) -> Any:
    """R's `mean(x, trim=)`: a whole number of values, rounded down, is cut from each end."""
    if trim >= 0.5:
        return values.median()
    cut = int(values.count() * float(trim))
    return values.drop_nulls().sort().slice(cut, values.count() - 2 * cut).mean()


def _counted_median(values: pl.Series, counts: Floats) -> Any:
    """As if each value were repeated so many times."""
    order = values.to_numpy().argsort()[: values.count()]  # nulls come last
    ends = counts[order].cumsum()
    middle = ends.searchsorted([(ends[-1] - 1) // 2, ends[-1] // 2], "right")
    return values.gather(order[middle]).median()


@saved_as("step.impute_mean")
@attrs.frozen(kw_only=True)
class ImputeMean(Step):
    accepts = ("numeric",)

    trim: float = attrs.field(validator=Number(at_least=0, at_most=0.5), metadata=searched(0, 0.5))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedFill(_centres(data, columns, self.trim))


@saved_as("step.impute_median")
@attrs.frozen(kw_only=True)
class ImputeMedian(Step):
    accepts = ("numeric",)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedFill(_centres(data, columns, trim=0.5))


@saved_as("step.impute_mode")
@attrs.frozen(kw_only=True)
class ImputeMode(Step):
    accepts = ("nominal",)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedFill({name: commonest(level_counts(data, name)) for name in columns})


def _centres(data: TrainingData, names: list[str], trim: float) -> dict[str, float]:
    if trim == 0:
        centres = means_and_sds(data, names)[0]
    elif trim >= 0.5 and (counts := data.frequencies) is not None:
        centres = summaries(data, names, lambda values: _counted_median(values, counts))
    else:
        centres = summaries(data.repeated(), names, lambda values: _trimmed_mean(values, trim))
    schema = data.schema
    return {
        name: _rounded(centre, schema[name]) if schema[name].is_integer() else centre
        for name, centre in zip(names, centres, strict=True)
    }


def _rounded(centre: float, dtype: pl.DataType) -> int:
    """As a float, the greatest 64-bit integer is one too large for its type."""
    return min(round(centre), integer_range(dtype)[1])


@saved_as("fitted.fill")
@attrs.frozen
class FittedFill(FittedStep):
    keeps_labels = True

    values: Mapping[str, float | str]  # an int for an integer column, which then keeps its type

    def expressions(self) -> Iterator[pl.Expr]:
        for name, value in self.values.items():
            yield (number(name) if isinstance(value, float) else col(name)).fill_null(value)

    def tidy(self) -> dict[str, Any]:
        values = [value if isinstance(value, str) else float(value) for value in self.values.values()]
        return {"terms": list(self.values), "value": values}


@saved_as("step.indicate_na")
@attrs.frozen(kw_only=True)
class IndicateNa(Step):
    prefix: str = attrs.field(validator=check_text)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        names = {name: f"{self.prefix}_{name}" for name in columns}
        check_new_names(data, names.values())
        return FittedIndicateNa(names, self.keep_original_cols)


@saved_as("fitted.indicate_na")
@attrs.frozen
class FittedIndicateNa(FittedStep):
    keeps_labels = True

    names: dict[str, str]
    keep_original_cols: bool

    def expressions(self) -> Iterator[pl.Expr]:
        return (col(name).is_null().cast(pl.Int64).alias(new) for name, new in self.names.items())

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        return with_columns(super().bake(frame), without=() if self.keep_original_cols else self.names)

    def lineage(self) -> dict[str, list[str]]:
        return {new: [name] for name, new in self.names.items()}
