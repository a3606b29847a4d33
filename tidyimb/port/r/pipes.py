"""Pipes, rewritten as the calls that they stand for."""

import attrs

from tidyimb.port.r.tree import Argument, Node, RCall, RName, make_call

_EXTRACTORS = ("$", "[", "[[")


def rewrite_pipe(pipe: str, left: Node, right: Node) -> Node:
    """`left |> right` or `left %>% right`. A pipe that is not one plain call is left as an operator."""
    placeholder = RName("_" if pipe == "|>" else ".")
    if isinstance(right, RName) and pipe == "%>%":
        return RCall(right, (Argument(left),))
    if not isinstance(right, RCall) or right.name in ("{", "(", "if"):
        return make_call(pipe, left, right)
    if right.name in _EXTRACTORS and right.operands[:1] and isinstance(inner := right.operands[0], RCall):
        return attrs.evolve(
            right, arguments=(Argument(rewrite_pipe(pipe, left, inner)), *right.arguments[1:])
        )
    places = [i for i, argument in enumerate(right.arguments) if argument.value == placeholder]
    if len(places) > 1:
        return make_call(pipe, left, right)
    arguments = list(right.arguments)
    if places:
        arguments[places[0]] = Argument(left, arguments[places[0]].name)
    else:
        arguments.insert(0, Argument(left))
    return attrs.evolve(right, arguments=tuple(arguments))
