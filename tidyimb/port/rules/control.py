"""Choices and loops."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import RConstant, RName, name_of, operands
from tidyimb.port.rules.conditions import condition
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import (
    SINGLE,
    as_character,
    as_expr,
    as_list,
    evaluate_once,
    operand,
    polars_value,
    widest,
)


def items_of(values: Value) -> tuple[str, Value]:
    """What a loop runs over, and one of its items."""
    if values.kind in (Kind.LIST, Kind.DICT):
        return values.code + ".values()" * (values.kind is Kind.DICT), values.detail or Value("")
    code = as_list(values)
    code = code.removeprefix("list") if code.startswith("list(range(") else code
    return code, attrs.evolve(values, code="", kind=Kind.SCALAR, detail=None)


@rule("if", "test yes no")
def _if(args: Arguments, scope: Scope) -> Value:
    yes, no = scope.value(args["yes"]), scope.value(args["no"])
    if not yes.same_kind(no):
        raise Untranslatable("the branches of `if` give different kinds of value")
    code = f"({yes.code} if {condition(args['test'], scope)} else {no.code})"
    return yes.merge(no).with_code(code)


def _factors_as_text(values: list[Value]) -> list[Value]:
    """Beside text, a factor becomes text."""
    has_text = any(each.element == "text" for each in values)
    return [
        Value(f"{each.code}.cast(str)", each.kind, "text")
        if has_text and each.element is None and each.kind in (Kind.COLUMN, Kind.SERIES)
        else each
        for each in values
    ]


@rule("if_else", "condition true false")
@rule("ifelse", "test yes no")
def _if_else(args: Arguments, scope: Scope) -> Value:
    names = ("test", "yes", "no") if args.function == "ifelse" else ("condition", "true", "false")
    test, yes, no = (scope.value(args[name]) for name in names)
    if args.function == "ifelse" and test.kind is Kind.SCALAR and widest(yes, no) not in SINGLE:
        raise Untranslatable("with a single test, ifelse() gives only the first value of a vector")
    if args.function == "if_else":
        yes, no = _factors_as_text([yes, no])
    elif any(name_of(args[name]) in scope.factors for name in names[1:]):
        raise Untranslatable("ifelse() gives a factor's codes. Use if_else()")
    elif "text" in (yes.element, no.element):
        yes, no = (each if each.code == "None" else as_character(each, scope) for each in (yes, no))
    asked = as_expr(test) + ".cast(bool)" * (test.element != "logical" or test.kind is Kind.SCALAR)
    # `otherwise` would also take the rows where the test is missing.
    code = evaluate_once(
        test, asked, lambda x: f"pl.when({x}).then({operand(yes)}).when(~{x}).then({operand(no)})", scope
    )
    return polars_value(code, yes.element, scope, test, yes, no)


@rule("case_when", "... .default")
def _case_when(args: Arguments, scope: Scope) -> Value:
    default = args.get(".default")
    values: list[Value] = []
    for case in args.unnamed:
        if len(sides := operands(case, "~")) != 2:
            raise Untranslatable("each case must be `condition ~ value`")
        if sides[0] in (RConstant(True), RName("T")) and values:
            default = sides[1]
            break
        values += map(scope.value, sides)
    if not values:
        raise Untranslatable("case_when() has no cases")
    tests, results = values[::2], _factors_as_text(values[1::2] + ([scope.value(default)] if default else []))
    code = "pl" + "".join(
        f".when({as_expr(test)}).then({operand(result)})"
        for test, result in zip(tests, results, strict=False)
    )
    code += f".otherwise({operand(results[-1])})" if default else ""
    return polars_value(code, results[0].element, scope, *tests, *results)
