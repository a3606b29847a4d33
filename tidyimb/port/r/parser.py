"""From R's text to its tree."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import attrs
from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken

from tidyimb.port.r.lines import MAX_DEPTH, significant_tokens
from tidyimb.port.r.pipes import rewrite_pipe
from tidyimb.port.r.tree import (
    Argument,
    Comment,
    Node,
    Program,
    RCall,
    RConstant,
    RFunction,
    RName,
    RSyntaxError,
    Span,
    make_call,
    name_of,
)

MAX_CHARACTERS = 1_000_000

_CONSTANTS = {"TRUE": True, "FALSE": False, "NULL": None, "Inf": float("inf"), "NaN": float("nan")}
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|[uU]\{([\da-fA-F]{1,8})\}|u([\da-fA-F]{1,4})|U([\da-fA-F]{1,8})|(.))",
    re.DOTALL,
)
_ESCAPED = dict(zip("nrtbafv\\'\"` \n", "\n\r\t\b\a\f\v\\'\"` \n", strict=True))


def parse_r(source: str, first_line: int = 1, *, is_included: bool = False) -> Program:
    """`first_line` is where a chunk starts in its document. All code included from another file is on that line."""
    check_length(source)
    comments: list[Token] = []
    parser = _grammar().parse_interactive("")
    last = Token("NEWLINE", "", line=first_line)
    try:
        for last in significant_tokens(_tokens(source, first_line, is_included), comments):
            parser.feed_token(last)
        statements = parser.feed_token(Token.new_borrow_pos("$END", "", last))
    except UnexpectedCharacters as error:
        problem = "this quote is never closed" if error.char in "\"'`" else f"unexpected {error.char!r}"
        raise RSyntaxError(error.line + first_line - 1, f"{problem}.") from None
    except UnexpectedToken as error:
        found = "end of the code" if error.token.type == "$END" else repr(str(error.token)[:30])
        raise RSyntaxError(last.line or first_line, f"unexpected {found}.") from None
    return Program(source, statements, tuple(Comment(each.rstrip(), _span(each)) for each in comments))


def check_length(source: str) -> None:
    if len(source) > MAX_CHARACTERS:
        line = source.count("\n", 0, MAX_CHARACTERS) + 1
        raise RSyntaxError(line, f"the file goes past {MAX_CHARACTERS:,} characters. Split it.")


def _tokens(source: str, first_line: int, is_included: bool) -> Iterator[Token]:
    for token in _grammar().lex(source):
        token.line = first_line if is_included else (token.line or 1) + first_line - 1
        token.end_line = first_line if is_included else (token.end_line or 1) + first_line - 1
        yield token


@cache
def _grammar() -> Lark:
    text = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", lexer="basic", keep_all_tokens=True, transformer=_Builder())


def _span(part: Token | Node) -> Span:
    if isinstance(part, Token):
        return Span(part.start_pos or 0, part.end_pos or 0, part.line or 1, part.end_line or 1)
    return part.span


def _located(node: Node, parts: list[Any]) -> Node:
    """The node, with the place and depth of the parts that it was built from."""
    first, last = _span(parts[0]), _span(parts[-1])
    inner = [each.value for part in parts if isinstance(part, tuple) for each in part]
    depth = 1 + max(getattr(part, "depth", 0) for part in [*parts, *inner])
    if depth > MAX_DEPTH:
        raise RSyntaxError(first.line, f"the code is nested, or chained, over {MAX_DEPTH} deep.")
    return attrs.evolve(node, span=Span(first.start, last.end, first.line, last.last_line), depth=depth)


def _nodes(parts: list[Any]) -> list[Node]:
    return [part for part in parts if not isinstance(part, Token)]


def _unescaped(token: Token) -> str:
    def character(found: re.Match[str]) -> str:
        if found[6] in _ESCAPED:
            return _ESCAPED[found[6]]
        code = 0 if found[6] else int(found[found.lastindex or 0], 8 if found[1] else 16)
        if not 0 < code < 0x110000 or 0xD800 <= code < 0xE000:
            raise RSyntaxError(token.line or 1, f"R has no escape {found[0]!r}.")
        return chr(code)

    return _ESCAPE.sub(character, token[1:-1])


class _Builder(Transformer[Token, Any]):
    """One method for each rule of the grammar."""

    def start(self, parts: list[Any]) -> tuple[Node, ...]:
        return tuple(_nodes(parts))

    def name(self, parts: list[Token]) -> Node:
        text = str(parts[0])
        return _located(RConstant(_CONSTANTS[text]) if text in _CONSTANTS else RName(text.strip("`")), parts)

    def qualified(self, parts: list[Any]) -> Node:
        package = name_of(parts[0]) or ""
        name = attrs.evolve(parts[2], package=package) if isinstance(parts[2], RName) else parts[2]
        return _located(name, parts)

    def string(self, parts: list[Token]) -> Node:
        is_raw = parts[0].type == "RAW_STRING"
        return _located(RConstant(parts[0][2:-1].strip("-")[1:-1] if is_raw else _unescaped(parts[0])), parts)

    def number(self, parts: list[Token]) -> Node:
        text = parts[0].rstrip("Li")
        value = float.fromhex(text[:200]) if text[:2].lower() == "0x" else float(text)
        if parts[0].endswith("i"):
            return _located(RConstant(complex(0, value)), parts)
        if value.is_integer() and value < 2**53:
            return _located(RConstant(int(value), is_integer=parts[0].endswith("L")), parts)
        return _located(RConstant(value), parts)

    def binary(self, parts: list[Any]) -> Node:
        left, operator, right = parts[0], str(parts[1]), parts[2]
        if operator in ("|>", "%>%"):
            return _located(rewrite_pipe(operator, left, right), parts)
        if operator == "%<>%":
            return _located(make_call("<-", left, rewrite_pipe("%>%", left, right)), parts)
        if operator in ("->", "->>"):
            return _located(make_call("<-" if operator == "->" else "<<-", right, left), parts)
        return _located(make_call({"=": "<-", "**": "^"}.get(operator, operator), left, right), parts)

    def unary(self, parts: list[Any]) -> Node:
        return _located(make_call(str(parts[0]), *_nodes(parts)), parts)

    parentheses = block = condition = loop = unary

    def call(self, parts: list[Any]) -> Node:
        return _located(RCall(parts[0], () if parts[2] == (Argument(None),) else parts[2]), parts)

    def index(self, parts: list[Any]) -> Node:
        return _located(RCall(RName(str(parts[1])), (Argument(parts[0]), *parts[2])), parts)

    def function(self, parts: list[Any]) -> Node:
        args = () if parts[2] == (Argument(None),) else parts[2]
        parameters = tuple(each if each.name else Argument(None, name_of(each.value)) for each in args)
        if len({each.name for each in parameters if each.name}) < len(parameters):
            raise RSyntaxError(parts[0].line, "a function's parameters must be different names.")
        return _located(RFunction(parameters, parts[-1]), parts)

    def arguments(self, parts: list[Any]) -> tuple[Argument, ...]:
        return tuple(part for part in parts if isinstance(part, Argument))

    def argument(self, parts: list[Any]) -> Argument:
        if len(parts) < 2:
            return Argument(parts[0] if parts else None)
        return Argument(parts[2] if parts[2:] else None, name_of(parts[0]) or "NULL")
