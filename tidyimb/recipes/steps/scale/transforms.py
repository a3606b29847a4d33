"""Logarithms and square roots."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, POSITIVE, Number
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import number
from tidyimb.data.training import TrainingData
from tidyimb.recipes.derived import FittedArithmetic
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_log(
    self: "Recipe",
    *columns: Columns,
    base: float = math.e,
    offset: float = 0,
    skip: bool = False,
    signed: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace numeric columns by the logarithm of `x + offset`.

    It draws in the long right tail of amounts and counts. Where the sum is 0 or less, training is an error, and new
    data get null with a warning. :meth:`step_sqrt` is milder, and :meth:`step_YeoJohnson` learns the strength from
    the data.

    Args:
        columns: The columns to transform. By default, the numeric predictors.
        base: The base of the logarithm.
        offset: What to add first, such as 1 for counts that may be 0.
        skip: Apply the step to the training rows only.
        signed: In place of an offset, take any number: give `sign(x) * log(abs(x))`, and 0 between -1 and 1.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and the `base`.

    >>> rows = pl.DataFrame({"x": [0, 1, 3]})
    >>> ti.recipe("~ x", rows).step_log(base=2, offset=1).prep().juice()["x"].to_list()
    [0.0, 1.0, 2.0]
    """
    step = Log(
        columns=columns or all_numeric_predictors(), base=base, offset=offset, signed=signed, skip=skip, id=id
    )
    return self.add_step(step)


def step_sqrt(self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None) -> "Recipe":
    """Replace numeric columns by their square root.

    It suits counts, since it takes zeros and is milder than :meth:`step_log`. A negative value is an error in
    training, and becomes null with a warning in new data.

    Args:
        columns: The columns to transform. By default, the numeric predictors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the selected columns in `terms`.

    >>> ti.recipe("~ x", pl.DataFrame({"x": [0, 4, 9]})).step_sqrt().prep().juice()["x"].to_list()
    [0.0, 2.0, 3.0]
    """
    return self.add_step(Sqrt(columns=columns or all_numeric_predictors(), skip=skip, id=id))


@attrs.frozen(kw_only=True)
class _RestrictedDomain(Step):
    """A function that is undefined for some numbers, which are an error in training."""

    accepts = ("numeric",)
    remedy: ClassVar[str]

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        fitted, result = super().train(data, columns)
        if any(result.values(name).null_count() > data.values(name).null_count() for name in columns):
            for name, value in fitted.undefined_values(data.frame).items():
                raise DataError(
                    f"Column {name!r} holds {value:g}, for which this step is undefined. {self.remedy}"
                )
        return fitted, result


@saved_as("step.log")
@attrs.frozen(kw_only=True)
class Log(_RestrictedDomain):
    remedy = "Raise `offset`, pass signed=True, or use step_YeoJohnson()."

    base: float = attrs.field(validator=POSITIVE)
    offset: float = attrs.field(validator=Number())
    signed: bool = attrs.field(validator=FLAG)

    def __attrs_post_init__(self) -> None:
        if self.base == 1:
            raise ArgumentError("`base` cannot be 1, for which there are no logarithms.")
        if self.signed and self.offset != 0:
            raise ArgumentError(
                f"A signed logarithm has no use for offset={self.offset}. Leave one of them out."
            )

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedLog(columns, float(self.base), float(self.offset), self.signed)


@saved_as("fitted.log")
@attrs.frozen
class FittedLog(FittedArithmetic):
    columns: list[str]
    base: float
    offset: float
    signed: bool

    def compute(self, position: int, x: Floats) -> Floats:
        logs: Floats = np.sign(x) * np.log(np.abs(x).clip(1)) if self.signed else np.log(x + self.offset)
        if not self.signed:
            logs[logs == -np.inf] = np.nan
        return logs / math.log(self.base)

    def undefined(self) -> Mapping[str, pl.Expr]:
        return {} if self.signed else {name: number(name) <= -self.offset for name in self.columns}

    def tidy(self) -> dict[str, Any]:
        return {"terms": self.columns, "base": [self.base] * len(self.columns)}


@saved_as("step.sqrt")
@attrs.frozen(kw_only=True)
class Sqrt(_RestrictedDomain):
    remedy = "Leave it out, or use step_YeoJohnson()."

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedSqrt(columns)


@saved_as("fitted.sqrt")
@attrs.frozen
class FittedSqrt(FittedArithmetic):
    columns: list[str]

    def compute(self, position: int, x: Floats) -> Floats:
        return np.sqrt(x)

    def undefined(self) -> Mapping[str, pl.Expr]:
        return {name: number(name) < 0 for name in self.columns}
