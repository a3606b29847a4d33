"""Arithmetic, comparisons, logic and formulas."""

from tidyimb.core.errors import TidyimbError
from tidyimb.formula import Formula
from tidyimb.port.arguments import Given, rule
from tidyimb.port.r.tree import Node, call, deparse, operands, word
from tidyimb.port.rules.layers import added
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, constant
from tidyimb.port.vectors import SINGLE, as_list, computable, numeric, single, widest

_SPELLINGS = {"^": "**", "%%": "%", "%/%": "//"}
_DIVISIONS = {"/": "", "//": ", 'floordiv'", "%": ", 'mod'"}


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
        return added(left, right, scope)
    left, right = _signed(left, given["e1"], scope), _signed(right, given["e2"], scope)
    if operator == "-":
        left, right = _signed_sum(left, given["e1"]), _signed_sum(right, given["e2"])
    if operator in _DIVISIONS and widest(left, right) not in SINGLE and right.literal not in (1, 2, 4):
        code = f"divided({left.code}, {right.code}{_DIVISIONS[operator]})"
        return Value(code, widest(left, right), "number")
    kind, base = widest(left, right), left.code
    if operator == "**" and kind not in SINGLE:  # Polars' integers overflow, and have no negative powers
        base = f"{base}.cast(float)" if left.kind not in SINGLE else f"float({base})"
    if operator == "*" and kind not in SINGLE:
        base, right = _wide(left).code, _wide(right)
    is_position = operator in "+*" and left.is_position and right.is_position
    return Value(f"({base} {operator} {right.code})", kind, "number", is_position=is_position)


def _signed(value: Value, node: Node, scope: Scope) -> Value:
    """Polars adds Booleans without a sign. Adding 0 does no harm if another frame has numbers by this name."""
    if value.kind is Kind.COLUMN and word(node) in scope.logicals:
        return value.with_code(f"({value.code} + pl.lit(0, pl.Int64))")
    return numeric(value)


def _signed_sum(value: Value, node: Node) -> Value:
    """Columns from a file may be Booleans, whose sum would wrap round below 0."""
    if value.kind in SINGLE or " + " not in deparse(node):
        return value
    zero = "pl.lit(0, pl.Int64)" if value.kind is Kind.COLUMN else "pl.Series([0])"
    return value.with_code(f"({value.code} + {zero})")


def _wide(value: Value) -> Value:
    """A large factor is a decimal, as in R, so that a column of 32-bit integers does not overflow."""
    return (
        constant(float(value.literal)) if type(value.literal) is int and abs(value.literal) >= 1000 else value
    )


def _comparable(value: Value, node: Node, other: Value, scope: Scope) -> Value:
    """R compares a factor with a number by its labels."""
    name = word([node, *operands(node, "$")][-1])
    if other.element == "number" and value.kind not in SINGLE and name in (*scope.factors, ".pred_class"):
        return value.with_code(f"{value.code}.cast(str).cast(float, strict=False)")
    return value


@rule("== != < <= > >=", "e1 e2")
def _comparison(given: Given, scope: Scope) -> Value:
    left, right = map(computable, _pair(given, scope))
    if given.function not in ("==", "!=") and "text" in (left.element, right.element):
        raise Untranslatable("R orders text by its locale")
    if given.function in ("==", "!="):
        left, right = (
            _comparable(left, given["e1"], right, scope),
            _comparable(right, given["e2"], left, scope),
        )
    return Value(f"({left.code} {given.function} {right.code})", widest(left, right), "logical")


@rule("& | && ||", "e1 e2")
def _logic(given: Given, scope: Scope) -> Value:
    left, right = map(computable, _pair(given, scope))
    kind = widest(left, right)
    is_single = kind is Kind.SCALAR or len(given.function) == 2
    if is_single:
        operator = {"&": "and", "|": "or"}[given.function[0]]
        return Value(
            f"({_truth(left, single(left))} {operator} {_truth(right, single(right))})",
            Kind.SCALAR,
            "logical",
        )
    return Value(f"({_truth(left, left.code)} {given.function} {_truth(right, right.code)})", kind, "logical")


def _truth(value: Value, code: str) -> str:
    """On numbers, Python's operators would work bit by bit, or give one of the numbers."""
    if value.element == "logical" or value.kind is Kind.UNKNOWN:
        return code
    return f"{code}.cast(bool)" if code == value.code and value.kind is not Kind.SCALAR else f"bool({code})"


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
    value, others = computable(scope.value(given["x"])), scope.value(given["table"])
    table = as_list(others)
    if value.kind in SINGLE:
        return Value(f"({value.code} in {table})", Kind.SCALAR, "logical")
    if others.element == "number":  # Polars wants one type on both sides
        value = _comparable(value, given["x"], others, scope)
        value = value.with_code(f"{value.code}.cast(float)")
        table = f"pl.Series({table}, dtype=float).to_list()"
        if isinstance(others.literal, list):
            table = repr([each if each is None else float(each) for each in others.literal])
    elif others.element == "text":  # a factor need not have these levels
        value = value.with_code(f"{value.code}.cast(str)")
    return Value(f"{value.code}.is_in({table}, nulls_equal=True)", value.kind, "logical")


@rule("~", "left right")
def _formula(given: Given, scope: Scope) -> Value:
    text = deparse(call("~", *given.named.values()))
    try:
        Formula.parse(text)
    except TidyimbError as error:
        raise Untranslatable(str(error)) from None
    if "right" in given:
        scope.note_outcome(word(given["left"]))
    return Value(repr(text), Kind.FORMULA)
