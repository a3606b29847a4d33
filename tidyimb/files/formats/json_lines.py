"""JSON Lines: one object on each line, whose keys name the columns."""

import json
from typing import Any

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.data.frames import frame_of
from tidyimb.files.columns import dates
from tidyimb.files.columns.parser import ColumnParser
from tidyimb.files.layout.header import check_column_count
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.file import SourceFile, check_cell_count
from tidyimb.files.source.text import read_lines

_INT64 = range(-(2**63), 2**63)


def read_json_lines(source: SourceFile, options: ReadOptions) -> pl.DataFrame:
    """Python's parser is used because it takes NaN, keeps long integers, and tells 1 from "1"."""
    kinds: dict[str, set[type]] = {}  # of each column's values
    frames, rows = [], 0
    for first_line, lines in read_lines(source, options.encoding):
        block = [_parse_record(text, line) for line, text in enumerate(lines, first_line) if text.strip()]
        records = block if options.n_max is None else block[: max(options.n_max - rows, 1)]
        kinds |= {name: set() for record in records for name in record if name not in kinds}
        rows += len(records)
        check_column_count(len(kinds))
        check_cell_count(rows * len(kinds))
        # Columns go by position for now, since Polars would take some names for regexes.
        columns = [
            _to_series(name, [record.get(name) for record in records], kinds[name]).alias(str(position))
            for position, name in enumerate(kinds)
        ]
        frames.append(frame_of(columns, len(records)))
        if options.n_max is not None and rows >= options.n_max:
            break
    if rows == 1 and options.n_max is None and all(kind & {dict, list} for kind in kinds.values()):
        raise DataError("The file is JSON, but not JSON Lines, which has an object on each line.")
    frame = pl.concat(frames, how="diagonal_relaxed")
    frame.columns = list(kinds)
    if options.keep_all_rows:  # the columns that a model does not read pass through
        return frame
    parser, given = ColumnParser(options, ".", default_to_point=True), options.types or {}
    columns = [c if c.name in given else _infer_json_column(c, kinds[c.name], parser) for c in frame]
    return frame_of(columns, rows)


def _parse_record(text: str, line: int) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise DataError(
            f"Line {line:,} ({text[:40]!r}) is not a whole JSON object. The file may be cut short. "
            "JSON is read only as JSON Lines, with an object on each line."
        )
    return record


def _to_series(name: str, values: list[Any], kinds_so_far: set[type]) -> pl.Series:
    values = [None if value != value else value for value in values]  # NaN
    kinds = set(map(type, values)) - {type(None)}
    kinds_so_far |= kinds
    fits_int64 = kinds == {int} and all(v in _INT64 for v in filter(None, values))
    if fits_int64 or kinds in (set(), {bool}, {float}):
        return pl.Series(name, values)
    if kinds == {int, float} and all(abs(v) < 2**63 for v in values if isinstance(v, int)):
        return pl.Series(name, values, dtype=pl.Float64)
    texts = [v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    try:
        return pl.Series(name, texts, dtype=pl.String)
    except UnicodeError:
        raise DataError(f"Column {name!r} holds half of a Unicode character, as a \\u escape.") from None


def _infer_json_column(column: pl.Series, kinds: set[type], parser: ColumnParser) -> pl.Series:
    """JSON has no dates, and a writer may put "NA" among numbers. Other text stays text."""
    if column.dtype == pl.Null:
        return column.cast(pl.String)
    if column.dtype != pl.String:
        return parser.replace_null_codes(column)
    text = column.alias("")
    is_dated = text.str.contains(dates.ANY_DATE).any() or parser.options.date_format is not None
    if (is_dated and kinds == {str}) or (len(kinds) > 1 and not kinds & {dict, list}):
        values = parser.parse_frame(column.to_frame()).to_series()
        if len(kinds) > 1 or values.dtype.is_temporal():
            return values
    return text.set(text.is_in(["", *(parser.options.null_values or ())]), None).alias(column.name)
