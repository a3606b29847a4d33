"""Which sheet of a workbook holds the table."""

import re
from typing import TYPE_CHECKING

import attrs

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list, suggestion
from tidyimb.files.layout.header import looks_like_value

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_SAMPLE_ROWS = 200
_NOTES_SHEET_NAME = re.compile(
    r"(?i)(?<![a-z])(notes?|read ?me|info(rmation)?|about|cover|contents|instructions?|codebook|dictionary|"
    r"legend|key|meta ?data|descriptions?|definitions?|sources?|comments?|documentation|variables)(?![a-z])"
)


def choose_sheet(book: "ExcelReader", sheet: str | int | None) -> str:
    names = book.sheet_names
    if sheet is None:
        return names[0] if len(names) == 1 else _only_table(book)
    if isinstance(sheet, int) and 1 <= sheet <= len(names):
        return names[sheet - 1]
    if sheet not in names:
        raise DataError(f"sheet={sheet!r} is not in the workbook. {suggestion(sheet, names)}")
    return str(sheet)


@attrs.frozen
class _SheetSample:
    name: str
    height: int
    columns: list[list[str]]  # the filled cells of the first rows

    @classmethod
    def load(cls, book: "ExcelReader", name: str) -> "_SheetSample":
        sheet = book.load_sheet(name, header_row=None, n_rows=_SAMPLE_ROWS, dtypes="string")
        columns = [list(filter(None, column)) for column in sheet.to_polars()] if sheet.width else []
        return cls(name, sheet.total_height, list(filter(None, columns)))

    @property
    def has_data(self) -> bool:
        """Whether a column is mostly numbers, dates or repeated labels, unlike lines of prose."""
        bodies = [column[1:] for column in self.columns if len(column) > 1]
        return any(sum(map(looks_like_value, b)) > len(b) / 2 or len(set(b)) <= len(b) / 2 for b in bodies)

    def is_notes_for(self, table: "_SheetSample") -> bool:
        """A sheet counts as notes if two of its name, contents and size suggest it."""
        if [column[0] for column in self.columns] == [column[0] for column in table.columns]:
            return False  # more rows of the same table
        is_smaller = self.height * len(self.columns) < table.height * len(table.columns)
        is_minor = is_smaller or (len(self.columns) == 1 and not self.has_data)
        return bool(_NOTES_SHEET_NAME.search(self.name)) + (not self.has_data) + is_minor >= 2


def _only_table(book: "ExcelReader") -> str:
    filled = [sheet for name in book.sheet_names if (sheet := _SheetSample.load(book, name)).columns]
    if not filled:
        raise DataError("The file is empty.")
    tables = [one for one in filled if all(other is one or other.is_notes_for(one) for other in filled)]
    if len(tables) != 1:
        names = format_list(sheet.name for sheet in filled)
        raise DataError(f"The workbook has the sheets {names}. Choose one with sheet=.")
    return tables[0].name
