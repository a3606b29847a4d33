"""CSV, TSV and other delimited text."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.threads import thread_count
from tidyimb.files.blocks import MAX_LINE_BYTES, Block, BlockParser, as_text, line_too_long, whole_rows
from tidyimb.files.columns import ColumnReader
from tidyimb.files.decoding import SAMPLE_BYTES, as_utf8, encoding_of, not_text
from tidyimb.files.dialect import Dialect, excels_hint, find_dialect
from tidyimb.files.layout import HEAD_ROWS, Row, check_last_row, find_layout
from tidyimb.files.options import Options
from tidyimb.files.source import Source

MAX_BYTES = 4 * 2**30
_HEAD_BYTES = 2**18
_MOST_THREADS = 4
_CONTROLS = re.compile("[\0-\x08\x0e-\x19\x1c-\x1e]")


@attrs.frozen
class TextTable:
    source: Source
    options: Options
    encoding: str
    parser: BlockParser
    columns: ColumnReader
    head: pl.DataFrame  # the first rows, as text

    @classmethod
    def open(cls, source: Source, options: Options) -> "TextTable":
        options.refuse("delimited text", "sheet", "object_name")
        skip = options.skip or 0
        encoding = options.encoding or encoding_of(source.start(SAMPLE_BYTES))
        text, is_whole = _first_lines(source, encoding, skip)
        if hinted := excels_hint(text):
            text, skip = text.partition("\n")[2], skip + 1
        if not text.strip():
            find_layout([], options)
        allow_spaces = not {".csv", ".tsv"} & {suffix.lower() for suffix in source.path.suffixes}
        dialect = find_dialect(text, options.separator or hinted, options, allow_spaces=allow_spaces)
        rows = _first_rows(dialect, text, skip + 1, is_whole=is_whole and options.n_max is None)
        layout = find_layout(rows, options)
        body = [
            row.cells for row in rows if layout.first_line and row.line >= layout.first_line and row.extent
        ]
        usual_fields = Counter(map(len, body)).most_common(1)[0][0] if body else 0
        markers = (*(options.null_values or ()), "NA", "N/A", "NULL")
        parser = BlockParser(dialect, layout, max(usual_fields, len(layout.names)), options.fill, markers)
        head = parser.frame_of(body[: options.n_max])
        # Whoever writes decimal commas separates cells with something else.
        columns = ColumnReader.given(head, options, point_is_usual=dialect.separator == ",")
        parser = attrs.evolve(parser, decimal_comma=columns.decimal == ",")
        return cls(source, options, encoding, parser, columns, head)

    def frames(self, numeric: Mapping[str, pl.DataType], limit: int | None = None) -> Iterator[pl.DataFrame]:
        """The rows in batches. `numeric` is looked at anew for each."""
        first_line, left = self.parser.layout.first_line, self.options.n_max
        if first_line is None:
            return
        chunks = as_utf8(self.source.chunks(limit=limit), self.encoding)
        blocks = whole_rows(chunks, self.parser.dialect.quote, first_line)
        if left is None:
            yield from _with_last_row_checked(self._parsed_ahead(blocks, numeric))
            return
        for block in blocks:
            yield (frame := self.parser.parse(block, numeric, left))
            if not (left := left - frame.height):
                return

    def _parsed_ahead(
        self, blocks: Iterator[Block], numeric: Mapping[str, pl.DataType]
    ) -> Iterator[pl.DataFrame]:
        """Our checks of one block use one core, so they run beside Polars' parsing of another."""
        threads = min(thread_count(), _MOST_THREADS)
        pending: deque[Future[pl.DataFrame]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for block in blocks:
                pending.append(pool.submit(self.parser.parse, block, dict(numeric), None))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def read(self) -> pl.DataFrame:
        """Polars parses the columns that start as plain numbers. Any that turns out otherwise is read again."""
        given = self.options.types or {}
        starts = self.columns.plain_numbers(c for c in self.head if c.name not in given)
        numeric = {name: start.dtype for name, start in starts.items() if start.count()}
        while (frame := self._read_with(numeric)) is None:
            pass
        return pl.DataFrame([self.columns.read(column) for column in frame])

    def _read_with(self, numeric: dict[str, pl.DataType]) -> pl.DataFrame | None:
        """None once a column has proved not to be plain numbers, and has been taken out of `numeric`."""
        frames: list[pl.DataFrame] = []
        for frame in self.frames(numeric, MAX_BYTES):
            if texts := [c for c in frame.get_columns() if c.name in numeric and c.dtype == pl.String]:
                numbers = self.columns.plain_numbers(texts)
                if others := [column.name for column in texts if column.name not in numbers]:
                    for name in others:
                        del numeric[name]
                    return None
                numeric |= {name: values.dtype for name, values in numbers.items() if values.dtype.is_float()}
                frame = pl.DataFrame([numbers.get(column.name, column) for column in frame])
            frames.append(frame)
        return pl.concat(frames, how="vertical_relaxed") if frames else self.head.clear()


def _with_last_row_checked(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    waiting, rows_before = None, 0
    for frame in frames:
        if frame.height:
            if waiting is not None:
                yield waiting
                rows_before += waiting.height
            waiting = frame
    if waiting is not None:
        check_last_row(waiting, rows_before)
        yield waiting


def _first_lines(source: Source, encoding: str, skip: int) -> tuple[str, bool]:
    """Whole lines from the start, after `skip` of them, and whether they reach the end of the file."""
    data, is_whole = b"", True
    for chunk in as_utf8(source.chunks(size=_HEAD_BYTES), encoding):
        *skipped, data = (data + chunk).split(b"\n", skip)
        skip -= len(skipped)
        if len(data) - data.rfind(b"\n") > MAX_LINE_BYTES:
            raise line_too_long()
        if not skip and len(data) >= _HEAD_BYTES and data.count(b"\n") > 10:
            data, is_whole = data[: data.rfind(b"\n") + 1], False
            break
    text = "" if skip else as_text(data)
    if len(_CONTROLS.findall(start := text[:2_000])) > max(len(start) / 20, 2):
        raise not_text()
    return text.removesuffix("\n") + "\n", is_whole


def _first_rows(dialect: Dialect, text: str, first_line: int, *, is_whole: bool) -> list[Row]:
    rows: list[Row] = []
    try:
        for row in islice(dialect.rows(text, first_line), HEAD_ROWS):
            rows.append(row)
    except DataError:
        if is_whole or len(rows) < 2:  # otherwise the sample may just end within quotes
            raise
    return rows
