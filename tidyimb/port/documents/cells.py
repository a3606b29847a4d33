"""From a document's chunks and prose to cells of Python."""

import copy
from itertools import pairwise

import attrs

from tidyimb.port.documents.inline import Inline, InlineR, Text, split_prose, translate_inline
from tidyimb.port.documents.options import parameters_chunk, quarto_options
from tidyimb.port.marks import MARK
from tidyimb.port.output import formatted, preamble
from tidyimb.port.r.documents import Chunk, Document, Prose, parse_chunk
from tidyimb.port.r.options import Computed, Options
from tidyimb.port.r.project import Project
from tidyimb.port.r.tree import Program
from tidyimb.port.scope import PortNote, Scope
from tidyimb.port.statements import Lines, Writer, rendered
from tidyimb.port.summary import Ported
from tidyimb.port.translator import Translator

HIDDEN = {"include": False, "eval": True}

_ProsePieces = list[str | tuple[InlineR, Writer | None]]


@attrs.frozen
class Cell:
    code: str
    options: Options
    had_libraries: bool = False  # in R
    is_setup: bool = False  # the imports


def translate_document(document: Document, project: Project | None) -> tuple[list[Text | Cell], Ported]:
    parts = [each for part in [*parameters_chunk(document.header), *document.parts] for each in _pieces(part)]
    translator = Translator.of(project)
    scope = translator.scope
    # All the code is announced before any is written, since a line's translation can depend on later ones.
    steps = [_announce(part, translator) for part in parts]
    drafts: list[Text | tuple[Cell, Lines]] = []
    aside: Scope | None = None  # for chunks that are not run, which see each other and change nothing
    for step in steps:
        if isinstance(step, list):
            drafts += _prose(step, scope)
            continue
        chunk, writer = step
        scope.line = chunk.line
        cell = Cell("", quarto_options(chunk, scope), had_libraries=bool(writer) and "library(" in chunk.code)
        if writer:
            aside, lines = None, translator.write(writer)
        elif program := parse_chunk(chunk):
            aside = aside or copy.deepcopy(scope, {id(scope.notes): set()})
            lines = _not_run(program, aside, scope)
        else:
            scope.shows_less("this chunk is not valid R, and is kept as a comment.")
            code = chunk.code.replace("\0", "").splitlines()
            lines = Lines([f"{MARK}: this is not valid R.", *(f"# {each}" for each in code)])
        drafts.append((cell, lines))
    return _finished(drafts), translator.ported()


def _announce(part: Prose | Chunk, translator: Translator) -> tuple[Chunk, Writer | None] | _ProsePieces:
    if isinstance(part, Chunk):
        program = parse_chunk(part) if part.is_run else None
        return part, translator.announce(program, shows_last=True) if program else None
    return [
        each if isinstance(each, str) else (each, translator.announce(each.program) if each.program else None)
        for each in split_prose(part)
    ]


def _prose(pieces: _ProsePieces, scope: Scope) -> list[Text | tuple[Cell, Lines]]:
    text, before = Text([]), Lines()
    for piece in pieces:
        lines, written = ([], piece) if isinstance(piece, str) else translate_inline(*piece, scope)
        before += lines
        text.pieces.append(written)
    return [(Cell("", HIDDEN), before), text]


def _pieces(part: Prose | Chunk) -> list[Prose | Chunk]:
    if isinstance(part, Prose):
        return [part]
    for name in ("file", "child", "code"):
        if part.is_run and (missing := part.options.get(name)):  # source() will mark it, and say why
            path = missing.code if isinstance(missing, Computed) else repr(str(missing))
            return [attrs.evolve(part, code=f"source({path})")]
    if not (part.is_run and part.survives_errors and (program := parse_chunk(part))):
        return [part]
    # After an error knitr goes on with the next statement, and Jupyter with the next cell.
    ends = [
        part.code.index("\n", node.span.end) + 1
        for node, following in pairwise(program.statements)
        if "\n" in part.code[node.span.end : following.span.start]
    ]
    unlabelled = {name: value for name, value in part.options.items() if name != "label"}
    return [
        attrs.evolve(
            part,
            code=part.code[start:end],
            line=part.line + part.code.count("\n", 0, start) * (not part.is_included),
            options=unlabelled if start else part.options,
        )
        for start, end in pairwise([0, *ends, len(part.code)])
    ]


def _not_run(program: Program, aside: Scope, scope: Scope) -> Lines:
    translator = Translator(aside)
    lines = translator.write(translator.announce(program, shows_last=True))
    for note in aside.notes:
        if note.kind != "difference":
            scope.notes.add(PortNote(note.line, "display", f"in a chunk that is not run, {note.text}"))
    aside.notes.clear()
    return lines


def _finished(drafts: list[Text | tuple[Cell, Lines]]) -> list[Text | Cell]:
    """Formatted, without empty cells, and with the imports before the first code."""
    blocks = ["\n".join(rendered(each[1])) for each in drafts if isinstance(each, tuple)]
    inlines = [each.code for text in drafts if isinstance(text, Text) for each in _inlines(text)]
    codes = iter(formatted([preamble([*blocks, *inlines]), *blocks]))
    imports = next(codes)
    parts = [each if isinstance(each, Text) else attrs.evolve(each[0], code=next(codes)) for each in drafts]
    needs = (_inlines(each) if isinstance(each, Text) else each.code or each.had_libraries for each in parts)
    if (first := next((i for i, has_code in enumerate(needs) if has_code), None)) is not None:
        parts[first:first] = [Cell(imports, _setup_options(parts[first]), is_setup=True), Text([""])]
    return [each for each in parts if isinstance(each, Text) or each.code.strip()]


def _setup_options(first: Text | Cell) -> Options:
    """The imports are shown where R's calls to library() were."""
    if not (isinstance(first, Cell) and first.had_libraries and first.options.get("include", True)):
        return HIDDEN
    shown = {name: first.options[name] for name in ("echo", "warning", "code-fold") if name in first.options}
    return shown | {"eval": True, "output": False}


def _inlines(text: Text) -> list[Inline]:
    return [each for each in text.pieces if isinstance(each, Inline)]
