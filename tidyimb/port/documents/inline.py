"""Inline R. It only shows a value, so what cannot be translated is marked in the prose and stops nothing."""

import ast

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.marks import MARK
from tidyimb.port.r.documents import INLINE_R, Prose
from tidyimb.port.r.parser import parse_r
from tidyimb.port.r.tree import Program, RSyntaxError, call_name, make_call, walk
from tidyimb.port.scope import Scope
from tidyimb.port.statements import Writer, rendered
from tidyimb.port.values import Kind, Untranslatable, Value

_AS_TEXT = ".inline"  # the call that is put round the code, so that it can be translated as a statement
_WRITTEN = (Kind.SCALAR, Kind.VECTOR, Kind.SERIES, Kind.UNKNOWN)


@attrs.frozen
class InlineR:
    code: str
    line: int
    program: Program | None  # None unless it is one expression that changes nothing


@attrs.frozen
class Inline:
    code: str  # Python that gives text


@attrs.frozen
class Text:
    pieces: list[str | Inline]


def split_prose(prose: Prose) -> list[str | InlineR]:
    pieces: list[str | InlineR] = []
    line = prose.line
    for index, piece in enumerate(INLINE_R.split(prose.text)):
        if not index % 2:
            pieces.append(piece)
            line += 0 if prose.is_included else piece.count("\n")
        elif piece.strip() not in ("''", '""'):  # these only keep knitr from running an example chunk
            pieces.append(InlineR(piece, line, _program(piece, line)))
    return pieces


def _program(code: str, line: int) -> Program | None:
    try:
        [node] = parse_r(code, line).statements
    except (RSyntaxError, ValueError):
        return None
    if any(call_name(each) in ("<-", "<<-", "set.seed") for each in walk(node)):
        return None
    return Program(code, (attrs.evolve(make_call(_AS_TEXT, node), span=node.span),), ())


@rule(_AS_TEXT, "x")
def _as_text(args: Arguments, scope: Scope) -> Value:
    if (value := scope.value(args["x"])).kind not in _WRITTEN:
        raise Untranslatable(f"it gives {value.kind.value}")
    return Value(f"inline_text({value.code})", Kind.SCALAR, "text")


def marked(code: str) -> str:
    return f"**[NOT TRANSLATED: `{code.strip()}`]**"


def translate_inline(inline: InlineR, writer: Writer | None, scope: Scope) -> tuple[list[str], str | Inline]:
    """The lines that must run first, such as one that loads a data set, and what stands in the prose."""
    scope.line = inline.line
    if writer is None:
        scope.differs(
            "inline R is not run unless it is one expression that assigns nothing. Move it into a chunk."
        )
        return [], marked(inline.code)
    variables, outer, scope.notes = dict(scope.variables), scope.notes, set()
    *first, last = rendered(writer.script())
    notes, scope.notes = scope.notes, outer
    if reasons := [line.partition(": ")[2] for line in first if line.startswith(MARK)]:
        scope.notes.update(note for note in notes if note.line != inline.line or note.kind == "difference")
        scope.variables, scope.line = variables, inline.line
        scope.shows_less(f"inline R is left out: {reasons[0]}")
        return [], marked(inline.code)
    scope.notes.update(notes)
    call = next(node for node in ast.walk(ast.parse(last)) if ast.unparse(node).startswith("inline_text("))
    return first, Inline(ast.unparse(call).replace("`", r"\x60"))  # in a string, where it would end the code
