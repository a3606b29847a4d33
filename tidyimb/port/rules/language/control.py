"""Choices and loops."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, make_call, name_of, operands
from tidyimb.port.rules.language.comparisons import COMPARISONS
from tidyimb.port.rules.language.conditions import condition
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame
from tidyimb.port.vectors import (
    SINGLE,
    as_character,
    as_expr,
    as_list,
    evaluate_once,
    operand,
    polars_value,
    vectorised,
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


@rule("if_else", "condition true false missing")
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
    if "missing" in args:
        code = _three_ways(test, yes, no, scope) + f".otherwise({operand(scope.value(args['missing']))})"
    else:
        code = _choice([args[name] for name in names], [test, yes, no], scope)
    return polars_value(code, yes.element or no.element, scope, test, yes, no)


def _as_test(test: Value) -> str:
    return as_expr(test) + ".cast(bool)" * (test.element != "logical" or test.kind is Kind.SCALAR)


def _three_ways(test: Value, yes: Value, no: Value, scope: Scope) -> str:
    """`otherwise` would also take the rows where the test is missing."""
    return evaluate_once(
        test,
        _as_test(test),
        lambda x: f"pl.when({x}).then({operand(yes)}).when(~{x}).then({operand(no)})",
        scope,
    )


def _choice(nodes: list[Node], values: list[Value], scope: Scope) -> str:
    """The plainest Polars that gives a missing value where the test is missing."""
    test, yes, no = values
    asked = _as_test(test)
    if no.kind is Kind.COLUMN and operands(nodes[0], "is.na") == [nodes[2]] and name_of(nodes[2]):
        return (
            f"{no.code}.fill_null({yes.code if yes.kind is Kind.SCALAR and yes.never_na else operand(yes)})"
        )
    if "None" in (yes.code, no.code) and yes.code != no.code:
        return (
            f"pl.when({'~' * (yes.code == 'None')}{asked}).then({operand(no if yes.code == 'None' else yes)})"
        )
    if test.never_na or _is_missing_only_with(nodes[0], nodes[2]):
        return f"pl.when({asked}).then({operand(yes)}).otherwise({operand(no)})"
    if (yes.code, no.code) in (("1", "0"), ("True", "False")):
        return asked + ".cast(int)" * (yes.code == "1")
    is_in_recipe = scope.mask and not scope.mask.has_frame
    if type(yes.literal) is type(no.literal) is str and not is_in_recipe:
        return f"{asked}.replace_strict({{True: {yes.code}, False: {no.code}}})"
    return _three_ways(test, yes, no, scope)


def _is_missing_only_with(test: Node, other: Node) -> bool:
    """As for `x < 0` and `x`."""
    sides = operands(test, *COMPARISONS)
    if not isinstance(other, RName) or sides[:1] != [other]:
        return False
    return all(isinstance(each, RConstant) for each in operands(sides[-1], "-") or sides[-1:])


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
    element = next((each.element for each in results if each.element), None)
    return polars_value(code, element, scope, *tests, *results)


@rule("case_match", ".x ... .default")
def _case_match(args: Arguments, scope: Scope) -> Value:
    check_repeatable(args[".x"])
    cases = [operands(case, "~") for case in args.unnamed]
    if any(len(sides) != 2 for sides in cases):
        raise Untranslatable("each case must be `values ~ result`")
    tests = [
        make_call("is.na", args[".x"]) if old == RName("NA") else make_call("%in%", args[".x"], old)
        for old, _ in cases
    ]
    parts = [Argument(make_call("~", test, new)) for test, (_, new) in zip(tests, cases, strict=True)]
    parts += [Argument(args[".default"], ".default")] if ".default" in args else []
    return scope.value(RCall(RName("case_when"), tuple(parts)))


@rule("na_if", "x y")
def _na_if(args: Arguments, scope: Scope) -> Value:
    if (whole := scope.value(args["x"])).kind is Kind.FRAME:  # as dplyr took it before version 1.1
        with scope.standing_in(frame(name := scope.fresh_name("cells", "whole"))) as rows:
            cells = (
                Argument(rows),
                Argument(make_call("==", rows, args["y"])),
                Argument(RName("NA"), "value"),
            )
            return whole.with_code(
                f"{whole.code}.pipe(lambda {name}: {scope.code(RCall(RName('[<-'), cells))})"
            )
    value, other = vectorised(whole), scope.value(args["y"])
    code = evaluate_once(
        value, as_expr(value), lambda x: f"pl.when({x}.ne_missing({operand(other)})).then({x})", scope
    )
    return polars_value(code, value.element, scope, value, other)
