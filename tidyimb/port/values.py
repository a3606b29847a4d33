"""What an R expression becomes: Python code, and the kind of thing that it gives."""

import ast
import keyword
import math
from collections.abc import Iterable
from enum import Enum
from typing import Any, Literal

import attrs


class Untranslatable(Exception):
    """There is no faithful Python for this. The message says why."""


class Kind(Enum):
    SCALAR = "a single value"
    NULL = "NULL"
    VECTOR = "a vector"  # as a Python list
    SERIES = "a column's values"  # as a Polars Series
    COLUMN = "a column"  # as a Polars expression
    LIST = "a list"
    DICT = "a named list"
    FRAME = "a data frame"
    TABLE = "a table for display"
    FORMULA = "a formula"
    PLOT = "a plot"
    LAYER = "a part of a plot"
    FUNCTION = "a function"
    METRIC = "a metric"
    OBJECT = "a tidymodels object"
    NOTHING = "a call without a value"
    UNKNOWN = "an unknown value"  # such as the result of a line that was not translated


Element = Literal["number", "text", "logical", None]


@attrs.frozen
class Value:
    code: str  # parenthesised, so that it can stand anywhere; the needless pairs are removed at the end
    kind: Kind = Kind.UNKNOWN
    element: Element = None
    groups: tuple[str, ...] = ()  # Polars frames have none, so each verb is told them
    detail: Any = None  # an object's class, a function's definition, a list's item, or a plot's jitters
    model: str = ""  # the function that made a model specification
    is_position: bool = False  # known to be 1 or more, so that x[i] is x[i - 1]
    never_na: bool = False  # known to hold no NA
    is_integer: bool = False  # known to be stored in R as an integer, which it never writes as 1e+05

    def with_code(self, code: str) -> "Value":
        return attrs.evolve(self, code=code)

    def same_kind(self, other: "Value") -> bool:
        return (self.kind, self.groups) == (other.kind, other.groups)

    def merge(self, other: "Value") -> "Value":
        """This value, with only those facts that hold for the other too."""
        return attrs.evolve(
            self,
            element=self.element if self.element == other.element else None,
            is_position=self.is_position and other.is_position,
            never_na=self.never_na and other.never_na,
            is_integer=self.is_integer and other.is_integer,
        )

    def widen(self) -> "Value":
        """This value with only its type known, for a variable that may be assigned again."""
        return self.merge(Value("", element=self.element))

    @property
    def literal(self) -> Any:
        """The value itself if the code spells it out, and otherwise None."""
        try:
            return ast.literal_eval(self.code)
        except (ValueError, TypeError, SyntaxError):
            return None


def constant(value: object) -> Value:
    if value is None:
        return Value("None", Kind.NULL)
    if isinstance(value, complex):
        raise Untranslatable("Polars has no complex numbers")
    if isinstance(value, float) and math.isnan(value):  # it is missing in R, and not in Polars
        return Value("None", Kind.SCALAR)
    if isinstance(value, float) and not math.isfinite(value):
        return Value(f"float('{value}')", Kind.SCALAR, "number")
    element: Element = (
        "logical" if isinstance(value, bool) else "text" if isinstance(value, str) else "number"
    )
    is_position = type(value) is int and value > 0
    return Value(repr(value), Kind.SCALAR, element, is_position=is_position, never_na=True)


def integers(code: str, kind: Kind = Kind.SCALAR, is_position: bool = False) -> Value:
    """Counts or positions."""
    return Value(code, kind, "number", is_position=is_position, never_na=True, is_integer=True)


def frame(code: str, groups: Iterable[str] = ()) -> Value:
    return Value(code, Kind.FRAME, groups=tuple(groups))


def keywords(named: dict[str, str]) -> list[str]:
    """Keyword arguments. Names that Python does not allow go through a dict."""
    if all(name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in named):
        return [f"{name}={code}" for name, code in named.items()]
    return [f"**{mapping(named)}"]


def mapping(named: dict[str, str]) -> str:
    return "{" + commas(f"{name!r}: {code}" for name, code in named.items()) + "}"


def commas(*parts: Iterable[str]) -> str:
    return ", ".join(code for part in parts for code in part)


def quoted(names: Iterable[str]) -> str:
    return commas(map(repr, names))


def column_code(name: str) -> str:
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return f"cs.by_name({name!r}).as_expr()" if is_pattern else f"pl.col({name!r})"
