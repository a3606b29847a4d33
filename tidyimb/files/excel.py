"""Excel and OpenDocument workbooks."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import listing, suggestion
from tidyimb.core.threads import thread_count
from tidyimb.files.columns import ColumnReader
from tidyimb.files.labels import without
from tidyimb.files.layout import HEAD_ROWS, Row, check_last_row, find_layout, nameless
from tidyimb.files.options import Options
from tidyimb.files.source import Source, check_size, damaged
from tidyimb.files.stack import Stack

if TYPE_CHECKING:
    from fastexcel import ExcelReader

MAX_BYTES = 2**30


def excel_text(source: Source, options: Options) -> tuple[pl.DataFrame, ColumnReader]:
    """A sheet's table as text, so that it is read by the same rules as the CSV file saved from it."""
    import fastexcel

    options.refuse("Excel files", "separator", "quote", "encoding", "object_name")
    try:
        check_size(_unpacked_size(source), MAX_BYTES)
        cells = _cells(source.path.read_bytes(), options.sheet)  # from bytes, as the extension may be wrong
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise damaged("Excel", error) from None
    skip = options.skip or 0
    rows = cells.slice(skip, HEAD_ROWS).fill_null("").rows()
    layout = find_layout([Row.of(line, list(row)) for line, row in enumerate(rows, skip + 1)], options)
    body = cells.slice(layout.first_line - 1) if layout.first_line else cells.clear()
    body = body.filter(pl.any_horizontal(pl.all().is_not_null())).slice(0, options.n_max)
    for position in (*layout.unnamed, *range(len(layout.names), body.width)):
        if len(values := body.to_series(position).drop_nulls()):
            raise nameless(position, values[0])
    table = pl.DataFrame([_dated(body.to_series(at)).alias(name) for at, name in layout.kept.items()])
    if options.n_max is None:
        check_last_row(table)
    # Cells that hold numbers come with points, whatever mark the user gives for the ones typed as text.
    points = ColumnReader(attrs.evolve(options, decimal="."), ".", point_is_usual=True)
    types = options.types or {}
    undecided = [c for c in table if c.count() and (c.name not in types or types[c.name].is_numeric())]
    numbers = {} if options.date_format else points.plain_numbers(Stack.of(undecided))
    typed = [numbers.get(column.name, column) for column in table]
    texts = [column.head(HEAD_ROWS) for column in typed if column.dtype == pl.String]
    return pl.DataFrame(typed), ColumnReader.given(Stack.of(texts), options, point_is_usual=True)


def _unpacked_size(source: Source) -> int:
    if not source.start().startswith(b"PK"):
        return source.path.stat().st_size
    with zipfile.ZipFile(source.path) as archive:
        if not any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
            raise DataError(f"This is a zip archive of {listing(archive.namelist(), 3)}. Unpack it first.")
        return sum(entry.file_size for entry in archive.infolist())


def _choose_sheet(book: "ExcelReader", sheet: str | int | None) -> str:
    names = book.sheet_names
    if sheet is None:
        filled = (
            names if len(names) == 1 else [name for name in names if book.load_sheet(name, n_rows=1).width]
        )
        if len(filled) > 1:
            raise DataError(f"The workbook has the sheets {listing(filled)}. Choose one with sheet=.")
        if not filled:
            raise DataError("The file is empty.")
        return filled[0]
    if isinstance(sheet, int) and 1 <= sheet <= len(names):
        return names[sheet - 1]
    if sheet not in names:
        raise DataError(f"sheet={sheet!r} is not in the workbook. {suggestion(sheet, names)}")
    return str(sheet)


def _cells(content: bytes, sheet: str | int | None) -> pl.DataFrame:
    from fastexcel import read_excel

    def load(dtype: Any) -> pl.DataFrame:
        book = read_excel(content)
        name = _choose_sheet(book, sheet)
        cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        if cells.is_empty():
            raise DataError(f"The sheet {name!r} is empty.")
        return cells

    # As text, fastexcel rounds numbers to nine places, so the sheet is read both ways.
    with ThreadPoolExecutor(min(thread_count(), 2)) as pool:
        texts, floats = (Stack.of(cells) for cells in pool.map(load, ["string", "float"]))
    text, exact = texts.cells, floats.cells
    is_rounded = text.str.contains(r"^-?[0-9]+(\.[0-9]+)?$") & (text.cast(pl.Float64, strict=False) != exact)
    rounded = is_rounded.arg_true()
    return texts.holding(without(text.scatter(rounded, exact[rounded].cast(pl.String)), ())).frame()


def _dated(text: pl.Series) -> pl.Series:
    """Excel has no dates, only times at midnight."""
    if not text.str.ends_with(" 00:00:00").any():
        return text
    days = text.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "$1")
    return text if days.str.contains(":", literal=True).any() else days
