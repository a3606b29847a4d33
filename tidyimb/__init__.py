"""R's tidymodels for Python, on Polars, made for imbalanced classification."""

import copyreg
import sys
from importlib import import_module

import lazy_loader

__version__ = "0.2.0.dev0"

# Each name in __init__.pyi loads on first use, so a script pays only for the parts that it uses.
# The loader also keeps the package `metrics` from hiding the function of that name.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in __all__:
        return _load(name)
    if name.startswith(("step_", "check_")) and hasattr(_load("Recipe"), name):  # as in help(ti.step_smote)
        return getattr(_load("Recipe"), name)
    raise import_module("tidyimb.verbs.habits").missing_name(name, __all__)


# To keep the package `metrics` from hiding the function, lazy_loader gives this module a class of its own. Pickle must
# know it, or no function of a user's that mentions `ti` could be sent to a worker.
if (_kind := type(sys.modules[__name__])) is not type(sys):
    copyreg.pickle(_kind, lambda module: (import_module, (module.__name__,)))
