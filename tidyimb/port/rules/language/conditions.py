"""Logic, and the tests of `if` and `while`."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall, call_name, operands
from tidyimb.port.rules.frames.quoting import unquoted
from tidyimb.port.rules.language.comparisons import COMPARISONS, comparison
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import (
    as_expr,
    as_scalar,
    check_lengths,
    checked_for_na,
    polars_value,
    vectorised,
    widest,
)

_WORDS = {"&": "and", "&&": "and", "|": "or", "||": "or"}


def condition(node: Node, scope: Scope) -> str:
    """As in R, a condition that is NA is an error."""
    return _test(node, scope).code


def _test(node: Node, scope: Scope) -> Value:
    """Its `never_na` says that it cannot meet a missing value."""
    match call_name(node), node.operands if isinstance(node, RCall) else []:
        case "(", [inner]:
            return _test(inner, scope)
        case "!", [inner] if call_name(inner) != "!":
            test = _test(inner, scope)
            return test.with_code(f"(not {test.code})")
        case sign, [left, right] if sign in _WORDS:
            first, second = _first_test(left, scope), _test(right, scope)
            return first.merge(second).with_code(f"({first.code} {_WORDS[sign]} {second.code})")
        case sign, [left, right] if sign in COMPARISONS:
            return comparison(sign, [left, right], scope, is_condition=True)
    return checked_for_na(scope.value(node))


def _first_test(node: Node, scope: Scope) -> Value:
    if not (test := _test(node, scope)).never_na:
        scope.differs("a test stops if its first part is NA, where R may decide by the second (Ported code).")
    return test


@rule("&& ||", "e1 e2")
def _lazy_logic(args: Arguments, scope: Scope) -> Value:
    first, second = _first_test(args["e1"], scope), scope.value(args["e2"])
    codes = [_truth(first, first.code), _truth(second, as_scalar(second))]
    code = f"({codes[0]} {_WORDS[args.function]} {codes[1]})"
    return Value(code, Kind.SCALAR, "logical", never_na=second.never_na)


def _truth(value: Value, code: str) -> str:
    """Python's `and` and `or` would give one of the numbers."""
    if value.element == "logical":
        return code
    return f"bool({code})" if value.never_na else f"compare({code}, '!=', 0)"


def _logical(value: Value) -> str:
    """On numbers, Polars' operators would work bit by bit."""
    if value.element == "logical" or value.kind is Kind.UNKNOWN:
        return value.code
    return _truth(value, value.code) if value.kind is Kind.SCALAR else f"{value.code}.cast(bool)"


@rule("& |", "e1 e2")
def _logic(args: Arguments, scope: Scope) -> Value:
    values = [scope.value(args[name]) for name in ("e1", "e2")]
    check_lengths(*values)
    left, right = values = [vectorised(value) for value in values]
    if any(each.kind is Kind.SCALAR and not each.never_na for each in values):
        code = f"({as_expr(left)}.cast(bool) {args.function} {as_expr(right)}.cast(bool))"
        return polars_value(code, "logical", scope, left, right)
    code = f"({_logical(left)} {args.function} {_logical(right)})"
    return Value(code, widest(left, right), "logical", never_na=left.never_na and right.never_na)


@rule("!", "x")
def _not(args: Arguments, scope: Scope) -> Value:
    if len(inner := operands(args["x"], "!")) == 1:
        return scope.value(unquoted(inner[0]))
    value = vectorised(scope.value(args["x"]))
    if value.kind is Kind.UNKNOWN:
        raise Untranslatable("`!` is used on an unknown value")
    if value.kind is not Kind.SCALAR:
        code = f"(~{_logical(value)})"
    else:
        code = f"(not {value.code})" if value.never_na else f"compare({value.code}, '==', False)"
    return Value(code, value.kind, "logical", never_na=value.never_na)
