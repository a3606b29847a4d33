"""Delimited text as a series of frames, a few megabytes at a time."""

from collections.abc import Mapping, Sequence
from itertools import islice

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import pluralize
from tidyimb.files.columns import text_columns
from tidyimb.files.decoding import count_character, decode_utf8
from tidyimb.files.dialect import Dialect
from tidyimb.files.labels import PADDING
from tidyimb.files.layout import Layout, Row, nameless
from tidyimb.files.numbers import as_integers_if_plain
from tidyimb.files.stack import Stack

_SLICE_BYTES = 2**17  # small enough for NumPy's passes to stay in the cache


@attrs.frozen
class BlockParser:
    dialect: Dialect
    layout: Layout
    fields: int  # in most lines, counting the empty ones that follow the last column
    fill: bool
    markers: Sequence[str]  # of missing numbers
    decimal_comma: bool = False
    keep_empty: bool = False

    def in_one_go(self, data: bytes, numeric: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        """Text columns, except that those in `numeric` may come as that type. None for an irregular block."""
        integers = {name for name, dtype in numeric.items() if isinstance(dtype, pl.Int64)}
        if integers and _may_have_leading_zero(data, self.dialect.separator):  # Polars would read 007 as 7
            numeric = {**numeric, **dict.fromkeys(integers, pl.String())}
        if self.decimal_comma and b"." in data:  # which Polars would take for a decimal mark too
            numeric = {name: dtype for name, dtype in numeric.items() if name in integers}
        if (frame := self._with_polars(data, numeric)) is None and numeric:
            frame = self._with_polars(data, {})
        if frame is not None:
            for column in text_columns(frame):
                if column.name in integers:
                    frame.replace_column(frame.get_column_index(column.name), as_integers_if_plain(column))
        return frame

    def line_by_line(self, data: bytes, first_line: int, most: int | None) -> pl.DataFrame:
        rows = self.dialect.rows(decode_utf8(data), first_line)
        return self.frame_of(list(islice((self._cells(row) for row in rows if self._is_row(row)), most)))

    def _is_row(self, row: Row) -> bool:
        """An empty line has no cells, so it is a row only where a row needs no separator."""
        return row.extent > 0 or (self.keep_empty and (len(row.cells) > 1 or len(self.layout.names) == 1))

    def _with_polars(self, data: bytes, numeric: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        separator, quote, kept = self.dialect.separator, self.dialect.quote, self.layout.kept
        is_quoted = bool(quote) and quote.encode() in data
        if is_quoted and not _is_well_quoted(data, separator, quote):
            return None
        schema = {str(at): numeric.get(kept.get(at, ""), pl.String()) for at in range(self.fields)}
        seems_packed = data.startswith(b"x^")  # to Polars, which takes it for the start of a zlib stream
        try:
            frame = pl.read_csv(
                b"\n" + data if seems_packed else data,
                skip_lines=int(seems_packed),
                has_header=False,
                schema=schema,
                separator=separator,
                quote_char=quote if is_quoted else None,
                decimal_comma=self.decimal_comma,
                null_values=self._missing_numbers(data, [str(at) for at in kept if kept[at] in numeric]),
            )
        except pl.exceptions.PolarsError:
            return None
        columns = frame.get_columns()
        spare = [*(columns[at] for at in self.layout.unnamed), *columns[len(self.layout.names) :]]
        if any(column.count() for column in spare) or _has_empty_row(frame):
            return None
        # Polars fills short rows with nulls, so only a count of the separators reveals them.
        if columns[-1].null_count():
            texts = [column for column in columns if is_quoted and column.dtype == pl.String]
            within = sum(int(text.str.count_matches(separator, literal=True).sum()) for text in texts)
            if count_character(data, separator) - within != frame.height * (self.fields - 1):
                return None
        if len(kept) < frame.width:
            frame = frame[:, list(kept)]
        frame.columns = list(kept.values())
        return frame

    def _missing_numbers(self, data: bytes, names: list[str]) -> dict[str, str] | None:
        """Polars takes one marker a column. Blocks with others are read as text."""
        start = data[:_SLICE_BYTES] if names else b""
        marker = next((marker for marker in self.markers if marker and marker.encode() in start), None)
        return None if marker is None else dict.fromkeys(names, marker)

    def frame_of(self, rows: Sequence[Sequence[str]]) -> pl.DataFrame:
        return Stack.of_rows(rows, self.layout.kept).frame()

    def _cells(self, row: Row) -> list[str]:
        width = len(self.layout.names)
        if row.extent > width:
            raise DataError(
                f"{row} has {pluralize(row.extent, 'cell')}, but the table has {pluralize(width, 'column')}. "
                f"Put quotes around cells that contain {self.dialect.separator!r}, or check separator= and skip=."
            )
        if len(row.cells) < width and row.extent and not self.fill:
            raise DataError(
                f"{row} has {pluralize(len(row.cells), 'cell')}, but the table has {pluralize(width, 'column')}. "
                "The file may be cut short. Pass fill=True if short rows end in missing values, "
                "or n_max= to stop before a footer."
            )
        for position in self.layout.unnamed:
            if position < len(row.cells) and row.cells[position].strip(PADDING):
                raise nameless(position, row.cells[position])
        return row.cells


def _may_have_leading_zero(data: bytes, separator: str) -> bool:
    if data[:1] == b"0" and data[1:2].isdigit():
        return True
    for start in range(0, len(data), _SLICE_BYTES):
        codes = np.frombuffer(data, np.uint8)[start : start + _SLICE_BYTES + 2]
        before, digits = codes[:-2], codes[1:] - ord("0")
        is_found = before <= ord("'")  # line ends, padding and quotes are low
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
    # The data end with a line end, which so also comes "before" the first byte.
    quotes[::2] -= 1
    quotes[1::2] += 1
    outside = codes.take(quotes)
    is_edge = (outside == ord(separator)) | (outside == ord(quote)) | (outside == ord("\n"))
    return len(quotes) % 2 == 0 and bool(is_edge.all())


def _has_empty_row(frame: pl.DataFrame) -> bool:
    for name, dtype in frame.schema.items():
        cells = frame[name].str.strip_chars(PADDING).replace("", None) if dtype == pl.String else frame[name]
        if not cells.has_nulls():
            return False
        frame = frame.filter(cells.is_null())
    return True
