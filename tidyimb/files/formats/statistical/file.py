"""The files of Stata, SPSS and SAS, which pyreadstat parses."""

import io
from collections.abc import Callable
from typing import Any

import polars as pl

from tidyimb.core.errors import DataError, error_context
from tidyimb.files.formats.statistical.dates import convert_declared_times, format_name
from tidyimb.files.formats.statistical.value_labels import ValueLabels, apply_labels
from tidyimb.files.layout.header import check_column_count
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.file import (
    MAX_CELLS,
    MAX_WHOLE_BYTES,
    SourceFile,
    check_cell_count,
    corrupt_file_error,
)
from tidyimb.files.source.signatures import FileFormat


def read_statistical(source: SourceFile, kind: FileFormat, options: ReadOptions) -> pl.DataFrame:
    content = source.read(MAX_WHOLE_BYTES)
    reader = _pyreadstat_reader(kind, content)
    settings: dict[str, Any] = {"output_format": "dict"}
    if reader.__name__ == "read_por":
        options.reject("SPSS portable files", "encoding")
    else:
        settings["encoding"] = options.encoding
    # Only on request does pyreadstat say which codes SPSS takes for missing values.
    missing = {"user_missing": True} if reader.__name__ == "read_sav" else {}
    _, metadata = _call_pyreadstat(reader, kind, content, metadataonly=True, **missing, **settings)
    if not all(metadata.column_names):
        raise DataError(f"This {kind} file is damaged: a column has no name.")
    width = max(len(metadata.column_names), 1)
    check_column_count(width)
    max_rows = MAX_CELLS // width + 1 if options.n_max is None else min(options.n_max, MAX_CELLS // width + 1)
    check_cell_count(min(metadata.number_rows or 0, max_rows) * width)
    # pyreadstat knows few date formats, and wraps durations at 24 hours.
    cells, _ = _call_pyreadstat(
        reader, kind, content, disable_datetime_conversion=True, row_limit=max(max_rows, 1), **settings
    )
    labels = _catalog_labels(source, metadata, options) if kind == "SAS" else metadata.variable_value_labels
    columns = []
    for name in metadata.column_names:
        values = _cells_to_series(cells.pop(name), is_text=metadata.readstat_variable_types[name] == "string")
        check_cell_count(len(values) * width)
        times = convert_declared_times(values, kind, metadata.original_variable_types.get(name) or "")
        if times is None:
            valid = _drop_missing_labels(labels.get(name, {}), metadata.missing_ranges.get(name, []))
            columns.append(apply_labels(values.alias(name), valid, options))
        else:
            columns.append(times.alias(name))
    return pl.DataFrame(columns)


def _pyreadstat_reader(kind: FileFormat, content: bytes) -> Callable[..., Any]:
    import pyreadstat

    if kind == "Stata":
        return pyreadstat.read_dta
    if kind == "SPSS":
        return pyreadstat.read_sav if content.startswith(b"$FL") else pyreadstat.read_por
    if not content.startswith(b"HEADER RECORD"):
        return pyreadstat.read_sas7bdat
    # A transport file states no number of rows, so a truncated or second table would otherwise be read as data.
    if len(content) % 80:
        raise DataError("This SAS file is cut short or damaged (it does not end with a whole record).")
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        raise DataError("This SAS transport file holds several tables. Export each to a file of its own.")
    return pyreadstat.read_xport


def _call_pyreadstat(reader: Callable[..., Any], kind: FileFormat, content: bytes, **settings: Any) -> Any:
    from pyreadstat import PyreadstatError, ReadstatError

    try:
        return reader(io.BytesIO(content), **settings)
    except (ReadstatError, PyreadstatError, UnicodeError) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
            raise DataError(
                f"The text in this {kind} file cannot be decoded ({error}). Name its encoding with encoding=."
            ) from None
        raise corrupt_file_error(kind, error) from None


def _cells_to_series(cells: Any, *, is_text: bool) -> pl.Series:
    """These programs write missing text as empty text."""
    if is_text:
        return pl.Series([cell or None for cell in cells], dtype=pl.String)
    values = pl.Series(list(cells), strict=False)
    return values if values.dtype.is_integer() else values.cast(pl.Float64).fill_nan(None)


def _drop_missing_labels(labels: ValueLabels, ranges: list[dict[str, Any]]) -> ValueLabels:
    return {
        code: label
        for code, label in labels.items()
        if not any(
            isinstance(code, str) == isinstance(r["lo"], str) and r["lo"] <= code <= r["hi"] for r in ranges
        )
    }


def _catalog_labels(source: SourceFile, metadata: Any, options: ReadOptions) -> dict[str, ValueLabels]:
    """SAS keeps value labels in a catalog beside the table."""
    from pyreadstat import read_sas7bcat

    beside = (source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat"))
    column_formats = {name: fmt for name, fmt in metadata.original_variable_types.items() if fmt}
    if not column_formats or not (path := next((p for p in beside if p.is_file()), None)):
        return {}
    content = SourceFile.from_path(path).read(MAX_WHOLE_BYTES)
    with error_context(path.name):
        _, catalog = _call_pyreadstat(
            read_sas7bcat, "SAS", content, encoding=options.encoding, output_format="dict"
        )
    formats = {format_name(fmt): labels for fmt, labels in catalog.value_labels.items()}
    return {name: formats.get(format_name(fmt), {}) for name, fmt in column_formats.items()}
