"""`...` in a script's own functions. What it holds may be values or code about columns, which Python cannot pass on.

So for each call, the function is rewritten without it. A named value becomes a parameter, and anything else is written
into the body, with the variables that it reads as parameters.
"""

from collections.abc import Sequence

import attrs

from tidyimb.port.arguments import DOTS
from tidyimb.port.r.tree import (
    Argument,
    Call,
    Constant,
    Function,
    Name,
    Node,
    assigned_name,
    called,
    names_in,
    operands,
    walk,
)
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable

_REPEATING = ("for", "while", "repeat", "map", "map_dbl", "map_df", "map_dfr", "lapply")


def parameters_of(function: Function) -> list[str]:
    return [str(each.name) for each in function.parameters]


def without_dots(
    function: Function, dots: Sequence[Argument], scope: Scope
) -> tuple[Function, dict[str, Node]]:
    """The function for a call with these dots, and what that call gives its new parameters."""
    if DOTS not in parameters_of(function):
        return function, {}
    nodes = list(walk(function.body))
    own = {assigned_name(found[0]) for node in nodes if (found := operands(node, "<-", "for"))}
    own |= {name for node in [function, *nodes] if isinstance(node, Function) for name in parameters_of(node)}
    taken = (
        own | names_in(function.body) | {name for each in dots if each.value for name in names_in(each.value)}
    )
    is_repeated = nodes.count(Name(DOTS)) > 1 or any(called(node) in _REPEATING for node in nodes)
    more: dict[str, Node] = {}
    passed = []
    for each in dots:
        code = each.value or Constant(None)
        if each.name and each.name not in taken and _is_value(code, scope):
            more[each.name] = code
            passed.append(Argument(Name(each.name), each.name))
            continue
        if hidden := _read_by(code) & own:
            raise Untranslatable(f"`...` mentions `{min(hidden)}`, which the function has too")
        if is_repeated and any(called(node)[:1].isalpha() for node in walk(code)):
            raise Untranslatable("a call in `...` would be run several times. Assign its result first")
        more |= {name: Name(name) for name in sorted(_read_by(code)) if _is_variable(name, scope)}
        passed.append(each)
    parameters = (
        *(each for each in function.parameters if each.name != DOTS),
        *(Argument(None, name) for name in more),
    )
    return attrs.evolve(function, parameters=parameters, body=_filled(function.body, passed)), more


def _read_by(node: Node) -> set[str]:
    """Its names, other than those of the functions that it calls."""
    if isinstance(node, Call):
        return set[str]().union(*map(_read_by, node.operands[:1] if node.name == "$" else node.operands))
    return names_in(node)


def _is_variable(name: str, scope: Scope) -> bool:
    return name in scope.variables and scope.variables[name].kind is not Kind.FUNCTION


def _is_value(node: Node, scope: Scope) -> bool:
    """Whether it means the same wherever it stands. Text and TRUE are left in place, since they can decide the code."""
    if isinstance(node, Constant):
        return type(node.value) in (int, float)
    if _read_by(node) & (scope.columns | {"T", "F"}):
        return False
    outer, scope.undefined = scope.undefined, []
    try:
        with scope.masked(None):
            return scope.value(node).kind is not Kind.COLUMN and not scope.undefined
    except Untranslatable:
        return False
    finally:
        scope.undefined = outer


def _filled(node: Node, passed: Sequence[Argument]) -> Node:
    if isinstance(node, Function) and DOTS not in parameters_of(node):
        return attrs.evolve(node, body=_filled(node.body, passed))
    if not isinstance(node, Call):
        return node
    arguments: list[Argument] = []
    for each in node.arguments:
        if each.value == Name(DOTS):
            arguments += passed
        else:
            arguments.append(attrs.evolve(each, value=each.value and _filled(each.value, passed)))
    return attrs.evolve(node, arguments=tuple(arguments))
