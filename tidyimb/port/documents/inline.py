"""Inline R. It only shows a value, so what cannot be translated is marked in the prose and stops nothing."""

import ast

import attrs

from tidyimb.port.r.documents import INLINE_R, Prose
from tidyimb.port.r.parser import parse_r
from tidyimb.port.r.tree import RSyntaxError, call_name, walk
from tidyimb.port.rules.datasets import load_attached
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable

_WRITTEN = (Kind.SCALAR, Kind.VECTOR, Kind.SERIES, Kind.UNKNOWN)


@attrs.frozen
class Inline:
    code: str  # Python that gives text


@attrs.frozen
class Text:
    pieces: list[str | Inline]
    loads: list[str] = attrs.Factory(list)  # lines that must run first


def translate_prose(prose: Prose, scope: Scope) -> Text:
    text, line = Text([]), prose.line
    for index, piece in enumerate(INLINE_R.split(prose.text)):
        scope.line = line
        text.pieces.append(_translate(piece, scope, text.loads) if index % 2 else piece)
        line += 0 if prose.is_included else piece.count("\n")
    return text


def marked(code: str) -> str:
    return f"**[NOT TRANSLATED: `{code.strip()}`]**"


def _translate(code: str, scope: Scope, loads: list[str]) -> str | Inline:
    if code.strip() in ("''", '""'):  # how a document keeps knitr from running an example chunk
        return ""
    try:
        return Inline(_python(code, scope, loads))
    except (Untranslatable, RSyntaxError, SyntaxError, RecursionError) as error:
        scope.shows_less(f"inline R is left out, since {str(error).rstrip('.')}.")
        return marked(code)


def _python(code: str, scope: Scope, loads: list[str]) -> str:
    statements = parse_r(code, scope.line).statements
    if any(call_name(node) in ("<-", "<<-", "set.seed") for each in statements for node in walk(each)):
        scope.differs("inline R that assigns, or sets the seed, is not run. Move it into a chunk.")
        raise Untranslatable("it changes later results")
    if len(statements) != 1:
        raise Untranslatable("it is not one expression")
    scope.code_size, scope.undefined = 0, []
    value = scope.value(statements[0])
    if scope.undefined:
        for name in dict.fromkeys(scope.undefined):
            if not (lines := load_attached(name, scope)):
                raise Untranslatable(f"`{name}` is not made in this file")
            loads += lines
        value = scope.value(statements[0])
    if value.kind not in _WRITTEN:
        raise Untranslatable(f"it gives {value.kind.value}")
    python = ast.unparse(ast.parse(f"inline_text({value.code})"))
    return python.replace("`", r"\x60")  # it can stand only in a string, and would end the inline code
