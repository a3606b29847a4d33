"""Import each module of steps on first use. Importing all would take a tenth of a short script's time."""

import pkgutil
from importlib import import_module
from typing import Any

from tidyimb.core.checks import public
from tidyimb.recipes import steps


class _LazyMethod:
    """Replaces itself in `Recipe` with the step's function on first access."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def __get__(self, recipe: object, owner: type) -> Any:
        function = public(getattr(import_module(self.module), self.name))
        setattr(owner, self.name, function)
        return function.__get__(recipe, owner)


class _LazyModule:
    def __init__(self, module: str) -> None:
        self.module = module

    def __getattr__(self, name: str) -> _LazyMethod:
        if not name.startswith(("step_", "check_")):
            raise AttributeError(name)
        return _LazyMethod(self.module, name)


def lazy_step_modules() -> dict[str, object]:
    """A lazy proxy for each module in `recipes.steps`, by name."""
    return {
        module.name: _LazyModule(f"{steps.__name__}.{folder.name}.{module.name}")
        for folder in pkgutil.iter_modules(steps.__path__)
        for module in pkgutil.iter_modules([f"{steps.__path__[0]}/{folder.name}"])
    }
