"""Steps that add, pool or reorder the levels of nominal columns. Each makes a `pl.Enum`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import Tune, searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import suggestion
from tidyimb.data.frames import col
from tidyimb.data.outcome import with_first
from tidyimb.data.training import TrainingData
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.encode.nominal import as_enum, check_text, commonest, level_counts
from tidyimb.selectors import Columns, all_nominal_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_unknown(
    self: "Recipe", *columns: Columns, new_level: str = "unknown", skip: bool = False, id: str | None = None
) -> "Recipe":
    """Give the missing values of nominal columns a level of their own, which comes last.

    Unlike :meth:`step_impute_mode`, it lets a model learn from the gaps. Put it before :meth:`step_dummy`. A level
    that training did not have becomes null, unless :meth:`step_novel` comes first.

    Args:
        columns: The columns to change. By default, the nominal predictors.
        new_level: The name of the level. No column may have it already.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and the new level
        in `value`.

    >>> ti.recipe("~ home", pl.DataFrame({"home": ["own", None]})).step_unknown().prep().juice()["home"].to_list()
    ['own', 'unknown']
    """
    return self.add_step(
        Unknown(columns=columns or all_nominal_predictors(), new_level=new_level, skip=skip, id=id)
    )


def step_novel(
    self: "Recipe", *columns: Columns, new_level: str = "new", skip: bool = False, id: str | None = None
) -> "Recipe":
    """Add a last level to nominal columns, for all the levels that training did not have.

    Put it before :meth:`step_dummy`, so that a row with a new level still gets a prediction. No training row has
    the level, so its dummy is constant, and :meth:`step_zv` removes that. Missing values stay missing: see
    :meth:`step_unknown`.

    Args:
        columns: The columns to change. By default, the nominal predictors.
        new_level: The name of the level. No column may have it already.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and the new level
        in `value`.

    >>> trained = ti.recipe("~ home", pl.DataFrame({"home": ["own", "rent"]})).step_novel().prep()
    >>> trained.bake(pl.DataFrame({"home": ["rent", "boat"]}))["home"].to_list()
    ['rent', 'new']
    """
    return self.add_step(
        Novel(columns=columns or all_nominal_predictors(), new_level=new_level, skip=skip, id=id)
    )


def step_other(
    self: "Recipe",
    *columns: Columns,
    threshold: float = 0.05,
    other: str = "other",
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Pool the rare levels of nominal columns, and any new ones, into one level.

    It keeps :meth:`step_dummy` from making columns that are nearly all zeros. The commonest level always stays, and
    so do missing values. As in R, a column without a rare level is left as it is, so new levels in it are not
    pooled: see :meth:`step_novel`.

    Args:
        columns: The columns to change. By default, the nominal predictors.
        threshold: A level is rare if its share of the training values is under this. From 1 up, it is a count. It
            can be tuned.
        other: The name of the pooled level.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and the levels
        that are `retained`.

    >>> rows = pl.DataFrame({"home": ["own", "own", "rent", "rent", "boat"]})
    >>> ti.recipe("~ home", rows).step_other(threshold=0.25).prep().juice()["home"].to_list()
    ['own', 'own', 'rent', 'rent', 'other']
    """
    return self.add_step(
        Other(columns=columns or all_nominal_predictors(), threshold=threshold, other=other, skip=skip, id=id)
    )


