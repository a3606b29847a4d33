"""`...` and `{{ }}` in a script's own functions. They can pass code about columns, which Python cannot.

So the function is rewritten for each call. A named value in the dots becomes a parameter, and anything else is written
into the body, with the variables that it reads as parameters.
"""

import re

import attrs

from tidyimb.port.arguments import DOTS, Arguments
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RFunction,
    RName,
    all_names,
    assigned_name,
    call_name,
    operands,
    walk,
)
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable

_PURE_CALLS = re.compile(r"c|list|desc|metric_set|control_\w+")
_REPEATING = ("for", "while", "repeat", "map", "map_dbl", "map_df", "map_dfr", "lapply")


def parameters_of(function: RFunction) -> list[str]:
    return [str(each.name) for each in function.parameters]


def embraced_by(function: RFunction) -> set[str]:
    """The parameters that it uses as {{ name }}."""
    return set(parameters_of(function)).intersection(map(_embraced, walk(function.body)))


def check_repeatable(code: Node) -> None:
    """R computes an argument once. Any but a few calls might draw random numbers again."""
    if any(name[:1].isalpha() and not _PURE_CALLS.fullmatch(name) for name in map(call_name, walk(code))):
        raise Untranslatable("a call in an argument would be run several times. Assign its result first")


def specialise(function: RFunction, args: Arguments, scope: Scope) -> tuple[RFunction, dict[str, Node]]:
    """The function for this call, and what the call gives each of its parameters."""
    if DOTS not in parameters_of(function) and not embraced_by(function):
        return function, args.named
    nodes = list(walk(function.body))
    defaults = {str(each.name): each.value for each in function.parameters if each.value}
    codes = {name: code for name, code in (defaults | args.named).items() if name in embraced_by(function)}
    if any(nodes.count(RName(name)) > list(map(_embraced, nodes)).count(name) for name in codes):
        raise Untranslatable("an argument is used both with and without {{ }}")
    own = {assigned_name(found[0]) for node in nodes if (found := operands(node, "<-", "for"))}
    own |= {
        name for node in [function, *nodes] if isinstance(node, RFunction) for name in parameters_of(node)
    }
    own -= set(codes)
    taken = own.union(
        all_names(function.body),
        *(all_names(code) for _, code in args.items),
        *map(all_names, codes.values()),
    )
    values = {
        name: code for name, code in args.items if name and name not in taken and _is_value(code, scope)
    }
    is_repeated = nodes.count(RName(DOTS)) > 1 or any(call_name(node) in _REPEATING for node in nodes)
    added = dict(values)
    for name, code in [*codes.items(), *((DOTS, code) for name, code in args.items if name not in values)]:
        if hidden := _read_by(code) & own:
            raise Untranslatable(f"an argument mentions `{min(hidden)}`, which the function has too")
        if name == DOTS and is_repeated:  # the code in {{ }} is run each time in R too
            check_repeatable(code)
        added |= {read: RName(read) for read in sorted(_read_by(code)) if _is_variable(read, scope)}
    dots = [Argument(RName(name) if name and name in values else code, name) for name, code in args.items]
    kept = [each for each in function.parameters if each.name != DOTS and each.name not in codes]
    parameters = (*kept, *(Argument(None, name) for name in added))
    arguments = {name: code for name, code in args.named.items() if name not in codes} | added
    body = _expand(function.body, dots, codes)
    return attrs.evolve(function, parameters=parameters, body=body), arguments


def with_empty_dots(function: RFunction) -> RFunction:
    """For a function that the script never calls. Any {{ }} stays, and so is marked."""
    parameters = tuple(each for each in function.parameters if each.name != DOTS)
    return attrs.evolve(function, parameters=parameters, body=_expand(function.body, [], {}))


def _embraced(node: Node) -> str | None:
    match operands(node, "{"):
        case [RCall(RName("{"), (Argument(RName(name)),))]:
            return name
    return None


def _read_by(node: Node) -> set[str]:
    """Its names, other than those of the functions that it calls."""
    if isinstance(node, RCall):
        return set[str]().union(*map(_read_by, node.operands[:1] if node.name == "$" else node.operands))
    return all_names(node)


def _is_variable(name: str, scope: Scope) -> bool:
    return name in scope.variables and scope.variables[name].kind is not Kind.FUNCTION


def _is_value(node: Node, scope: Scope) -> bool:
    """Whether it means the same wherever it stands. Text and TRUE are left in place, since they can decide the code."""
    if isinstance(node, RConstant):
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


def _expand(node: Node, dots: list[Argument], codes: dict[str, Node]) -> Node:
    if isinstance(node, RFunction) and not {DOTS, *codes} & set(parameters_of(node)):
        return attrs.evolve(node, body=_expand(node.body, dots, codes))
    if (name := _embraced(node)) and name in codes:
        return codes[name]
    if not isinstance(node, RCall):
        return node
    arguments: list[Argument] = []
    for each in node.arguments:
        if each.value == RName(DOTS):
            arguments += dots
        else:
            arguments.append(attrs.evolve(each, value=each.value and _expand(each.value, dots, codes)))
    return attrs.evolve(node, arguments=tuple(arguments))
