"""Write the source of each name's page, which autodoc then fills from the docstring.

The pages are in no toctree. The theme copies the whole tree into every page's sidebar, so the time to build would grow
with the square of their number.
"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

import tidyimb as ti
from reference.names import documented_objects, public_parents, short_name
from reference.plots import examples_for
from reference.samplers import is_sampler


def write_pages(app: Sphinx) -> None:
    reference = Path(app.srcdir, "reference")
    folder, subjects = reference / "api", read_subjects(reference)
    pages = {
        # Classes have a folder of their own, since some file systems take Recipe.html for recipe.html.
        folder / ("classes" if inspect.isclass(x) else "") / f"{short_name(path)}.rst": page(
            path, x, subjects
        )
        for path, x in documented_objects().items()
    }
    for stale in set(folder.rglob("*.rst")) - set(pages):
        stale.unlink()
    for file, text in pages.items():
        if (
            not file.exists() or file.read_text(encoding="utf-8") != text
        ):  # or Sphinx would read them all again
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")


def read_subjects(reference: Path) -> dict[str, str]:
    """For each short name, the page whose table lists it."""
    return {
        short_name(path): file.stem
        for file in sorted(reference.glob("*.md"))
        for table in re.findall(
            r"^\.\. autosummary::.*?\n\n(.*?)^```", file.read_text(encoding="utf-8"), re.M | re.S
        )
        for path in table.split()
    }


def page(path: str, x: Any, subjects: dict[str, str]) -> str:
    name = short_name(path)
    trail = [":doc:`Reference </reference/index>`"]
    if name in subjects:
        trail.append(f":doc:`/reference/{subjects[name]}`")
    blocks = [
        ":orphan:",
        f"{name}\n{'=' * len(name)}",
        ".. rst-class:: breadcrumbs",
        " › ".join(trail),
        ".. currentmodule:: tidyimb",
        *(class_blocks(x) if inspect.isclass(x) else function_blocks(path, x)),
    ]
    if is_sampler(x):
        blocks += ["Before and after\n----------------", f".. sampler-picture:: {name}"]
    if examples := examples_for(name):
        blocks += ["Plots\n-----", *(f".. plot-example:: {example}" for example in examples)]
    return "\n\n".join(blocks) + "\n"


def function_blocks(path: str, function: Any) -> Iterator[str]:
    if isinstance(function, ti.Metric):
        yield f".. autofunction:: {path}"
        if f"{path}_vec" in ti.__all__:
            yield f".. function:: {path}_vec{plain_signature(function.vec)}"
            yield f"   The metric of two vectors, as a number. It is `{path}.vec`: see :meth:`Metric.vec`."
    elif function.__name__ != short_name(path) and documented_objects().get(function.__name__) is function:
        yield f".. function:: {path}{plain_signature(function)}"
        yield f"   Another name for :func:`{function.__name__}`."
    elif path.startswith(("Recipe.", "Tailor.")):
        yield f".. automethod:: {path}"
    else:
        yield f".. autofunction:: tidyimb.{path}"


def plain_signature(function: Any) -> str:
    """Without annotations, as autodoc shows the others."""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters]))


def class_blocks(kind: type) -> Iterator[str]:
    """The class with its members, except those that another page describes."""
    if issubclass(kind, Exception):
        yield f".. autoexception:: {kind.__name__}"
        return
    members = {name: x for name, x in inspect.getmembers(kind) if not name.startswith("_")}
    functions = [name for name, x in members.items() if documented_objects().get(name) is x]
    chained = [name for name in members if f"{kind.__name__}.{name}" in documented_objects()]
    parents = public_parents(kind)
    foreign = [parent for parent in inspect.getmro(kind) if not parent.__module__.startswith("tidyimb")]
    yield "\n   ".join(
        [
            f".. autoclass:: {kind.__name__}",
            ":members:",
            ":special-members: __call__",
            f":inherited-members: {', '.join(parent.__name__ for parent in [*parents, *foreign])}",
            f":exclude-members: {', '.join(['__init__', '__new__', *functions, *chained])}",
        ]
    )
    if parents:
        yield f"   It also has the methods of :class:`{parents[0].__name__}`."
    if functions:
        yield f"   These functions are also its methods: {', '.join(f':func:`~tidyimb.{name}`' for name in functions)}."
    if chained:
        links = ", ".join(f":meth:`{name}`" for name in chained)
        yield f"   These methods have pages of their own: {links}."


def keep_first_line_whole(app: Sphinx, what: str, name: str, x: Any, options: Any, lines: list[str]) -> None:
    """Start an attribute's text with an empty comment, or napoleon takes the words before a colon for a type."""
    if what in ("attribute", "property") and lines:
        lines[:0] = ["..", ""]
