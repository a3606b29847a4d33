"""The fixed list of functions and operators that a formula's variables may use."""

import operator
from collections.abc import Callable, Iterator

import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import suggestion
from tidyimb.data.durations import with_days
from tidyimb.data.frames import col, kind_of, values_of
from tidyimb.formula.syntax import Call, Constant, Name, Negative, Node, Operation, columns_in, operands

# These learn from the training rows, so bases.py computes them. Each has an example of its use.
BASIS_EXAMPLES = {"poly": "poly(x, 2, raw = TRUE)", "scale": "scale(x, center = TRUE, scale = FALSE)"}

_FACTOR = ("factor", "as.factor")
_FUNCTIONS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "log": pl.Expr.log,
    "log2": lambda x: x.log(2),
    "log10": pl.Expr.log10,
    "log1p": pl.Expr.log1p,
    "exp": pl.Expr.exp,
    "sqrt": pl.Expr.sqrt,
    "abs": pl.Expr.abs,
    "sin": pl.Expr.sin,
    "cos": pl.Expr.cos,
}
_IDENTITY = ("", "I", *_FACTOR)
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}
_COMPARISONS = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def is_factor(node: Node) -> bool:
    return isinstance(node, Call) and node.function in _FACTOR


def compared_labels(node: Node) -> Iterator[tuple[str, str]]:
    """Each column that is compared with some text, and that text."""
    match node:
        case Operation(Name(name), ((_, Constant(str(text))),)) | Operation(
            Constant(str(text)), ((_, Name(name)),)
        ):
            yield name, text
        case _:
            for operand in operands(node):
                yield from compared_labels(operand)


def evaluate(node: Node, frame: pl.DataFrame) -> pl.Series:
    if isinstance(node, Name):
        return values_of(frame, node.name)
    if not (isinstance(node, Call) and is_factor(node) and isinstance(node.arguments[0], Name)):
        frame = with_days(frame, columns_in(node))
    try:
        values = frame.select(to_expression(node, frame.schema).alias("values")).to_series()
    except pl.exceptions.PolarsError as error:
        types = ", ".join(f"{name!r} is {frame.schema[name]}" for name in columns_in(node))
        raise DataError(f"Cannot compute {node}, where {types}.") from error
    return values.fill_nan(None) if values.dtype.is_float() else values


def to_expression(node: Node, schema: pl.Schema | None = None) -> pl.Expr:
    """Without a schema, this only checks that the functions and operators are known."""

    def as_number(operand: Node) -> pl.Expr:
        if (
            schema
            and isinstance(operand, Name)
            and kind_of(schema[operand.name]) not in ("numeric", "logical")
        ):
            raise DataError(f"{node} needs numbers, but {operand.name!r} is {schema[operand.name]}.")
        return to_expression(operand, schema).cast(pl.Float64)

    match node:
        case Name(name):
            return col(name)
        case Constant(value):
            return pl.lit(value)
        case Negative(operand):
            return -as_number(operand)
        case Call(function, (argument,), ("",)) if function in _IDENTITY:
            return to_expression(argument, schema)
        case Call(function, (argument,), ("",)) if function in _FUNCTIONS:
            return _FUNCTIONS[function](as_number(argument))
        case Call("log", (argument, base), ("", "" | "base")):
            return as_number(argument).log() / as_number(base).log()
        case Call(function) if function in _FUNCTIONS or function in _IDENTITY:
            raise ArgumentError(f"{function}() takes one argument in a formula, but this is {node}.")
        case Call(function) if function in BASIS_EXAMPLES:
            raise ArgumentError(
                f"{node} cannot be the outcome or stand inside another function. Use a recipe."
            )
        case Call(function):
            hint = suggestion(function, [*_FUNCTIONS, *_IDENTITY[1:], *BASIS_EXAMPLES])
            raise ArgumentError(f"Formulas have no function {function}(); a recipe can do more. {hint}")
        case Operation(left, ((sign, right),)) if sign in _COMPARISONS:
            compared: pl.Expr = _COMPARISONS[sign](to_expression(left, schema), to_expression(right, schema))
            return compared
        case Operation(first, rest) if all(sign in _ARITHMETIC for sign, _ in rest):
            result = as_number(first)
            for sign, operand in rest:
                result = _ARITHMETIC[sign](result, as_number(operand))
            return result
    raise ArgumentError(f"{node} has no meaning inside a function.")
