"""What R has and Polars lacks. Ported scripts import these, so a name or a parameter here cannot change."""

import importlib
import pkgutil

from tidyimb.port.runtime.arithmetic import divided, rounded, unless_missing
from tidyimb.port.runtime.comparing import compare, is_in, maximum, minimum, not_na, table
from tidyimb.port.runtime.factors import as_factor, as_numeric, fct_reorder, in_order_seen, levels, relevel
from tidyimb.port.runtime.frames import (
    add_column,
    bind_rows,
    chosen,
    clean_names,
    column_or,
    count,
    lacking,
    pivot_longer,
)
from tidyimb.port.runtime.positions import at, sample, seq, slice_rows, with_seed
from tidyimb.port.runtime.writing import as_text, kable, text

__all__ = [
    "add_column",
    "as_factor",
    "as_numeric",
    "as_text",
    "at",
    "bind_rows",
    "chosen",
    "clean_names",
    "column_or",
    "compare",
    "count",
    "divided",
    "fct_reorder",
    "in_order_seen",
    "is_in",
    "kable",
    "lacking",
    "levels",
    "maximum",
    "minimum",
    "not_na",
    "pivot_longer",
    "relevel",
    "rounded",
    "sample",
    "seq",
    "slice_rows",
    "table",
    "text",
    "unless_missing",
    "with_seed",
]

for _found in pkgutil.walk_packages(__path__, f"{__name__}."):
    _module = importlib.import_module(_found.name)
    for _name in getattr(_module, "__all__", []):
        globals()[_name] = getattr(_module, _name)
        __all__.append(_name)
