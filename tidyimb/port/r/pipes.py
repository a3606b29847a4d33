"""Pipes, rewritten as the calls that they stand for."""

import attrs

from tidyimb.port.r.tree import Argument, Call, Name, Node, call

_EXTRACTORS = ("$", "[", "[[")


def piped(pipe: str, left: Node, right: Node) -> Node:
    """`left |> right` or `left %>% right`. A pipe that is not one plain call is left as an operator."""
    placeholder = Name("_" if pipe == "|>" else ".")
    if isinstance(right, Name) and pipe == "%>%":
        return Call(right, (Argument(left),))
    if not isinstance(right, Call) or right.name in ("{", "(", "if"):
        return call(pipe, left, right)
    if right.name in _EXTRACTORS and right.operands[:1] and isinstance(inner := right.operands[0], Call):
        return attrs.evolve(right, arguments=(Argument(piped(pipe, left, inner)), *right.arguments[1:]))
    places = [i for i, argument in enumerate(right.arguments) if argument.value == placeholder]
    if len(places) > 1:
        return call(pipe, left, right)
    arguments = list(right.arguments)
    if places:
        arguments[places[0]] = Argument(left, arguments[places[0]].name)
    else:
        arguments.insert(0, Argument(left))
    return attrs.evolve(right, arguments=tuple(arguments))
