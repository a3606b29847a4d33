"""Writing a Quarto document."""

from tidyimb.port.documents.cells import Cell
from tidyimb.port.documents.header import cell_defaults
from tidyimb.port.documents.inline import Text
from tidyimb.port.documents.options import option_lines
from tidyimb.port.r.options import Options


def write_quarto(header: str, parts: list[Text | Cell]) -> str:
    defaults = cell_defaults(header)
    return header + "\n".join(
        _prose(each) if isinstance(each, Text) else _chunk(each, defaults) for each in parts
    )


def _prose(text: Text) -> str:
    return "".join(each if isinstance(each, str) else f"`{{python}} {each.code}`" for each in text.pieces)


def _chunk(cell: Cell, defaults: Options) -> str:
    """Never indented, since with Jupyter Quarto garbles a chunk inside a list or a quotation."""
    lines = ["```{python}", *option_lines(cell.options, defaults), cell.code, "```"]
    return "\n".join(lines)
