"""Arithmetic, comparisons, logic and formulas."""

from tidyimb.core.errors import TidyimbError
from tidyimb.formula import Formula
from tidyimb.port.arguments import Given, rule
from tidyimb.port.r.tree import call, deparse, word
from tidyimb.port.rules.layers import added
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import SINGLE, as_list, computable, numeric, widest

_SPELLINGS = {"^": "**", "%%": "%", "%/%": "//"}


@rule("(", "x")
def _parentheses(given: Given, scope: Scope) -> Value:
    return scope.value(given["x"])


def _pair(given: Given, scope: Scope) -> tuple[Value, Value]:
    left, right = scope.value(given["e1"]), scope.value(given["e2"])
    sizes = {len(each.literal) for each in (left, right) if isinstance(each.literal, list)}
    if len(sizes - {1}) > 1 or (sizes - {1} and widest(left, right) is Kind.COLUMN):
        raise Untranslatable("R would recycle the shorter vector")
    if "None" in (left.code, right.code):
        raise Untranslatable("it computes with NA or NULL itself")
    return left, right


@rule("+ - * / ^ %% %/%", "e1 e2")
def _arithmetic(given: Given, scope: Scope) -> Value:
    operator = _SPELLINGS.get(given.function, given.function)
    if "e2" not in given:
        value = numeric(scope.value(given["e1"]))
        return Value(f"({operator}{value.code})", value.kind, "number")
    left, right = _pair(given, scope)
    if operator == "+" and {left.kind, right.kind} & {Kind.PLOT, Kind.LAYER}:
        return added(left, right)
    left, right = numeric(left), numeric(right)
    kind, base = widest(left, right), left.code
    if (
        operator == "**" and kind not in SINGLE and right.literal != 2
    ):  # Polars' integers have no negative powers
        base = f"{base}.cast(float)" if left.kind not in SINGLE else f"float({base})"
    is_position = operator in "+*" and left.is_position and right.is_position
    return Value(f"({base} {operator} {right.code})", kind, "number", is_position=is_position)


@rule("== != < <= > >=", "e1 e2")
def _comparison(given: Given, scope: Scope) -> Value:
    left, right = map(computable, _pair(given, scope))
    return Value(f"({left.code} {given.function} {right.code})", widest(left, right), "logical")


@rule("& | && ||", "e1 e2")
def _logic(given: Given, scope: Scope) -> Value:
    left, right = map(computable, _pair(given, scope))
    kind = widest(left, right)
    is_single = kind is Kind.SCALAR or len(given.function) == 2
    operator = {"&": "and", "|": "or"}[given.function[0]] if is_single else given.function
    return Value(f"({left.code} {operator} {right.code})", kind, "logical")


@rule("!", "x")
def _not(given: Given, scope: Scope) -> Value:
    value = computable(scope.value(given["x"]))
    if value.kind is Kind.UNKNOWN or deparse(given["x"]).startswith("!"):
        raise Untranslatable("`!` is used on an unknown value, or to unquote")
    if value.kind is Kind.SCALAR:
        return Value(f"(not {value.code})", value.kind, "logical")
    return Value(
        f"(~{value.code}{'' if value.element == 'logical' else '.cast(bool)'})", value.kind, "logical"
    )


@rule("%in%", "x table")
def _within(given: Given, scope: Scope) -> Value:
    value, table = computable(scope.value(given["x"])), as_list(scope.value(given["table"]))
    if value.kind in SINGLE:
        return Value(f"({value.code} in {table})", Kind.SCALAR, "logical")
    return Value(f"{value.code}.is_in({table}, nulls_equal=True)", value.kind, "logical")


@rule("~", "left right")
def _formula(given: Given, scope: Scope) -> Value:
    text = deparse(call("~", *given.named.values()))
    try:
        Formula.parse(text)
    except TidyimbError as error:
        raise Untranslatable(str(error)) from None
    if "right" in given and (outcome := word(given["left"])):
        scope.outcomes.setdefault(outcome, scope.line)
    return Value(repr(text), Kind.FORMULA)
