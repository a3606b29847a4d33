"""`tidyimb port`: R course code, translated to Python that gives the same numbers.

`r/` parses. `statements.py` and `expressions.py` walk the tree, with a `Scope` that knows what each name holds.
A call is translated by one of the `rules/`, or from tidyimb's own signature by `tidymodels.py`. Whatever cannot be
faithful raises `Untranslatable`, and its statement is marked in the output.
"""

from tidyimb.port.r.tree import RSyntaxError
from tidyimb.port.translation import Ported, port_document, port_script

__all__ = ["Ported", "RSyntaxError", "port_document", "port_script"]
