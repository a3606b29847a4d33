"""Writing a Jupyter notebook."""

import re
from itertools import groupby
from typing import Any

import nbformat
from nbformat import v4

from tidyimb.port import runtime
from tidyimb.port.documents.cells import Cell
from tidyimb.port.documents.header import cell_defaults
from tidyimb.port.documents.inline import Inline, Text
from tidyimb.port.documents.options import option_lines
from tidyimb.port.output import formatted
from tidyimb.port.r.options import Options

_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
_DIV = re.compile(r"^:::+.*\n?", re.MULTILINE)  # Quarto's layout, which Jupyter would show as text


def write_notebook(header: str, parts: list[Text | Cell]) -> str:
    """The header is a raw cell, so that Quarto can render the notebook too."""
    defaults = cell_defaults(header)
    cells = [v4.new_raw_cell(header.strip())] if header else []
    for part in _with_computed_prose(parts):
        if isinstance(part, Cell):
            cells.append(_code_cell(part, defaults))
        elif prose := _DIV.sub("", part).strip("\n").rstrip():
            cells.append(v4.new_markdown_cell(prose))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # not random, so that the same input gives the same file
    text: str = nbformat.writes(v4.new_notebook(cells=cells, metadata=_METADATA))
    return text + "\n"


def _code_cell(cell: Cell, defaults: Options) -> Any:
    if cell.options.get("eval") is False:  # Jupyter runs every code cell
        return v4.new_markdown_cell(f"```python\n{cell.code}\n```")
    metadata = {"tags": ["raises-exception"]} if cell.options.get("error") else {}
    code = cell.code + ";" * cell.is_setup  # so that Jupyter does not show its last value
    return v4.new_code_cell("\n".join([*option_lines(cell.options, defaults), code]), metadata=metadata)


def _with_computed_prose(parts: list[Text | Cell]) -> list[str | Cell]:
    """A Markdown cell cannot hold values, so a paragraph with inline code becomes a code cell."""
    result: list[str | Cell] = []
    computed: list[int] = []
    for part in parts:
        if isinstance(part, Cell):
            result.append(part)
            continue
        for is_computed, paragraphs in groupby(_paragraphs(part), lambda each: Inline in map(type, each)):
            if not is_computed:
                result.append("\n\n".join(str(each[0]) for each in paragraphs))
                continue
            for pieces in paragraphs:
                codes = [
                    each.code if isinstance(each, Inline) else repr(_DIV.sub("", each))
                    for each in pieces
                    if each
                ]
                computed.append(len(result))
                result.append(f"ComputedProse({', '.join(codes)})")
    if computed:
        codes = [str(result[at]) for at in computed]
        codes[0] = f"from {runtime.__name__} import ComputedProse\n\n{codes[0]}"
        for at, code in zip(computed, formatted(codes), strict=True):
            result[at] = Cell(code, {"echo": False})
    return result


def _paragraphs(text: Text) -> list[list[str | Inline]]:
    paragraphs: list[list[str | Inline]] = [[]]
    for is_code, pieces in groupby(text.pieces, lambda each: isinstance(each, Inline)):
        if is_code:
            paragraphs[-1] += pieces
        else:
            first, *rest = "".join(map(str, pieces)).split("\n\n")
            paragraphs[-1].append(first)
            paragraphs += [[each] for each in rest]
    return paragraphs
