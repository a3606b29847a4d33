"""`read_data` and `scan_data`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import collected_warnings, error_context, warn
from tidyimb.data.frames import require_columns
from tidyimb.files.columns.parser import ColumnParser
from tidyimb.files.formats.arff import read_arff
from tidyimb.files.formats.delimited.file import DelimitedFile
from tidyimb.files.formats.excel.workbook import read_sheet_text
from tidyimb.files.formats.json_lines import read_json_lines
from tidyimb.files.formats.parquet import parquet_errors, scan_parquet
from tidyimb.files.formats.r.frames import read_r
from tidyimb.files.formats.statistical.file import read_statistical
from tidyimb.files.options import ColumnTypes, ReadOptions
from tidyimb.files.source.file import SourceFile
from tidyimb.files.source.signatures import FileFormat, detect_format
from tidyimb.files.streaming import convert_types, scan_text

_LAYOUT_OPTIONS = ("col_names", "skip", "separator", "quote", "fill", "sheet")
_ONLY_WITH_TYPES: dict[FileFormat, tuple[str, ...]] = {
    "Parquet": ("null_values", "decimal", "date_format"),
    "R data": ("null_values", "decimal", "date_format"),
    "JSON Lines": ("decimal",),
}


@public
def read_data(
    path: str | os.PathLike[str],
    *,
    col_names: bool | Sequence[str] | None = None,
    types: ColumnTypes | None = None,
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

    The file's contents determine its format, encoding, separator, header and column types. Where they cannot, a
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
    options = _options_from(locals())
    with _open_source(path) as source:
        frame = _read_frame(source, detect_format(source), options)
        require_columns(frame.columns, options.types or ())
    return frame


@public
def scan_data(
    path: str | os.PathLike[str],
    *,
    col_names: bool | Sequence[str] | None = None,
    types: ColumnTypes | None = None,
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
    `types`, the first 8 MiB determine them. A value that does not fit raises a `DataError` when the query runs.

    Args:
        path: One local file, of any format that :func:`read_data` takes.
        col_names: True if the first row names the columns, False if nothing does, or a list of names.
        types: Polars types for some columns, such as `{"zip": pl.String}`.
        null_values: What marks a missing value, as in :func:`read_data`.
        decimal: The decimal mark, "." or ",".
        date_format: A format such as "%d/%m/%Y", or "excel" for a spreadsheet's day numbers.
        skip: The number of lines above the table.
        n_max: The most rows to read.
        separator: The character between cells.
        quote: The character around cells that hold the separator, or "" for none.
        fill: Whether rows with too few cells end in missing values.
        encoding: A name that Python knows, such as "cp1251".
        sheet: The name of a sheet, or its position from 1.
        object_name: The data frame to take from an R file that has several.

    Returns:
        A `LazyFrame`, which `bake`, `predict` and `augment` keep lazy.

    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "patients.csv")
    >>> ti.datasets.haberman().write_csv(path)
    >>> ti.scan_data(path).filter(pl.col("Survival") == "Died").collect().height
    81
    >>> folder.cleanup()
    """
    return _scan(path, _options_from(locals()))


def scan_every_row(path: str | os.PathLike[str], **given: Any) -> pl.LazyFrame:
    """`scan_data` that keeps empty rows and row numbers, for output that must line up with the file."""
    return _scan(path, ReadOptions(**given, keep_all_rows=True))


def _options_from(arguments: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**{name: value for name, value in arguments.items() if name != "path"})


def _scan(path: str | os.PathLike[str], options: ReadOptions) -> pl.LazyFrame:
    with _open_source(path) as source:
        kind = detect_format(source)
        if kind == "delimited text":
            return scan_text(DelimitedFile.open(source, options).without_row_numbers(), str(path))
        if kind != "Excel":
            frame = _scan_typed_file(source, kind, options)
            return convert_types(frame, _typed_file_parser(options), str(path))
        table, parser = read_sheet_text(source, options)
        if options.types is None:
            return parser.parse_frame(table).lazy()
        return convert_types(table.lazy(), parser, str(path))


def _read_frame(source: SourceFile, kind: FileFormat, options: ReadOptions) -> pl.DataFrame:
    if kind == "delimited text":
        return DelimitedFile.open(source, options).read()
    if kind == "Excel":
        table, parser = read_sheet_text(source, options)
        return parser.parse_frame(table)
    rows = _scan_typed_file(source, kind, options)
    with parquet_errors():
        frame = rows.collect()
    if not (types := options.types):
        return frame
    parser = _typed_file_parser(options)
    return pl.DataFrame([parser.parse(c, types[c.name]) if c.name in types else c for c in frame])


def _scan_typed_file(source: SourceFile, kind: FileFormat, options: ReadOptions) -> pl.LazyFrame:
    options.reject(f"{kind} files", *_LAYOUT_OPTIONS, *["object_name"] * (kind != "R data"))
    if not options.types:
        options.reject(
            f"{kind} files, except for the columns in types=",
            *_ONLY_WITH_TYPES.get(kind, ("decimal", "date_format")),
        )
    if kind == "Parquet":
        options.reject("Parquet files", "encoding")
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


def _typed_file_parser(options: ReadOptions) -> ColumnParser:
    return ColumnParser(options, options.decimal, default_to_point=True)


@contextmanager
def _open_source(path: str | os.PathLike[str]) -> Iterator[SourceFile]:
    """Prefix errors and warnings with the path, and drop duplicate warnings."""
    check_type("path", path, (str, os.PathLike), "the path of a file")
    with error_context(str(path)), collected_warnings() as caught:
        yield SourceFile.from_path(path)
    for message in dict.fromkeys(map(str, caught)):
        warn(f"{path}: {message}")
