"""`read_data` and `scan_data`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import collected_warnings, error_context, warn
from tidyimb.data.frames import require_columns
from tidyimb.files.arff import read_arff
from tidyimb.files.columns import ColumnReader
from tidyimb.files.delimited import TextTable
from tidyimb.files.excel import excel_text
from tidyimb.files.json_lines import read_json_lines
from tidyimb.files.options import Options, Types
from tidyimb.files.parquet import parquet_errors, scan_parquet
from tidyimb.files.r_data import read_r
from tidyimb.files.source import Kind, Source
from tidyimb.files.statistical import read_statistical
from tidyimb.files.streaming import scan_text, with_types

_LAYOUT = ("col_names", "skip", "separator", "quote", "fill", "sheet")
_ONLY_WITH_TYPES: dict[Kind, tuple[str, ...]] = {
    "Parquet": ("null_values", "decimal", "date_format"),
    "R data": ("null_values", "decimal", "date_format"),
    "JSON Lines": ("decimal",),
}


@public
def read_data(
    path: str | os.PathLike[str],
    *,
    col_names: bool | Sequence[str] | None = None,
    types: Types | None = None,
    null_values: str | Sequence[str] | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    skip: int | None = None,
    n_max: int | None = None,
    separator: str | None = None,
    quote: str | None = None,
    fill: bool = False,
    encoding: str | None = None,
    sheet: str | int | None = None,
    object_name: str | None = None,
) -> pl.DataFrame:
    """Read a table from delimited text, Excel, Parquet, JSON Lines, ARFF, KEEL, R, Stata, SPSS or SAS.

    The file's contents settle its kind, encoding, separator, header and column types. Where they cannot, a
    `DataError` names the cause and the argument to pass.

    Args:
        path: One local file. It may be compressed with gzip, bzip2 or xz, or be the one table in a zip archive.
        col_names: True if the first row names the columns, False to name them ``X1``, ``X2`` and so on, or a
            list of names for a file without a header.
        types: Polars types for some columns, such as ``{"zip": pl.String}``.
        null_values: What marks a missing value. In text columns this replaces the usual ``NA``, ``N/A``,
            ``NULL`` and the like; in others it adds to them. An empty cell is always missing.
        decimal: ``"."`` or ``","``. The other mark may set off thousands.
        date_format: A format such as ``"%d/%m/%Y"``, or ``"excel"`` if the dates in `types` are a
            spreadsheet's day numbers.
        skip: The number of lines above the table.
        n_max: The most rows to read.
        separator: The character between cells.
        quote: The character around cells that hold the separator, or ``""`` for none.
        fill: Whether rows with too few cells end in missing values.
        encoding: A name that Python knows, such as ``"cp1251"``.
        sheet: The name of a sheet, or its position from 1. By default, the only one that is not notes.
        object_name: The data frame to take from an R file that has several.

    Examples:
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "visits.csv")
        >>> _ = path.write_text("Visits in May\\n\\nid;weight\\n007;61,5\\n012;NA\\n")
        >>> ti.read_data(path).rows()
        [('007', 61.5), ('012', None)]
        >>> folder.cleanup()
    """
    options = Options(
        col_names=col_names,
        types=types,
        null_values=null_values,
        decimal=decimal,
        date_format=date_format,
        skip=skip,
        n_max=n_max,
        separator=separator,
        quote=quote,
        fill=fill,
        encoding=encoding,
        sheet=sheet,
        object_name=object_name,
    )
    with _about(path) as source:
        frame = _read(source, source.kind(), options)
        require_columns(frame.columns, options.types or ())
    return frame


@public
def scan_data(
    path: str | os.PathLike[str],
    *,
    col_names: bool | Sequence[str] | None = None,
    types: Types | None = None,
    null_values: str | Sequence[str] | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    skip: int | None = None,
    n_max: int | None = None,
    separator: str | None = None,
    quote: str | None = None,
    fill: bool = False,
    encoding: str | None = None,
    sheet: str | int | None = None,
    object_name: str | None = None,
) -> pl.LazyFrame:
    """Like `read_data`, but Parquet and delimited text stream in bounded memory.

    With `types`, those of its columns that the file has are parsed as given, and the other columns of a text
    file stay text. An Enum is read as text, in the spelling of its levels where only the case differs. Without
    `types`, the first 8 MiB settle them. A value that does not fit raises a `DataError` when the query runs.
    """
    options = Options(
        col_names=col_names,
        types=types,
        null_values=null_values,
        decimal=decimal,
        date_format=date_format,
        skip=skip,
        n_max=n_max,
        separator=separator,
        quote=quote,
        fill=fill,
        encoding=encoding,
        sheet=sheet,
        object_name=object_name,
    )
    return _scan(path, options)


def scan_every_row(path: str | os.PathLike[str], **given: Any) -> pl.LazyFrame:
    """`scan_data` with the empty rows and the row numbers, for output that must line up with the file."""
    return _scan(path, Options(**given, keep_all=True))


def _scan(path: str | os.PathLike[str], options: Options) -> pl.LazyFrame:
    with _about(path) as source:
        kind = source.kind()
        if kind == "delimited text":
            return scan_text(TextTable.open(source, options).without_row_numbers(), str(path))
        if kind != "Excel":
            return with_types(_typed_file(source, kind, options), _plain_reader(options), str(path))
        table, reader = excel_text(source, options)
        if options.types is None:
            return reader.read_all(table).lazy()
        return with_types(table.lazy(), reader, str(path))


def _read(source: Source, kind: Kind, options: Options) -> pl.DataFrame:
    if kind == "delimited text":
        return TextTable.open(source, options).read()
    if kind == "Excel":
        table, reader = excel_text(source, options)
        return reader.read_all(table)
    rows = _typed_file(source, kind, options)
    with parquet_errors():
        frame = rows.collect()
    if not (types := options.types):
        return frame
    reader = _plain_reader(options)
    return pl.DataFrame([reader.parse(c, types[c.name]) if c.name in types else c for c in frame])


def _typed_file(source: Source, kind: Kind, options: Options) -> pl.LazyFrame:
    options.refuse(f"{kind} files", *_LAYOUT, *["object_name"] * (kind != "R data"))
    if not options.types:
        options.refuse(
            f"{kind} files, except for the columns in types=",
            *_ONLY_WITH_TYPES.get(kind, ("decimal", "date_format")),
        )
    if kind == "Parquet":
        options.refuse("Parquet files", "encoding")
        frame = scan_parquet(source, options)
    elif kind == "R data":
        frame = read_r(source, options).lazy()
    elif kind == "ARFF":
        frame = read_arff(source, options).lazy()
    elif kind == "JSON Lines":
        frame = read_json_lines(source, options).lazy()
    else:
        frame = read_statistical(source, kind, options).lazy()
    return frame if options.n_max is None else frame.head(options.n_max)


def _plain_reader(options: Options) -> ColumnReader:
    return ColumnReader(options, options.decimal, point_is_usual=True)


@contextmanager
def _about(path: str | os.PathLike[str]) -> Iterator[Source]:
    """Name the file in errors and warnings, and give each warning once though its cause is met twice."""
    check_type("path", path, (str, os.PathLike), "the path of a file")
    with error_context(str(path)), collected_warnings() as heard:
        yield Source.at(path)
    for message in dict.fromkeys(map(str, heard)):
        warn(f"{path}: {message}")
