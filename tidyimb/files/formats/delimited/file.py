"""Read a delimited file: find its dialect and header, then parse it block by block."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.files.columns.parser import ColumnParser, text_columns
from tidyimb.files.columns.stacked import StackedColumns
from tidyimb.files.formats.delimited.blocks import BlockParser
from tidyimb.files.formats.delimited.dialect import Dialect, declared_separator, find_dialect
from tidyimb.files.layout.header import HEAD_ROWS, TextRow, check_no_totals_row, find_layout
from tidyimb.files.layout.row_names import drop_row_numbers, is_row_numbers
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.encoding import file_encoding, not_text_error
from tidyimb.files.source.file import SourceFile
from tidyimb.files.source.text import count_character, decode_utf8, read_blocks

MAX_BYTES = 4 * 2**30
_HEAD_BYTES = 2**18
_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0e-\x19\x1c-\x1e]")


@attrs.frozen
class DelimitedFile:
    source: SourceFile
    options: ReadOptions
    encoding: str
    parser: BlockParser
    columns: ColumnParser
    head: StackedColumns  # the first rows, as text

    @classmethod
    def open(cls, source: SourceFile, options: ReadOptions) -> "DelimitedFile":
        options.reject("delimited text", "sheet", "object_name")
        skip = options.skip or 0
        encoding = options.encoding or file_encoding(source)
        text, is_complete = _first_lines(source, encoding, skip)
        if declared := declared_separator(text):
            text, skip = text.partition("\n")[2], skip + 1
        if not text.strip():
            find_layout([], options)
        allow_spaces = not {".csv", ".tsv"} & set(source.suffixes)
        dialect = find_dialect(text, options.separator or declared, options, allow_spaces=allow_spaces)
        rows = _first_rows(dialect, text, skip + 1, is_complete=is_complete and options.n_max is None)
        # R's write.table leaves out the first name, and is used with spaces or tabs.
        layout = find_layout(rows, options, allow_short_header=dialect.separator in " \t")
        body = [
            row.cells for row in rows if layout.first_line and row.line >= layout.first_line and row.width
        ]
        usual_fields = Counter(map(len, body)).most_common(1)[0][0] if body else 0
        null_values = (*(options.null_values or ()), "NA", "N/A", "NULL")
        parser = BlockParser(dialect, layout, max(usual_fields, len(layout.names)), options.fill, null_values)
        head = StackedColumns.from_rows(body[: options.n_max], layout.kept)
        # Files with decimal commas use another separator.
        columns = ColumnParser.from_first_rows(head, options, default_to_point=dialect.separator == ",")
        parser = attrs.evolve(parser, decimal_comma=columns.decimal == ",", keep_empty=options.keep_all_rows)
        return cls(source, options, encoding, parser, columns, head)

    def without_row_numbers(self) -> "DelimitedFile":
        """For streaming: drop an index column that only numbers the rows. This takes a pass over the file."""
        name = self.parser.layout.row_names
        if name is None or self.options.keeps_row_names(name) or not is_row_numbers([self.head.column(0)]):
            return self
        try:
            if not is_row_numbers(frame.to_series() for frame in self._parse_blocks({}, None)):
                return self
        except DataError:  # it is raised again if reading gets that far
            pass
        names = tuple(None if each == name else each for each in self.parser.layout.names)
        parser = attrs.evolve(self.parser, layout=attrs.evolve(self.parser.layout, names=names))
        return attrs.evolve(self, parser=parser, head=self.head.drop([name]))

    def frames(self, numeric: Mapping[str, pl.DataType], limit: int | None = None) -> Iterator[pl.DataFrame]:
        """Yield batches of rows. Changes to `numeric` apply from the next batch."""
        frames = self._parse_blocks(numeric, limit)
        return _with_last_row_checked(frames) if self.options.n_max is None else frames

    def _parse_blocks(self, numeric: Mapping[str, pl.DataType], limit: int | None) -> Iterator[pl.DataFrame]:
        parser, line, rows_left = self.parser, self.parser.layout.first_line, self.options.n_max
        if line is None:
            return
        chunks = self.source.chunks(limit=limit)
        for block in read_blocks(chunks, self.encoding, quote=parser.dialect.quote, skip=line - 1):
            if (frame := parser.parse_regular(block, numeric)) is None:
                frame = parser.parse_irregular(block, line, rows_left)
            frame = frame.slice(0, rows_left)
            yield frame
            if rows_left is not None and not (rows_left := rows_left - frame.height):
                return
            line += count_character(block, "\n")

    def read(self) -> pl.DataFrame:
        """Parse as numbers the columns that start with plain numbers, and restart if one turns out to be text."""
        starts = self.columns.parse_plain_numbers(self.head.drop(self.options.types or ()))
        numeric = {name: start.dtype for name, start in starts.items() if start.count()}
        while (frame := self._try_read(numeric)) is None:
            pass
        return self.columns.parse_frame(drop_row_numbers(frame, self.parser.layout.row_names, self.options))

    def _try_read(self, numeric: dict[str, pl.DataType]) -> pl.DataFrame | None:
        """If a column is not numeric after all, remove it from `numeric` and return None."""
        frames: list[pl.DataFrame] = []
        for frame in self.frames(numeric, MAX_BYTES):
            if texts := [c for c in text_columns(frame) if c.name in numeric]:
                numbers = self.columns.parse_plain_numbers(StackedColumns.of(texts))
                if others := [column.name for column in texts if column.name not in numbers]:
                    for name in others:
                        del numeric[name]
                    return None
                numeric |= {name: values.dtype for name, values in numbers.items() if values.dtype.is_float()}
                frame = pl.DataFrame([numbers.get(column.name, column) for column in frame])
            frames.append(frame)
        return pl.concat(frames, how="vertical_relaxed") if frames else self.parser.to_frame([])


def _with_last_row_checked(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    previous, rows_before = None, 0
    for frame in frames:
        if frame.height:
            if previous is not None:
                yield previous
                rows_before += previous.height
            previous = frame
    if previous is not None:
        check_no_totals_row(previous, rows_before)
        yield previous


def _first_lines(source: SourceFile, encoding: str, skip: int) -> tuple[str, bool]:
    """Whole lines from the start, after `skip` of them, and whether they reach the end of the file."""
    data, is_complete = b"", True
    for block in read_blocks(source.chunks(size=_HEAD_BYTES), encoding, skip=skip):
        data += block
        if len(data) >= _HEAD_BYTES and data.count(b"\n") > 10:
            is_complete = False
            break
    text = decode_utf8(data)
    if len(_CONTROL_CHARACTERS.findall(start := text[:2_000])) > max(len(start) / 20, 2):
        raise not_text_error()
    return text, is_complete


def _first_rows(dialect: Dialect, text: str, first_line: int, *, is_complete: bool) -> list[TextRow]:
    rows: list[TextRow] = []
    try:
        for row in islice(dialect.rows(text, first_line), HEAD_ROWS):
            rows.append(row)
    except DataError:
        if is_complete or len(rows) < 2:  # otherwise the sample may just end within quotes
            raise
    return rows
