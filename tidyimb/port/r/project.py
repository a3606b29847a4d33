"""The files of R code that a script or document names."""

from pathlib import Path

import attrs

from tidyimb.core.errors import DataError
from tidyimb.files.source.encoding import choose_encoding
from tidyimb.port.r.parser import MAX_CHARACTERS
from tidyimb.port.runtime.data.paths import project_root

SCRIPTS = (".r",)
DOCUMENTS = (".rmd", ".qmd")


def read_code(file: Path) -> tuple[str, str]:
    """The text, and its encoding."""
    with file.open("rb") as opened:
        content = opened.read(8 * MAX_CHARACTERS)  # more than the longest text that is parsed
    if (encoding := choose_encoding(content, is_complete=True)) is None:
        raise DataError(f"Cannot tell the encoding of {str(file)!r}. Save it as UTF-8.")
    return content.decode(encoding), encoding


@attrs.define
class Project:
    """Finds the files that a script runs with `source()`, and that a document includes.

    Only .R, .Rmd and .qmd files are read, so code cannot bring other files' contents into its translation.

    Args:
        folder: The folder of the script or document.

    >>> Project(Path("labs")).find("/etc/passwd") is None
    True
    """

    folder: Path
    opened: list[Path] = attrs.field(factory=list, init=False)

    def root(self, default: Path) -> Path:
        """The folder that R's `here()` would give."""
        here = self.folder.resolve()
        return project_root(here) or default

    def find(self, name: str, from_root: bool = False) -> Path | None:
        """Beside the script, or else in the root of its project, where RStudio runs it."""
        if not name.isprintable() or len(name) > 255 or Path(name).suffix.lower() not in SCRIPTS + DOCUMENTS:
            return None
        root = self.root(default=self.folder)
        places = [root] if from_root else [self.folder, root]
        return next((place / name for place in places if (place / name).is_file()), None)

    def read(self, name: str, from_root: bool = False) -> str | None:
        if (file := self.find(name, from_root)) is None:
            return None
        self.opened.append(file)
        return read_code(file)[0]

    def __deepcopy__(self, memo: object) -> "Project":
        return self  # so that what a copied scope opens is listed too
