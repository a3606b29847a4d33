"""Find the class for a saved name."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from tidyimb.core.saved import CLASS_BY_NAME

_PACKAGE = Path(__file__).parents[1]


def class_saved_as(name: str) -> type | None:
    """Only tidyimb's own modules are imported, never one that a file names."""
    if name not in CLASS_BY_NAME and name in built_in_modules():
        import_module(built_in_modules()[name])
    return CLASS_BY_NAME.get(name)


@cache
def built_in_modules() -> dict[str, str]:
    """The module that defines each built-in name. Searching the source is far quicker than importing it all."""
    return {
        name.decode(): ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts)
        for path in _PACKAGE.rglob("*.py")
        for name in re.findall(rb'\n@saved_as\("(.+)"\)', path.read_bytes())
    }
