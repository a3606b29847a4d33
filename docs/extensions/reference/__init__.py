"""A Sphinx extension that gives each public name of tidyimb a page, with pictures and links."""

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from reference.links import link_mentions, resolve_short_name
from reference.pages import keep_first_line_whole, write_pages
from reference.plots import PlotExample
from reference.samplers import SamplerPicture


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("plot-example", PlotExample)
    app.add_directive("sampler-picture", SamplerPicture)
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", keep_first_line_whole, priority=400)  # before napoleon
    app.connect("doctree-read", link_mentions)
    app.connect("missing-reference", resolve_short_name)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
