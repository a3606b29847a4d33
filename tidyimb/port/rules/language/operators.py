"""Arithmetic and formulas."""

import attrs

from tidyimb.core.errors import TidyimbError
from tidyimb.formula import Formula
from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.differences import note_scalar_arithmetic
from tidyimb.port.r.tree import Node, deparse, make_call, name_of
from tidyimb.port.rules.display.layers import add_layer
from tidyimb.port.rules.frames.crosstabs import each_number, has_labels
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, constant
from tidyimb.port.vectors import SINGLE, check_lengths, numeric, widest

_SPELLINGS = {"^": "**", "%%": "%", "%/%": "//"}
_DIVISIONS = {"/": "", "//": ", 'floordiv'", "%": ", 'mod'"}


@rule("(", "x")
def _parentheses(args: Arguments, scope: Scope) -> Value:
    return scope.value(args["x"])


@rule("+ - * / ^ %% %/%", "e1 e2")
def _arithmetic(args: Arguments, scope: Scope) -> Value:
    operator = _SPELLINGS.get(args.function, args.function)
    if "e2" not in args:
        value = numeric(scope.value(args["e1"]))
        note_scalar_arithmetic(value, scope)
        return attrs.evolve(value, code=f"({operator}{value.code})", element="number", is_position=False)
    left, right = first, second = scope.value(args["e1"]), scope.value(args["e2"])
    check_lengths(left, right)
    if "None" in (left.code, right.code):
        raise Untranslatable("it computes with NA or NULL itself")
    if operator == "+" and {left.kind, right.kind} & {Kind.PLOT, Kind.LAYER}:
        return add_layer(left, right, scope)
    if has_labels(left) and right.kind is Kind.SCALAR and not scope.may_use_rng(right):
        return each_number(left, lambda x: _computed(operator, x, numeric(second), scope), scope)
    if has_labels(right) and left.kind is Kind.SCALAR and not scope.may_use_rng(left):
        return each_number(right, lambda x: _computed(operator, numeric(first), x, scope), scope)
    left, right = _signed(left, args["e1"], scope), _signed(right, args["e2"], scope)
    if operator == "-":
        left, right = _signed_sum(left, args["e1"]), _signed_sum(right, args["e2"])
    return _computed(operator, left, right, scope)


def _computed(operator: str, left: Value, right: Value, scope: Scope) -> Value:
    kind, base = widest(left, right), left.code
    if operator in _DIVISIONS and (right.literal == 0 if kind in SINGLE else right.literal not in (1, 2, 4)):
        if operator == "//" and (right.literal is None or (right.is_integer and right.literal == 0)):
            scope.differs("x %/% 0 is Inf, where R gives NA if both are stored as integers (Ported code).")
        return Value(f"divided({left.code}, {right.code}{_DIVISIONS[operator]})", kind, "number")
    if operator == "**" and kind not in SINGLE:  # Polars' integers overflow, and have no negative powers
        base = f"{base}.cast(float)" if left.kind not in SINGLE else f"float({base})"
    if operator == "*" and kind not in SINGLE:
        base, right = _wide(left).code, _wide(right)
    result = Value(
        f"({base} {operator} {right.code})",
        kind,
        "number",
        is_position=operator in "+*" and left.is_position and right.is_position,
        never_na=left.never_na and right.never_na,
        is_integer=operator not in ("/", "**") and left.is_integer and right.is_integer,
    )
    note_scalar_arithmetic(result, scope, operator in _DIVISIONS and right.literal is None)
    return result


def _signed(value: Value, node: Node, scope: Scope) -> Value:
    """Polars sums Booleans as unsigned integers. Adding a signed 0 does no harm if the column is numeric."""
    if value.kind is Kind.COLUMN and "logical" in scope.elements.get(name_of(node) or "", ()):
        return value.with_code(f"({value.code} + pl.lit(0, pl.Int64))")
    return numeric(value)


def _signed_sum(value: Value, node: Node) -> Value:
    """Columns from a file may be Booleans, whose sum would wrap round below 0."""
    if value.kind in SINGLE or " + " not in deparse(node):
        return value
    zero = "pl.lit(0, pl.Int64)" if value.kind is Kind.COLUMN else "pl.Series([0])"
    return value.with_code(f"({value.code} + {zero})")


def _wide(value: Value) -> Value:
    """A large multiplier is a double, as in R, so that a column of 32-bit integers does not overflow."""
    return (
        constant(float(value.literal)) if type(value.literal) is int and abs(value.literal) >= 1000 else value
    )


@rule("~", "left right")
def _formula(args: Arguments, scope: Scope) -> Value:
    text = deparse(make_call("~", *args.named.values()))
    try:
        Formula.parse(text)
    except TidyimbError as error:
        raise Untranslatable(str(error)) from None
    if "right" in args:
        scope.note_outcome(name_of(args["left"]))
        if scope.reads_files:
            scope.differs(
                "a model stops at a date among its predictors, which R takes as a number (Ported code)."
            )
    return Value(repr(text), Kind.FORMULA)
