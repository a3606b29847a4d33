"""`tidyimb port`: translating R course code."""

import sys
from pathlib import Path

from tidyimb.cli.files import check_outputs
from tidyimb.cli.messages import ignore_broken_pipe, print_status
from tidyimb.core.errors import ArgumentError
from tidyimb.core.writing import write_atomically

_DOCUMENTS = (".rmd", ".qmd")
_MAX_BYTES = 8_000_000  # more than the longest text that is parsed


def port(file: Path, /, *, output: Path | None = None) -> None:
    """Translate R code that uses tidymodels into Python. The R code is never run.

    What cannot be translated faithfully is marked, and listed on standard error.

    Args:
        file: An .R script, or an .Rmd or .qmd document.
        output: Where to write the script or document. By default, standard output.
    """
    from tidyimb.files.source.encoding import choose_encoding
    from tidyimb.port import port_document, port_script

    if (suffix := file.suffix.lower()) not in (".r", *_DOCUMENTS):
        raise ArgumentError(f"The file must end in .R, .Rmd or .qmd, unlike {str(file)!r}.")
    if not file.is_file():
        raise ArgumentError(f"There is no file {str(file)!r}.")
    check_outputs({"--output": output}, [file])
    with file.open("rb") as opened:
        content = opened.read(_MAX_BYTES)
    if (encoding := choose_encoding(content, is_complete=True)) is None:
        raise ArgumentError(f"Cannot tell the encoding of {str(file)!r}. Save it as UTF-8.")
    if encoding != "utf-8":
        print_status(f"The file is not UTF-8, so it was read as {encoding}.")
    ported = (port_document if suffix in _DOCUMENTS else port_script)(content.decode(encoding))
    if output is None:
        with ignore_broken_pipe(sys.stdout):
            sys.stdout.buffer.write(ported.text.encode())
            sys.stdout.flush()
    else:
        with write_atomically(output) as temporary:
            temporary.write_bytes(ported.text.encode())
    print_status(ported.summary)
