"""Selectors: ways to name columns that are resolved only when a step is trained."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeAlias

import attrs
import polars as pl
import polars.selectors as cs

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import Kind, has_time_of_day, require_columns
from tidyimb.data.schema import Schema
from tidyimb.data.training import OUTCOME, PREDICTOR, TIME, Roles

Columns: TypeAlias = "str | Selector | pl.Expr | Sequence[Columns]"


class Selector:
    """A choice of columns. Combine choices with `|`, `&` and `-`, and invert one with `~` or a leading `-`.

    Wherever a selector is accepted, so are column names, lists of them, and Polars' own selectors.

    >>> chosen = ti.all_numeric_predictors() - ti.starts_with("Op")
    >>> ti.recipe("Survival ~ .").step_center(chosen).prep(ti.datasets.haberman()).tidy(1)["terms"].to_list()
    ['Age', 'AxNodes']
    """

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        """The names of the chosen columns. A step calls this when it is trained.

        Args:
            schema: The Polars type of each column, by name.
            roles: The role of each column, by name.

        >>> ti.all_numeric_predictors().resolve({"age": pl.Int64, "y": pl.Int64}, {"age": "predictor", "y": "outcome"})
        ['age']
        """
        raise NotImplementedError

    def __or__(self, other: Columns) -> "Selector":
        return _Combined(self, "|", as_selector(other))

    def __ror__(self, other: Columns) -> "Selector":
        return as_selector(other) | self

    def __and__(self, other: Columns) -> "Selector":
        return _Combined(self, "&", as_selector(other))

    def __sub__(self, other: Columns) -> "Selector":
        return _Combined(self, "-", as_selector(other))

    def __invert__(self) -> "Selector":
        return _Not(self, subtracts=False)

    def __neg__(self) -> "Selector":
        return _Not(self, subtracts=True)


@saved_as("selector.name")
@attrs.frozen(repr=False)
class _Name(Selector):
    name: str

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        if self.name not in schema:
            require_columns(schema, [self.name])
        return [self.name]

    def __repr__(self) -> str:
        return repr(self.name)


@saved_as("selector.having")
@attrs.frozen(repr=False)
class _Having(Selector):
    text: str
    role: str | None = None
    kind: Kind | Literal["datetime"] | None = None
    pattern: re.Pattern[str] | None = None

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        # The column that orders the rows is no predictor, but its weekday and its hour are.
        wanted = (
            (PREDICTOR, TIME)
            if self.role == PREDICTOR and self.kind in ("date", "datetime")
            else (self.role,)
        )
        return [
            name
            for name, dtype in schema.items()
            if (self.role is None or roles.get(name) in wanted)
            and (
                has_time_of_day(dtype)
                if self.kind == "datetime"
                else self.kind in (None, predictor_kind(dtype))
            )
            and (self.pattern is None or self.pattern.search(name))
        ]

    def __repr__(self) -> str:
        return self.text


@saved_as("selector.range")
@attrs.frozen(repr=False)
class _Range(Selector):
    first: str
    last: str

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        require_columns(schema, [self.first, self.last])
        names = list(schema)
        start, end = names.index(self.first), names.index(self.last)
        return names[start : end + 1] if start <= end else names[end : start + 1][::-1]

    def __repr__(self) -> str:
        return call_text("col_range", self.first, self.last)


@attrs.frozen(repr=False, eq=False)
class _FromPolars(Selector):
    selector: pl.Expr

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        try:
            return list(cs.expand_selector(schema, self.selector, strict=False))
        except pl.exceptions.ColumnNotFoundError as error:
            raise DataError(f"{self} asks for a column that the data do not have.") from error

    def __repr__(self) -> str:
        return str(self.selector)


@saved_as("selector.not")
@attrs.frozen(repr=False)
class _Not(Selector):
    inner: Selector
    subtracts: bool  # in a list, R's `-x` removes from what came before, while `!x` adds the rest

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        return _excluding(schema, self.inner.resolve(schema, roles))

    def __repr__(self) -> str:
        return f"{'-' if self.subtracts else '~'}{self.inner!r}"


@saved_as("selector.combined")
@attrs.frozen(repr=False)
class _Combined(Selector):
    left: Selector
    operator: Literal["|", "&", "-"]
    right: Selector

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        left, right = self.left.resolve(schema, roles), self.right.resolve(schema, roles)
        if self.operator == "|":
            return list(dict.fromkeys(left + right))
        return _excluding(left, right if self.operator == "-" else _excluding(left, right))

    def __repr__(self) -> str:
        return f"({self.left!r} {self.operator} {self.right!r})"


@saved_as("selector.list")
@attrs.frozen(repr=False)
class _List(Selector):
    items: tuple[Selector, ...]

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        chosen: dict[str, None] = {}
        for position, item in enumerate(self.items):
            if position and isinstance(item, _Not) and item.subtracts:
                for name in item.inner.resolve(schema, roles):
                    chosen.pop(name, None)
            else:
                chosen |= dict.fromkeys(item.resolve(schema, roles))
        return list(chosen)

    def __repr__(self) -> str:
        return ", ".join(map(repr, self.items)) if self.items else "[]"


def _excluding(names: Iterable[str], unwanted: Iterable[str]) -> list[str]:
    excluded = set(unwanted)
    return [name for name in names if name not in excluded]


def as_selector(columns: Columns) -> Selector:
    if isinstance(columns, Selector):
        return columns
    if isinstance(columns, str):
        return _Name(columns)
    if isinstance(columns, pl.Expr) and columns.meta.is_column_selection():
        return _FromPolars(columns)
    if isinstance(columns, list | tuple):
        items = tuple(as_selector(item) for item in columns)
        return items[0] if len(items) == 1 else _List(items)
    hint = (
        f"Did you mean {columns.__name__}()?"
        if inspect.isfunction(columns)
        else "Pass other arguments by keyword."
    )
    raise ArgumentError(f"Columns are chosen by name or with a selector, not with {columns!r}. {hint}")


def terms_of(selector: Selector) -> list[str]:
    """The parts of a selection as text, for `tidy` of a step that is not yet trained."""
    items = selector.items if isinstance(selector, _List) else (selector,)
    return [item.name if isinstance(item, _Name) else repr(item) for item in items]


def named_columns(selector: Selector) -> set[str]:
    """The columns that a selection asks for by name."""
    if isinstance(selector, _List):
        return {name for item in selector.items for name in named_columns(item)}
    return {selector.name} if isinstance(selector, _Name) else set()


def everything() -> Selector:
    """Every column.

    That includes the outcome, which most steps should leave alone: see :func:`all_predictors`.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": [1]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.everything()).columns
    ['age', 'sex', 'smokes', 'y']
    """
    return _Having("everything()")


def all_of(*columns: Columns) -> Selector:
    """These columns, as a selector that can be combined or inverted: R's `-age` is `-all_of("age")`.

    A column that does not exist is an error, which it is not for :func:`any_of`.

    Args:
        columns: Names, lists of names or selectors.

    >>> ti.recipe("Survival ~ .").prep(ti.datasets.haberman()).juice(-ti.all_of("Age", "OpYear")).columns
    ['AxNodes', 'Survival']
    """
    return as_selector(columns)


def all_predictors() -> Selector:
    """The predictors.

    As with every selector, the columns are chosen when a step is trained, so those that earlier steps made count.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": [1]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_predictors()).columns
    ['age', 'sex', 'smokes']
    """
    return _Having("all_predictors()", role=PREDICTOR)


def all_outcomes() -> Selector:
    """The outcomes.

    They are the columns on the left of the recipe's formula. Samplers select them by default.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": [1]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_outcomes()).columns
    ['y']
    """
    return _Having("all_outcomes()", role=OUTCOME)


def all_numeric() -> Selector:
    """Integer, float, decimal and Duration columns, whatever their role.

    That includes an outcome coded as 0 and 1, so :func:`all_numeric_predictors` is usually the better choice.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": [1]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_numeric()).columns
    ['age', 'y']
    """
    return _Having("all_numeric()", kind="numeric")


def all_numeric_predictors() -> Selector:
    """Integer, float, decimal and Duration predictors.

    After :meth:`Recipe.step_dummy`, that includes the dummy columns. As in R, Booleans are not numeric.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": [1]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_numeric_predictors()).columns
    ['age']
    """
    return _Having("all_numeric_predictors()", role=PREDICTOR, kind="numeric")


def all_nominal() -> Selector:
    """String, Enum and Categorical columns, whatever their role.

    That includes an outcome of classes, so :func:`all_nominal_predictors` is usually the better choice.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": ["ill"]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_nominal()).columns
    ['sex', 'y']
    """
    return _Having("all_nominal()", kind="nominal")


def all_nominal_predictors() -> Selector:
    """String, Enum and Categorical predictors. As in R, Booleans are neither nominal nor numeric.

    :func:`all_logical_predictors` selects the Booleans.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": ["ill"]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_nominal_predictors()).columns
    ['sex']
    """
    return _Having("all_nominal_predictors()", role=PREDICTOR, kind="nominal")


def all_factor() -> Selector:
    """The same as `all_nominal`, since R's recipes turn text into factors.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": ["ill"]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_factor()).columns
    ['sex', 'y']
    """
    return _Having("all_factor()", kind="nominal")


def all_factor_predictors() -> Selector:
    """The same as `all_nominal_predictors`.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": ["ill"]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_factor_predictors()).columns
    ['sex']
    """
    return _Having("all_factor_predictors()", role=PREDICTOR, kind="nominal")


def all_logical() -> Selector:
    """Boolean columns, whatever their role.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": [False]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_logical()).columns
    ['smokes', 'y']
    """
    return _Having("all_logical()", kind="logical")


def all_logical_predictors() -> Selector:
    """Boolean predictors.

    >>> rows = pl.DataFrame({"age": [61], "sex": ["F"], "smokes": [True], "y": [False]})
    >>> ti.recipe("y ~ .", rows).prep().juice(ti.all_logical_predictors()).columns
    ['smokes']
    """
    return _Having("all_logical_predictors()", role=PREDICTOR, kind="logical")


def all_date() -> Selector:
    """Date and Datetime columns, whatever their role.

    >>> from datetime import date
    >>> ti.recipe("y ~ .", pl.DataFrame({"day": [date(2024, 3, 1)], "y": 1})).prep().juice(ti.all_date()).columns
    ['day']
    """
    return _Having("all_date()", kind="date")


def all_date_predictors() -> Selector:
    """Date and Datetime predictors, and such a column with the role "time".

    >>> from datetime import date
    >>> rec = ti.recipe("y ~ .", pl.DataFrame({"day": [date(2024, 3, 1)], "y": 1}))
    >>> rec.step_rm(ti.all_date_predictors()).prep().juice().columns
    ['y']
    """
    return _Having("all_date_predictors()", role=PREDICTOR, kind="date")


def all_datetime() -> Selector:
    """Datetime and Time columns, whatever their role.

    >>> from datetime import time
    >>> ti.recipe("y ~ .", pl.DataFrame({"at": [time(9)], "y": 1})).prep().juice(ti.all_datetime()).columns
    ['at']
    """
    return _Having("all_datetime()", kind="datetime")


def all_datetime_predictors() -> Selector:
    """Datetime and Time predictors, and such a column with the role "time".

    >>> from datetime import time
    >>> rec = ti.recipe("y ~ .", pl.DataFrame({"at": [time(9)], "y": 1}))
    >>> rec.step_rm(ti.all_datetime_predictors()).prep().juice().columns
    ['y']
    """
    return _Having("all_datetime_predictors()", role=PREDICTOR, kind="datetime")


@public
def any_of(names: str | Sequence[str]) -> Selector:
    """Those of these columns that exist.

    Use it in place of :func:`all_of` when an earlier step, such as :meth:`Recipe.step_zv`, may have removed some.

    Args:
        names: A name or a list of names.

    >>> ti.recipe("Survival ~ .").prep(ti.datasets.haberman()).juice(ti.any_of(["Age", "Height"])).columns
    ['Age']
    """
    return _matching("any_of", names, False, lambda text: rf"\A{re.escape(text)}\Z")


@public
def has_role(match: str = PREDICTOR) -> Selector:
    """The columns that have this role.

    Args:
        match: A role, such as "predictor", "outcome" or one that was given with :meth:`Recipe.update_role`.

    >>> rec = ti.recipe("Survival ~ .").update_role("OpYear", new_role="context")
    >>> rec.prep(ti.datasets.haberman()).juice(ti.has_role("context")).columns
    ['OpYear']
    """
    check_type("match", match, str, "the name of a role")
    return _Having(call_text("has_role", match), role=match)


@public
def starts_with(match: str | Sequence[str], ignore_case: bool = True) -> Selector:
    """Columns whose name starts with this text, or with any in a list. As in R, case is ignored.

    Args:
        match: The text to find at the start of a name, or a list of such texts.
        ignore_case: Whether capitals and small letters count as the same, as they do in R.

    >>> ti.recipe("Survival ~ .").prep(ti.datasets.haberman()).juice(ti.starts_with("a")).columns
    ['Age', 'AxNodes']
    """
    return _matching("starts_with", match, ignore_case, lambda text: "^" + re.escape(text))


@public
def ends_with(match: str | Sequence[str], ignore_case: bool = True) -> Selector:
    """Columns whose name ends with this text, or with any in a list.

    Args:
        match: The text to find at the end of a name, or a list of such texts.
        ignore_case: Whether capitals and small letters count as the same, as they do in R.

    >>> ti.recipe("Survival ~ .").prep(ti.datasets.haberman()).juice(ti.ends_with("year")).columns
    ['OpYear']
    """
    return _matching("ends_with", match, ignore_case, lambda text: re.escape(text) + r"\Z")


@public
def contains(match: str | Sequence[str], ignore_case: bool = True) -> Selector:
    """Columns whose name contains this text, or any in a list.

    Args:
        match: The text to find anywhere in a name, or a list of such texts. For a pattern, use :func:`matches`.
        ignore_case: Whether capitals and small letters count as the same, as they do in R.

    >>> ti.recipe("Survival ~ .").prep(ti.datasets.haberman()).juice(ti.contains("node")).columns
    ['AxNodes']
    """
    return _matching("contains", match, ignore_case, re.escape)


@public
def matches(match: str | Sequence[str], ignore_case: bool = True) -> Selector:
    """Columns whose name matches this regular expression, or any in a list.

    Args:
        match: A regular expression of Python's `re`, which may match any part of a name, or a list of them.
        ignore_case: Whether capitals and small letters count as the same, as they do in R.

    >>> ti.recipe("Survival ~ .").prep(ti.datasets.haberman()).juice(ti.matches("^(age|op)")).columns
    ['Age', 'OpYear']
    """
    return _matching("matches", match, ignore_case, str)


@public
def col_range(first: str, last: str) -> Selector:
    """The columns from `first` to `last`, both included: R's `first:last`.

    Args:
        first: The name of the first column.
        last: The name of the last. If it stands before `first` in the data, the columns come in reverse.

    >>> ti.recipe("Survival ~ .").prep(ti.datasets.haberman()).juice(ti.col_range("Age", "AxNodes")).columns
    ['Age', 'OpYear', 'AxNodes']
    """
    return _Range(first, last)


def _matching(
    name: str, match: str | Sequence[str], ignore_case: bool, as_pattern: Callable[[str], str]
) -> Selector:
    if isinstance(match, list | tuple):
        return _List(tuple(_matching(name, text, ignore_case, as_pattern) for text in match))
    check_type("match", match, str, "text")
    check_type("ignore_case", ignore_case, bool, "True or False (several texts go in a list)")
    try:
        pattern = re.compile(as_pattern(str(match)), re.IGNORECASE if ignore_case else 0)
    except re.error as error:
        raise ArgumentError(f"{match!r} is not a valid regular expression: {error}.") from error
    return _Having(call_text(name, match), pattern=pattern)
