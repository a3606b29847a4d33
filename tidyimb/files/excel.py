"""Excel and OpenDocument workbooks."""

import io
import zipfile

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.files.archives import is_workbook
from tidyimb.files.columns import ColumnReader
from tidyimb.files.labels import without
from tidyimb.files.layout import HEAD_ROWS, Row, check_last_row, find_layout, nameless
from tidyimb.files.options import Options
from tidyimb.files.row_names import drop_row_numbers
from tidyimb.files.sheet_times import with_times
from tidyimb.files.sheets import choose_sheet
from tidyimb.files.source import MAX_WHOLE_BYTES, Source, check_size, damaged
from tidyimb.files.stack import Stack


def excel_text(source: Source, options: Options) -> tuple[pl.DataFrame, ColumnReader]:
    """A sheet's table as text, so that it is read by the same rules as the CSV file saved from it."""
    import fastexcel

    options.refuse("Excel files", "separator", "quote", "encoding", "object_name")
    try:
        content = source.read(MAX_WHOLE_BYTES)
        check_size(_unpacked_size(content), MAX_WHOLE_BYTES)
        cells, time_types = _cells(content, options.sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise damaged("Excel", error) from None
    skip = options.skip or 0
    rows = cells.slice(skip, HEAD_ROWS).fill_null("").rows()
    layout = find_layout([Row.of(line, list(row)) for line, row in enumerate(rows, skip + 1)], options)
    body = cells.slice(layout.first_line - 1) if layout.first_line else cells.clear()
    if not options.keep_all:
        body = body.filter(pl.any_horizontal(pl.all().is_not_null()))
    body = body.slice(0, options.n_max)
    for position in (*layout.unnamed, *range(len(layout.names), body.width)):
        if len(values := body.to_series(position).drop_nulls()):
            raise nameless(position, values[0])
    table = pl.DataFrame([_dated(body.to_series(at)).alias(name) for at, name in layout.kept.items()])
    if options.n_max is None:
        check_last_row(table)
    table = drop_row_numbers(table, layout.row_names, options)
    # Cells that hold numbers come with points, whatever mark the user gives for the ones typed as text.
    points = ColumnReader(attrs.evolve(options, decimal="."), ".", point_is_usual=True)
    types = options.types or {}
    undecided = [c for c in table if c.count() and (c.name not in types or types[c.name].is_numeric())]
    numbers = {} if options.date_format else points.plain_numbers(Stack.of(undecided))
    times = {
        name: points.parse(table[name], time_types[at])
        for at, name in layout.kept.items()
        if at in time_types and name in table and name not in types
    }
    typed = [times.get(column.name, numbers.get(column.name, column)) for column in table]
    texts = [column.head(HEAD_ROWS) for column in typed if column.dtype == pl.String]
    return pl.DataFrame(typed), ColumnReader.given(Stack.of(texts), options, point_is_usual=True)


def _unpacked_size(content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not is_workbook(archive.namelist()):
            raise DataError("This is a zip archive inside another archive. Unpack it first.")
        return sum(entry.file_size for entry in archive.infolist())


def _cells(content: bytes, sheet: str | int | None) -> tuple[pl.DataFrame, dict[int, pl.DataType]]:
    """The cells as text, and the types of the columns that hold times."""
    from fastexcel import read_excel

    book = read_excel(content)  # from bytes, as the extension may be wrong
    name = choose_sheet(book, sheet)
    sheet_text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    if sheet_text.is_empty():
        raise DataError(f"The sheet {name!r} is empty.")
    # As text, fastexcel rounds numbers to nine places, so the sheet is also read as floats.
    floats = Stack.of(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars())
    texts = Stack.of(sheet_text)
    text, exact = texts.cells, floats.cells
    is_rounded = text.str.contains(r"^-?[0-9]+(\.[0-9]+)?$") & (text.cast(pl.Float64, strict=False) != exact)
    rounded = is_rounded.arg_true()
    cells = texts.holding(without(text.scatter(rounded, exact[rounded].cast(pl.String)), ())).frame()
    return with_times(book, name, cells)


def _dated(text: pl.Series) -> pl.Series:
    """Excel has no dates, only times at midnight."""
    if not text.str.ends_with(" 00:00:00").any():
        return text
    days = text.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "$1")
    return text if days.str.contains("^[0-9-]{10} [0-9]{2}:").any() else days
