"""Power transformations that make a column more symmetric."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG
from tidyimb.core.errors import warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import number
from tidyimb.data.numbers import has_distinct
from tidyimb.data.training import TrainingData
from tidyimb.recipes.arguments import interval_field
from tidyimb.recipes.statistics import check_complete, learn_from_each
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_NEAR = 0.001  # a lambda this close to 0 means the logarithm, and one this close to a limit is no optimum
_LEAST_SPREAD = 1e-10  # relative to their size; results that vary less keep under six digits of the input

_TOO_FEW = "there are fewer than `num_unique` distinct values"
_NOT_POSITIVE = "there are values of 0 or less, which step_YeoJohnson() would take"
_AT_LIMIT = "the best lambda is not within `limits`"
_COLLAPSES = "the best lambda would round distinct values to the same number; rescale first"


def step_BoxCox(
    self: "Recipe",
    *columns: Columns,
    limits: Sequence[float] = (-5, 5),
    num_unique: int = 5,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Make positive columns more nearly normal, by replacing `x` with `(x**lambda - 1) / lambda`.

    Each column gets its own lambda by maximum likelihood (Box and Cox, 1964), and a lambda of 0 means the
    logarithm. A column is left unchanged, with a warning, if it has values of 0 or less, too few distinct values,
    or no best lambda within the limits. A new value that has no result becomes null, with a warning.
    :meth:`step_YeoJohnson` takes any sign.

    Args:
        columns: The columns to transform. By default, the numeric predictors.
        limits: The least and the greatest lambda to consider.
        num_unique: The fewest distinct values that a column needs.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the transformed columns in `terms` and
        their lambdas in `value`.

    >>> credit = ti.datasets.credit_data()
    >>> prices = ti.recipe("Status ~ Price").step_BoxCox().prep(credit).juice()["Price"]
    >>> round(credit["Price"].skew(), 1), round(prices.skew(), 1)
    (3.0, 0.1)
    """
    step = BoxCox(
        columns=columns or all_numeric_predictors(), limits=limits, num_unique=num_unique, skip=skip, id=id
    )
    return self.add_step(step)


