"""From a document's chunks and prose to cells of Python."""

import copy
from itertools import pairwise

import attrs

from tidyimb.port.documents.inline import Inline, Text, translate_prose
from tidyimb.port.documents.options import parameters_chunk, quarto_options
from tidyimb.port.output import formatted, preamble
from tidyimb.port.r.documents import Chunk, Document, Prose, parse_chunk
from tidyimb.port.r.options import Computed, Options
from tidyimb.port.r.project import Project
from tidyimb.port.r.tree import Program
from tidyimb.port.scope import PortNote, Scope
from tidyimb.port.statements import MARK, Lines, rendered
from tidyimb.port.summary import Ported
from tidyimb.port.translator import Translator

HIDDEN = {"include": False, "eval": True}


@attrs.frozen
class Cell:
    code: str
    options: Options
    is_setup: bool = False


def translate_document(document: Document, project: Project | None) -> tuple[list[Text | Cell], Ported]:
    parts = [each for part in [*parameters_chunk(document.header), *document.parts] for each in _pieces(part)]
    programs = [parse_chunk(part) if isinstance(part, Chunk) else None for part in parts]
    translator = Translator.of([each for each in programs if each], project)
    drafts: list[Text | tuple[Cell, Lines]] = []
    aside: Scope | None = None  # for chunks that are not run, which see each other and change nothing
    for part, program in zip(parts, programs, strict=True):
        if isinstance(part, Prose):
            text = translate_prose(part, translator.scope)
            drafts += [(Cell("", HIDDEN), Lines(text.loads)), text]
            continue
        translator.scope.line = part.line
        cell = Cell("", quarto_options(part, translator.scope))
        if program is None:
            translator.scope.shows_less("this chunk is not valid R, and is kept as a comment.")
            lines = Lines(
                [
                    f"{MARK}: this is not valid R.",
                    *(f"# {each}" for each in part.code.replace("\0", "").splitlines()),
                ]
            )
        elif part.is_run:
            aside, lines = None, translator.write(program, shows_last=True)
        else:
            aside = aside or copy.deepcopy(translator.scope, {id(translator.scope.notes): set()})
            lines = _not_run(program, aside, translator.scope)
        drafts.append((cell, lines))
    return _finished(drafts), translator.ported()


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
    lines = Translator(aside).write(program, shows_last=True)
    for note in aside.notes:
        if note.kind == "untranslated":
            scope.notes.add(PortNote(note.line, "display", f"in a chunk that is not run, {note.text}"))
    aside.notes.clear()
    return lines


def _finished(drafts: list[Text | tuple[Cell, Lines]]) -> list[Text | Cell]:
    """Formatted, without empty cells, and with the imports before the first code."""
    blocks = ["\n".join(rendered(each[1])) for each in drafts if isinstance(each, tuple)]
    inlines = [each.code for text in drafts if isinstance(text, Text) for each in _inlines(text)]
    codes = iter(formatted([preamble([*blocks, *inlines]), *blocks]))
    setup = Cell(next(codes), HIDDEN, is_setup=True)
    parts = [each if isinstance(each, Text) else attrs.evolve(each[0], code=next(codes)) for each in drafts]
    parts = [each for each in parts if isinstance(each, Text) or each.code.strip()]
    first = next((i for i, each in enumerate(parts) if isinstance(each, Cell) or _inlines(each)), None)
    return parts if first is None else [*parts[:first], setup, Text([""]), *parts[first:]]


def _inlines(text: Text) -> list[Inline]:
    return [each for each in text.pieces if isinstance(each, Inline)]
