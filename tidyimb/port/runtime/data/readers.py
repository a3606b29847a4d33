"""R's readers of tables. Unlike `ti.read_data`, they take the layout as given, and type columns as R does."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import polars as pl

from tidyimb.core.errors import DataError, error_context, warn
from tidyimb.core.text import format_list
from tidyimb.data.frames import frame_of
from tidyimb.files.source.encoding import choose_encoding, not_text_error
from tidyimb.files.source.file import MAX_WHOLE_BYTES, SourceFile
from tidyimb.files.source.text import decode_utf8, read_blocks
from tidyimb.port.runtime.data import column_types as types
from tidyimb.port.runtime.data.paths import local_path
from tidyimb.port.runtime.vectors.factors import as_factor, in_order_seen

# A type is one of readr's letters, or a factor's levels.
ColumnTypes = str | Sequence[str] | Mapping[str, str | Sequence[str]] | None

_SKIPPED = ("_", "-")
_BATCH_ROWS = 50_000
_WORD = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|(\S+)""")
_PARSERS = {
    "c": lambda text: text,
    "d": lambda text: types.as_double(text.str.strip_chars()),
    "i": lambda text: text.str.strip_chars().cast(pl.Int64, strict=False),
    "l": types.as_logical,
    "n": types.first_number,
    "f": in_order_seen,
    "F": as_factor,
    "D": types.as_iso_date,
    "T": types.as_iso_time,
    "t": types.as_time,
}


def read_csv(
    file: str,
    *,
    delim: str | None = ",",
    col_names: bool | Sequence[str] = True,
    col_types: ColumnTypes = None,
    na: str | Sequence[str] = ("", "NA"),
    quote: str = '"',
    comment: str = "",
    trim_ws: bool = True,
    skip: int = 0,
    n_max: float | None = None,
    decimal: str = ".",
    encoding: str | None = None,
) -> pl.DataFrame:
    """readr's reader. `delim=""` splits at white space, and None takes the commonest delimiter in the first line.

    `col_types` has readr's letters: one for each column, or by name, with ".default" for the rest.
    """
    with error_context(str(file)):
        rows = _rows(_text_of(file, skip, encoding), delim, quote, comment)
        given = [] if isinstance(col_names, bool) else _as_list(col_names)
        header = (
            [name.strip() if trim_ws else name for name in next(rows, [])] if col_names is True else given
        )
        cells = _cells(rows, n_max, len(header))
        if col_names is True and len(cells) > len(header):
            raise DataError(f"The first line names {len(header)} columns, but a later one has {len(cells)}.")
        names = types.unique_names([*header, *(f"X{at + 1}" for at in range(len(header), len(cells)))])
        columns = []
        for name, text, kind in zip(names, cells, _each_type(col_types, names), strict=True):
            text = _without(text.str.strip_chars(" \t") if trim_ws else text, na).alias(name)
            if kind not in _SKIPPED:
                columns.append(
                    types.guess_as_readr(text, decimal) if kind == "?" else _parse(text, kind, decimal)
                )
    return frame_of(columns, len(cells[0]))


