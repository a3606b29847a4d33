"""rlang's ways to name a column by a value: `.data[[x]]`, `!!sym(x)` and `:=`."""

import re

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, make_call, name_of, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value

_OPERATORS = re.compile(r"[-+*/^<>]|[<>=!]=|%.*%")


def unquoted(node: Node) -> Node:
    """What `!!` before this code means. It binds more tightly than R's parser knows."""
    if operands(node, "!"):
        raise Untranslatable("`!!!` has no translation")
    if isinstance(node, RCall) and _OPERATORS.fullmatch(node.name) and len(node.operands) == 2:
        return attrs.evolve(node, arguments=(Argument(unquoted(node.operands[0])), node.arguments[1]))
    return make_call("$", RName(".env"), node) if isinstance(node, RName) else node


def known_column(node: Node) -> str | None:
    """The name in `.data$x` or `.data[["x"]]`."""
    match operands(node, "$"), operands(node, "[["):
        case ([RName(".data"), RName(name)], _) | (_, [RName(".data"), RConstant(str(name))]):
            return name
    return None


def variables_in(node: Node) -> set[str]:
    """The names that code reads as values."""
    if isinstance(node, RCall):
        return set[str]().union(*map(variables_in, node.operands[: 1 if node.name == "$" else None]))
    is_name = isinstance(node, RName) and not re.fullmatch(r"T|F|pi|NA(_\w+_)?", node.name)
    return {str(name_of(node))} if is_name else set()


def computed_name(node: Node, scope: Scope) -> tuple[str, Node]:
    """For `name := value`: code for the name, and the value."""
    if len(sides := operands(node, ":=")) != 2:
        raise Untranslatable("a new column has no name")
    if (template := name_of(sides[0])) is not None:
        pieces = re.split(r"\{([\w.]+)\}", template)
        if re.search("[{}]", "".join(pieces)):
            raise Untranslatable("a name is made from code in braces")
        parts = [RName(piece) if i % 2 else RConstant(piece) for i, piece in enumerate(pieces) if piece]
        return _text(make_call("paste0", *parts) if pieces[1:] else RConstant(template), scope), sides[1]
    inner = operands((operands(sides[0], "!") or [node])[0], "!")
    if not inner:
        raise Untranslatable("the name before `:=` has no translation")
    return _text((operands(inner[0], "sym") or inner)[0], scope), sides[1]


def with_plain_assignments(items: list[tuple[str | None, Node]]) -> list[tuple[str | None, Node]]:
    """`x := value` is `x = value`. The parser reads `!!x := value` as `(!!x) := value`."""
    return [
        (name_of(sides[0]), sides[1])
        if len(sides := operands(node, ":=")) == 2 and "{" not in (name_of(sides[0]) or "{")
        else (name, node)
        for name, node in items
    ]


def _text(node: Node, scope: Scope) -> str:
    with scope.masked(None):
        value = scope.value(node)
    if value.kind not in (Kind.SCALAR, Kind.UNKNOWN) or value.element in ("number", "logical"):
        raise Untranslatable("a column's name is not one piece of text")
    return value.code


@rule("sym as.name as.symbol", "x")
def _symbol(args: Arguments, scope: Scope) -> Value:
    return Value(f"pl.col({_text(args['x'], scope)})", Kind.COLUMN)


def _is_pronoun(call: RCall, scope: Scope) -> bool:
    owner = name_of(call.operands[0]) if call.operands else None
    return owner == ".env" or (owner == ".data" and scope.mask is not None and owner not in scope.variables)


@rule("$ [[", "x name", when=_is_pronoun)
def _pronoun(args: Arguments, scope: Scope) -> Value:
    if args["x"] == RName(".data"):
        name = RConstant(name_of(args["name"])) if args.function == "$" else args["name"]
        return Value(f"pl.col({_text(name, scope)})", Kind.COLUMN)
    if args.function == "[[" and not isinstance(args["name"], RConstant):
        raise Untranslatable("a variable's name is computed")
    with scope.masked(None):
        return scope.value(RName(str(name_of(args["name"]))))