def step_YeoJohnson(
    self: "Recipe",
    *columns: Columns,
    limits: Sequence[float] = (-5, 5),
    num_unique: int = 5,
    na_rm: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Make columns more nearly normal with a power transformation, whatever the sign of their values.

    Each column gets its own lambda by maximum likelihood (Yeo and Johnson, 2000). Unlike :meth:`step_BoxCox` and
    :meth:`step_log`, it takes zeros and negative values. A column is left unchanged if it has too few distinct
    values, as a dummy has, or if its best lambda is not within the limits.

    Args:
        columns: The columns to transform. By default, the numeric predictors.
        limits: The least and the greatest lambda to consider.
        num_unique: The fewest distinct values that a column needs.
        na_rm: Learn from the values that are present. If False, a missing training value is an error.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the transformed columns in `terms` and
        their lambdas in `value`.

    >>> patients = ti.datasets.haberman()
    >>> nodes = ti.recipe("Survival ~ AxNodes").step_YeoJohnson().prep(patients).juice()["AxNodes"]
    >>> round(patients["AxNodes"].skew(), 1), round(nodes.skew(), 1)
    (3.0, 0.3)
    """
    step = YeoJohnson(
        columns=columns or all_numeric_predictors(),
        limits=limits,
        num_unique=num_unique,
        na_rm=na_rm,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@attrs.frozen(kw_only=True)
class _Power(Step):
    accepts = ("numeric",)

    limits: Sequence[float] = interval_field()
    num_unique: int = attrs.field(validator=COUNT)

    @property
    def type(self) -> str:
        return type(self).__name__

    def estimate(self, x: Floats) -> float | str:
        """The best lambda, or the reason why there is none."""
        raise NotImplementedError

    def lambdas(self, data: TrainingData, columns: list[str], warned: Sequence[str]) -> dict[str, float]:
        fewest = max(int(self.num_unique), 2)
        found = learn_from_each(
            data, columns, lambda _, x: self.estimate(x) if has_distinct(x, fewest) else _TOO_FEW
        )
        for reason in warned:
            if names := [name for name, result in found.items() if result == reason]:
                warn(f"{self.title}() leaves {format_list(names)} unchanged: {reason}.")
        return {name: result for name, result in found.items() if not isinstance(result, str)}


@saved_as("step.box_cox")
@attrs.frozen(kw_only=True)
class BoxCox(_Power):
    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedBoxCox(self.lambdas(data, columns, [_TOO_FEW, _NOT_POSITIVE, _AT_LIMIT, _COLLAPSES]))

    def estimate(self, x: Floats) -> float | str:
        return _best_lambda(np.log(x), np.empty(0), self.limits) if x.min() > 0 else _NOT_POSITIVE


@saved_as("step.yeo_johnson")
@attrs.frozen(kw_only=True)
class YeoJohnson(_Power):
    na_rm: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if not self.na_rm:
            check_complete(data, columns, "Impute them first, or pass na_rm=True.")
        return FittedYeoJohnson(self.lambdas(data, columns, [_COLLAPSES]))

    def estimate(self, x: Floats) -> float | str:
        return _best_lambda(np.log1p(x[x >= 0]), np.log1p(-x[x < 0]), self.limits)


def _best_lambda(upper: Floats, lower: Floats, limits: Sequence[float]) -> float | str:
    """Maximise the normal likelihood, given the logarithms of the values that get lambda and 2 - lambda."""
    from scipy.optimize import minimize_scalar

    mean_log = (upper.sum() - lower.sum()) / (len(upper) + len(lower))

    def box_cox(logs: Floats, power: float) -> Floats:
        return logs if abs(power) < _NEAR else np.expm1(logs * power) * (1 / power)

    def transformed(power: float) -> Floats:
        return np.concatenate([box_cox(upper, power), -box_cox(lower, 2 - power)])

    def loss(power: float) -> float:
        value = np.log(transformed(power).std()) - (power - 1) * mean_log
        return float(value if np.isfinite(value) else np.finfo(float).max)

    # R's optimize() is the same algorithm, and with this tolerance it stops at the same point.
    with np.errstate(all="ignore"):
        best = minimize_scalar(loss, bounds=(limits[0], limits[1]), method="bounded", options={"xatol": 1e-4})
        power = float(best.x)
        values = transformed(power)
        mean, sd = values.mean(), values.std()
    if min(power - limits[0], limits[1] - power) <= _NEAR:
        return _AT_LIMIT
    return power if sd > _LEAST_SPREAD * abs(mean) else _COLLAPSES


def _box_cox(x: pl.Expr, power: float) -> pl.Expr:
    return x.log() if abs(power) < _NEAR else (x**power - 1) / power


@attrs.frozen
class _FittedPower(FittedStep):
    lambdas: dict[str, float]

    def tidy(self) -> dict[str, Any]:
        return {"terms": list(self.lambdas), "value": list(self.lambdas.values())}


@saved_as("fitted.box_cox")
@attrs.frozen
class FittedBoxCox(_FittedPower):
    def expressions(self) -> Iterator[pl.Expr]:
        for name, undefined in self.undefined().items():
            yield pl.when(~undefined).then(_box_cox(number(name), self.lambdas[name]))

    def undefined(self) -> Mapping[str, pl.Expr]:
        return {
            name: number(name) < 0 if power >= _NEAR else number(name) <= 0
            for name, power in self.lambdas.items()
        }


@saved_as("fitted.yeo_johnson")
@attrs.frozen
class FittedYeoJohnson(_FittedPower):
    def expressions(self) -> Iterator[pl.Expr]:
        for name, power in self.lambdas.items():
            x = number(name)
            yield (
                pl.when(x >= 0)
                .then(_box_cox(x.abs() + 1, power))
                .otherwise(-_box_cox(x.abs() + 1, 2 - power))
            )
