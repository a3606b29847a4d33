"""Steps that remove columns: by choice, or because they hardly vary."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl
import polars.selectors as cs

from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import col, pick
from tidyimb.data.training import CASE_WEIGHTS, OUTCOME, TrainingData
from tidyimb.recipes.statistics import is_constant
from tidyimb.recipes.step import ROW, FittedStep, Step
from tidyimb.recipes.steps.encode.nominal import tally
from tidyimb.selectors import Columns, Selector, all_predictors, as_selector, terms_of

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_rm(self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None) -> "Recipe":
    """Remove columns.

    Use it for columns that earlier steps needed but the model should not see. To keep a column in the data but out
    of the model, give it another role with :meth:`update_role`. :meth:`step_select` names the columns to keep
    instead.

    Args:
        columns: The columns to remove, by name or with selectors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the removed columns in `terms`.

    >>> ti.recipe("Survival ~ .").step_rm("OpYear").prep(ti.datasets.haberman()).juice().columns
    ['Age', 'AxNodes', 'Survival']
    """
    if not columns:
        raise ArgumentError("Name the columns to remove.")
    return self.add_step(Rm(columns=columns, skip=skip, id=id))


def step_select(self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None) -> "Recipe":
    """Keep only these columns, in this order.

    The outcome and case weights stay even if they are not chosen, and then come last. To remove the outcome, use
    :meth:`step_rm`. :meth:`step_predictor_best` chooses predictors from the data.

    Args:
        columns: The columns to keep, by name or with selectors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the chosen columns in `terms`.

    >>> ti.recipe("Survival ~ .").step_select("AxNodes", "Age").prep(ti.datasets.haberman()).juice().columns
    ['AxNodes', 'Age', 'Survival']
    """
    if not columns:
        raise ArgumentError("Name the columns to keep.")
    return self.add_step(Select(columns=columns, skip=skip, id=id))


def step_zv(
    self: "Recipe",
    *columns: Columns,
    group: "Columns | None" = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Remove the columns that have only one value in the training rows, apart from missing ones.

    Such columns tell a model nothing, and cannot be scaled. They often appear within a resample, after
    :meth:`step_dummy` has coded a rare level. :meth:`step_nzv` also removes columns that are nearly constant.

    Args:
        columns: The columns to examine. By default, the predictors.
        group: Columns that divide the rows into groups. A column then goes if it has only one value within any
            group. The grouping columns stay.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the removed columns in `terms`.

    >>> ti.recipe("~ .", pl.DataFrame({"age": [30, 40], "year": [2024, 2024]})).step_zv().prep().juice().columns
    ['age']
    """
    grouping = None if group is None else as_selector(group)
    return self.add_step(Zv(columns=columns or all_predictors(), group=grouping, skip=skip, id=id))


def step_nzv(
    self: "Recipe",
    *columns: Columns,
    freq_cut: float = 95 / 5,
    unique_cut: float = 10,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Remove the columns that are constant in the training rows, or nearly so.

    A column is nearly constant if it meets both limits below. A rare flag that marks a rare class fits that
    description, so check what was removed, or use :meth:`step_zv`, which removes only constants.

    Args:
        columns: The columns to examine. By default, the predictors.
        freq_cut: Its commonest value must be over this many times as common as the next. It can be tuned.
        unique_cut: Its distinct values must number at most this percentage of the rows. It can be tuned.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the removed columns in `terms`.

    >>> rows = pl.DataFrame({"age": range(100), "flag": [1] + [0] * 99})
    >>> ti.recipe("~ .", rows).step_nzv().prep().tidy(1)["terms"].to_list()
    ['flag']
    """
    step = Nzv(
        columns=columns or all_predictors(), freq_cut=freq_cut, unique_cut=unique_cut, skip=skip, id=id
    )
    return self.add_step(step)


@saved_as("step.rm")
@attrs.frozen(kw_only=True)
class Rm(Step):
    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedRemoval(columns)


@saved_as("step.select")
@attrs.frozen(kw_only=True)
class Select(Step):
    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if not columns and terms_of(self.columns):
            raise DataError(f"{self.columns!r} matches no column, so there is nothing to keep.")
        always = [*data.having(OUTCOME), *data.having(CASE_WEIGHTS)]
        return FittedSelect(columns, list(dict.fromkeys(columns + always)) if columns else data.frame.columns)


@saved_as("step.zv")
@attrs.frozen(kw_only=True)
class Zv(Step):
    group: Selector | None

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        keys = [] if self.group is None else self.group.resolve(data.schema, data.roles)
        names = [name for name in columns if name not in keys]
        if not keys:
            return FittedRemoval([name for name in names if is_constant(data.values(name))])
        groups = data.frame.drop_nulls(cs.by_name(keys)).group_by(
            col(name).alias(f"key {position}") for position, name in enumerate(keys)
        )
        tests = [_has_several_values(name).alias(f"column {position}") for position, name in enumerate(names)]
        varying = groups.agg(tests).get_columns()[len(keys) :]
        return FittedRemoval([name for name, varies in zip(names, varying, strict=True) if not varies.all()])


@saved_as("step.nzv")
@attrs.frozen(kw_only=True)
class Nzv(Step):
    freq_cut: float = attrs.field(validator=Number(at_least=0), metadata=searched(5, 25))
    unique_cut: float = attrs.field(validator=Number(at_least=0, at_most=100), metadata=searched(0, 100))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        weights = data.frequency_column
        cases = data.frame.height if weights is None else float(data.values(weights).cast(pl.Float64).sum())

        def hardly_varies(name: str) -> bool:
            if weights is None and data.schema[name].is_float():  # sorting them is much faster than hashing
                counts = np.unique(data.values(name).drop_nulls().to_numpy(), return_counts=True)[1]
            else:
                counts = tally(data, name)["cases"].to_numpy()
            if len(counts) < 2:
                return True
            second, first = np.partition(counts, -2)[-2:]
            return bool(100 * len(counts) / cases <= self.unique_cut and first / second > self.freq_cut)

        return FittedRemoval([name for name in columns if hardly_varies(name)])


@saved_as("fitted.removal")
@attrs.frozen
class FittedRemoval(FittedStep):
    keeps_labels = True

    removals: list[str]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        removed = set(self.removals)
        return pick(frame, (name for name in frame.columns if name not in removed))

    def tidy(self) -> dict[str, Any]:
        return {"terms": self.removals}


@saved_as("fitted.select")
@attrs.frozen
class FittedSelect(FittedStep):
    keeps_labels = True

    chosen: list[str]
    kept: list[str]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        present = set(frame.columns)  # new data need have no outcome and no weights
        return pick(frame, (name for name in (*self.kept, ROW) if name in present))

    def tidy(self) -> dict[str, Any]:
        return {"terms": self.chosen}


def _has_several_values(name: str) -> pl.Expr:
    return (col(name) != col(name).drop_nulls().first()).any()
