"""The files that a command reads and writes."""

import os
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list
from tidyimb.core.writing import write_atomically

StringList = Annotated[list[str] | None, Parameter(consume_multiple=True)]

_TYPES = {"text": "String", "number": "Float64", "date": "Date", "logical": "Boolean"}


@Parameter(name="*", group="Reading the file (only if a message asks)")
@dataclass(frozen=True, kw_only=True)
class ReadingFlags:
    header: bool | None = None
    """Whether the first row holds the column names."""
    col_names: StringList = None
    """The names, for a file without a header."""
    types: StringList = None
    """Such as zip=text. The types are text, number, date and logical, or labels, as in sex=Male,Female."""
    null_values: StringList = None
    """The cells that mean a missing value."""
    decimal: str | None = None
    """The decimal mark: a point or a comma."""
    date_format: str | None = None
    """Such as %d/%m/%Y, or excel for a spreadsheet's day numbers."""
    skip: int | None = None
    """How many lines come before the table."""
    n_max: int | None = None
    """The most rows to read."""
    separator: str | None = None
    """The character between cells."""
    quote: str | None = None
    """The character around cells that hold the separator."""
    fill: Annotated[bool | None, Parameter(negative=())] = None
    """Let short rows end in missing values."""
    encoding: str | None = None
    """Such as utf-8 or cp1252."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    object_name: str | None = None
    """The data frame in an R file that has several."""

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments for `read_data`."""
        if self.header is not None and self.col_names is not None:
            raise ArgumentError("Pass --col-names or --header, not both.")
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        header = given.pop("header")
        given |= {
            "col_names": self.col_names or header,
            "types": self.types and dict(map(_parse_type_flag, self.types)),
        }
        given["separator"] = self.separator and self.separator.replace(r"\t", "\t")
        return {name: value for name, value in given.items() if value is not None}


def _parse_type_flag(pair: str) -> tuple[str, object]:
    import polars as pl

    name, _, kind = pair.rpartition("=")
    if name and "," in kind:
        return name, pl.Enum(list(dict.fromkeys(filter(None, map(str.strip, kind.split(","))))))
    if not name or kind not in _TYPES:
        raise ArgumentError(
            f"--types takes pairs such as zip=text, unlike {pair!r}. Choose from {format_list(_TYPES)}."
        )
    return name, getattr(pl, _TYPES[kind])()


class _Rehearsed(Exception):
    """Ends a write before it replaces anything."""


def check_outputs(outputs: dict[str, Path | None], inputs: list[Path | None]) -> None:
    """Check that the outputs can be written before any work starts. `outputs` maps each option to its path."""
    taken = {path: "an input" for path in inputs if path is not None}
    for option, path in outputs.items():
        if path is None:
            continue
        for other, role in taken.items():
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise ArgumentError(
                    f"{option} would overwrite {str(other)!r}, which is {role}. Choose another name."
                )
        if path.is_dir():
            raise ArgumentError(f"{option} needs the name of a file, but {str(path)!r} is a folder.")
        if not (folder := path.resolve().parent).is_dir() or not os.access(folder, os.W_OK):
            raise ArgumentError(f"{option} cannot write in {str(path.parent)!r}: it is missing or read-only.")
        with suppress(_Rehearsed), write_atomically(path):
            raise _Rehearsed
        taken[path] = f"the file for {option}"
