"""Pipes, rewritten as the calls that they stand for."""

import re
from collections.abc import Iterator

import attrs

from tidyimb.port.r.tree import Argument, Node, RCall, RName, make_call

NAMED_PIPE, PIPED = "with the piped value", "the piped value"  # no script has these names

_DOT = RName(".")
_EXTRACTORS = ("$", "[", "[[")
# Their rules read the dot themselves, as the frame that they work on.
_VERBS = re.compile(r"(mutate|transmute|filter|summari[sz]e|select|slice|arrange|rename|step)(_\w+)?|ggplot")


def rewrite_pipe(pipe: str, left: Node, right: Node) -> Node:
    """`left |> right` or `left %>% right`. A pipe that is not one plain call is left as an operator."""
    placeholder = RName("_" if pipe == "|>" else ".")
    if isinstance(right, RName) and pipe == "%>%":
        return RCall(right, (Argument(left),))
    if pipe == "%>%" and isinstance(right, RCall) and (body := _with_named_dot(right)):
        return make_call(NAMED_PIPE, left, body)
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


def _with_named_dot(right: RCall) -> Node | None:
    """The right side with a name for magrittr's dot, if that is more than one plain argument."""
    if right.name == "{":
        body = right.operands[0] if len(right.operands) == 1 else None
    elif _VERBS.fullmatch(right.name) or right.name in ("(", "if", *_EXTRACTORS):
        body = None
    else:
        is_first = _DOT not in right.operands
        body = attrs.evolve(right, arguments=(*[Argument(_DOT)] * is_first, *right.arguments))
    dots = list(_dots(body)) if body else []
    return _named(body) if body and all(dots) and len(dots) > (right.name != "{") else None


def _has_own_dot(call: RCall) -> bool:
    return call.name in ("~", "funs", "all_vars", "any_vars")


def _dots(node: Node, is_ours: bool = True) -> Iterator[bool]:
    """For each dot, whether it is surely this pipe's. One to the right of an inner pipe may be that one's."""
    if node == _DOT:
        yield is_ours
    elif isinstance(node, RCall) and not _has_own_dot(node):
        is_piped = node.span.start < node.function.span.start or node.name == "%>%"
        for at, each in enumerate(node.operands):
            yield from _dots(each, is_ours and not (is_piped and at))


def _named(node: Node) -> Node:
    if node == _DOT:
        return RName(PIPED, span=node.span)
    if not isinstance(node, RCall) or _has_own_dot(node):
        return node
    arguments = (attrs.evolve(each, value=each.value and _named(each.value)) for each in node.arguments)
    return attrs.evolve(node, arguments=tuple(arguments))
