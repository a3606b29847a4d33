"""Checks of the rows that a recipe is given."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number
from tidyimb.core.errors import ArgumentError, DataError, error_context, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import new_levels, observed_levels
from tidyimb.data.summaries.columns import as_numbers
from tidyimb.data.training import OUTCOME, TrainingData
from tidyimb.recipes.checking import is_checking
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Columns, all_nominal_predictors, all_numeric_predictors, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def check_range(
    self: "Recipe",
    *columns: Columns,
    slack_prop: float | Sequence[float] = 0.05,
    warn: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Stop at new rows whose numbers lie outside the range of training. Missing values pass.

    Like every check, it changes nothing, raises a :class:`DataError` from `bake` and `predict`, and makes its columns
    required in new data, except for the outcome. A saved file holds each column's smallest and largest value.

    Args:
        columns: Those to check. By default, the numeric predictors.
        slack_prop: How far outside a value may lie, as a share of the range; or one share for each end.
        warn: Give a warning, in place of an error.
        skip: Do not check new data.
        id: A name for the step.

    Returns:
        The recipe with the check added.

    >>> checked = ti.recipe("Survival ~ .").check_range("Age").prep(data := ti.datasets.haberman())
    >>> checked.bake(data.with_columns(Age=580))
    Traceback (most recent call last):
    tidyimb.core.errors.DataError: check_range(): 'Age' reaches 580, above its upper bound of 85.65.
    """
    shares = list(slack_prop) if isinstance(slack_prop, list | tuple | np.ndarray) else [slack_prop]
    if len(shares) not in (1, 2):
        raise ArgumentError(f"`slack_prop` must be one number or two, not {slack_prop!r}.")
    for share in shares:
        Number(at_least=0).check("slack_prop", share)
    slack = shares[0] if len(shares) == 1 else tuple(shares)
    selected = columns or all_numeric_predictors()
    return self.add_step(RangeCheck(columns=selected, slack_prop=slack, warn=warn, skip=skip, id=id))  # type: ignore[arg-type]


