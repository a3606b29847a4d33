"""Steps that drop rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl
import polars.selectors as cs

from tidyimb.core.errors import ArgumentError, DataError, error_context
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text
from tidyimb.data.training import TrainingData
from tidyimb.recipes.sql.expression import BoundExpression, Expression
from tidyimb.recipes.step import FittedStep, Step, rows_kept_by
from tidyimb.selectors import Columns, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_naomit(self: "Recipe", *columns: Columns, skip: bool = True, id: str | None = None) -> "Recipe":
    """Drop the training rows that have a missing value.

    When events are rare, each dropped one is costly, so consider :meth:`step_impute_median` and
    :meth:`step_unknown`, which also let incomplete new rows get a prediction. `predict` and `augment` always keep
    every row.

    Args:
        columns: The columns to look in. By default, the predictors. Select `everything()` to include the outcome.
        skip: Drop only training rows. With False, `bake` drops such rows from new data too.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the selected columns in `terms`.

    >>> passengers = ti.datasets.titanic()
    >>> trained = ti.recipe("survived ~ .").step_naomit("age").prep(passengers)
    >>> trained.juice().height, trained.bake(passengers).height
    (1046, 1309)
    """
    return self.add_step(Naomit(columns=columns or all_predictors(), skip=skip, id=id))


def step_filter(
    self: "Recipe", *conditions: pl.Expr | str, skip: bool = True, id: str | None = None
) -> "Recipe":
    """Keep the training rows that meet all the conditions.

    `predict` and `augment` always keep every row. To drop rows with missing values, use :meth:`step_naomit`.

    Args:
        conditions: Each is a Polars expression or SQL text. A row goes if one is false or null.
        skip: Filter only the training rows. With False, `bake` filters new data too, and a condition may then not
            look across rows.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the conditions in `terms`.

    >>> ti.recipe("Survival ~ .").step_filter("Age >= 77").prep(ti.datasets.haberman()).juice().height
    3
    """
    return self.add_step(
        Filter(columns=(), conditions=tuple(map(Expression.of, conditions)), skip=skip, id=id)
    )


@saved_as("step.naomit")
@attrs.frozen(kw_only=True)
class Naomit(Step):
    drops_rows = True

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedNaomit(columns)


@saved_as("fitted.naomit")
@attrs.frozen
class FittedNaomit(FittedStep):
    keeps_labels = True

    columns: list[str]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.drop_nulls(cs.by_name(self.columns)) if self.columns else frame


@saved_as("step.filter")
@attrs.frozen(kw_only=True)
class Filter(Step):
    drops_rows = True

    conditions: tuple[Expression, ...]

    def select(self, data: TrainingData) -> list[str]:
        schema = data.schema
        return list(dict.fromkeys(name for condition in self.conditions for name in condition.reads(schema)))

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        across = [each for each in self.conditions if not each.is_rowwise(data.schema)]
        if across and not self.skip:
            raise ArgumentError(
                f"{across[0]} looks across rows, so its result in new data would depend on the batch. "
                "Leave skip=True, which filters only the training rows."
            )
        if across:
            data = data.repeated()
        bound = [condition.bind(data.frame) for condition in self.conditions]
        fitted = FittedFilter(bound)
        return fitted, rows_kept_by(fitted, data)

    def describe(self) -> str:
        return call_text(self.title, *self.conditions)

    def tidy(self) -> pl.DataFrame:
        return pl.DataFrame(
            {"terms": [condition.text for condition in self.conditions]}, {"terms": pl.String}
        )


@saved_as("fitted.filter")
@attrs.frozen
class FittedFilter(FittedStep):
    conditions: list[BoundExpression]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        with error_context("step_filter()"):
            return _filtered(frame, self.conditions)

    def tidy(self) -> dict[str, Any]:
        return {"terms": [condition.expression.text for condition in self.conditions]}


def _filtered(frame: pl.DataFrame, conditions: Iterable[BoundExpression]) -> pl.DataFrame:
    keep = pl.repeat(True, frame.height, eager=True)
    for condition in conditions:
        met = condition.evaluate(frame)
        if met.dtype != pl.Boolean:
            raise DataError(f"{condition.expression} must be true or false, but gives {met.dtype}.")
        keep &= met
    return frame.filter(keep)
