"""Tables as LazyFrames that parse one batch at a time."""

from collections.abc import Callable, Iterator

import polars as pl
from polars.io.plugins import register_io_source

from tidyimb.core.errors import error_context
from tidyimb.data.frames import pick
from tidyimb.data.outcome import MAX_CLASSES
from tidyimb.files import labels
from tidyimb.files.columns import ColumnReader
from tidyimb.files.delimited import TextTable


def scan_text(table: TextTable, culprit: str) -> pl.LazyFrame:
    reader, types = table.columns, table.options.types
    if types is None:
        first = next(table.frames({}), table.head.frame())
        types = {column.name: _lasting_type(column) for column in reader.read_all(first)}
    wanted = {name: dtype for name, dtype in types.items() if name in table.head.names}
    schema = pl.Schema({name: _as_streamed(wanted.get(name, pl.String())) for name in table.head.names})

    def batches() -> Iterator[pl.DataFrame]:
        rows_before = 0
        for frame in table.frames({name: dtype for name, dtype in wanted.items() if reader.is_plain(dtype)}):
            yield pl.DataFrame([_typed(reader, c, wanted.get(c.name), rows_before) for c in frame])
            rows_before += frame.height

    return _lazy(batches, schema, culprit)


def with_types(frame: pl.LazyFrame, reader: ColumnReader, culprit: str) -> pl.LazyFrame:
    """Convert those columns of a typed file that are not yet as the user wants them."""
    schema = frame.collect_schema()
    types = reader.options.types or {}
    wanted = {
        n: dtype
        for n, dtype in types.items()
        if n in schema and (schema[n] != dtype or not dtype.is_numeric())
    }
    if not wanted:
        return frame

    def convert(batch: pl.DataFrame) -> pl.DataFrame:
        with error_context(culprit):
            columns = [_typed(reader, c, wanted[c.name], None) if c.name in wanted else c for c in batch]
        return pl.DataFrame(columns)

    converted = {name: _as_streamed(wanted[name]) if name in wanted else schema[name] for name in schema}
    return frame.map_batches(convert, schema=converted, streamable=True)


def _typed(
    reader: ColumnReader, column: pl.Series, dtype: pl.DataType | None, before: int | None
) -> pl.Series:
    if dtype is None:
        return labels.without(column.alias(""), ()).alias(column.name)
    if isinstance(dtype, pl.Enum):
        return reader.known_labels(column, dtype)
    return reader.parse(column, _as_streamed(dtype), rows_before=before)


def _as_streamed(dtype: pl.DataType) -> pl.DataType:
    """Labels stay text, so that a model can apply its own rule to new ones."""
    return pl.String() if isinstance(dtype, pl.Enum | pl.Categorical) else dtype


def _lasting_type(first: pl.Series) -> pl.DataType:
    """For a column of a few labels, an Enum, so that later rows take the spelling of its words."""
    distinct = first.alias("").unique().drop_nulls()
    is_few = first.dtype == pl.String and 0 < len(distinct) <= min(first.count() / 2, MAX_CLASSES)
    words = list(filter(labels.is_word, distinct)) if is_few else []
    return pl.Enum(words) if words else first.dtype


def _lazy(batches: Callable[[], Iterator[pl.DataFrame]], schema: pl.Schema, culprit: str) -> pl.LazyFrame:
    def source(
        names: list[str] | None, predicate: pl.Expr | None, most: int | None, _size: int | None
    ) -> Iterator[pl.DataFrame]:
        with error_context(culprit):
            for batch in batches():
                if most is not None:
                    batch, most = batch.head(most), most - min(batch.height, most)
                batch = batch if predicate is None else batch.filter(predicate)
                yield batch if names is None else pick(batch, names)
                if most == 0:
                    return

    return register_io_source(source, schema=schema)
