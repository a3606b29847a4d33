"""Steps that shift and scale numeric columns."""

from typing import TYPE_CHECKING, Any

import attrs

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, POSITIVE, Number
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.training import TrainingData
from tidyimb.recipes.derived import FittedArithmetic
from tidyimb.recipes.statistics import check_complete, means_and_sds, ranges
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_normalize(
    self: "Recipe", *columns: Columns, na_rm: bool = True, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Give numeric columns a mean of 0 and a standard deviation of 1.

    Use it before whatever measures distances or penalises coefficients, such as :meth:`step_smote`,
    :meth:`step_pca` or nearest neighbours. New data are scaled with the training mean and standard deviation. A
    constant column is only centred, with a warning. :meth:`step_center` and :meth:`step_scale` each do half of the
    job, and :meth:`step_range` scales to fixed ends.

    Args:
        columns: The columns to scale. By default, the numeric predictors.
        na_rm: Learn from the values that are present. If False, a missing training value is an error.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, the `statistic`
        ("mean" or "sd") and its `value`.

    >>> trained = ti.recipe("~ x", pl.DataFrame({"x": [10, 20, 30]})).step_normalize().prep()
    >>> trained.bake(pl.DataFrame({"x": [20, 45]}))["x"].to_list()
    [0.0, 2.5]
    """
    return self.add_step(
        Normalize(columns=columns or all_numeric_predictors(), na_rm=na_rm, skip=skip, id=id)
    )


def step_center(
    self: "Recipe", *columns: Columns, na_rm: bool = True, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Subtract the training mean from numeric columns.

    A linear model's intercept then describes an average row. :meth:`step_normalize` also divides by the standard
    deviation.

    Args:
        columns: The columns to centre. By default, the numeric predictors.
        na_rm: Learn from the values that are present. If False, a missing training value is an error.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their means in
        `value`.

    >>> ti.recipe("~ x", pl.DataFrame({"x": [10, 20, 30]})).step_center().prep().juice()["x"].to_list()
    [-10.0, 0.0, 10.0]
    """
    return self.add_step(Center(columns=columns or all_numeric_predictors(), na_rm=na_rm, skip=skip, id=id))


def step_scale(
    self: "Recipe",
    *columns: Columns,
    factor: float = 1,
    na_rm: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Divide numeric columns by their training standard deviation.

    Zeros stay zeros, which they do not under :meth:`step_normalize`. A constant column gets a warning, and its
    standard deviation counts as 1.

    Args:
        columns: The columns to scale. By default, the numeric predictors.
        factor: How many standard deviations to divide by. With 2, coefficients can be compared with those of 0/1
            columns (Gelman, 2008).
        na_rm: Learn from the values that are present. If False, a missing training value is an error.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their divisors
        in `value`.

    >>> ti.recipe("~ x", pl.DataFrame({"x": [10, 20, 30]})).step_scale().prep().juice()["x"].to_list()
    [1.0, 2.0, 3.0]
    """
    return self.add_step(
        Scale(columns=columns or all_numeric_predictors(), factor=factor, na_rm=na_rm, skip=skip, id=id)
    )


def step_range(
    self: "Recipe",
    *columns: Columns,
    min: float = 0,
    max: float = 1,
    clipping: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Map the training range of numeric columns to the range from `min` to `max`.

    One outlier squeezes all other values together, which matters less under :meth:`step_normalize`. A constant
    column becomes `min`, with a warning.

    Args:
        columns: The columns to scale. By default, the numeric predictors.
        min: What the smallest training value becomes.
        max: What the largest training value becomes.
        clipping: Turn new values beyond the training range into `min` or `max`.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, with their
        training `min` and `max`.

    >>> trained = ti.recipe("~ x", pl.DataFrame({"x": [10, 20, 30]})).step_range().prep()
    >>> trained.bake(pl.DataFrame({"x": [15, 45]}))["x"].to_list()
    [0.25, 1.0]
    """
    step = Range(
        columns=columns or all_numeric_predictors(), min=min, max=max, clipping=clipping, skip=skip, id=id
    )
    return self.add_step(step)


def _divisors(step: Step, columns: list[str], spreads: list[float]) -> list[float]:
    if constant := [name for name, spread in zip(columns, spreads, strict=True) if spread == 0]:
        warn(f"{step.title}() cannot scale {format_list(constant)}, in which every value is the same.")
    return [spread or 1.0 for spread in spreads]


@attrs.frozen(kw_only=True)
class _FromMoments(Step):
    accepts = ("numeric",)

    na_rm: bool = attrs.field(validator=FLAG)

    def moments(self, data: TrainingData, columns: list[str]) -> tuple[list[float], list[float]]:
        if not self.na_rm:
            check_complete(data, columns, "Impute them first, or pass na_rm=True.")
        return means_and_sds(data, columns)


@saved_as("step.normalize")
@attrs.frozen(kw_only=True)
class Normalize(_FromMoments):
    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        means, sds = self.moments(data, columns)
        return FittedNormalize(columns, means, _divisors(self, columns, sds))


@saved_as("fitted.normalize")
@attrs.frozen
class FittedNormalize(FittedArithmetic):
    columns: list[str]
    means: list[float]
    sds: list[float]

    def compute(self, position: int, x: Floats) -> Floats:
        return (x - self.means[position]) / self.sds[position]

    def tidy(self) -> dict[str, Any]:
        statistics = ["mean"] * len(self.means) + ["sd"] * len(self.sds)
        return {"terms": self.columns * 2, "statistic": statistics, "value": self.means + self.sds}


@saved_as("step.center")
@attrs.frozen(kw_only=True)
class Center(_FromMoments):
    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        means, _ = self.moments(data, columns)
        return FittedCenter(columns, means)


@saved_as("fitted.center")
@attrs.frozen
class FittedCenter(FittedArithmetic):
    columns: list[str]
    means: list[float]

    def compute(self, position: int, x: Floats) -> Floats:
        return x - self.means[position]

    def tidy(self) -> dict[str, Any]:
        return {"terms": self.columns, "value": self.means}


@saved_as("step.scale")
@attrs.frozen(kw_only=True)
class Scale(_FromMoments):
    factor: float = attrs.field(validator=POSITIVE)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        _, sds = self.moments(data, columns)
        return FittedScale(columns, [float(self.factor) * sd for sd in _divisors(self, columns, sds)])


@saved_as("fitted.scale")
@attrs.frozen
class FittedScale(FittedArithmetic):
    columns: list[str]
    divisors: list[float]

    def compute(self, position: int, x: Floats) -> Floats:
        return x / self.divisors[position]

    def tidy(self) -> dict[str, Any]:
        return {"terms": self.columns, "value": self.divisors}


@saved_as("step.range")
@attrs.frozen(kw_only=True)
class Range(Step):
    accepts = ("numeric",)

    min: float = attrs.field(validator=Number())
    max: float = attrs.field(validator=Number())
    clipping: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if self.min >= self.max:
            raise ArgumentError(f"`min` must be below `max`, but they are {self.min} and {self.max}.")
        ends = ranges(data, columns)
        lows, highs = [low for low, _ in ends], [high for _, high in ends]
        widths = _divisors(self, columns, [high - low for low, high in zip(lows, highs, strict=True)])
        return FittedRange(columns, lows, highs, widths, float(self.min), float(self.max), self.clipping)


@saved_as("fitted.range")
@attrs.frozen
class FittedRange(FittedArithmetic):
    columns: list[str]
    lows: list[float]
    highs: list[float]
    widths: list[float]
    min: float
    max: float
    clipping: bool

    def compute(self, position: int, x: Floats) -> Floats:
        scaled = (x - self.lows[position]) * (self.max - self.min) / self.widths[position] + self.min
        return scaled.clip(self.min, self.max, out=scaled) if self.clipping else scaled

    def tidy(self) -> dict[str, Any]:
        return {"terms": self.columns, "min": self.lows, "max": self.highs}
