"""Logarithms and square roots."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, POSITIVE, Number
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.frames import number
from tidyimb.data.training import TrainingData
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
    """Replace columns (default: numeric predictors) by the logarithm of `x + offset`.

    Where that sum is 0 or less, training is an error, and new data get null with a warning. `signed` takes
    any number: it gives `sign(x) * log(abs(x))`, and 0 between -1 and 1. `tidy` gives the `base`.
    """
    step = Log(
        columns=columns or all_numeric_predictors(), base=base, offset=offset, signed=signed, skip=skip, id=id
    )
    return self.add_step(step)


def step_sqrt(self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None) -> "Recipe":
    """Replace columns (default: numeric predictors) by their square root.

    A negative value is an error in training, and becomes null with a warning in new data.
    """
    return self.add_step(Sqrt(columns=columns or all_numeric_predictors(), skip=skip, id=id))


def _defined_in_training(fitted: FittedStep, data: TrainingData, remedy: str) -> FittedStep:
    if found := fitted.undefined_values(data.frame):
        name, value = next(iter(found.items()))
        raise DataError(f"Column {name!r} holds {value:g}, for which this step is undefined. {remedy}")
    return fitted


@attrs.frozen(kw_only=True)
class Log(Step):
    accepts = ("numeric",)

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
        fitted = FittedLog(columns, float(self.base), float(self.offset), self.signed)
        return _defined_in_training(
            fitted, data, "Raise `offset`, pass signed=True, or use step_YeoJohnson()."
        )


@attrs.frozen
class FittedLog(FittedStep):
    columns: list[str]
    base: float
    offset: float
    signed: bool

    def expressions(self) -> Iterator[pl.Expr]:
        if self.signed:
            return (x.sign() * x.abs().clip(1).log(self.base) for x in map(number, self.columns))
        return (
            pl.when(~undefined).then(
                (number(name) + self.offset if self.offset else number(name)).log(self.base)
            )
            for name, undefined in self.undefined().items()
        )

    def undefined(self) -> Mapping[str, pl.Expr]:
        return {} if self.signed else {name: number(name) <= -self.offset for name in self.columns}

    def tidy(self) -> dict[str, Any]:
        return {"terms": self.columns, "base": [self.base] * len(self.columns)}


@attrs.frozen(kw_only=True)
class Sqrt(Step):
    accepts = ("numeric",)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return _defined_in_training(FittedSqrt(columns), data, "Leave it out, or use step_YeoJohnson().")


@attrs.frozen
class FittedSqrt(FittedStep):
    columns: list[str]

    def expressions(self) -> Iterator[pl.Expr]:
        return (pl.when(~undefined).then(number(name).sqrt()) for name, undefined in self.undefined().items())

    def undefined(self) -> Mapping[str, pl.Expr]:
        return {name: number(name) < 0 for name in self.columns}
