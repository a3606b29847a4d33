"""The syntax tree of a formula, and its parser. Each node prints as R would write it."""

import re
from collections.abc import Callable, Iterator

import attrs

from tidyimb.core.errors import ArgumentError
from tidyimb.core.saved import saved_as

MAX_DEPTH = 40

_PLAIN_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>{_PLAIN_NAME}|_[\w.]*)
      | `(?P<quoted>(?:[^`\\]|\\.)*)`
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<sign>[<>=!]=|[-+*/:^~(),=<>])
      | (?P<stray>\S)
    )""",
    re.VERBOSE | re.DOTALL,
)
# From the loosest binding to the tightest; a leading sign and ^ bind tighter still.
_OPERATORS = (("<", ">", "<=", ">=", "==", "!="), ("+", "-"), ("*", "/"), (":",))
_FLAGS = ("TRUE", "FALSE", "T", "F", "True", "False")


@saved_as("formula.name")
@attrs.frozen
class Name:
    name: str

    def __str__(self) -> str:
        if re.fullmatch(_PLAIN_NAME, self.name) and self.name != ".":
            return self.name
        return "`" + re.sub(r"([`\\])", r"\\\1", self.name) + "`"


@saved_as("formula.dot")
@attrs.frozen
class Dot:
    def __str__(self) -> str:
        return "."


@saved_as("formula.constant")
@attrs.frozen
class Constant:
    value: float | str

    def __str__(self) -> str:
        return f'"{self.value}"' if isinstance(self.value, str) else f"{self.value:.15g}"


@saved_as("formula.flag")
@attrs.frozen
class Flag:
    """True or false, as the value of a keyword. It keeps its spelling, which shows in the name of a term."""

    spelling: str

    @property
    def value(self) -> bool:
        return self.spelling.startswith("T")

    def __str__(self) -> str:
        return self.spelling


@saved_as("formula.call")
@attrs.frozen
class Call:
    """A function call. Brackets are a call to the function with no name."""

    function: str
    arguments: tuple["Node", ...]
    keywords: tuple[str, ...] = attrs.field()  # one for each argument, empty if it has none

    @keywords.default
    def _positional(self) -> tuple[str, ...]:
        return ("",) * len(self.arguments)

    def __str__(self) -> str:
        pairs = zip(self.keywords, self.arguments, strict=True)
        return f"{self.function}({', '.join(f'{key} = {node}' if key else str(node) for key, node in pairs)})"


@saved_as("formula.negative")
@attrs.frozen
class Negative:
    operand: "Node"

    def __str__(self) -> str:
        return f"-{self.operand}"


@saved_as("formula.operation")
@attrs.frozen
class Operation:
    """Operators that bind equally, in a flat list so that a long sum does not make a deep tree."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]

    def __str__(self) -> str:
        tail = (f"{sign}{node}" if sign in "/:^" else f" {sign} {node}" for sign, node in self.rest)
        return f"{self.first}{''.join(tail)}"


Node = Name | Dot | Constant | Flag | Call | Negative | Operation


def operands(node: Node) -> tuple[Node, ...]:
    match node:
        case Negative(operand):
            return (operand,)
        case Call(arguments=arguments):
            return arguments
        case Operation(first, rest):
            return first, *(operand for _, operand in rest)
    return ()


def columns_in(node: Node) -> Iterator[str]:
    if isinstance(node, Name):
        yield node.name
    for operand in operands(node):
        yield from columns_in(operand)


def parse(text: str) -> tuple[Node | None, Node]:
    """The two sides of a formula."""
    parser = _Parser(text)
    left = None if parser.at("~") else parser.expression()
    parser.expect("~")
    right = parser.expression()
    if parser.kind != "end":
        raise parser.error("an operator")
    return left, right


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [
            (str(m.lastgroup), m[str(m.lastgroup)], m.end()) for m in _TOKEN.finditer(text.rstrip())
        ]
        self.tokens += [("end", "", len(text))] * 2
        self.position = 0
        self.depth = 0

    @property
    def kind(self) -> str:
        return self.tokens[self.position][0]

    def at(self, *signs: str, ahead: int = 0) -> bool:
        kind, value, _ = self.tokens[self.position + ahead]
        return kind == "sign" and value in signs

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1][1]

    def expect(self, sign: str) -> None:
        if not self.at(sign):
            raise self.error(repr(sign))
        self.take()

    def error(self, wanted: str) -> ArgumentError:
        kind, value, end = self.tokens[self.position]
        found = "its end" if kind == "end" else f"{value!r} at character {end - len(value) + 1}"
        return ArgumentError(
            f"Cannot read the formula {self.text[:200]!r}: expected {wanted}, but found {found}. "
            'Write it like "y ~ a + b", with back-ticks around names that hold spaces or signs.'
        )

    def nested(self, read: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(f"at most {MAX_DEPTH} levels of nesting")
        node = read()
        self.depth -= 1
        return node

    def expression(self, level: int = 0) -> Node:
        if level == len(_OPERATORS):
            return self.signed()
        first, rest = self.expression(level + 1), []
        while self.at(*_OPERATORS[level]):
            rest.append((self.take(), self.expression(level + 1)))
        return Operation(first, tuple(rest)) if rest else first

    def signed(self) -> Node:
        if self.at("+", "-"):
            return Negative(self.nested(self.signed)) if self.take() == "-" else self.nested(self.signed)
        base = self.atom()
        return Operation(base, ((self.take(), self.nested(self.signed)),)) if self.at("^") else base

    def atom(self) -> Node:
        if self.at("("):
            self.take()
            inner = self.nested(self.expression)
            self.expect(")")
            return Call("", (inner,))
        match self.kind:
            case "number":
                return Constant(float(self.take()))
            case "text":
                return Constant(self.take()[1:-1])
            case "quoted":
                return Name(re.sub(r"\\([`\\])", r"\1", self.take()))
            case "name":
                name = self.take()
                return self.call(name) if self.at("(") else Dot() if name == "." else Name(name)
        raise self.error("a column name")

    def call(self, function: str) -> Call:
        arguments: list[Node] = []
        keywords: list[str] = []
        if self.at(")", ahead=1):
            self.position += 2
            return Call(function, ())
        while not arguments or self.at(","):
            self.take()  # the opening bracket, or a comma
            keywords.append(self.take() if self.kind == "name" and self.at("=", ahead=1) else "")
            if keywords[-1]:
                self.take()
            is_flag = keywords[-1] and self.kind == "name" and self.tokens[self.position][1] in _FLAGS
            arguments.append(Flag(self.take()) if is_flag else self.nested(self.expression))
        self.expect(")")
        return Call(function, tuple(arguments), tuple(keywords))