def step_relevel(
    self: "Recipe", *columns: Columns, ref_level: str, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Make `ref_level` the first level of nominal columns.

    :meth:`step_dummy` leaves the first level out, so coefficients compare the other levels with it. A level that
    training did not have becomes null, unless :meth:`step_novel` comes first.

    Args:
        columns: The columns to change. By default, the nominal predictors.
        ref_level: The level to put first. Each column must have it.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and the first
        level in `value`.

    >>> rec = ti.recipe("survived ~ pclass").step_relevel(ref_level="3rd").step_dummy()
    >>> rec.prep(ti.datasets.titanic()).juice(ti.all_predictors()).columns
    ['pclass_X1st', 'pclass_X2nd']
    """
    return self.add_step(
        Relevel(columns=columns or all_nominal_predictors(), ref_level=ref_level, skip=skip, id=id)
    )


@attrs.frozen(kw_only=True)
class _AddsLevel(Step):
    accepts = ("nominal",)

    new_level: str = attrs.field(validator=check_text)

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        fitted, result = super().train(data, columns)
        return fitted, attrs.evolve(
            result, reserved=result.reserved | {(name, self.new_level) for name in columns}
        )

    def longer_levels(self, data: TrainingData, columns: list[str]) -> dict[str, list[str]]:
        return {name: _extended(name, data.levels(name), "new_level", self.new_level) for name in columns}

    def table(self, columns: list[str]) -> dict[str, list[Any]]:
        return {"terms": columns, "value": [self.new_level] * len(columns)}


@saved_as("step.unknown")
@attrs.frozen(kw_only=True)
class Unknown(_AddsLevel):
    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedLevels(self.longer_levels(data, columns), self.table(columns), for_null=self.new_level)


@saved_as("step.novel")
@attrs.frozen(kw_only=True)
class Novel(_AddsLevel):
    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedLevels(self.longer_levels(data, columns), self.table(columns), for_others=self.new_level)


@saved_as("step.other")
@attrs.frozen(kw_only=True)
class Other(Step):
    accepts = ("nominal",)

    threshold: float = attrs.field(validator=Number(at_least=0), metadata=searched(0, 0.1))
    other: str = attrs.field(validator=check_text)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.threshold, Tune) and self.threshold > 1 and self.threshold % 1:
            raise ArgumentError(
                f"`threshold` must be a share under 1 or a whole count, not {self.threshold!r}."
            )

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        pooled: dict[str, list[str]] = {}
        retained = {}
        for name in columns:
            counts = level_counts(data, name)
            unit = sum(counts.values()) if self.threshold < 1 else 1
            kept = [level for level, count in counts.items() if count / unit >= self.threshold]
            if len(kept) < len(counts):
                kept = kept or [commonest(counts)]
                pooled[name] = _extended(name, kept, "other", self.other)
            retained[name] = kept
        return FittedLevels(pooled, long_table(retained, "retained"), for_others=self.other)


@saved_as("step.relevel")
@attrs.frozen(kw_only=True)
class Relevel(Step):
    accepts = ("nominal",)

    ref_level: str = attrs.field(validator=check_text)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        levels = {name: data.levels(name) for name in columns}
        for name, its_levels in levels.items():
            if self.ref_level not in its_levels:
                raise DataError(
                    f"Column {name!r} has no level {self.ref_level!r}. {suggestion(self.ref_level, its_levels)}"
                )
        return FittedLevels(
            {name: list(with_first(self.ref_level, its_levels)) for name, its_levels in levels.items()},
            {"terms": columns, "value": [self.ref_level] * len(columns)},
        )


def _extended(name: str, levels: list[str], argument: str, level: str) -> list[str]:
    if level in levels:
        raise DataError(f"Column {name!r} already has the level {level!r}. Choose another with `{argument}`.")
    return [*levels, level]


@saved_as("fitted.levels")
@attrs.frozen
class FittedLevels(FittedStep):
    keeps_labels = True

    levels: dict[str, list[str]]
    table: dict[str, list[Any]]
    for_null: str | None = None  # the level that missing values get
    for_others: str | None = None  # the level that values outside `levels` get

    def expressions(self) -> Iterator[pl.Expr]:
        for name, levels in self.levels.items():
            known = as_enum(name, levels)
            if self.for_others is not None:
                known = known.fill_null(self.for_others)
            yield (
                pl.when(col(name).is_not_null()).then(known).otherwise(pl.lit(self.for_null, pl.Enum(levels)))
            )

    def tidy(self) -> Mapping[str, Any]:
        return self.table

    def known_levels(self) -> Mapping[str, list[str]]:
        return self.levels if self.for_others is None else {}

    def seen_levels(self) -> Mapping[str, list[str]]:
        return self.levels
