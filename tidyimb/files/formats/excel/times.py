"""A sheet's durations and times of day, which it stores as dates near the start of its calendar."""

from typing import TYPE_CHECKING

import polars as pl

from tidyimb.data.spreadsheet import duration_text
from tidyimb.files.columns.dates import to_time_of_day

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_STAMP = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$"
_EARLY = "1920"  # a duration of under twenty years shows as a date before this
_FIRST_TRUE_DAY = 61  # Excel's dates are wrong before March 1900, so nobody keeps any there


def convert_sheet_times(
    book: "ExcelReader", sheet: str, text: pl.DataFrame
) -> tuple[pl.DataFrame, dict[int, pl.DataType]]:
    """The cells with times written as the sheet shows them, and the types of the columns that have no others."""
    early = {
        at: rows[0]
        for at, column in enumerate(text)
        if len(rows := ((column < _EARLY) & column.str.contains(_STAMP)).arg_true())
    }
    if not early:
        return text, {}
    spans = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="duration").to_polars()
    # fastexcel shows a cell's format only through the type that it infers.
    formats = {
        row: book.load_sheet(sheet, header_row=None, skip_rows=row, n_rows=1).to_polars().dtypes
        for row in set(early.values())
    }
    columns, types = text.get_columns(), {}
    for at, row in early.items():
        span = spans.to_series(at).cast(pl.Duration("us"))
        days = span.dt.total_hours() // 24
        if formats[row][at] == pl.Duration:
            types[at] = span.dtype
        elif (days < _FIRST_TRUE_DAY).all() and (days < 1).any():
            types[at] = to_time_of_day(span).dtype
        else:  # dates, among which a formula may have left a zero
            span = span.set(days >= 1, None)
        shown = pl.select(duration_text(pl.lit(span))).to_series()
        columns[at] = shown.fill_null(columns[at]).alias(columns[at].name)
    return pl.DataFrame(columns), types
