"""R's tidymodels for Python, on Polars, made for imbalanced classification."""

import lazy_loader

__version__ = "0.1.0"

# Each name in __init__.pyi loads on first use, so a script pays only for the parts that it uses.
# The loader also keeps the package `metrics` from hiding the function of that name.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
