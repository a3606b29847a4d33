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
from tidyimb.files.decoding import Decoder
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
    decoder: Decoder
    parser: BlockParser
    columns: ColumnReader
    head: pl.DataFrame  # the first rows, as text

    @classmethod
    def open(cls, source: Source, options: Options) -> "TextTable":
        options.refuse("delimited text", "sheet", "object_name")
        skip = options.skip or 0
        decoder = Decoder(options.encoding)
        text, is_whole = _first_lines(source, decoder, skip)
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
        return cls(source, options, decoder, parser, columns, head)

    def frames(self, numeric: Mapping[str, pl.DataType], limit: int | None = None) -> Iterator[pl.DataFrame]:
        """The rows in batches. `numeric` is looked at anew for each."""
        first_line, left = self.parser.layout.first_line, self.options.n_max
        if first_line is None:
            return
        chunks = self.decoder.text(self.source.chunks(limit=limit))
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
        starts = (self.columns.plain_numbers(c) for c in self.head if c.name not in given)
        numeric = {start.name: start.dtype for start in starts if start is not None and start.count()}
        while (frame := self._read_with(numeric)) is None:
            pass
        return pl.DataFrame([self.columns.read(column) for column in frame])

    def _read_with(self, numeric: dict[str, pl.DataType]) -> pl.DataFrame | None:
        """None once a column has proved not to be plain numbers, and has been taken out of `numeric`."""
        frames: list[pl.DataFrame] = []
        for frame in self.frames(numeric, MAX_BYTES):
            columns = {column.name: column for column in frame}
            expected = len(numeric)
            for name in [name for name in numeric if columns[name].dtype == pl.String]:
                if (values := self.columns.plain_numbers(columns[name])) is None:
                    del numeric[name]
                    continue
                columns[name] = values
                if values.dtype.is_float():
                    numeric[name] = values.dtype
            if len(numeric) < expected:
                return None
            frames.append(pl.DataFrame([self.columns.without_missing(column) for column in columns.values()]))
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


def _first_lines(source: Source, decoder: Decoder, skip: int) -> tuple[str, bool]:
    """Whole lines from the start, after `skip` of them, and whether they reach the end of the file."""
    data, is_whole = b"", True
    for chunk in decoder.text(source.chunks(size=_HEAD_BYTES)):
        *skipped, data = (data + chunk).split(b"\n", skip)
        skip -= len(skipped)
        if len(data) - data.rfind(b"\n") > MAX_LINE_BYTES:
            raise line_too_long()
        if not skip and len(data) >= _HEAD_BYTES and data.count(b"\n") > 10:
            data, is_whole = data[: data.rfind(b"\n") + 1], False
            break
    text = "" if skip else as_text(data)
    if len(_CONTROLS.findall(start := text[:2_000])) > max(len(start) / 20, 2):
        raise DataError("The file is binary, or text in a rare encoding. If it is text, pass encoding=.")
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
