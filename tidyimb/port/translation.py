"""A whole script or document."""

from collections.abc import Sequence

import attrs

from tidyimb.port.expressions import translate
from tidyimb.port.output import formatted, preamble
from tidyimb.port.r import documents
from tidyimb.port.r.documents import INLINE_R, Chunk, Prose
from tidyimb.port.r.parser import check_length, parse_r
from tidyimb.port.r.tree import Program, RSyntaxError, all_names, walk
from tidyimb.port.scope import PortNote, Scope
from tidyimb.port.statements import MARK, Writer, rendered
from tidyimb.port.summary import Ported


def port_script(source: str) -> Ported:
    """Translate an R script. The R code is never run.

    >>> print(port_script("folds <- df |> vfold_cv(5)").text.splitlines()[-1])
    folds = ti.vfold_cv(df, 5)
    """
    [code], ported = _port([parse_r(_with_plain_line_ends(source))], shows_last=False)
    return attrs.evolve(ported, text=formatted([f"{preamble([code])}\n{code}"])[0] + "\n")


def port_document(source: str) -> Ported:
    """Translate the chunks of an R Markdown or Quarto document, and keep the rest."""
    check_length(source)
    parts = documents.split(_with_plain_line_ends(source))
    programs = {
        part: program for part in parts if isinstance(part, Chunk) and (program := _parse_chunk(part))
    }
    blocks, ported = _port(list(programs.values()), shows_last=True)
    start, *blocks = formatted([preamble(blocks), *blocks])
    codes = dict(zip(programs, blocks, strict=True))
    setup = Chunk("", "```", "", ("#| include: false",), "", 0).with_python(start) + "\n"
    lines, notes = [], list(ported.notes)
    for part in parts:
        if isinstance(part, Prose):
            lines.append(INLINE_R.sub(r"**[NOT TRANSLATED: `\1`]**", part.text))
            notes += [
                PortNote(part.line, "untranslated", f"inline R: {r}") for r in INLINE_R.findall(part.text)
            ]
            continue
        if part not in codes:
            notes.append(PortNote(part.line, "untranslated", "this chunk is not valid R, and is not run."))
        as_comments = "\n# ".join([f"{MARK}: this is not valid R.", *part.code.splitlines()])
        lines += [*filter(None, [setup]), part.with_python(codes.get(part, as_comments))]
        setup = ""
    return attrs.evolve(ported, text="\n".join(lines), notes=tuple(sorted(notes)))


def _with_plain_line_ends(source: str) -> str:
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _parse_chunk(chunk: Chunk) -> Program | None:
    """Exercises leave blanks in chunks that are not run."""
    try:
        return parse_r(chunk.code, chunk.line)
    except RSyntaxError:
        if chunk.is_run:
            raise
        return None


def _port(programs: Sequence[Program], shows_last: bool) -> tuple[list[str], Ported]:
    scope = Scope(
        translate, {name for each in programs for node in each.statements for name in all_names(node)}
    )
    writers = [Writer(program, scope, shows_last) for program in programs]
    drafts = [writer.script() for writer in writers]
    blocks = ["\n".join(rendered(lines)) for lines in drafts]
    statements = tuple(
        (node, not any(each.span.end and each.span.start in writer.untranslated_at for each in walk(node)))
        for writer in writers
        for node in writer.program.statements
    )
    return blocks, Ported("", tuple(sorted(scope.notes)), statements)
