"""Parquet files, with the index that pandas may have put in them."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from tidyimb.data.frames import col
from tidyimb.files.layout.row_names import is_row_numbers, unused_index_name
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.file import MAX_WHOLE_BYTES, SourceFile, corrupt_file_error

_UNNAMED_INDEX = re.compile("__index_level_[0-9]+__")
_CHECKED_ROWS = 1_000_000  # at a time


def scan_parquet(source: SourceFile, options: ReadOptions) -> pl.LazyFrame:
    content = source.read(MAX_WHOLE_BYTES) if source.is_compressed else source.path
    with parquet_errors():
        frame = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        names = frame.collect_schema().names()
        if unnamed := list(filter(_UNNAMED_INDEX.fullmatch, names)):
            return _with_row_names(frame, unnamed, options)
        return _with_range_index(frame, _range_index(content), options)


@contextmanager
def parquet_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise corrupt_file_error("Parquet", error) from None


def _with_row_names(frame: pl.LazyFrame, unnamed: list[str], options: ReadOptions) -> pl.LazyFrame:
    others = [name for name in frame.collect_schema() if name not in unnamed]
    renamed: dict[str, str] = {}
    for name in unnamed:
        renamed[name] = unused_index_name([*others, *renamed.values()])
    if len(unnamed) == 1 and not options.keeps_row_names(renamed[unnamed[0]]):
        index = frame.select(unnamed)
        starts = range(0, _count_rows(frame), _CHECKED_ROWS)
        if is_row_numbers(index.slice(start, _CHECKED_ROWS).collect().to_series() for start in starts):
            return frame.drop(unnamed)
    return frame.select(*(col(old).alias(new) for old, new in renamed.items()), *map(col, others))


def _range_index(content: Path | bytes) -> tuple[Any, range] | None:
    """The name and values of an evenly spaced index, of which pandas saves only a description."""
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        description = pl.read_parquet_metadata(file).get("pandas", "{}")
    try:
        (index,) = json.loads(description)["index_columns"]
        return index["name"], range(index["start"], index["stop"], index["step"])
    except (KeyError, TypeError, ValueError):  # there is none, or it is an ordinary column
        return None


def _with_range_index(
    frame: pl.LazyFrame, index: tuple[Any, range] | None, options: ReadOptions
) -> pl.LazyFrame:
    # Other programs copy the description unchanged into files with other rows.
    if index is None or len(index[1]) != _count_rows(frame):
        return frame
    (given, values), taken = index, frame.collect_schema()
    name = unused_index_name(taken) if given is None or str(given) in taken else str(given)
    is_count = values.step == 1 and values.start in (0, 1)
    if is_count and name != str(given) and (values.start == 0 or not options.keeps_row_names(name)):
        return frame
    return frame.with_row_index(name).with_columns(col(name).cast(pl.Int64) * values.step + values.start)


def _count_rows(frame: pl.LazyFrame) -> int:
    return int(frame.select(pl.len()).collect().item())
