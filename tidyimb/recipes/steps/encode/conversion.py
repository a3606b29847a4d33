"""Steps that turn levels into numbers, and numbers or text into levels."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, check_type
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, suggestion
from tidyimb.data.frames import col, kind_of, number, values_of, with_columns
from tidyimb.data.levels import label_of, new_levels
from tidyimb.data.training import TrainingData
from tidyimb.formula.functions import evaluate, to_expression
from tidyimb.formula.syntax import Node, columns_in, parse
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.encode.levels import FittedLevels
from tidyimb.recipes.steps.encode.nominal import as_enum
from tidyimb.selectors import Columns, all_nominal_predictors, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_integer(
    self: "Recipe",
    *columns: Columns,
    strict: bool = True,
    zero_based: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace the values of columns by 1, 2 and so on, in the order of their levels.

    It gives a tree one column where :meth:`step_dummy` would give many, but a linear model would read the codes as
    amounts. Numbers, Booleans and dates are numbered in ascending order. A new value gets 0, and a missing one
    stays missing. For levels with a true order, see :meth:`step_ordinalscore`.

    Args:
        columns: The columns to number. By default, the nominal predictors.
        strict: Give integers. False gives floats.
        zero_based: Start at 0, and give a new value the number after the last.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and each one's
        key in `value`, as a list of `value` and `integer`.

    >>> trained = ti.recipe("~ home", pl.DataFrame({"home": ["own", "rent"]})).step_integer().prep()
    >>> trained.bake(pl.DataFrame({"home": ["rent", "own", "boat"]}))["home"].to_list()
    [2, 1, 0]
    """
    return self.add_step(
        Integer(
            columns=columns or all_nominal_predictors(),
            strict=strict,
            zero_based=zero_based,
            skip=skip,
            id=id,
        )
    )


