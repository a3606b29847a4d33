"""Translations of the R that courses use around tidymodels. Importing a module registers its rules."""

import importlib
import pkgutil

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
