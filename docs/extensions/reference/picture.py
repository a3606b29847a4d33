"""What the two kinds of picture share."""

from pathlib import Path

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

DPI = 150


class Picture(SphinxDirective):
    """A directive that draws a picture while its page is read. Its one argument names the picture."""

    required_arguments = 1

    @property
    def file(self) -> Path:
        return Path(self.env.srcdir, "reference", "api", f"{self.arguments[0]}.png")

    def image(self, alt: str) -> nodes.image:
        return nodes.image(uri=f"/reference/api/{self.file.name}", alt=alt, classes=["picture"])
