"""The data sets of R's packages."""

import polars as pl

import tidyimb as ti
from tidyimb.port.arguments import STATEMENT_RULES
from tidyimb.port.r.tree import RCall, name_of
from tidyimb.port.scope import Scope
from tidyimb.port.values import Untranslatable, frame


def load_data(call: RCall, scope: Scope) -> list[str]:
    lines = []
    for name in (name_of(each.value) or "" for each in call.arguments if each.name is None):
        if name not in ("credit_data", "lending_club", "hpc_data", "two_class_dat"):
            scope.bind(name, frame(""))
            raise Untranslatable(
                f"the data set `{name}` is not bundled. Save it from R, and use ti.read_data"
            )
        schema = getattr(ti.datasets, name)().schema
        for column, dtype in schema.items():
            scope.note_column(column, "number" if dtype.is_numeric() else "text")
        scope.factors.update(column for column, dtype in schema.items() if dtype == pl.Enum)
        lines.append(f"{scope.bind(name, frame(''))} = ti.datasets.{name}()")
    return lines


def load_attached(name: str, scope: Scope) -> list[str]:
    """The lines that load a name which the script reads and never makes, if a package has it."""
    return []


STATEMENT_RULES["data"] = load_data
