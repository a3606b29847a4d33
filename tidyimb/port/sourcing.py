"""`source()`. The other file is translated in place, so that later lines know what it made."""

import attrs

from tidyimb.core.errors import DataError
from tidyimb.port.arguments import STATEMENT_RULES, Arguments, match, rule
from tidyimb.port.r.documents import with_plain_line_ends
from tidyimb.port.r.parser import MAX_CHARACTERS, parse_r
from tidyimb.port.r.project import Project
from tidyimb.port.r.tree import (
    Argument,
    Node,
    Program,
    RCall,
    RConstant,
    RFunction,
    Span,
    all_names,
    call_name,
    make_call,
    operands,
    walk,
)
from tidyimb.port.scope import Scope
from tidyimb.port.statements import Writer
from tidyimb.port.values import Kind, Untranslatable, Value

_MAX_FILES = 100


@attrs.define
class Sources:
    project: Project | None = None
    written: dict[str, str] = attrs.Factory(dict)  # files that the script writes from text that it spells out
    in_functions: set[Span] = attrs.Factory(set)  # where functions call source()
    sizes: list[int] = attrs.Factory(list)  # of each file put in so far
    depth: int = 0

    def scan(self, program: Program) -> None:
        for statement in program.statements:
            functions = [node for node in walk(statement) if isinstance(node, RFunction)]
            self.in_functions |= {n.span for f in functions for n in walk(f) if call_name(n) == "source"}


def _text(node: Node) -> str | None:
    return node.value if isinstance(node, RConstant) and isinstance(node.value, str) else None


def _path(node: Node) -> str | None:
    pieces = [_text(each) for each in operands(node, "here", "file.path") or [node]]
    return None if None in pieces else "/".join(map(str, pieces))


def _writes_code(call: RCall, scope: Scope) -> bool:
    """Whether this is writeLines() of text that is spelt out, to a file that is named."""
    match call.arguments:
        case Argument(lines, None | "text"), Argument(file, None | "con") if lines and file:
            return bool(_path(file)) and None not in map(_text, operands(lines, "c") or [lines])
    return False


@rule("writeLines", "text con", when=_writes_code)
def _write_code(args: Arguments, scope: Scope) -> Value:
    lines = [str(_text(each)) for each in operands(args["text"], "c") or [args["text"]]]
    scope.state(Sources).written[str(_path(args["con"]))] = "\n".join(lines)
    options = f"{scope.code(args['con'])}, include_header=False, quote_style='never'"
    return Value(f"pl.DataFrame({{'line': {lines!r}}}).write_csv({options})", Kind.NOTHING)


def _source(call: RCall, scope: Scope) -> list[str]:
    sources = scope.state(Sources)
    file = match("source", call.arguments, ["file", "local", "encoding"])["file"]
    if call.span in sources.in_functions:
        raise Untranslatable("source() is translated only outside functions")
    if (name := _path(file)) is None:
        raise Untranslatable("source() needs the file's name spelt out")
    if sources.depth > 10 or len(sources.sizes) >= _MAX_FILES or sum(sources.sizes) > MAX_CHARACTERS:
        raise Untranslatable("too much is sourced. Does a file source itself?")
    try:
        text = with_plain_line_ends(_read(name, call_name(file) == "here", sources))
        sources.sizes.append(len(text))
        parse_r(text)  # for an error with the file's own line
    except (DataError, OSError) as error:
        raise Untranslatable(f"{name!r} cannot be read. {error}") from None
    program = parse_r(text, scope.line, is_included=True)
    sources.scan(program)
    scope.mentioned.update(*map(all_names, program.statements))
    block = attrs.evolve(make_call("{", *program.statements), span=Span(0, len(text) + 1))
    sources.depth += 1
    try:
        lines = Writer(program, scope).body(block)
    finally:
        sources.depth -= 1
    return [f"# From {name!r}", *lines, f"# End of {name!r}"]  # type: ignore[list-item]  # definitions pass through


def _read(name: str, from_root: bool, sources: Sources) -> str:
    if name in sources.written:
        return sources.written[name]
    if sources.project is None or (text := sources.project.read(name, from_root)) is None:
        raise Untranslatable(f"there is no R file {name!r} beside this one, or in the root of its project")
    return text


STATEMENT_RULES["source"] = _source
