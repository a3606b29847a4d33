"""The public names, found from the package."""

import inspect
from functools import cache
from typing import Any

import tidyimb as ti
from tidyimb.testing import check_engine, check_step


@cache
def documented_objects() -> dict[str, Any]:
    """Each object that has a page, by its path below `tidyimb`. `recall_vec` is on the page of `recall`."""
    found = {
        name: getattr(ti, name) for name in ti.__all__ if name != "datasets" and not name.endswith("_vec")
    }
    found |= {
        f"datasets.{name}": getattr(ti.datasets, name) for name in ti.datasets.__all__ if name not in found
    }
    found |= {"testing.check_engine": check_engine, "testing.check_step": check_step}
    for owner, prefixes in [(ti.Recipe, ("step_", "check_")), (ti.Tailor, ("adjust_",))]:
        found |= {
            f"{owner.__name__}.{name}": getattr(owner, name)
            for name in dir(owner)
            if name.startswith(prefixes)
        }
    return found


def short_name(path: str) -> str:
    return path.rpartition(".")[2]


@cache
def paths_by_short_name() -> dict[str, str]:
    return {short_name(path): path for path in documented_objects()}


def public_parents(kind: type) -> list[type]:
    """The classes that `kind` inherits from and that have a page."""
    return [
        parent for parent in inspect.getmro(kind)[1:] if documented_objects().get(parent.__name__) is parent
    ]