def step_num2factor(
    self: "Recipe",
    *columns: Columns,
    transform: str = "x",
    levels: Iterable[str],
    ordered: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Turn the codes 1, 2 and so on into a `pl.Enum` of `levels`.

    Use it for categories that are stored as numbers. Fractions are cut off. A number without a level is an error in
    training, and becomes null in new data, with a warning. For 0/1 columns there is also :meth:`step_bin2factor`.

    Args:
        columns: The columns of codes. By default, the numeric predictors.
        transform: Arithmetic on `x`, written as in a formula, that gives codes from 1, such as `"x + 1"` for a 0/1
            column.
        levels: The level for each code, in order.
        ordered: Must be False. For R's coding of an ordered factor, pass `contrasts="contr.poly"` to
            :meth:`step_dummy`.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and `ordered`.

    >>> rec = ti.recipe("~ risk", pl.DataFrame({"risk": [3, 1]})).step_num2factor(levels=["low", "medium", "high"])
    >>> rec.prep().juice()["risk"].to_list()
    ['high', 'low']
    """
    _refuse_ordered(ordered)
    step = Num2factor(
        columns=columns or all_numeric_predictors(),
        transform=transform,
        levels=_as_levels(levels),
        skip=skip,
        id=id,
    )
    return self.add_step(step)


def step_string2factor(
    self: "Recipe",
    *columns: Columns,
    levels: Iterable[str] | None = None,
    ordered: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Turn text into a `pl.Enum`, which is R's factor.

    Other steps take text as it is, so use this one to declare the levels or their order, as
    :meth:`step_ordinalscore` needs. A value outside the levels is an error in training, and becomes null in new
    data, with a warning. :meth:`step_factor2string` is the reverse.

    Args:
        columns: The columns to convert. By default, the nominal predictors.
        levels: The levels, in order. By default, those of the training rows.
        ordered: Must be False. For R's coding of an ordered factor, pass `contrasts="contr.poly"` to
            :meth:`step_dummy`.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and `ordered`.

    >>> rec = ti.recipe("~ risk", pl.DataFrame({"risk": ["high", "low"]}))
    >>> rec.step_string2factor(levels=["low", "medium", "high"]).prep().juice()["risk"].dtype
    Enum(categories=['low', 'medium', 'high'])
    """
    _refuse_ordered(ordered)
    declared = None if levels is None else _as_levels(levels)
    return self.add_step(
        String2factor(columns=columns or all_nominal_predictors(), levels=declared, skip=skip, id=id)
    )


def _refuse_ordered(ordered: bool) -> None:
    FLAG.check("ordered", ordered)
    if ordered:
        raise ArgumentError(
            'Polars cannot mark levels as ordered. Leave `ordered` out, and pass contrasts="contr.poly" to '
            "step_dummy() for R's coding of an ordered factor."
        )


def _as_levels(levels: Iterable[str]) -> list[str]:
    if isinstance(levels, str | set) or not isinstance(levels, Iterable):
        raise ArgumentError(f"`levels` must be a list, not {levels!r}.")
    labels = [label_of(level) for level in levels]
    if not labels or len(set(labels)) < len(labels):
        raise ArgumentError(f"`levels` must name each level once, but is [{format_list(labels)}].")
    return labels


def _unordered(columns: list[str]) -> dict[str, list[Any]]:
    return {"terms": columns, "ordered": [False] * len(columns)}


@saved_as("step.integer")
@attrs.frozen(kw_only=True)
class Integer(Step):
    accepts = ("nominal", "numeric", "logical", "date")

    strict: bool = attrs.field(validator=FLAG)
    zero_based: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        labels, numbers = {}, {}
        for name in columns:
            values = data.values(name)
            if kind_of(values.dtype) == "nominal":
                labels[name] = data.levels(name)
                continue
            distinct = values.unique().drop_nulls().sort()
            labels[name] = [label_of(value) for value in distinct]
            is_whole = values.dtype.is_integer() or not values.dtype.is_numeric()
            numbers[name] = distinct.cast(pl.Int128 if is_whole else pl.Float64).to_list()
        if empty := [name for name in columns if not labels[name]]:
            raise DataError(f"Column {empty[0]!r} has no values at all. Leave it out.")
        return FittedInteger(labels, numbers, 0 if self.zero_based else 1, self.strict)


@saved_as("fitted.integer")
@attrs.frozen
class FittedInteger(FittedStep):
    labels: dict[str, list[str]]
    numbers: dict[str, list[float]]  # what the labels stand for, in columns that are not nominal
    first: int
    strict: bool

    def expressions(self) -> Iterator[pl.Expr]:
        for name, labels in self.labels.items():
            known = self.numbers.get(name)
            codes = _position(name, known) if known else as_enum(name, labels).to_physical()
            numbered = (codes.cast(pl.Int64) + self.first).fill_null(0 if self.first else len(labels))
            yield (
                pl.when(col(name).is_not_null()).then(numbered).cast(pl.Int64 if self.strict else pl.Float64)
            )

    def seen_levels(self) -> dict[str, list[str]]:
        return self.labels

    def tidy(self) -> dict[str, Any]:
        keys = [
            [{"value": label, "integer": code} for code, label in enumerate(labels, self.first)]
            for labels in self.labels.values()
        ]
        return {"terms": list(self.labels), "value": keys}


def _position(name: str, known: list[float]) -> pl.Expr:
    values = number(name)
    if isinstance(known[0], int):
        # As floats, large integers would run together. The column may still arrive as floats.
        values = pl.when(values == values.floor()).then(col(name).cast(pl.Int128, strict=False))
    old = pl.Series(known, dtype=pl.Int128 if isinstance(known[0], int) else pl.Float64)
    return values.replace_strict(old, range(len(known)), default=None)


@saved_as("step.num2factor")
@attrs.frozen(kw_only=True)
class Num2factor(Step):
    accepts = ("numeric",)

    transform: str
    levels: list[str]

    def __attrs_post_init__(self) -> None:
        check_type("transform", self.transform, str, 'text such as "x + 1"')
        node = _parsed(self.transform)
        if set(columns_in(node)) != {"x"}:
            raise ArgumentError(f'`transform` must use x alone, as in "x + 1", not {self.transform!r}.')
        to_expression(node)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        fitted = FittedNum2factor(columns, self.transform, self.levels)
        for name in columns:
            if lost := fitted.convert(data.values(name).unique())[1]:
                raise DataError(
                    f"Column {name!r} holds {format_list(lost)}, but `levels` covers 1 to {len(self.levels)}. "
                    'Add levels, or shift the numbers, as with transform="x + 1".'
                )
        return fitted


def _parsed(transform: str) -> Node:
    return parse(f"~ {transform}")[1]


@saved_as("fitted.num2factor")
@attrs.frozen
class FittedNum2factor(FittedStep):
    columns: list[str]
    transform: str
    levels: list[str]

    def convert(self, values: pl.Series) -> tuple[pl.Series, list[float]]:
        """The levels, and the values that have none."""
        numbers = evaluate(_parsed(self.transform), values.to_frame("x")).cast(pl.Int64, strict=False)
        codes = numbers.set(~numbers.is_between(1, len(self.levels)), None) - 1
        lost = values.filter(codes.is_null()).drop_nulls().unique().sort().to_list()
        return pl.Series(self.levels, dtype=pl.Enum(self.levels)).gather(codes), lost

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        def converted(name: str) -> pl.Series:
            levels, lost = self.convert(values_of(frame, name))
            if lost:
                warn(f"Numbers without a level became null: {name!r} holds {format_list(lost)}.")
            return levels.alias(name)

        return with_columns(frame, map(converted, self.columns))

    def tidy(self) -> dict[str, Any]:
        return _unordered(self.columns)


@saved_as("step.string2factor")
@attrs.frozen(kw_only=True)
class String2factor(Step):
    accepts = ("nominal",)

    levels: list[str] | None

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        levels = {name: self.levels or data.levels(name) for name in columns}
        for name in columns if self.levels else ():
            if unknown := new_levels(data.values(name), levels[name]):
                raise DataError(
                    f"Column {name!r} has values outside `levels`: {format_list(unknown)}. "
                    + suggestion(unknown[0], levels[name])
                )
        return FittedLevels(levels, _unordered(columns))
