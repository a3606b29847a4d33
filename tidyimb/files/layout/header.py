"""Find the header and the column names in the first rows of a text file or a sheet."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse, islice, zip_longest
from typing import NamedTuple

import attrs
import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.files.columns.dates import ANY_DATE
from tidyimb.files.columns.labels import NULL_VALUES, PADDING
from tidyimb.files.columns.numbers import ANY_NUMBER
from tidyimb.files.columns.parser import LOGICAL
from tidyimb.files.layout.row_names import unused_index_name
from tidyimb.files.options import ReadOptions

HEAD_ROWS = 1_000
MAX_COLUMNS = 20_000

_COMPARED_COLUMNS, _COMPARED_ROWS = 200, 20
_VALUE = re.compile(f"{ANY_NUMBER}|({ANY_DATE})|({LOGICAL})")
_TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum:?")
_HEADER_HINT = (
    "Pass col_names=True if it names the columns, and otherwise col_names=False or a list of names."
)


class TextRow(NamedTuple):
    line: int  # on which it starts, counting from 1
    cells: list[str]
    width: int  # the number of cells, without trailing empty ones

    @classmethod
    def of(cls, line: int, cells: list[str]) -> "TextRow":
        width = len(cells)
        while width and not cells[width - 1].strip(PADDING):
            width -= 1
        return cls(line, cells, width)

    def __str__(self) -> str:
        return f"Line {self.line:,} ({format_list((cell[:30] for cell in self.cells[: self.width]), 4)})"


@attrs.frozen
class TableLayout:
    first_line: int | None  # of the data, if there are any
    names: tuple[str | None, ...]  # None for a column to leave out
    unnamed: tuple[int, ...] = ()  # positions of unnamed empty columns, which must stay empty
    row_names: str | None = None  # the name given to a first column that had none

    @property
    def kept(self) -> dict[int, str]:
        return {position: name for position, name in enumerate(self.names) if name is not None}


def find_layout(
    head: Sequence[TextRow], options: ReadOptions, *, allow_short_header: bool = False
) -> TableLayout:
    rows = [
        TextRow(line, [cell.strip(PADDING) for cell in cells], width) for line, cells, width in head if width
    ]
    if not rows:
        raise DataError(
            f"There are no rows after skip={options.skip}." if options.skip else "The file is empty."
        )
    check_column_count(widest := max(row.width for row in rows))
    has_header = None if options.col_names is None else options.col_names is True
    titles = _count_titles(rows) if options.skip is None and has_header is not False else 0
    first, *body = rows[titles:]
    if options.n_max:
        body = body[: options.n_max]
    header = [unicodedata.normalize("NFC", cell) for cell in first.cells[: first.width]]
    if has_header is not False and _lacks_index_name(first, body):
        if has_header is None and not _is_numbered(body):
            # If it is the last name that is absent, every column would be misnamed.
            if not allow_short_header:
                raise DataError(
                    f"{first} has one cell fewer than the rows below it. Pass col_names=True if their first cells "
                    f"are row names, and otherwise skip={first.line} with a list of names in col_names=."
                )
            warn(
                f"{first} has one cell fewer than the rows below it, so their first cells were taken for R's "
                "row names. Pass col_names=True to confirm, or check separator= and skip=."
            )
        header, has_header = ["", *header], True
    elif has_header is None:
        has_header = _is_header(first, body, rows[:titles], options)
    if has_header:
        below = [row for row in head if row.line > first.line] if options.keep_all_rows else body
        return _layout_from_header(header, first, body, below[0].line if below else None)
    width = widest if options.fill else _usual_width([first, *body], len(first.cells))
    start = head[0].line if options.keep_all_rows and not titles else first.line
    if not isinstance(options.col_names, tuple):
        return TableLayout(start, tuple(f"X{position + 1}" for position in range(width)))
    if not width <= len(options.col_names) <= max(width, len(first.cells)):
        raise DataError(
            f"col_names= has {pluralize(len(options.col_names), 'name')}, but the table has {width}."
        )
    if list(options.col_names) == header:
        raise DataError(f"{first} repeats col_names=. Leave it out with skip={first.line}.")
    if body and (words := _compare_with_body(first, body, options)).unlike_values and not words.like_values:
        raise DataError(f"{first} looks like a header. To replace it with col_names=, add skip={first.line}.")
    return TableLayout(start, options.col_names)


def check_column_count(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_no_totals_row(frame: pl.DataFrame, rows_before: int = 0) -> None:
    """A row of totals would otherwise pass for data."""
    if rows_before + frame.height < 3:
        return
    for column, value in zip(frame.iter_columns(), frame.row(-1), strict=True):
        if (
            isinstance(value, str)
            and _TOTAL.fullmatch(value.strip())
            and (column.alias("") == value).sum() == 1
        ):
            rows = rows_before + frame.height
            raise DataError(
                f"The last row has {value!r} in {column.name!r}, like a row of totals. "
                f"Pass n_max={rows - 1} to leave it out, or n_max={rows} to keep it."
            )


def _usual_width(rows: Sequence[TextRow], cells: int) -> int:
    return max(row.width for row in rows if len(row.cells) == cells)


def _count_titles(rows: Sequence[TextRow]) -> int:
    """Titles, notes and comments fill fewer cells than the rows of the table."""
    widths = Counter(row.width for row in rows)
    usual = max(widths, key=lambda width: (widths[width] * width, width))
    for count, row in enumerate(rows[:-1]):
        is_short = row.width <= usual / 2 or (row.width < usual and rows[count + 1].line > row.line + 1)
        is_comment = row.cells[0].startswith("#") and row.width != usual
        if not (is_short or is_comment) or _lacks_index_name(row, rows[count + 1 :]):
            return count
    return len(rows) - 1


def _lacks_index_name(header: TextRow, body: Sequence[TextRow]) -> bool:
    """R's write.table gives every row one cell more than the header: its name, which no other row has."""
    width = len(header.cells) + 1
    if not body or header.width < width - 1 or any(len(row.cells) != width for row in body):
        return False
    names = {row.cells[0] for row in body}
    if len(names) < len(body) or "" in names or all(row.width < width for row in body):
        return False
    # A lone name may be a title, unless the rows are numbered from 1.
    return width > 2 or _is_numbered(body)


