"""A whole script or document."""

from collections.abc import Callable

import attrs

from tidyimb.port.documents.cells import Cell, translate_document
from tidyimb.port.documents.header import quarto_header, with_quarto_slides
from tidyimb.port.documents.inline import Text
from tidyimb.port.documents.quarto import write_quarto
from tidyimb.port.output import formatted, preamble
from tidyimb.port.r.documents import read_document, read_script, with_plain_line_ends
from tidyimb.port.r.parser import parse_r
from tidyimb.port.r.project import Project
from tidyimb.port.statements import rendered
from tidyimb.port.summary import Ported
from tidyimb.port.translator import Translator


def port_script(source: str, *, project: Project | None = None) -> Ported:
    """Translate an R script. The R code is never run.

    Args:
        source: The R code.
        project: Where to find the files that `source()` names. Without it, no file is read.

    >>> print(port_script("folds <- df |> vfold_cv(5)").text.splitlines()[-1])
    folds = ti.vfold_cv(df, 5)
    """
    program = parse_r(with_plain_line_ends(source))
    translator = Translator.of(project)
    code = "\n".join(rendered(translator.write(translator.announce(program))))
    return attrs.evolve(translator.ported(), text=formatted([f"{preamble([code])}\n{code}"])[0] + "\n")


def port_document(source: str, *, project: Project | None = None, is_script: bool = False) -> Ported:
    """Translate an R Markdown or Quarto document into a Quarto document that needs no R.

    Args:
        source: The document's text.
        project: Where to find the files that it sources or includes. Without it, no file is read.
        is_script: Whether the text is an R script, which is then cut into chunks at its blank lines.

    >>> print(port_document("It is `r 1 + 2`.").text.splitlines()[-1])
    It is `{python} inline_text(1 + 2)`.
    """
    return _port(source, project, is_script, write_quarto)


def port_notebook(source: str, *, project: Project | None = None, is_script: bool = False) -> Ported:
    """Translate an R Markdown or Quarto document into the text of a Jupyter notebook.

    Args:
        source: The document's text.
        project: Where to find the files that it sources or includes. Without it, no file is read.
        is_script: Whether the text is an R script, which is then cut into cells at its blank lines.

    >>> import json
    >>> json.loads(port_notebook("x <- 1", is_script=True).text)["cells"][-1]["source"]
    ['x = 1']
    """
    from tidyimb.port.documents.notebook import write_notebook

    return _port(source, project, is_script, write_notebook)


def _port(
    source: str, project: Project | None, is_script: bool, write: Callable[[str, list[Text | Cell]], str]
) -> Ported:
    read = project.read if project else lambda name: None
    document = read_script(source) if is_script else read_document(source, read)
    parts, ported = translate_document(document, project)
    header, notes = quarto_header(document.header, [each.options for each in parts if isinstance(each, Cell)])
    parts = [with_quarto_slides(each, document.header) if isinstance(each, Text) else each for each in parts]
    return attrs.evolve(ported, text=write(header, parts), notes=tuple(sorted([*ported.notes, *notes])))
