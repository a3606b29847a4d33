"""Logic, and the tests of `if` and `while`."""

from tidyimb.port.arguments import Given, rule
from tidyimb.port.r.tree import Call, Node, called, deparse
from tidyimb.port.rules.comparisons import SIGNS, compared
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import (
    check_lengths,
    computable,
    decided,
    expression,
    single,
    through_polars,
    widest,
)

_WORDS = {"&": "and", "&&": "and", "|": "or", "||": "or"}


def condition(node: Node, scope: Scope) -> str:
    """As in R, a missing answer is an error."""
    return _test(node, scope).code


def _test(node: Node, scope: Scope) -> Value:
    """Its `is_present` says that it cannot meet a missing value."""
    match called(node), node.operands if isinstance(node, Call) else []:
        case "(", [inner]:
            return _test(inner, scope)
        case "!", [inner] if called(inner) != "!":
            test = _test(inner, scope)
            return test.with_code(f"(not {test.code})")
        case sign, [left, right] if sign in _WORDS:
            first, second = _first_test(left, scope), _test(right, scope)
            return first.or_else(second).with_code(f"({first.code} {_WORDS[sign]} {second.code})")
        case sign, [left, right] if sign in SIGNS:
            return compared(sign, [left, right], scope, decides=True)
    return decided(scope.value(node))


def _first_test(node: Node, scope: Scope) -> Value:
    if not (test := _test(node, scope)).is_present:
        scope.differs("a test stops if its first part is NA, where R may decide by the second (Ported code).")
    return test


@rule("&& ||", "e1 e2")
def _lazy_logic(given: Given, scope: Scope) -> Value:
    first, second = _first_test(given["e1"], scope), scope.value(given["e2"])
    codes = [_truth(first, first.code), _truth(second, single(second))]
    code = f"({codes[0]} {_WORDS[given.function]} {codes[1]})"
    return Value(code, Kind.SCALAR, "logical", is_present=second.is_present)


def _truth(value: Value, code: str) -> str:
    """Python's `and` and `or` would give one of the numbers."""
    if value.element == "logical":
        return code
    return f"bool({code})" if value.is_present else f"compare({code}, '!=', 0)"


def _logical(value: Value) -> str:
    """On numbers, Polars' operators would work bit by bit."""
    if value.element == "logical" or value.kind is Kind.UNKNOWN:
        return value.code
    return _truth(value, value.code) if value.kind is Kind.SCALAR else f"{value.code}.cast(bool)"


@rule("& |", "e1 e2")
def _logic(given: Given, scope: Scope) -> Value:
    values = [scope.value(given[name]) for name in ("e1", "e2")]
    check_lengths(*values)
    left, right = values = [computable(value) for value in values]
    if any(each.kind is Kind.SCALAR and not each.is_present for each in values):
        code = f"({expression(left)}.cast(bool) {given.function} {expression(right)}.cast(bool))"
        return through_polars(code, "logical", scope, left, right)
    code = f"({_logical(left)} {given.function} {_logical(right)})"
    return Value(code, widest(left, right), "logical", is_present=left.is_present and right.is_present)


@rule("!", "x")
def _not(given: Given, scope: Scope) -> Value:
    value = computable(scope.value(given["x"]))
    if value.kind is Kind.UNKNOWN or deparse(given["x"]).startswith("!"):
        raise Untranslatable("`!` is used on an unknown value, or to unquote")
    if value.kind is not Kind.SCALAR:
        code = f"(~{_logical(value)})"
    else:
        code = f"(not {value.code})" if value.is_present else f"compare({value.code}, '==', False)"
    return Value(code, value.kind, "logical", is_present=value.is_present)
