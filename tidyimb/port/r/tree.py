"""The tree of an R program. As in R itself, operators and keywords are calls."""

import json
import re
from collections.abc import Iterator
from typing import Self, TypeAlias

import attrs

from tidyimb.core.errors import DataError


class RSyntaxError(DataError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"Line {line}: {problem}")
        self.line = line


@attrs.frozen
class Span:
    start: int = 0
    end: int = 0
    line: int = 0
    last_line: int = 0


@attrs.frozen
class _Shared:
    """A copy of a scope shares these, since they never change."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


@attrs.frozen
class _Node(_Shared):
    span: Span = attrs.field(default=Span(), kw_only=True, eq=False, repr=False)
    depth: int = attrs.field(default=1, kw_only=True, eq=False, repr=False)


@attrs.frozen
class RName(_Node):
    name: str
    package: str = attrs.field(default="", kw_only=True, eq=False, repr=False)  # as in package::name


@attrs.frozen
class RConstant(_Node):
    value: bool | int | float | complex | str | None  # None is NULL; NA is a name
    is_integer: bool = attrs.field(default=False, eq=False, repr=False)  # written with L


@attrs.frozen
class Argument:
    value: "Node | None"  # None where it is left empty, as in x[, 1]
    name: str | None = None


@attrs.frozen
class RCall(_Node):
    function: "Node"
    arguments: tuple[Argument, ...]

    @property
    def name(self) -> str:
        return self.function.name if isinstance(self.function, RName) else ""

    @property
    def operands(self) -> "list[Node]":
        return [argument.value for argument in self.arguments if argument.value is not None]

    def without(self, *names: str) -> "RCall":
        """The same call, less the arguments that have these names."""
        return attrs.evolve(self, arguments=tuple(each for each in self.arguments if each.name not in names))


@attrs.frozen
class RFunction(_Node):
    parameters: tuple[Argument, ...]  # each has a name, and perhaps a default
    body: "Node"


Node: TypeAlias = RName | RConstant | RCall | RFunction


@attrs.frozen
class Comment:
    text: str
    span: Span


@attrs.frozen
class Program(_Shared):
    source: str
    statements: tuple[Node, ...]
    comments: tuple[Comment, ...]


def make_call(name: str, *operands: Node) -> RCall:
    return RCall(RName(name), tuple(map(Argument, operands)))


def call_name(node: Node | None) -> str:
    """The name of the function or operator, if the node is a call."""
    return node.name if isinstance(node, RCall) else ""


def operands(node: Node | None, *names: str) -> list[Node]:
    """The operands, if the node is a call to one of `names`."""
    return node.operands if isinstance(node, RCall) and node.name in names else []


def name_of(node: Node | None) -> str | None:
    """A name, whether it is bare or in quotes."""
    if isinstance(node, RName):
        return node.name
    return node.value if isinstance(node, RConstant) and isinstance(node.value, str) else None


def assigned_name(target: Node) -> str:
    """The variable that an assignment changes, as `x` in names(x)[1]."""
    while isinstance(target, RCall) and target.operands:
        target = target.operands[0]
    return name_of(target) or ""


def walk(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, RCall):
            stack += [node.function, *node.operands]
        elif isinstance(node, RFunction):
            stack += [node.body, *(each.value for each in node.parameters if each.value)]


def all_names(node: Node) -> set[str]:
    return {each.name for each in walk(node) if isinstance(each, RName)}


def deparse(node: Node | None) -> str:
    """R's own spelling on one line, which serves for formulas and as the name of an unnamed column."""
    match node:
        case None:
            return ""
        case RName(name):
            return name if re.fullmatch(r"(?:[^\W\d_]|\.(?!\d))[\w.]*", name) else f"`{name}`"
        case RConstant(None | bool() as value):
            return "NULL" if value is None else str(value).upper()
        case RConstant(str(value)):
            return json.dumps(value, ensure_ascii=False)
        case RConstant(value):
            return f"{value:.15g}".replace("inf", "Inf").replace("nan", "NaN")
        case RFunction(parameters, body):
            return f"function({', '.join(str(each.name) for each in parameters)}) {deparse(body)}"
    parts = [(f"{each.name} = " if each.name else "") + deparse(each.value) for each in node.arguments]
    if node.name in ("[", "[[") and parts:
        return f"{parts[0]}{node.name}{', '.join(parts[1:])}{']' * len(node.name)}"
    if node.name == "(":
        return f"({', '.join(parts)})"
    if re.fullmatch(r"%.*%|[^\w.{]+", node.name) and len(parts) in (1, 2):
        gap = "" if node.name in ("^", ":", "$", "/") else " "
        return f"{gap}{node.name}{gap}".join(parts) if parts[1:] else node.name + parts[0]
    return f"{deparse(node.function)}({', '.join(parts)})"
