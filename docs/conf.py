"""Sphinx settings. The build runs the vignettes, and fails if one does."""

import os
import sys
from pathlib import Path

os.environ["TQDM_DISABLE"] = "1"  # or each state of a progress bar would stay in the page
sys.path.insert(0, str(Path(__file__).parent / "extensions"))

project = "tidyimb"
copyright = "2027, the tidyimb authors"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon", "reference"]
html_theme = "furo"
html_title = "tidyimb"
html_static_path = ["static"]
html_css_files = ["custom.css"]

smartquotes = False  # readers copy values such as "glmnet" into code
default_role = "code"
nitpicky = True  # a reference to a name that has no page is a warning
add_function_parentheses = False
autosummary_generate = False  # the extension `reference` writes the pages
napoleon_attr_annotations = False
napoleon_use_ivar = True
napoleon_use_rtype = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_class_signature = "separated"
autodoc_default_options = {"exclude-members": "__init__, __new__"}
add_module_names = False
toc_object_entries_show_parents = "hide"

myst_heading_anchors = 3
nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_timeout = 300
nb_merge_streams = True
