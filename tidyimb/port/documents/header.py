"""A document's YAML header, for Quarto with Jupyter. Entries that need no change keep their text."""

import re
from statistics import mode

import yaml

from tidyimb.port.documents.inline import Text, marked
from tidyimb.port.r.documents import INLINE_R
from tidyimb.port.r.options import Options, read_yaml, with_dashes
from tidyimb.port.scope import PortNote

_ENTRY = re.compile(r"^(?=[\w\"'])", re.MULTILINE)
_NEEDS_R = (
    "knitr",
    "engine",
    "jupyter",
    "output",
    "params",
    "runtime",
    "server",
    "knit",
    "cache",
    "site",
    "editor_options",
)
_FORMATS = {
    r"pdf_|tufte_handout": "pdf",
    r"word_": "docx",
    r"github_|md_document": "gfm",
    r"beamer": "beamer",
    r"powerpoint": "pptx",
    r"ioslides|slidy|revealjs|moon_reader": "revealjs",
}
_FORMAT_OPTIONS = {"toc": "toc", "toc_depth": "toc-depth", "number_sections": "number-sections"}
_XARINGAN_BREAK = re.compile(
    r"^---[ \t]*$(?:\n(?:class|name|layout|template|count|background-\w+):.*)*", re.MULTILINE
)


def quarto_header(header: str, cells: list[Options]) -> tuple[str, list[PortNote]]:
    """`cells` has the options of each cell."""
    if not header:
        return "", []
    entries, notes = [], []
    for entry in filter(None, _ENTRY.split(header + "\n")):
        name = entry.partition(":")[0].strip("\"' ")
        if name == "date" and INLINE_R.search(entry) and re.search(r"Sys\.(Date|time)|today\(|now\(", entry):
            entry = "date: today\n"
        elif INLINE_R.search(entry) and name not in _NEEDS_R:
            notes.append(PortNote(1, "display", "inline R in the header is left out."))
            entry = INLINE_R.sub(lambda found: marked(found[1]), entry) * (name != "date")
        elif name == "execute":  # with Jupyter, caching needs another package
            entry = re.sub(r"(?m)^ +cache:.*\n", "", entry)
            entry *= bool(entry.partition(":")[2].strip())
        entries.append(entry * (name not in _NEEDS_R))
    fields = read_yaml(header) or {}
    if "output" in fields and "format" not in fields:
        entries.append(yaml.safe_dump({"format": _format(fields["output"])}, sort_keys=False))
    if "execute" not in fields and (shared := _shared_options(cells)):
        entries.append(yaml.safe_dump({"execute": shared}))
    return f"---\n{''.join(entries)}jupyter: python3\n---\n", notes


def _shared_options(cells: list[Options]) -> Options:
    """The usual value of each option that all visible cells have, as after `opts_chunk$set`."""
    visible = [each for each in cells if each.get("include", True)]
    names = [name for name in ("echo", "warning") if visible[1:] and all(name in each for each in visible)]
    return {name: mode(each[name] for each in visible) for name in names}


def cell_defaults(header: str) -> Options:
    """The options that a cell need not spell out, under a header from `quarto_header`."""
    fields = read_yaml(header.removesuffix("---\n")) or {}
    defaults = {"eval": True, "include": True, "error": False}
    return defaults | with_dashes(fields.get("execute"))


def with_quarto_slides(text: Text, header: str) -> Text:
    """xaringan's breaks between slides, which Quarto would read as YAML, and its pauses."""

    def changed(prose: str) -> str:
        return re.sub(r"(?m)^--[ \t]*$", "\n. . .\n", _XARINGAN_BREAK.sub("\n* * *\n", prose))

    if "moon_reader" not in header:
        return text
    return Text([changed(each) if isinstance(each, str) else each for each in text.pieces])


def _format(output: object) -> object:
    name, given = next(iter(output.items())) if isinstance(output, dict) and output else (output, {})
    target = next((each for pattern, each in _FORMATS.items() if re.search(pattern, str(name))), "html")
    given = with_dashes(given)
    options = {new: given[old] for old, new in _FORMAT_OPTIONS.items() if isinstance(given.get(old), int)}
    if given.get("code_folding") in ("hide", "show"):
        options["code-fold"] = given["code_folding"] == "hide" or "show"
    if target == "revealjs":  # R Markdown's slides show their code
        options["echo"] = True
    return {target: options} if options else target