def check_new_values(
    self: "Recipe", *columns: Columns, ignore_NA: bool = True, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Stop at new rows with a value that training did not have, even if its Enum declares it.

    A saved file holds each column's distinct values. :meth:`check_range` says what all checks share.

    Args:
        columns: Those to check, of any type. By default, the nominal predictors.
        ignore_NA: Let missing values pass. Otherwise they are new, unless training had some.
        skip: Do not check new data.
        id: A name for the step.

    Returns:
        The recipe with the check added.

    >>> checked = ti.recipe("Survival ~ .").check_new_values("OpYear").prep(data := ti.datasets.haberman())
    >>> checked.bake(data.with_columns(OpYear=70))
    Traceback (most recent call last):
    tidyimb.core.errors.DataError: check_new_values(): 'OpYear' has the new value '70'.
    """
    selected = columns or all_nominal_predictors()
    return self.add_step(NewValuesCheck(columns=selected, ignore_NA=ignore_NA, skip=skip, id=id))


def check_missing(self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None) -> "Recipe":
    """Stop at missing values, in training and in new rows. :meth:`check_range` says what all checks share.

    Args:
        columns: Those to check. By default, the predictors. An outcome is checked only in training.
        skip: Check only the training rows.
        id: A name for the step.

    Returns:
        The recipe with the check added.

    >>> ti.recipe("Status ~ .").check_missing("Age", "Income").prep(ti.datasets.credit_data())
    Traceback (most recent call last):
    tidyimb.core.errors.DataError: check_missing(): 'Income' has missing values.
    """
    return self.add_step(MissingCheck(columns=columns or all_predictors(), skip=skip, id=id))


def check_cols(self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None) -> "Recipe":
    """Stop at new data that lack a column. Predictors are always required, so this matters for others, such as an id.

    Args:
        columns: Those that new data must have. By default, the predictors. The outcome is never required.
        skip: Do not check new data.
        id: A name for the step.

    Returns:
        The recipe with the check added.

    >>> rec = ti.recipe("Survival ~ .").update_role("OpYear", new_role="id").check_cols("OpYear")
    >>> rec.prep(data := ti.datasets.haberman()).bake(data.drop("OpYear"))
    Traceback (most recent call last):
    tidyimb.core.errors.DataError: The data have no column 'OpYear'. ...
    """
    return self.add_step(ColsCheck(columns=columns or all_predictors(), skip=skip, id=id))


@attrs.frozen(kw_only=True)
class Check(Step):
    imports = ()
    name: ClassVar[str]

    @property
    def type(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return f"check_{self.name}"

    @property
    def _takes_numbers(self) -> bool:
        return False  # a duration stays one

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        return self.prep(data, columns), data

    def _in_new_data(self, data: TrainingData, columns: list[str]) -> list[str]:
        """A prediction never needs the outcome."""
        return [] if self.skip else [name for name in columns if data.roles.get(name) != OUTCOME]


@saved_as("fitted.check_cols")
@attrs.frozen
class FittedCheck(FittedStep):
    """The recipe itself refuses data without a required column."""

    keeps_labels = True
    title: ClassVar[str] = "check_cols"

    columns: list[str]

    def required_columns(self) -> Sequence[str]:
        return self.columns

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        if is_checking() and (
            faults := [text for name in self.columns for text in self.faults(name, values_of(frame, name))]
        ):
            with error_context(f"{self.title}()"):
                self.report(_sentence(faults))
        return frame

    def faults(self, name: str, values: pl.Series) -> list[str]:
        return []

    def report(self, message: str) -> None:
        raise DataError(message)


@saved_as("step.check_cols")
@attrs.frozen(kw_only=True)
class ColsCheck(Check):
    name = "cols"

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedCheck(self._in_new_data(data, columns))


@saved_as("step.check_missing")
@attrs.frozen(kw_only=True)
class MissingCheck(Check):
    name = "missing"

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        fitted = FittedMissingCheck(self._in_new_data(data, columns))
        if faults := [text for name in columns for text in fitted.faults(name, data.values(name))]:
            raise DataError(_sentence(faults))
        return fitted


@saved_as("fitted.check_missing")
@attrs.frozen
class FittedMissingCheck(FittedCheck):
    title = "check_missing"

    def faults(self, name: str, values: pl.Series) -> list[str]:
        return [f"{name!r} has missing values"] if values.has_nulls() else []


@saved_as("step.check_new_values")
@attrs.frozen(kw_only=True)
class NewValuesCheck(Check):
    accepts = ("nominal", "numeric", "logical", "date")
    name = "new_values"

    ignore_NA: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        seen = {name: data.values(name) for name in self._in_new_data(data, columns)}
        return FittedNewValuesCheck(
            list(seen),
            {name: observed_levels(values) for name, values in seen.items()},
            [name for name, values in seen.items() if not self.ignore_NA and not values.has_nulls()],
            [name for name, values in seen.items() if kind_of(values.dtype) in ("nominal", "numeric")],
        )


@saved_as("fitted.check_new_values")
@attrs.frozen
class FittedNewValuesCheck(FittedCheck):
    title = "check_new_values"

    values: dict[str, list[str]]
    complete: list[str]  # the columns in which a missing value is new
    labelled: list[str]  # and those whose values new data may spell in another way, as 1.0 for 1

    def seen_levels(self) -> Mapping[str, Sequence[str]]:
        return {name: self.values[name] for name in self.labelled}

    def faults(self, name: str, values: pl.Series) -> list[str]:
        new = [
            *new_levels(values, self.values[name]),
            *[None] * (name in self.complete and values.has_nulls()),
        ]
        return [f"{name!r} has the new value{'s' * (len(new) > 1)} {format_list(new)}"] if new else []


@saved_as("step.check_range")
@attrs.frozen(kw_only=True)
class RangeCheck(Check):
    accepts = ("numeric",)
    name = "range"

    slack_prop: float | tuple[float, float]
    warn: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        below, above = np.broadcast_to(self.slack_prop, 2).tolist()
        bounds = {}
        for name in self._in_new_data(data, columns):
            if not len(known := _known(data.values(name))):
                raise DataError(f"{name!r} has only missing values, and so no range.")
            least, most = float(known.min()), float(known.max())
            span = np.nan_to_num(most - least).item()  # which leaves an infinite end where it is
            bounds[name] = (least - below * span, most + above * span)
        return FittedRangeCheck(list(bounds), bounds, self.warn)


@saved_as("fitted.check_range")
@attrs.frozen
class FittedRangeCheck(FittedCheck):
    title = "check_range"

    bounds: dict[str, tuple[float, float]]
    warns: bool

    def faults(self, name: str, values: pl.Series) -> list[str]:
        (lower, upper), known, found = self.bounds[name], _known(values), []
        if (least := known.min(initial=np.inf)) < lower:
            found.append(f"{name!r} reaches {least:.7g}, below its lower bound of {lower:.7g}")
        if (most := known.max(initial=-np.inf)) > upper:
            found.append(f"{name!r} reaches {most:.7g}, above its upper bound of {upper:.7g}")
        return found

    def report(self, message: str) -> None:
        if not self.warns:
            raise DataError(message)
        warn(f"{self.title}(): {message}")


def _known(values: pl.Series) -> Floats:
    return as_numbers(values.drop_nulls())


def _sentence(faults: list[str], most: int = 8) -> str:
    rest = f"; and {len(faults) - most:,} more" if len(faults) > most else ""
    return f"{'; '.join(faults[:most])}{rest}."
