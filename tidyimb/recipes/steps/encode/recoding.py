"""Steps that recode or rename columns without learning more than their levels."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text, format_list
from tidyimb.data.factors import factor
from tidyimb.data.frames import col, kind_of, number
from tidyimb.data.levels import observed_levels
from tidyimb.data.training import OUTCOME, PREDICTOR, TrainingData
from tidyimb.recipes.sql.expression import Expression, first_line
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.encode.nominal import as_enum
from tidyimb.recipes.steps.mutate.mutate import Mutate
from tidyimb.selectors import Columns, all_logical_predictors, all_nominal_predictors, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_TO_FACTOR = ("factor", "as.factor")


def step_mutate_at(
    self: "Recipe",
    *columns: Columns,
    fn: str | Callable[..., Any],
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace each of several columns by the same function of it.

    To add columns, or to compute one from several, use :meth:`step_mutate`.

    Args:
        columns: The columns to replace. By default, the predictors.
        fn: A function that takes a Polars expression and returns one, under the rules of :meth:`step_mutate`. A
            saved fit keeps the expressions, and not the function. `ti.factor`, or "factor", instead turns numbers,
            Booleans and dates into levels, in ascending order. A value that training did not have is then a new
            level, which :meth:`step_other` or :meth:`step_novel` can take in. An outcome becomes a `pl.Enum`, so
            its first level is the event.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`.

    >>> rec = ti.recipe("Survival ~ .").step_mutate_at("Age", "AxNodes", fn=lambda x: x / 10)
    >>> rec.prep(ti.datasets.haberman()).juice("Age", "AxNodes").row(0)
    (3.0, 0.1)
    """
    shared: dict[str, Any] = {"columns": columns or all_predictors(), "skip": skip, "id": id}
    if fn is factor or (isinstance(fn, str) and fn in _TO_FACTOR):
        return self.add_step(ToFactor(**shared))
    if not callable(fn):
        raise ArgumentError(f'`fn` must be "factor" or a function such as lambda x: x.log(), not {fn!r}.')
    return self.add_step(MutateAt(**shared, fn=fn))


