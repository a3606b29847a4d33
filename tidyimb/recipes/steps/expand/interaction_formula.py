"""A formula in which selectors may stand for columns, such as "~ starts_with('x'):age"."""

import inspect
from collections.abc import Callable
from typing import Any, Self, cast

import attrs

from tidyimb import selectors
from tidyimb.core.checks import check_type
from tidyimb.core.errors import ArgumentError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import suggestion
from tidyimb.data.schema import Schema
from tidyimb.data.training import PREDICTOR, Roles
from tidyimb.formula import Formula
from tidyimb.formula.syntax import Call, Constant, Flag, Name, Negative, Node, Operation, columns_in, parse
from tidyimb.selectors import Selector, as_selector

_FUNCTIONS: tuple[Callable[..., Selector], ...] = (
    selectors.all_predictors,
    selectors.all_outcomes,
    selectors.all_numeric,
    selectors.all_numeric_predictors,
    selectors.all_nominal,
    selectors.all_nominal_predictors,
    selectors.all_logical_predictors,
    selectors.has_role,
    selectors.starts_with,
    selectors.ends_with,
    selectors.contains,
    selectors.matches,
    selectors.col_range,
    selectors.all_of,
    selectors.everything,
)
_SELECTORS = {function.__name__: function for function in _FUNCTIONS}
_NO_TERMS = Constant(1.0)  # the intercept, which takes no part in interactions


@saved_as("selector.interactions")
@attrs.frozen(repr=False)
class InteractionFormula(Selector):
    """As a selector, it chooses the columns that take part in an interaction."""

    right: Node

    @classmethod
    def parse(cls, text: str) -> Self:
        check_type("terms", text, str, 'a formula as text, such as "~ a:b"')
        left, right = parse(text)
        if left is not None:
            raise ArgumentError(f'`terms` takes nothing before the "~", but has {left}.')
        # Expanding now reports a wrong selector or operator where the formula is written.
        trial = _substituted(right, lambda selector: [])
        Formula(None, trial).terms(list(columns_in(trial)))
        return cls(right)

    def interactions(self, schema: Schema, roles: Roles) -> list[list[str]]:
        """The columns of each term that has more than one, in R's order. `.` stands for the predictors."""
        right = _substituted(self.right, lambda selector: selector.resolve(schema, roles))
        others = [name for name in schema if roles[name] != PREDICTOR]
        terms = Formula(None, right).terms(list(schema), others).terms
        return [[cast(Name, variable).name for variable in term] for term in terms if len(term) > 1]

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        return list(dict.fromkeys(name for term in self.interactions(schema, roles) for name in term))

    def __str__(self) -> str:
        return f"~ {self.right}"

    def __repr__(self) -> str:
        return repr(str(self))


def _substituted(node: Node, resolve: Callable[[Selector], list[str]]) -> Node:
    """The same tree, with the sum of its columns in the place of each selector."""
    match node:
        case Call("", (inner,)):
            return Call("", (_substituted(inner, resolve),))
        case Call():
            names = resolve(as_selector(_selector_argument(node)))
            return Operation(_NO_TERMS, tuple(("+", Name(name)) for name in names))
        case Negative(operand):
            return Negative(_substituted(operand, resolve))
        case Operation(first, rest):
            others = tuple((sign, _substituted(operand, resolve)) for sign, operand in rest)
            return Operation(_substituted(first, resolve), others)
    return node


def _selector_argument(node: Node) -> Any:
    """A selector or one of its arguments, as Python would have it."""
    match node:
        case Name(text) | Constant(str(text)):
            return text
        case Flag():
            return node.value
        case Negative(operand):
            return -as_selector(_selector_argument(operand))
        case Operation(Name(first), ((":", Name(last)),)):
            return selectors.col_range(first, last)
        case Call("c", arguments):
            return [_selector_argument(argument) for argument in arguments]
        case Call(function) if function in _SELECTORS:
            pairs = list(zip(node.keywords, map(_selector_argument, node.arguments), strict=True))
            positional = [value for key, value in pairs if not key]
            keywords = {key.replace(".", "_"): value for key, value in pairs if key}
            try:
                inspect.signature(_SELECTORS[function]).bind(*positional, **keywords)
            except TypeError as error:
                raise ArgumentError(f"Cannot read {node}: {error}.") from None
            return _SELECTORS[function](*positional, **keywords)
        case Call(function):
            raise ArgumentError(
                f"{function}() is not a selector; to transform a column, use an earlier step. "
                f"{suggestion(function, _SELECTORS)}"
            )
    raise ArgumentError(f"{node} has no meaning inside a selector.")
