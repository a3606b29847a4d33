"""Link names to their pages."""

import inspect

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

import tidyimb as ti
from reference.names import documented_objects, paths_by_short_name, public_parents


def resolve_short_name(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, content: nodes.TextElement
) -> nodes.reference | None:
    """Find what Sphinx could not, such as `step_smote` without its class, or a method that a class inherits."""
    if node["refdomain"] != "py":
        return None
    for path in possible_paths(node["reftarget"].removeprefix("tidyimb."), node.get("py:class")):
        source = node.get("refdoc", env.docname)
        if link := env.domains["py"].resolve_xref(
            env, source, app.builder, "obj", f"tidyimb.{path}", node, content
        ):
            return link
    return None


def possible_paths(target: str, enclosing_class: str | None) -> list[str]:
    owner, _, name = target.rpartition(".")
    kind = documented_objects().get(owner or enclosing_class or "")
    paths = [target]
    if inspect.isclass(kind):
        paths += [f"{parent.__name__}.{name}" for parent in public_parents(kind)]
    if name in paths_by_short_name() and (not owner or owner == "datasets" or hasattr(kind, name)):
        paths.append(paths_by_short_name()[name])
    return paths


def link_mentions(app: Sphinx, doctree: nodes.document) -> None:
    """In the reference, link a name in plain backticks, so that docstrings need no markup that `help` would show."""
    page = app.env.docname
    if not page.startswith("reference/"):
        return
    # These mean the page itself or an argument.
    taken = {page.rpartition("/")[2]}
    taken |= {
        parameter.astext().lstrip("*").partition("=")[0]
        for parameter in doctree.findall(addnodes.desc_parameter)
    }
    for literal in list(doctree.findall(nodes.literal)):
        name = literal.astext().removeprefix("ti.").removesuffix("()")
        is_free = not isinstance(literal.parent, addnodes.pending_xref | nodes.reference | nodes.title)
        if is_free and name not in taken and is_unambiguous(name):
            target = f"tidyimb.{paths_by_short_name()[name]}"
            link = addnodes.pending_xref(refdomain="py", reftype="obj", reftarget=target, refdoc=page)
            literal.parent.replace(literal, link)
            link += literal


def is_unambiguous(name: str) -> bool:
    """Whether a mention must mean the public name. `trees` may be an argument, and `fit` a method or a variable."""
    if name not in paths_by_short_name():
        return False
    x = documented_objects()[paths_by_short_name()[name]]
    if isinstance(x, ti.Metric):
        return name != "spec"
    is_tuning_parameter = inspect.isfunction(x) and x.__annotations__.get("return") in (
        ti.Parameter,
        "Parameter",
    )
    return inspect.isclass(x) or ("_" in name and not is_tuning_parameter)