def read_table(
    file: str,
    *,
    header: bool | None = None,
    sep: str | None = "",
    quote: str = '"',
    dec: str = ".",
    row_names: int | str | None = None,
    col_names: Sequence[str] | None = None,
    na_strings: str | Sequence[str] = "NA",
    col_classes: ColumnTypes = None,
    nrows: float | None = None,
    skip: int = 0,
    check_names: bool = True,
    strip_white: bool = False,
    comment_char: str = "",
    strings_as_factors: bool = False,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Base R's read.table() and read.csv(). Row names, which are no column in R, are left out."""
    with error_context(str(file)):
        rows = _rows(_text_of(file, skip, encoding), sep, quote, comment_char)
        start = list(islice(rows, 5))
        has_row_names = (
            header is not False and max(map(len, start), default=0) == len(start[0] if start else []) + 1
        )
        names = [name.strip() for name in start.pop(0)] if start and (header or has_row_names) else []
        cells = _cells((row for part in (start, rows) for row in part), nrows, len(names))[has_row_names:]
        names = list(col_names or names or (f"V{at + 1}" for at in range(len(cells))))
        if len(names) != len(cells):
            raise DataError(f"There are {len(names)} names for {len(cells)} columns.")
        names = types.syntactic_names(names) if check_names else types.unique_names(names)
        dropped = (
            names[int(row_names) - 1]
            if isinstance(row_names, int | float) and not has_row_names
            else row_names
        )
        columns = []
        for name, text, kind in zip(names, cells, _each_type(col_classes, names), strict=True):
            text = text.fill_null("")
            text = _without(text.str.strip_chars() if strip_white else text, na_strings).alias(name)
            if kind not in _SKIPPED and name != dropped:
                column = types.guess_as_base(text, dec) if kind == "?" else _parse(text, kind, dec)
                is_factor = strings_as_factors and kind == "?" and column.dtype == pl.String
                columns.append(as_factor(column) if is_factor else column)
    return frame_of(columns, len(cells[0]))


def read_excel(
    file: str,
    *,
    sheet: str | int = 1,
    col_names: bool | Sequence[str] = True,
    na: str | Sequence[str] = "",
    skip: int = 0,
    n_max: int | None = None,
) -> pl.DataFrame:
    """readxl's reader, and readODS'. Numbers are doubles, and a column that holds any text is text."""
    import fastexcel

    book = fastexcel.read_excel(local_path(file))
    which = sheet if isinstance(sheet, str) else int(sheet) - 1
    whole = book.load_sheet(which, header_row=None, skip_rows=0, dtypes="string").to_polars()
    is_filled = whole.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    first = int(skip) + int(is_filled[int(skip) :].arg_true()[0])
    options: dict[str, Any] = {"n_rows": None if n_max is None else int(n_max), "schema_sample_rows": None}
    body = book.load_sheet(
        which, header_row=None, skip_rows=first + (col_names is True), **options
    ).to_polars()
    names = [name or "" for name in whole.row(first)] if col_names is True else col_names or [""] * body.width
    columns = []
    for name, column in zip(
        types.unique_names([name.strip() for name in _as_list(names)]), body, strict=True
    ):
        if column.dtype == pl.String:
            marked = column.str.strip_chars().is_in(_as_list(na))
            column = _without(column.str.strip_chars(), na)
            if marked.any() and types.as_double(column).count() == column.count():
                column = types.as_double(column)  # only the marks for missing values were text
        elif column.dtype.is_numeric():
            column = column.cast(pl.Float64)
            column = column.set(column.is_in(types.as_double(pl.Series(_as_list(na))).implode()), None)
        columns.append(column.alias(name))
    return frame_of(columns, body.height)


def _as_list(values: str | Sequence[Any]) -> list[str]:
    return [values] if isinstance(values, str) else [str(each) for each in values if each is not None]


def _text_of(file: str, skip: int, encoding: str | None) -> str:
    source = SourceFile.from_path(local_path(file))
    data = source.read(MAX_WHOLE_BYTES)
    return "".join(map(decode_utf8, read_blocks([data], encoding or _encoding_of(data), skip=int(skip))))


def _encoding_of(data: bytes) -> str:
    """R reads text in any encoding without decoding it. Latin-1 also takes every byte, and keeps values apart."""
    encoding = choose_encoding(data, is_complete=True)
    if encoding is None and b"\0" in data:
        raise not_text_error()
    if encoding in (None, "cp1252"):
        warn(
            "The file is not UTF-8, so it was read as Western European text. Pass encoding= to name another."
        )
    return encoding or "latin-1"


def _rows(text: str, separator: str | None, quote: str, comment: str) -> Iterator[list[str]]:
    """The cells of each line that is not blank."""
    if comment:
        text = re.sub(f'("[^"]*")|{re.escape(comment)}.*', lambda found: found[1] or "", text)
    if separator is None:
        separator = max(",\t;|: ", key=re.sub('"[^"]*"| (?=.*[,\t;|])', "", text.partition("\n")[0]).count)
    lines = io.StringIO(text)
    if not separator:
        words = (
            ["".join(found) for found in _WORD.findall(line)] if quote else line.split() for line in lines
        )
        return filter(None, words)
    if not quote:
        return filter(None, csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_NONE))
    return filter(None, csv.reader(lines, delimiter=separator, quotechar=quote[0]))


def _cells(rows: Iterator[list[str]], limit: float | None, width: int) -> list[pl.Series]:
    """Columns of text. A short row ends in missing values."""
    if limit is not None and 0 <= limit < float("inf"):
        rows = islice(rows, int(limit))
    batches = [pl.Series([], dtype=pl.List(pl.String))]
    while batch := list(islice(rows, _BATCH_ROWS)):
        width = max(width, *map(len, batch))
        batches.append(pl.DataFrame({"row": batch}, {"row": pl.List(pl.String)})["row"].alias(""))
    if not width:
        raise DataError("The file holds no table.")
    whole = pl.concat(batches)
    return [whole.list.get(at, null_on_oob=True) for at in range(width)]


def _without(text: pl.Series, missing: str | Sequence[str]) -> pl.Series:
    return text.set(text.is_in(_as_list(missing)).fill_null(False), None)


def _each_type(given: ColumnTypes, names: list[str]) -> list[str | Sequence[str]]:
    if given is None or isinstance(given, Mapping):
        by_name = given or {}
        return [by_name.get(name, by_name.get(".default", "?")) for name in names]
    if len(given) != len(names):
        raise DataError(f"There are {len(given)} types for {len(names)} columns.")
    return list(given)


def _parse(text: pl.Series, kind: str | Sequence[str], decimal: str) -> pl.Series:
    if not isinstance(kind, str):
        parsed = as_factor(text, kind)
    else:
        parsed = _PARSERS[kind](types.with_point(text, decimal) if kind in "dn" else text)
    if lost := text.filter(parsed.is_null() & (text != "")).unique(maintain_order=True).to_list():
        warn(
            f"Column {text.name!r} holds {format_list(lost)}, which do not fit its type and are now missing."
        )
    return parsed
