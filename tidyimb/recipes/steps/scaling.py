"""Steps that shift and scale numeric columns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.checks import FLAG
from tidyimb.core.errors import warn
from tidyimb.core.text import listing
from tidyimb.data.frames import number
from tidyimb.data.training import TrainingData
from tidyimb.recipes.statistics import check_complete, means_and_sds
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_normalize(
    self: "Recipe", *columns: Columns, na_rm: bool = True, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Give columns (default: numeric predictors) a mean of 0 and a standard deviation of 1.

    A constant column is only centred, with a warning. With `na_rm=False`, missing training values are an
    error. `tidy` gives each column's mean and sd.
    """
    return self.add_step(
        Normalize(columns=columns or all_numeric_predictors(), na_rm=na_rm, skip=skip, id=id)
    )


@attrs.frozen(kw_only=True)
class Normalize(Step):
    accepts = ("numeric",)

    na_rm: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if not self.na_rm:
            check_complete(data, columns, "Impute them first, or pass na_rm=True.")
        means, sds = means_and_sds(data, columns)
        if constant := [name for name, sd in zip(columns, sds, strict=True) if sd == 0]:
            warn(f"{self.title}() cannot scale {listing(constant)}, in which every value is the same.")
        return FittedNormalize(columns, means, [sd or 1.0 for sd in sds])


@attrs.frozen
class FittedNormalize(FittedStep):
    columns: list[str]
    means: list[float]
    sds: list[float]

    def expressions(self) -> Iterator[pl.Expr]:
        for name, mean, sd in zip(self.columns, self.means, self.sds, strict=True):
            yield (number(name) - mean) / sd

    def tidy(self) -> dict[str, Any]:
        statistics = ["mean"] * len(self.means) + ["sd"] * len(self.sds)
        return {"terms": self.columns * 2, "statistic": statistics, "value": self.means + self.sds}
