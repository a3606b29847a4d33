"""Read a sheet's table with fastexcel."""

import io
import zipfile

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.files.columns.labels import clean_text
from tidyimb.files.columns.parser import ColumnParser
from tidyimb.files.columns.stacked import StackedColumns
from tidyimb.files.formats.excel.sheets import choose_sheet
from tidyimb.files.formats.excel.times import convert_sheet_times
from tidyimb.files.layout.header import (
    HEAD_ROWS,
    TextRow,
    check_no_totals_row,
    find_layout,
    unnamed_column_error,
)
from tidyimb.files.layout.row_names import drop_row_numbers
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.archives import is_workbook
from tidyimb.files.source.file import MAX_WHOLE_BYTES, SourceFile, check_file_size, corrupt_file_error


def read_sheet_text(source: SourceFile, options: ReadOptions) -> tuple[pl.DataFrame, ColumnParser]:
    """A sheet's table as text, so that it is read by the same rules as the CSV file saved from it."""
    import fastexcel

    options.reject("Excel files", "separator", "quote", "encoding", "object_name")
    try:
        content = source.read(MAX_WHOLE_BYTES)
        check_file_size(_unpacked_size(content), MAX_WHOLE_BYTES)
        cells, time_types = _load_cells(content, options.sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise corrupt_file_error("Excel", error) from None
    skip = options.skip or 0
    rows = cells.slice(skip, HEAD_ROWS).fill_null("").rows()
    layout = find_layout([TextRow.of(line, list(row)) for line, row in enumerate(rows, skip + 1)], options)
    body = cells.slice(layout.first_line - 1) if layout.first_line else cells.clear()
    if not options.keep_all_rows:
        body = body.filter(pl.any_horizontal(pl.all().is_not_null()))
    body = body.slice(0, options.n_max)
    for position in (*layout.unnamed, *range(len(layout.names), body.width)):
        if len(values := body.to_series(position).drop_nulls()):
            raise unnamed_column_error(position, values[0])
    table = pl.DataFrame(
        [_strip_midnight(body.to_series(at)).alias(name) for at, name in layout.kept.items()]
    )
    if options.n_max is None:
        check_no_totals_row(table)
    table = drop_row_numbers(table, layout.row_names, options)
    # Cells that hold numbers come with points, whatever mark the user gives for the ones typed as text.
    point_parser = ColumnParser(attrs.evolve(options, decimal="."), ".", default_to_point=True)
    types = options.types or {}
    undecided = [c for c in table if c.count() and (c.name not in types or types[c.name].is_numeric())]
    numbers = {} if options.date_format else point_parser.parse_plain_numbers(StackedColumns.of(undecided))
    times = {
        name: point_parser.parse(table[name], time_types[at])
        for at, name in layout.kept.items()
        if at in time_types and name in table and name not in types
    }
    typed = [times.get(column.name, numbers.get(column.name, column)) for column in table]
    texts = [column.head(HEAD_ROWS) for column in typed if column.dtype == pl.String]
    parser = ColumnParser.from_first_rows(StackedColumns.of(texts), options, default_to_point=True)
    return pl.DataFrame(typed), parser


def _unpacked_size(content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not is_workbook(archive.namelist()):
            raise DataError("This is a zip archive inside another archive. Unpack it first.")
        return sum(entry.file_size for entry in archive.infolist())


def _load_cells(content: bytes, sheet: str | int | None) -> tuple[pl.DataFrame, dict[int, pl.DataType]]:
    """The cells as text, and the types of the columns that hold times."""
    from fastexcel import read_excel

    book = read_excel(content)  # from bytes, as the extension may be wrong
    name = choose_sheet(book, sheet)
    sheet_text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    if sheet_text.is_empty():
        raise DataError(f"The sheet {name!r} is empty.")
    # As text, fastexcel rounds numbers to nine places, so the sheet is also read as floats.
    floats = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    texts = StackedColumns.of(sheet_text)
    text, exact = texts.cells, StackedColumns.of(floats).cells
    is_rounded = text.str.contains(r"^-?[0-9]+(\.[0-9]+)?$") & (text.cast(pl.Float64, strict=False) != exact)
    rounded = is_rounded.arg_true()
    cells = texts.with_cells(clean_text(text.scatter(rounded, exact[rounded].cast(pl.String)), ())).frame()
    return convert_sheet_times(book, name, cells)


def _strip_midnight(text: pl.Series) -> pl.Series:
    """Excel stores a date as a datetime at midnight."""
    days = text.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "$1")
    return text if days.str.contains("^[0-9-]{10} [0-9]{2}:").any() else days
