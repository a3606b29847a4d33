"""Sphinx settings. The build runs the vignettes, and fails if one does."""

import os

os.environ["TQDM_DISABLE"] = "1"  # or each state of a progress bar would stay in the page

project = "tidyimb"
copyright = "2027, the tidyimb authors"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "tidyimb"
html_static_path = ["static"]
html_css_files = ["custom.css"]

default_role = "code"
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
