"""Delimited text as a series of frames, a few megabytes at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import counted
from tidyimb.files.decoding import undecodable
from tidyimb.files.dialect import Dialect
from tidyimb.files.labels import PADDING
from tidyimb.files.layout import Layout, Row, nameless

MAX_LINE_BYTES = 4 * 2**20
_SLICE_BYTES = 2**17  # small enough for NumPy's passes to stay in the cache
_SLOW_ROWS = 20_000


class Block(NamedTuple):
    first_line: int
    data: bytes  # ending with a line end


def whole_rows(chunks: Iterable[bytes], quote: str, first_line: int) -> Iterator[Block]:
    """Cut the text at line ends outside quotes, leaving out what comes before `first_line`."""
    line, rest = 1, b""
    for chunk in chunks:
        data, rest = rest + chunk, b""
        if line < first_line:
            *skipped, data = data.split(b"\n", first_line - line)
            line += len(skipped)
        end = _last_row_end(data, quote.encode()) if line >= first_line else 0
        data, rest = data[:end], data[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise line_too_long()
        if data:
            yield Block(line, data)
            line += _count(data, "\n")
    if rest and line >= first_line:
        yield Block(line, rest.removesuffix(b"\n") + b"\n")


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

    def parse(self, block: Block, numeric: Mapping[str, pl.DataType], most: int | None) -> pl.DataFrame:
        """Text columns, except that those in `numeric` may come as that type."""
        frame = None
        if numeric and (safe := self._safe_for_polars(block.data, numeric)):
            frame = self._with_polars(block.data, safe)
        if frame is None:
            frame = self._with_polars(block.data, {})
        if frame is None:
            frame = self._line_by_line(block, most)
        return frame if most is None else frame.head(most)

    def _safe_for_polars(self, data: bytes, numeric: Mapping[str, pl.DataType]) -> dict[str, pl.DataType]:
        """It would read 007 as 7, and take a point for a decimal mark even where commas are."""
        safe = set(numeric.values())
        if pl.Int64() in safe and _has_leading_zero(data, self.dialect.separator):
            safe.remove(pl.Int64())
        if self.decimal_comma and b"." in data:
            safe.discard(pl.Float64())
        return {name: dtype for name, dtype in numeric.items() if dtype in safe}

    def _with_polars(self, data: bytes, numeric: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
        """None for a block that is in any way irregular."""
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
                quote_char=quote or None,
                decimal_comma=self.decimal_comma,
                null_values=self._missing_numbers(data, schema),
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
        return pl.DataFrame([columns[at].alias(name) for at, name in kept.items()])

    def _missing_numbers(self, data: bytes, schema: Mapping[str, pl.DataType]) -> dict[str, str] | None:
        """Polars takes one marker a column. Blocks with others are read as text."""
        names = [name for name, dtype in schema.items() if dtype != pl.String]
        start = data[:_SLICE_BYTES] if names else b""
        marker = next((marker for marker in self.markers if marker and marker.encode() in start), None)
        return None if marker is None else dict.fromkeys(names, marker)

    def _line_by_line(self, block: Block, most: int | None) -> pl.DataFrame:
        rows = self.dialect.rows(as_text(block.data), block.first_line)
        cells = islice((self._cells(row) for row in rows if row.extent), most)
        frames = [self.frame_of([])]
        while some := list(islice(cells, _SLOW_ROWS)):
            frames.append(self.frame_of(some))
        return pl.concat(frames)

    def frame_of(self, rows: Sequence[Sequence[str]]) -> pl.DataFrame:
        return pl.DataFrame(
            [
                pl.Series(name, [row[at] or None if at < len(row) else None for row in rows], pl.String)
                for at, name in self.layout.kept.items()
            ]
        )

    def _cells(self, row: Row) -> list[str]:
        width = len(self.layout.names)
        if row.extent > width:
            raise DataError(
                f"{row} has {counted(row.extent, 'cell')}, but the table has {counted(width, 'column')}. "
                f"Put quotes around cells that contain {self.dialect.separator!r}, or check separator= and skip=."
            )
        if len(row.cells) < width and not self.fill:
            raise DataError(
                f"{row} has {counted(len(row.cells), 'cell')}, but the table has {counted(width, 'column')}. "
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
        before = codes[:-2]
        at_start = (before <= ord("'")) | (before == ord(separator))  # line ends, padding and quotes are low
        if (at_start & (codes[1:-1] == ord("0")) & (codes[2:] - ord("0") < 10)).any():
            return True
    return False


def _is_well_quoted(data: bytes, separator: str, quote: str) -> bool:
    """Whether quotes only enclose whole cells. Polars would drop other ones, or join the rows between them."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord(quote))
    is_edge = np.isin(np.arange(256), list(f"{separator}{quote}\n".encode()))
    # The data end with a line end, which so also comes "before" the first byte.
    before, after = codes[quotes[::2] - 1], codes[quotes[1::2] + 1]
    return len(before) == len(after) and bool(is_edge[before].all() and is_edge[after].all())


def _has_empty_row(columns: Sequence[pl.Series]) -> bool:
    is_empty = None
    for column in sorted(columns, key=lambda column: (column.dtype == pl.String, column.null_count())):
        is_blank = column.is_null()
        if column.dtype == pl.String:
            is_blank |= column.str.strip_chars(PADDING) == ""
        is_empty = is_blank if is_empty is None else is_empty & is_blank
        if not is_empty.any():
            return False
    return True
