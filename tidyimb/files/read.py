"""`read_data` and `scan_data`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tidyimb.core.errors import DataError


def read_data(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Read a table from a file."""
    return scan_data(path, **options).collect()


def scan_data(
    path: str | os.PathLike[str],
    *,
    col_names: bool | Sequence[str] | None = None,
    types: Mapping[str, Any] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    object_name: str | None = None,
    null_values: str | Sequence[str] | None = None,
    date_format: str | None = None,
) -> pl.LazyFrame:
    """Stream a table from a file."""
    file = Path(path).absolute()
    if not file.is_file():
        raise DataError(f"There is no file {str(path)!r}.")
    if file.suffix == ".parquet":
        return pl.scan_parquet(file, glob=False)
    wanted = {n: pl.String() if isinstance(t, pl.Enum) else t for n, t in (types or {}).items()}
    return pl.scan_csv(
        file,
        glob=False,
        has_header=col_names is None or col_names is True,
        new_columns=None if col_names is None or isinstance(col_names, bool) else col_names,
        separator=separator or ",",
        decimal_comma=decimal == ",",
        skip_lines=skip or 0,
        null_values=null_values or ["NA", "N/A", " "],
        infer_schema=types is None,
        infer_schema_length=None,
        schema_overrides=wanted,
    )
