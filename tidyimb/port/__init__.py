"""`tidyimb port`: R course code, translated to Python that gives the same numbers.

`r/` parses. `statements.py` and `expressions.py` walk the tree, with a `Scope` that knows what each name holds.
A call is translated by one of the `rules/`, or from tidyimb's own signature by `tidymodels.py`. Whatever cannot be
faithful raises `Untranslatable`, and its statement is marked in the output. `documents/` writes Quarto and notebooks.
`runtime/` is what the output imports.
"""

import lazy_loader

# Loaded on first use, so that a ported script gets `runtime` without the translator.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
