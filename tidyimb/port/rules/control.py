"""Conditions and choices."""

from tidyimb.port.arguments import Given, rule
from tidyimb.port.r.tree import Constant, Name, Node, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import as_list, expression, operand, single, through_polars


def condition(node: Node, scope: Scope) -> str:
    return single(scope.value(node))


def items_of(values: Value) -> tuple[str, Value]:
    """What a loop runs over, and one of its items."""
    if values.kind in (Kind.LIST, Kind.DICT):
        return values.code + ".values()" * (values.kind is Kind.DICT), values.detail or Value("")
    code = as_list(values)
    code = code.removeprefix("list") if code.startswith("list(range(") else code
    return code, Value("", Kind.SCALAR, values.element, is_position=values.is_position)


@rule("if", "test yes no")
def _either(given: Given, scope: Scope) -> Value:
    yes, no = scope.value(given["yes"]), scope.value(given["no"])
    if not yes.is_like(no):
        raise Untranslatable("the branches of `if` give different kinds of value")
    return yes.with_code(f"({yes.code} if {condition(given['test'], scope)} else {no.code})")


@rule("if_else", "condition true false")
@rule("ifelse", "test yes no")
def _if_else(given: Given, scope: Scope) -> Value:
    names = ("test", "yes", "no") if given.function == "ifelse" else ("condition", "true", "false")
    test, yes, no = (scope.value(given[name]) for name in names)
    asked = expression(test) + ".cast(bool)" * (test.element != "logical")
    # `otherwise` would also take the rows where the test is missing.
    code = f"pl.when({asked}).then({operand(yes)}).when(~{asked}).then({operand(no)})"
    return through_polars(code, yes.element, scope, test, yes, no)


@rule("case_when", "... .default")
def _case_when(given: Given, scope: Scope) -> Value:
    code, default = "pl", given.get(".default")
    values: list[Value] = []
    for case in given.unnamed:
        if len(sides := operands(case, "~")) != 2:
            raise Untranslatable("each case must be `condition ~ value`")
        if sides[0] in (Constant(True), Name("T")) and values:
            default = sides[1]
            break
        values += map(scope.value, sides)
        code += f".when({expression(values[-2])}).then({operand(values[-1])})"
    if not values:
        raise Untranslatable("case_when() has no cases")
    code += f".otherwise({operand(scope.value(default))})" if default else ""
    return through_polars(code, values[1].element, scope, *values)
