"""Cutting numbers at given breaks."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import attrs

from tidyimb.core.checks import FLAG
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.data.training import TrainingData
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.statistics import ranges
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.encode.binning import Bins, FittedDiscretize, interval_labels
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_cut(
    self: "Recipe",
    *columns: Columns,
    breaks: float | Iterable[float],
    include_outside_range: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Cut numeric columns at your own `breaks`, into a `pl.Enum` of intervals.

    The training minimum and maximum are added where the breaks do not reach them. A value on a break goes to the
    lower bin. :meth:`step_discretize` cuts at quantiles instead.

    Args:
        columns: The columns to cut. By default, the numeric predictors.
        breaks: One or more numbers to cut at.
        include_outside_range: Put a new value beyond the ends in the nearest bin. Otherwise it becomes null, with a
            warning.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their breaks
        in `value`.

    >>> ti.recipe("Survival ~ .", ti.datasets.haberman()).step_cut("Age", breaks=[40, 60]).prep().juice()["Age"].dtype
    Enum(categories=['[30,40]', '(40,60]', '(60,83]'])
    """
    step = Cut(
        columns=columns or all_numeric_predictors(),
        breaks=_sorted_breaks(breaks),
        include_outside_range=include_outside_range,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


def _sorted_breaks(breaks: Any) -> list[float]:
    given = list(breaks) if isinstance(breaks, Iterable) else [breaks]
    are_numbers = all(isinstance(each, Real) and not math.isnan(each) for each in given)
    if not given or not are_numbers or len(set(given)) < len(given):
        raise ArgumentError(f"`breaks` must be one or more different numbers, not {breaks!r}.")
    return sorted(map(float, given))


@saved_as("step.cut")
@attrs.frozen(kw_only=True)
class Cut(Step):
    accepts = ("numeric",)

    breaks: list[float]
    include_outside_range: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        breaks = {}
        for name, (low, high) in zip(columns, ranges(data, columns), strict=True):
            ends = min(low, self.breaks[0]), max(high, self.breaks[-1])
            if ends[0] == ends[1]:
                raise DataError(f"Column {name!r} holds only {ends[0]:g}, so it has no bins. Leave it out.")
            breaks[name] = sorted({*ends, *self.breaks})
        return FittedCut({name: self.bins(its_breaks) for name, its_breaks in breaks.items()}, breaks)

    def bins(self, breaks: list[float]) -> Bins:
        labels = interval_labels(breaks)
        if not self.include_outside_range:
            return Bins(breaks, labels, None)
        labels[0] = "[min," + labels[0].partition(",")[2]
        labels[-1] = labels[-1].partition(",")[0] + ",max]"
        return Bins([-math.inf, *breaks[1:-1], math.inf], labels, None)


@saved_as("fitted.cut")
@attrs.frozen
class FittedCut(FittedDiscretize):
    breaks: dict[str, list[float]]  # with the training range, even where the outer bins are open

    def tidy(self) -> dict[str, Any]:
        return long_table(self.breaks)
