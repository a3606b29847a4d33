"""Finding the class that a file names. Each gets its name from `saved_as`, beside its definition."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from tidyimb.core.saved import CLASS_BY_NAME, NAME_BY_CLASS

FITS = ("fitted_workflow", "fitted_model", "fitted_recipe", "fitted_tailor", "fitted_quantifier")

# Fields that hold training rows, or that mean nothing in another process. They are None after loading.
NEVER_SAVED = {"fitted_recipe": "processed", "recipe": "chain", "training_source": "reference"}

_PACKAGES = ("recipes", "models", "postprocess", "workflows", "quantify", "persist")


def kind_of(value: object) -> str | None:
    """None for a subclass too, since it may behave differently."""
    return NAME_BY_CLASS.get(type(value))


def full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def is_known(kind: str) -> bool:
    """Our own modules are imported until one defines it. Nothing that a file names is ever imported."""
    modules = built_in_modules()
    while kind not in CLASS_BY_NAME and (module := next(modules, None)):
        import_module(module)
    return kind in CLASS_BY_NAME


def class_of(kind: str) -> type:
    is_known(kind)
    return CLASS_BY_NAME[kind]


def built_in_modules() -> Iterator[str]:
    for package in (import_module(f"tidyimb.{name}") for name in _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            yield module.name