def _is_numbered(body: Sequence[TextRow]) -> bool:
    return all(row.cells[0] == str(number) for number, row in enumerate(body, 1))


class _HeaderEvidence(NamedTuple):
    """Counts of a row's cells, by how they compare with the column below."""

    like_values: int  # numbers, dates or logicals above more of those
    unlike_values: int  # text above numbers, dates or logicals
    recurring: int  # text that the column repeats
    unique: int  # text above other text


def _compare_with_body(first: TextRow, body: Sequence[TextRow], options: ReadOptions) -> _HeaderEvidence:
    missing = {"", "?", *NULL_VALUES, *(options.null_values or ())}
    columns = zip_longest(*(row.cells[:_COMPARED_COLUMNS] for row in body), fillvalue="")
    found: Counter[str] = Counter()
    for cell, column in zip(first.cells, columns, strict=False):
        below = list(islice(filterfalse(missing.__contains__, column), _COMPARED_ROWS))
        if cell in missing or not below:
            continue
        if sum(map(looks_like_value, below)) > len(below) / 2:
            found["like_values" if looks_like_value(cell) else "unlike_values"] += 1
        else:
            found["recurring" if cell in column else "unique"] += 1
    return _HeaderEvidence(*(found[field] for field in _HeaderEvidence._fields))


def looks_like_value(cell: str) -> bool:
    return _VALUE.match(cell) is not None


def _is_header(
    first: TextRow, body: Sequence[TextRow], titles: Sequence[TextRow], options: ReadOptions
) -> bool:
    cells = _compare_with_body(first, body or [first], options)
    if not body and cells.like_values < first.width:
        return True
    if cells.unlike_values >= max(cells.like_values, 1):
        if (
            len(body) > 2
            and (second := _compare_with_body(body[0], body[1:], options)).unlike_values > 1
            and not second.like_values
        ):
            line = body[0].line
            raise DataError(
                f"{body[0]} looks like units or a second header. Pass skip={line - 1} if it names the columns, "
                f"or skip={line} with a list in col_names=."
            )
        return True
    if titles and (cells.like_values or cells.recurring or titles[-1].width > 1):
        raise DataError(
            f"{titles[-1]} has fewer cells than the rows below it, and it is unclear where the header is. "
            "Check separator=, or give the number of lines above the table with skip= and set col_names=."
        )
    if not cells.like_values and cells.recurring <= cells.unique / 2:
        return True
    is_numbering = (
        first.width > 2
        and first.cells[1:3] in (["0", "1"], ["1", "2"])
        and _is_default_pandas_header(first.cells)
    )
    if cells.unique or cells.unlike_values or not cells.like_values or is_numbering:
        raise DataError(f"{first} could be a header or data. {_HEADER_HINT}")
    warn(f"{first} looks like data, so the columns are named X1, X2 and so on. {_HEADER_HINT}")
    return False


def _is_default_pandas_header(cells: Sequence[str]) -> bool:
    """pandas numbers the columns that have no names."""
    numbers = cells[cells[0] == "" :]
    return list(numbers) == [str(position) for position in range(len(numbers))]


def _layout_from_header(
    header: Sequence[str], first: TextRow, body: Sequence[TextRow], first_line: int | None
) -> TableLayout:
    names: list[str | None] = list(header)
    unnamed: list[int] = []
    index: list[str] = []
    for position, name in enumerate(header):
        if name and (position, name) != (0, "Unnamed: 0"):
            continue
        values = [row.cells[position] for row in body if position < len(row.cells)]
        if not any(values):
            names[position] = None
            unnamed.append(position)
        elif position == len(unnamed) + len(index):  # R's row names, or a level of pandas' index
            index.append(unused_index_name(names))
            names[position] = index[-1]
        else:
            raise unnamed_column_error(position, next(filter(None, values)), first.line)
    if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise DataError(
            f"Line {first.line:,} gives several columns the name {format_list(repeated)}. "
            f"Pass skip={first.line} with a list of names in col_names=."
        )
    return TableLayout(first_line, tuple(names), tuple(unnamed), index[0] if len(index) == 1 else None)


def unnamed_column_error(position: int, value: str, header_line: int | None = None) -> DataError:
    return DataError(
        f"Column {position + 1} holds {value[:60]!r} but has no name. Leave out the header with "
        f"skip={header_line or ''}, and give a list of names in col_names= unless the next line has them."
    )
