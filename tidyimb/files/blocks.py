"""Delimited text as a series of frames, a few megabytes at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import pluralize
from tidyimb.files.columns import text_columns
from tidyimb.files.decoding import undecodable
from tidyimb.files.dialect import Dialect
from tidyimb.files.labels import PADDING
from tidyimb.files.layout import Layout, Row, nameless
from tidyimb.files.numbers import as_integers_if_plain
from tidyimb.files.stack import Stack

MAX_LINE_BYTES = 4 * 2**20
_SLICE_BYTES = 2**17  # small enough for NumPy's passes to stay in the cache
_SLOW_ROWS = 20_000
_BYTES_PER_INTEGER = 20  # a search of so many takes as long as checking one cell


def whole_rows(chunks: Iterable[bytes], quote: str, skip: int) -> Iterator[bytes]:
    """Cut the text into blocks at line ends outside quotes, leaving out `skip` lines. Each ends with a line end."""
    rest = b""
    for chunk in chunks:
        *skipped, data = (rest + chunk).split(b"\n", skip) if skip else [rest + chunk]
        skip -= len(skipped)
        end = 0 if skip else _last_row_end(data, quote.encode())
        data, rest = data[:end], data[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise line_too_long()
        if data:
            yield data
    if rest and not skip:
        yield rest.removesuffix(b"\n") + b"\n"


def line_too_long() -> DataError:
    return DataError(f"A line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB. Is this a table?")


def as_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise undecodable(error, "UTF-8") from None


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
        if not self._suits_integers(data, len(integers)):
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
        rows = self.dialect.rows(as_text(data), first_line)
        cells = islice((self._cells(row) for row in rows if self._is_row(row)), most)
        frames = [self.frame_of([])]
        while some := list(islice(cells, _SLOW_ROWS)):
            frames.append(self.frame_of(some))
        return pl.concat(frames)

    def count_lines(self, data: bytes, regular: pl.DataFrame | None) -> int:
        """Without quotes, a regular block has a line for each row."""
        return _count(data, "\n") if regular is None or self._is_quoted(data) else regular.height

    def _is_row(self, row: Row) -> bool:
        """An empty line has no cells, so it is a row only where a row needs no separator."""
        return row.extent > 0 or (self.keep_empty and (len(row.cells) > 1 or len(self.layout.names) == 1))

    def _is_quoted(self, data: bytes) -> bool:
        return bool(self.dialect.quote) and self.dialect.quote.encode() in data

    def _suits_integers(self, data: bytes, columns: int) -> bool:
        """Whether Polars should parse them. It would read 007 as 7, so the bytes or else the cells are searched."""
        are_many = columns * _BYTES_PER_INTEGER > data.index(b"\n")
        return are_many and not _has_leading_zero(data, self.dialect.separator)

    def _with_polars(self, data: bytes, numeric: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        separator, quote, kept = self.dialect.separator, self.dialect.quote, self.layout.kept
        is_quoted = self._is_quoted(data)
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
        if any(column.count() for column in spare) or _has_empty_row(columns):
            return None
        # Polars fills short rows with nulls, so only a count of the separators reveals them.
        if columns[-1].null_count():
            texts = [column for column in columns if is_quoted and column.dtype == pl.String]
            within = sum(int(text.str.count_matches(separator, literal=True).sum()) for text in texts)
            if _count(data, separator) - within != frame.height * (self.fields - 1):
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


def _last_row_end(data: bytes, quote: bytes) -> int:
    last = end = data.rfind(b"\n") + 1
    if not quote or quote not in data:
        return end
    quotes = _count(data, quote.decode()) - data.count(quote, end)
    while quotes % 2 and end:
        if last - end > MAX_LINE_BYTES // 8:
            return last  # no cell is so long, so the odd mark stands for inches or the like
        previous = data.rfind(b"\n", 0, end - 1) + 1
        quotes -= data.count(quote, previous, end)
        end = previous
    return end


def _slices(data: bytes, overlap: int = 0) -> Iterator["np.ndarray[tuple[int], np.dtype[np.uint8]]"]:
    codes = np.frombuffer(data, np.uint8)
    return (codes[at : at + _SLICE_BYTES + overlap] for at in range(0, len(codes), _SLICE_BYTES))


def _count(data: bytes, character: str) -> int:
    return sum(int(np.count_nonzero(codes == ord(character))) for codes in _slices(data))


def _has_leading_zero(data: bytes, separator: str) -> bool:
    if data[:1] == b"0" and data[1:2].isdigit():
        return True
    for codes in _slices(data, overlap=2):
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


def _has_empty_row(columns: Sequence[pl.Series]) -> bool:
    if any(not column.has_nulls() and column.dtype != pl.String for column in columns):
        return False
    is_empty = None
    for column in sorted(columns, key=lambda column: (column.dtype == pl.String, column.null_count())):
        is_blank = column.is_null()
        if column.dtype == pl.String:
            is_blank |= column.str.strip_chars(PADDING) == ""
        is_empty = is_blank if is_empty is None else is_empty & is_blank
        if not is_empty.any():
            return False
    return True
