"""Parse a block of delimited text into a frame.

Polars parses regular blocks. It pads short rows silently and rejects padded or literal quotes, so blocks with
those go through the `csv` module, which is ten times slower.
"""

from collections.abc import Mapping, Sequence
from itertools import islice

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import pluralize
from tidyimb.files.columns.labels import PADDING
from tidyimb.files.columns.numbers import try_cast_integers
from tidyimb.files.columns.parser import text_columns
from tidyimb.files.columns.stacked import StackedColumns
from tidyimb.files.formats.delimited.dialect import Dialect
from tidyimb.files.layout.header import TableLayout, TextRow, unnamed_column_error
from tidyimb.files.source.text import count_character, decode_utf8

_SLICE_BYTES = 2**17  # small enough for NumPy's passes to stay in the cache
_BATCH_ROWS = 20_000  # limits the memory that Python's lists of cells take


@attrs.frozen
class BlockParser:
    dialect: Dialect
    layout: TableLayout
    field_count: int  # in most lines, counting the empty ones that follow the last column
    fill: bool
    null_values: Sequence[str]  # for numeric columns
    decimal_comma: bool = False
    keep_empty: bool = False

    def parse_regular(self, data: bytes, numeric: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        """Text columns, except that those in `numeric` may come as that type. None for an irregular block."""
        integers = {name for name, dtype in numeric.items() if isinstance(dtype, pl.Int64)}
        if integers and _may_have_leading_zero(data, self.dialect.separator):  # Polars would read 007 as 7
            numeric = {**numeric, **dict.fromkeys(integers, pl.String())}
        if self.decimal_comma and b"." in data:  # which Polars would take for a decimal mark too
            numeric = {name: dtype for name, dtype in numeric.items() if name in integers}
        if (frame := self._read_csv(data, numeric)) is None and numeric:
            frame = self._read_csv(data, {})
        if frame is not None:
            for column in text_columns(frame):
                if column.name in integers:
                    frame.replace_column(frame.get_column_index(column.name), try_cast_integers(column))
        return frame

    def parse_irregular(self, data: bytes, first_line: int, max_rows: int | None) -> pl.DataFrame:
        rows = self.dialect.rows(decode_utf8(data), first_line)
        cells = islice((self._checked_cells(row) for row in rows if self._is_row(row)), max_rows)
        frames = [self.to_frame([])]
        while batch := list(islice(cells, _BATCH_ROWS)):
            frames.append(self.to_frame(batch))
        return pl.concat(frames)

    def _is_row(self, row: TextRow) -> bool:
        """An empty line has no cells, so it is a row only where a row needs no separator."""
        return row.width > 0 or (self.keep_empty and (len(row.cells) > 1 or len(self.layout.names) == 1))

    def _read_csv(self, data: bytes, numeric: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        separator, quote, kept = self.dialect.separator, self.dialect.quote, self.layout.kept
        is_quoted = bool(quote) and quote.encode() in data
        if is_quoted and not _is_well_quoted(data, separator, quote):
            return None
        schema = {str(at): numeric.get(kept.get(at, ""), pl.String()) for at in range(self.field_count)}
        looks_like_zlib = data.startswith(b"x^")  # Polars would try to decompress it
        try:
            frame = pl.read_csv(
                b"\n" + data if looks_like_zlib else data,
                skip_lines=int(looks_like_zlib),
                has_header=False,
                schema=schema,
                separator=separator,
                quote_char=quote if is_quoted else None,
                decimal_comma=self.decimal_comma,
                null_values=self._numeric_null_values(data, [str(at) for at in kept if kept[at] in numeric]),
            )
        except pl.exceptions.PolarsError:
            return None
        columns = frame.get_columns()
        extra = [*(columns[at] for at in self.layout.unnamed), *columns[len(self.layout.names) :]]
        if any(column.count() for column in extra) or _has_empty_row(columns):
            return None
        # Polars fills short rows with nulls, so only a count of the separators reveals them.
        if columns[-1].null_count():
            texts = [column for column in columns if is_quoted and column.dtype == pl.String]
            within = sum(int(text.str.count_matches(separator, literal=True).sum()) for text in texts)
            if count_character(data, separator) - within != frame.height * (self.field_count - 1):
                return None
        if len(kept) < frame.width:
            frame = frame[:, list(kept)]
        frame.columns = list(kept.values())
        return frame

    def _numeric_null_values(self, data: bytes, names: list[str]) -> dict[str, str] | None:
        """Polars takes one null value per column. A block with several is read as text."""
        start = data[:_SLICE_BYTES] if names else b""
        found = next((value for value in self.null_values if value and value.encode() in start), None)
        return None if found is None else dict.fromkeys(names, found)

    def to_frame(self, rows: Sequence[Sequence[str]]) -> pl.DataFrame:
        return StackedColumns.from_rows(rows, self.layout.kept).frame()

    def _checked_cells(self, row: TextRow) -> list[str]:
        width = len(self.layout.names)
        if row.width > width:
            raise DataError(
                f"{row} has {pluralize(row.width, 'cell')}, but the table has {pluralize(width, 'column')}. "
                f"Put quotes around cells that contain {self.dialect.separator!r}, or check separator= and skip=."
            )
        if len(row.cells) < width and row.width and not self.fill:
            raise DataError(
                f"{row} has {pluralize(len(row.cells), 'cell')}, but the table has {pluralize(width, 'column')}. "
                "The file may be cut short. Pass fill=True if short rows end in missing values, "
                "or n_max= to stop before a footer."
            )
        for position in self.layout.unnamed:
            if position < len(row.cells) and row.cells[position].strip(PADDING):
                raise unnamed_column_error(position, row.cells[position])
        return row.cells


def _may_have_leading_zero(data: bytes, separator: str) -> bool:
    if data[:1] == b"0" and data[1:2].isdigit():
        return True
    for start in range(0, len(data), _SLICE_BYTES):
        codes = np.frombuffer(data, np.uint8)[start : start + _SLICE_BYTES + 2]
        before, digits = codes[:-2], codes[1:] - ord("0")
        is_found = before <= ord("'")  # newlines, padding and quotes have low ASCII codes
        is_found |= before == ord(separator)
        is_found &= digits[:-1] == 0
        is_found &= digits[1:] < 10
        if is_found.any():
            return True
    return False


def _is_well_quoted(data: bytes, separator: str, quote: str) -> bool:
    """Whether quotes only enclose whole cells. Polars would drop other ones, or join the rows between them."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord(quote))
    # Index -1 wraps to the final newline, so a quote at the very start also follows a newline.
    quotes[::2] -= 1
    quotes[1::2] += 1
    outside = codes.take(quotes)
    is_edge = (outside == ord(separator)) | (outside == ord(quote)) | (outside == ord("\n"))
    return len(quotes) % 2 == 0 and bool(is_edge.all())


def _has_empty_row(columns: Sequence[pl.Series]) -> bool:
    is_empty = pl.Series([True])
    for column in sorted(columns, key=lambda column: column.dtype == pl.String):  # numbers need no stripping
        cells = column.str.strip_chars(PADDING).replace("", None) if column.dtype == pl.String else column
        if not (is_empty := cells.is_null() & is_empty).any():
            return False
    return True
