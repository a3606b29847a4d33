"""R Markdown and Quarto: a header, prose, and the chunks of R in it."""

import re
from collections.abc import Callable
from itertools import takewhile

import attrs

from tidyimb.port.r.options import (
    Options,
    argument_options,
    comment_options,
    header_options,
    read_yaml,
    with_dashes,
)
from tidyimb.port.r.parser import MAX_CHARACTERS, check_length, parse_r
from tidyimb.port.r.tree import Program, RCall, RSyntaxError, deparse

INLINE_R = re.compile(r"(?<!`)`(?:r|\{r\}) ([^`\n]+)`")

Reader = Callable[[str], str | None]

_MAX_INCLUDED = 100
_HEADER = re.compile(r"\s*---[ \t]*\n(?!\n)(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_OPENING = re.compile(r"([ \t>]*)(`{3,})\s*\{(\w+)((?:[ ,].*)?)\}\s*")
_CLOSING = re.compile(r"[ \t>]*(`{3,})\s*")
_REFERENCE = re.compile(r"^[ \t]*<<(.+)>>[ \t]*$", re.MULTILINE)
_SECTION = re.compile(r"(#+) +(.*?[^\s#=-]) *(?:-{4,}|={4,}|#{4,})")


@attrs.frozen
class Prose:
    text: str
    line: int
    is_included: bool = False  # from another file, so that all of it counts as one line


@attrs.frozen
class Chunk:
    code: str
    line: int  # where the code starts
    options: Options = attrs.Factory(dict)  # its own, and those that an earlier chunk set for all
    is_run: bool = True
    is_included: bool = False

    @property
    def survives_errors(self) -> bool:
        return self.options.get("error") is True


@attrs.frozen
class Document:
    header: str  # YAML
    parts: list[Prose | Chunk]


def read_document(text: str, read: Reader = lambda name: None) -> Document:
    """`read` gives the text of a file that a chunk includes. If it has none, the chunk keeps that option."""
    check_length(text)
    header, parts = _header_and_parts(text)
    parts = _with_references(_with_included(parts, read))
    return Document(header, _with_defaults(parts, read_yaml(header) or {}))


def read_script(text: str) -> Document:
    """A script as a document: blank lines end chunks, and RStudio's section comments are headings."""
    program = parse_r(with_plain_line_ends(text))
    inside = {line for node in program.statements for line in range(node.span.line, node.span.last_line)}
    parts: list[Prose | Chunk] = []
    waiting: list[str] = []
    for number, line in enumerate([*program.source.split("\n"), ""], 1):
        section = _SECTION.fullmatch(line.strip()) if len(line) < 200 else None
        if number in inside or (line.strip() and not section):
            waiting.append(line)
            continue
        parts += [Chunk("\n".join(waiting), number - len(waiting)), Prose("", number)] if waiting else []
        parts += [Prose(f"#{section[1][:5]} {section[2]}\n", number)] if section else []
        waiting = []
    return Document("", parts)


def with_plain_line_ends(source: str) -> str:
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse_chunk(chunk: Chunk) -> Program | None:
    """None for invalid code that knitr would skip, such as an exercise with blanks."""
    try:
        return parse_r(chunk.code, chunk.line, is_included=chunk.is_included)
    except RSyntaxError:
        if chunk.is_run and not chunk.survives_errors:
            raise
        return None


def _header_and_parts(text: str) -> tuple[str, list[Prose | Chunk]]:
    text = with_plain_line_ends(text)
    found = _HEADER.match(text)
    header, start = (found[1], found.end()) if found else ("", 0)
    return header, _split(text[start:].split("\n"), text.count("\n", 0, start) + 1)


def _split(lines: list[str], first_line: int) -> list[Prose | Chunk]:
    parts: list[Prose | Chunk] = []
    at = prose_start = 0
    while at < len(lines):
        if not (opening := _OPENING.fullmatch(lines[at])):
            at += 1
            continue
        end = next((i for i in range(at + 1, len(lines)) if _ends(lines[i], opening[2])), None)
        if end is None:
            raise RSyntaxError(at + first_line, "this chunk is never closed.")
        after = end + bool(_CLOSING.fullmatch(lines[end]))
        if opening[3] in ("r", "R"):
            parts += [Prose("\n".join(lines[prose_start:at]), prose_start + first_line)] * (at > prose_start)
            parts.append(_chunk(opening, lines[at + 1 : end], at + first_line))
            prose_start = after
        at = after
    return [*parts, Prose("\n".join(lines[prose_start:]), prose_start + first_line)]


def _ends(line: str, fence: str) -> bool:
    """As in knitr, the start of the next chunk also ends one."""
    if closing := _CLOSING.fullmatch(line):
        return len(closing[1]) >= len(fence)
    return bool((opening := _OPENING.fullmatch(line)) and opening[2] == fence)


def _chunk(opening: re.Match[str], lines: list[str], line: int) -> Chunk:
    indent = opening[1]
    body = [each.removeprefix(indent) if each.strip() != indent.strip() else "" for each in lines]
    comments = list(takewhile(lambda each: each.startswith("#|"), body))
    options = header_options(opening[4], line) | comment_options(comments, line + 1)
    return Chunk("\n".join(body[len(comments) :]), line + 1 + len(comments), options)


def _with_included(parts: list[Prose | Chunk], read: Reader) -> list[Prose | Chunk]:
    """Put in the code that a chunk's `file` names, and the document that its `child` names."""
    result: list[Prose | Chunk] = []
    waiting, count = parts[::-1], 0
    while waiting:
        part = waiting.pop()
        options = dict(part.options) if isinstance(part, Chunk) else {}
        is_child = "child" in options and options.get("eval") is not False
        name = options.pop("child" if is_child else "file", None)
        if not isinstance(name, str) or (text := read(name)) is None:
            result.append(part)
        elif (count := count + 1) > _MAX_INCLUDED:
            raise RSyntaxError(
                part.line, f"over {_MAX_INCLUDED} files are included. Does one include itself?"
            )
        elif is_child:
            inner = _header_and_parts(text)[1]
            waiting += [attrs.evolve(each, line=part.line, is_included=True) for each in reversed(inner)]
        else:
            result.append(Chunk(with_plain_line_ends(text), part.line, options, is_included=True))
    return result


def _with_references(parts: list[Prose | Chunk]) -> list[Prose | Chunk]:
    """Fill in the code of chunks that reuse others by their labels."""
    chunks = [part for part in parts if isinstance(part, Chunk)]
    labelled = {str(each.options.get("label")): each.code for each in chunks if each.code.strip()}
    labelled.pop("None", None)
    size = 0

    def code_of(label: object) -> str:
        nonlocal size
        code = labelled.get(str(label).strip(), "")
        if (size := size + len(code)) > MAX_CHARACTERS:
            raise RSyntaxError(chunks[0].line, "the chunks reuse too much code. Split the file.")
        return code

    def filled(chunk: Chunk) -> Chunk:
        if labels := chunk.options.get("ref-label") or (
            not chunk.code.strip() and chunk.options.get("label")
        ):
            code = "\n".join(map(code_of, labels if isinstance(labels, list) else [labels]))
        else:
            code = _REFERENCE.sub(lambda found: code_of(found[1]), chunk.code)
        return (
            attrs.evolve(chunk, code=code, is_included=True) if code.strip() != chunk.code.strip() else chunk
        )

    return [filled(part) if isinstance(part, Chunk) else part for part in parts]


def _with_defaults(parts: list[Prose | Chunk], header: Options) -> list[Prose | Chunk]:
    """Give each chunk the options that were set for all, and say whether it runs."""
    execute = with_dashes(header.get("execute"))
    defaults: Options = {name: execute[name] for name in ("eval", "error") if name in execute}
    defaults |= with_dashes(with_dashes(header.get("knitr")).get("opts_chunk"))
    result: list[Prose | Chunk] = []
    for part in parts:
        if isinstance(part, Chunk):
            options = defaults | part.options
            part = attrs.evolve(part, options=options, is_run=options.get("eval") not in (False, 0))
            defaults |= _set_for_all(part)
        result.append(part)
    return result


def _set_for_all(chunk: Chunk) -> Options:
    options: Options = {}
    if chunk.is_run and "opts_chunk" in chunk.code and (program := parse_chunk(chunk)):
        for node in program.statements:
            if isinstance(node, RCall) and deparse(node.function) == "opts_chunk$set":
                options |= argument_options(node.arguments)
    return options
