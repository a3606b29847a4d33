"""CSV, TSV and other delimited text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.files.blocks import BlockParser
from tidyimb.files.columns import ColumnReader, text_columns
from tidyimb.files.decoding import count_character, decode_utf8, read_blocks
from tidyimb.files.dialect import Dialect, excels_hint, find_dialect
from tidyimb.files.encoding import file_encoding, not_text
from tidyimb.files.layout import HEAD_ROWS, Row, check_last_row, find_layout
from tidyimb.files.options import Options
from tidyimb.files.row_names import counts_rows, drop_row_numbers
from tidyimb.files.source import Source
from tidyimb.files.stack import Stack

MAX_BYTES = 4 * 2**30
_HEAD_BYTES = 2**18
_CONTROLS = re.compile("[\0-\x08\x0e-\x19\x1c-\x1e]")


@attrs.frozen
class TextTable:
    source: Source
    options: Options
    encoding: str
    parser: BlockParser
    columns: ColumnReader
    head: Stack  # the first rows, as text

    @classmethod
    def open(cls, source: Source, options: Options) -> "TextTable":
        options.refuse("delimited text", "sheet", "object_name")
        skip = options.skip or 0
        encoding = options.encoding or file_encoding(source)
        text, is_whole = _first_lines(source, encoding, skip)
        if hinted := excels_hint(text):
            text, skip = text.partition("\n")[2], skip + 1
        if not text.strip():
            find_layout([], options)
        allow_spaces = not {".csv", ".tsv"} & set(source.suffixes)
        dialect = find_dialect(text, options.separator or hinted, options, allow_spaces=allow_spaces)
        rows = _first_rows(dialect, text, skip + 1, is_whole=is_whole and options.n_max is None)
        # R's write.table leaves out the first name, and is used with spaces or tabs.
        layout = find_layout(rows, options, short_header_is_usual=dialect.separator in " \t")
        body = [
            row.cells for row in rows if layout.first_line and row.line >= layout.first_line and row.extent
        ]
        usual_fields = Counter(map(len, body)).most_common(1)[0][0] if body else 0
        markers = (*(options.null_values or ()), "NA", "N/A", "NULL")
        parser = BlockParser(dialect, layout, max(usual_fields, len(layout.names)), options.fill, markers)
        head = Stack.of_rows(body[: options.n_max], layout.kept)
        # Whoever writes decimal commas separates cells with something else.
        columns = ColumnReader.given(head, options, point_is_usual=dialect.separator == ",")
        parser = attrs.evolve(parser, decimal_comma=columns.decimal == ",", keep_empty=options.keep_all)
        return cls(source, options, encoding, parser, columns, head)

    def without_row_numbers(self) -> "TextTable":
        """For streaming. It takes a pass over the file to know that row names only count the rows."""
        name = self.parser.layout.row_names
        if name is None or self.options.keeps(name) or not counts_rows([self.head.column(0)]):
            return self
        try:
            if not counts_rows(frame.to_series() for frame in self._parsed({}, None)):
                return self
        except DataError:  # it is raised again if reading gets that far
            pass
        names = tuple(None if each == name else each for each in self.parser.layout.names)
        parser = attrs.evolve(self.parser, layout=attrs.evolve(self.parser.layout, names=names))
        return attrs.evolve(self, parser=parser, head=self.head.excluding([name]))

    def frames(self, numeric: Mapping[str, pl.DataType], limit: int | None = None) -> Iterator[pl.DataFrame]:
        """The rows in batches. `numeric` is looked at anew for each."""
        frames = self._parsed(numeric, limit)
        return _with_last_row_checked(frames) if self.options.n_max is None else frames

    def _parsed(self, numeric: Mapping[str, pl.DataType], limit: int | None) -> Iterator[pl.DataFrame]:
        parser, line, left = self.parser, self.parser.layout.first_line, self.options.n_max
        if line is None:
            return
        chunks = self.source.chunks(limit=limit)
        for block in read_blocks(chunks, self.encoding, quote=parser.dialect.quote, skip=line - 1):
            regular = parser.in_one_go(block, numeric)
            frame = parser.line_by_line(block, line, left) if regular is None else regular.slice(0, left)
            yield frame
            if left is not None and not (left := left - frame.height):
                return
            line += count_character(block, "\n")

    def read(self) -> pl.DataFrame:
        """Polars parses the columns that start as plain numbers. Any that turns out otherwise is read again."""
        starts = self.columns.plain_numbers(self.head.excluding(self.options.types or ()))
        numeric = {name: start.dtype for name, start in starts.items() if start.count()}
        while (frame := self._read_with(numeric)) is None:
            pass
        return self.columns.read_all(drop_row_numbers(frame, self.parser.layout.row_names, self.options))

    def _read_with(self, numeric: dict[str, pl.DataType]) -> pl.DataFrame | None:
        """None once a column has proved not to be plain numbers, and has been taken out of `numeric`."""
        frames: list[pl.DataFrame] = []
        for frame in self.frames(numeric, MAX_BYTES):
            if texts := [c for c in text_columns(frame) if c.name in numeric]:
                numbers = self.columns.plain_numbers(Stack.of(texts))
                if others := [column.name for column in texts if column.name not in numbers]:
                    for name in others:
                        del numeric[name]
                    return None
                numeric |= {name: values.dtype for name, values in numbers.items() if values.dtype.is_float()}
                frame = pl.DataFrame([numbers.get(column.name, column) for column in frame])
            frames.append(frame)
        return pl.concat(frames, how="vertical_relaxed") if frames else self.parser.frame_of([])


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
    for block in read_blocks(source.chunks(size=_HEAD_BYTES), encoding, skip=skip):
        data += block
        if len(data) >= _HEAD_BYTES and data.count(b"\n") > 10:
            is_whole = False
            break
    text = decode_utf8(data)
    if len(_CONTROLS.findall(start := text[:2_000])) > max(len(start) / 20, 2):
        raise not_text()
    return text, is_whole


def _first_rows(dialect: Dialect, text: str, first_line: int, *, is_whole: bool) -> list[Row]:
    rows: list[Row] = []
    try:
        for row in islice(dialect.rows(text, first_line), HEAD_ROWS):
            rows.append(row)
    except DataError:
        if is_whole or len(rows) < 2:  # otherwise the sample may just end within quotes
            raise
    return rows
