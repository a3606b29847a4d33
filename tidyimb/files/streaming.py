"""Tables as LazyFrames that parse one batch at a time."""

from collections.abc import Callable, Iterator

import polars as pl
from polars.io.plugins import register_io_source

from tidyimb.core.errors import error_context
from tidyimb.data.frames import pick
from tidyimb.data.outcome import MAX_CLASSES
from tidyimb.files.columns import labels
from tidyimb.files.columns.parser import ColumnParser
from tidyimb.files.formats.delimited.file import DelimitedFile


def scan_text(table: DelimitedFile, path: str) -> pl.LazyFrame:
    parser, types = table.columns, table.options.types
    if types is None:
        first = next(table.frames({}), table.head.frame())
        types = {column.name: _infer_stream_dtype(column) for column in parser.parse_frame(first)}
    wanted = {name: dtype for name, dtype in types.items() if name in table.head.names}
    schema = pl.Schema({name: _streamed_dtype(wanted.get(name, pl.String())) for name in table.head.names})
    numeric = {name: dtype for name, dtype in wanted.items() if parser.polars_can_parse(dtype)}

    def batches() -> Iterator[pl.DataFrame]:
        rows_before = 0
        for frame in table.frames(numeric):
            yield pl.DataFrame([_convert_column(parser, c, wanted.get(c.name), rows_before) for c in frame])
            rows_before += frame.height

    return _lazy_frame(batches, schema, path)


def convert_types(frame: pl.LazyFrame, parser: ColumnParser, path: str) -> pl.LazyFrame:
    """Convert the columns of a typed file to the types in `types=`."""
    schema = frame.collect_schema()
    types = parser.options.types or {}
    wanted = {
        n: dtype
        for n, dtype in types.items()
        if n in schema and (schema[n] != dtype or not dtype.is_numeric())
    }
    if not wanted:
        return frame

    def convert(batch: pl.DataFrame) -> pl.DataFrame:
        with error_context(path):
            columns = [
                _convert_column(parser, c, wanted[c.name], None) if c.name in wanted else c for c in batch
            ]
        return pl.DataFrame(columns)

    converted = {name: _streamed_dtype(wanted[name]) if name in wanted else schema[name] for name in schema}
    return frame.map_batches(convert, schema=converted, streamable=True)


def _convert_column(
    parser: ColumnParser, column: pl.Series, dtype: pl.DataType | None, before: int | None
) -> pl.Series:
    if dtype is None:
        return labels.clean_text(column.alias(""), ()).alias(column.name)
    if isinstance(dtype, pl.Enum):
        return parser.match_levels(column, dtype)
    return parser.parse(column, _streamed_dtype(dtype), rows_before=before)


def _streamed_dtype(dtype: pl.DataType) -> pl.DataType:
    """Labels stay text, so that a model can apply its own rule to new ones."""
    return pl.String() if isinstance(dtype, pl.Enum | pl.Categorical) else dtype


def _infer_stream_dtype(first: pl.Series) -> pl.DataType:
    """Infer a type from the first batch. Few labels give an Enum, so that later batches get their spelling."""
    distinct = first.alias("").unique().drop_nulls()
    is_few = first.dtype == pl.String and 0 < len(distinct) <= min(first.count() / 2, MAX_CLASSES)
    words = list(filter(labels.is_word, distinct)) if is_few else []
    return pl.Enum(words) if words else first.dtype


def _lazy_frame(batches: Callable[[], Iterator[pl.DataFrame]], schema: pl.Schema, path: str) -> pl.LazyFrame:
    def source(
        names: list[str] | None, predicate: pl.Expr | None, max_rows: int | None, _size: int | None
    ) -> Iterator[pl.DataFrame]:
        with error_context(path):
            for batch in batches():
                if max_rows is not None:
                    batch, max_rows = batch.head(max_rows), max_rows - min(batch.height, max_rows)
                batch = batch if predicate is None else batch.filter(predicate)
                yield batch if names is None else pick(batch, names)
                if max_rows == 0:
                    return

    return register_io_source(source, schema=schema)