def step_bin2factor(
    self: "Recipe",
    *columns: Columns,
    levels: Iterable[str] = ("yes", "no"),
    ref_first: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Turn 0/1 or Boolean columns into a `pl.Enum` of two levels.

    Steps for nominal columns, such as :meth:`step_unknown` and :meth:`step_dummy`, then take them. For more than
    two codes, use :meth:`step_num2factor`.

    Args:
        columns: The columns to convert. By default, the Boolean predictors.
        levels: The level for 1 and true, and then the level for any other value.
        ref_first: Put the level for 1 first in the Enum. False puts it second.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the selected columns in `terms`.

    >>> rows = pl.DataFrame({"smokes": [True, False]})
    >>> ti.recipe("~ smokes", rows).step_bin2factor().prep().juice()["smokes"].to_list()
    ['yes', 'no']
    """
    pair = list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str | set) else []
    if len(pair) != 2 or pair[0] == pair[1] or not all(isinstance(level, str) for level in pair):
        raise ArgumentError(f'`levels` must be two different texts, such as ["yes", "no"], not {levels!r}.')
    return self.add_step(
        Bin2factor(
            columns=columns or all_logical_predictors(), levels=pair, ref_first=ref_first, skip=skip, id=id
        )
    )


def step_factor2string(
    self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Turn Enum and Categorical columns into text.

    That forgets the order of their levels, and the levels that no row has. Use it before text functions in
    :meth:`step_mutate`. :meth:`step_string2factor` is the reverse.

    Args:
        columns: The columns to convert. By default, the nominal predictors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the selected columns in `terms`.

    >>> ti.recipe("survived ~ sex").step_factor2string().prep(ti.datasets.titanic()).juice()["sex"].dtype
    String
    """
    return self.add_step(Factor2string(columns=columns or all_nominal_predictors(), skip=skip, id=id))


def step_ordinalscore(
    self: "Recipe", *columns: Columns, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Replace the levels of `pl.Enum` columns by 1, 2 and so on, in their order.

    Use it for grades and ratings whose steps are about equal. Text is refused, since nobody has declared its order:
    do that with :meth:`step_string2factor`. A new level becomes null, with a warning, where :meth:`step_integer`
    would give 0.

    Args:
        columns: The columns to score. By default, the nominal predictors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the selected columns in `terms`.

    >>> rows = ti.factor(pl.DataFrame({"risk": ["high", "low"]}), "risk", levels=["low", "medium", "high"])
    >>> ti.recipe("~ risk", rows).step_ordinalscore().prep().juice()["risk"].to_list()
    [3, 1]
    """
    return self.add_step(Ordinalscore(columns=columns or all_nominal_predictors(), skip=skip, id=id))


def step_rename(self: "Recipe", /, *, id: str | None = None, **names: str) -> "Recipe":
    """Rename predictors.

    Later steps and the model see the new names, and new data keep the old ones. To copy a column, use
    :meth:`step_mutate`.

    Args:
        id: A name for the step.
        names: Each change as `new="old"`.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the new names in `terms` and the old ones
        in `value`.

    >>> ti.recipe("Survival ~ .").step_rename(nodes="AxNodes").prep(ti.datasets.haberman()).juice().columns
    ['Age', 'OpYear', 'nodes', 'Survival']
    """
    for new, old in names.items():
        check_type(new, old, str, "the name of a column")
    if len(set(names.values())) < len(names):
        raise ArgumentError(
            f"A column can get only one new name, but these are {format_list(names.values())}."
        )
    return self.add_step(Rename(columns=list(names.values()), names=names, id=id))


@attrs.frozen(kw_only=True)
class MutateAt(Step):
    fn: Callable[..., Any]

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        inputs = tuple((name, Expression.of(self._applied_to(name))) for name in columns)
        return Mutate(columns=(), inputs=inputs).train(data, columns)

    def _applied_to(self, name: str) -> pl.Expr:
        wanted = "`fn` must take a Polars expression and return one, as lambda x: x.log() does"
        try:
            result = self.fn(col(name))
        except Exception as error:  # it is the user's function
            raise ArgumentError(f"{wanted}, but it failed: {first_line(error)}.") from error
        if not isinstance(result, pl.Expr):
            raise ArgumentError(f"{wanted}, but it gave a {type(result).__name__}.")
        return result

    def describe(self) -> str:
        return call_text(self.title, self.columns, fn=getattr(self.fn, "__name__", "a function"))


@saved_as("step.to_factor")
@attrs.frozen(kw_only=True)
class ToFactor(Step):
    accepts = ("numeric", "nominal", "logical", "date")

    @property
    def type(self) -> str:
        return "mutate_at"

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        undeclared = FittedToFactor(columns, {})
        outcomes = [name for name in columns if data.roles[name] == OUTCOME]
        labels = undeclared.bake(data.frame) if outcomes else data.frame
        declared = {
            name: observed_levels(labels.get_column(name))
            for name in outcomes
            if not isinstance(data.schema[name], pl.Enum)
        }
        return FittedToFactor(columns, declared)

    def describe(self) -> str:
        return call_text(self.title, self.columns, fn="factor")


@saved_as("fitted.to_factor")
@attrs.frozen
class FittedToFactor(FittedStep):
    keeps_labels = True

    columns: list[str]
    declared: dict[str, list[str]]  # the levels of outcomes

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        schema = frame.schema  # new data may bring as floats what training had as integers
        return frame.with_columns([self._as_levels(name, schema[name]) for name in self.columns])

    def _as_levels(self, name: str, dtype: pl.DataType) -> pl.Expr:
        labels = _as_label_text(col(name), dtype).alias(name)
        if name in self.declared:
            return labels.cast(pl.Enum(self.declared[name]), strict=False)
        # Unlike an Enum, a Categorical lets new values through; unlike text, its numbers sort as numbers.
        return col(name) if kind_of(dtype) == "nominal" else labels.cast(pl.Categorical)

    def known_levels(self) -> Mapping[str, Sequence[str]]:
        return self.declared


def _as_label_text(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """The text that `label_of` gives."""
    if dtype == pl.Boolean:
        return values.cast(pl.String).str.to_titlecase()
    text = values.cast(pl.String)
    if not dtype.is_float():
        return text
    whole = pl.when(values == values.floor()).then(values.cast(pl.Int128, strict=False).cast(pl.String))
    return whole.fill_null(text)


@saved_as("step.bin2factor")
@attrs.frozen(kw_only=True)
class Bin2factor(Step):
    accepts = ("numeric", "logical")

    levels: list[str]
    ref_first: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedBin2factor(columns, self.levels, self.ref_first)


@saved_as("fitted.bin2factor")
@attrs.frozen
class FittedBin2factor(FittedStep):
    columns: list[str]
    levels: list[str]
    ref_first: bool

    def expressions(self) -> Iterator[pl.Expr]:
        dtype = pl.Enum(self.levels if self.ref_first else self.levels[::-1])
        yes, no = (pl.lit(level, dtype) for level in self.levels)
        for name in self.columns:
            yield pl.when(number(name) == 1).then(yes).when(number(name) != 1).then(no).alias(name)


@saved_as("step.factor2string")
@attrs.frozen(kw_only=True)
class Factor2string(Step):
    accepts = ("nominal",)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedFactor2string(columns)


@saved_as("fitted.factor2string")
@attrs.frozen
class FittedFactor2string(FittedStep):
    keeps_labels = True

    columns: list[str]

    def expressions(self) -> Iterator[pl.Expr]:
        return (col(name).cast(pl.String) for name in self.columns)


@saved_as("step.ordinalscore")
@attrs.frozen(kw_only=True)
class Ordinalscore(Step):
    accepts = ("nominal",)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if unordered := [name for name in columns if not isinstance(data.schema[name], pl.Enum)]:
            raise DataError(
                f"The levels of {format_list(unordered)} have no declared order. "
                "Give them one with factor() or step_string2factor(levels=)."
            )
        return FittedOrdinalscore({name: data.levels(name) for name in columns})


@saved_as("fitted.ordinalscore")
@attrs.frozen
class FittedOrdinalscore(FittedStep):
    levels: dict[str, list[str]]

    def expressions(self) -> Iterator[pl.Expr]:
        for name, levels in self.levels.items():
            yield as_enum(name, levels).to_physical().cast(pl.Int64) + 1

    def known_levels(self) -> Mapping[str, Sequence[str]]:
        return self.levels


@saved_as("step.rename")
@attrs.frozen(kw_only=True)
class Rename(Step):
    names: dict[str, str]  # the old name of each new one

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        if others := [name for name in columns if data.roles[name] != PREDICTOR]:
            raise ArgumentError(
                f"Only predictors can be renamed, so rename {format_list(others)} in the data."
            )
        check_new_names(data, self.names)
        fitted = FittedRename(self.names)
        new = fitted.new_names
        return fitted, attrs.evolve(
            data.with_frame(data.frame.rename(new)),
            all_rows=None if data.all_rows is None else self._renamed(data.all_rows, new),
            reserved=frozenset((new.get(name, name), level) for name, level in data.reserved),
        )

    def _renamed(self, earlier: pl.DataFrame, new: dict[str, str]) -> pl.DataFrame:
        """Earlier rows may have a column, since removed, whose name is now taken."""
        return pl.DataFrame([c.alias(new.get(c.name, c.name)) for c in earlier if c.name not in self.names])

    def describe(self) -> str:
        return call_text(self.title, **self.names)

    def tidy(self) -> pl.DataFrame:
        return pl.DataFrame(FittedRename(self.names).tidy(), {"terms": pl.String, "value": pl.String})


@saved_as("fitted.rename")
@attrs.frozen
class FittedRename(FittedStep):
    keeps_labels = True

    names: dict[str, str]

    @property
    def new_names(self) -> dict[str, str]:
        return {old: new for new, old in self.names.items()}

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.rename(self.new_names)

    def lineage(self) -> Mapping[str, list[str]]:
        return {new: [old] for new, old in self.names.items()}

    def tidy(self) -> dict[str, Any]:
        return {"terms": list(self.names), "value": list(self.names.values())}
