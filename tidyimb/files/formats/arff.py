"""Weka's ARFF files, and KEEL's variant of them.

No maintained library reads them all: SciPy's has no text columns, sparse rows or KEEL headers.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, starmap

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list, pluralize
from tidyimb.files.columns import dates, numbers, zones
from tidyimb.files.columns.labels import dtype_for_levels
from tidyimb.files.layout.header import check_column_count
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.file import SourceFile, check_cell_count
from tidyimb.files.source.text import read_lines

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Weka also ends a value at a space, but KEEL's labels may have spaces in them.
_WORD = rf"{_QUOTED}|[^,\s]+"
_PHRASE = rf"{_QUOTED}|[^,\s]+(?: +[^,\s'\"]+)*"
_BEFORE_COMMENT = rf"^(?:{_QUOTED}|[^%]|\b%)*"
_ATTRIBUTE = re.compile(rf"(?is)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_ESCAPES = {"\\\\": "\\", "\\'": "'", '\\"': '"', "\\%": "%", "\\n": "\n", "\\r": "\r", "\\t": "\t"}
_ARFF_NULL_VALUES = ("?", "<null>")
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d",
    "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%3f", "a": "%p",
    "EEE": "%a", "Z": "%z", "X": "%#z", "XXX": "%:z",
}  # fmt: skip


@attrs.frozen
class _Attribute:
    name: str
    kind: str  # numeric, real, integer, string, date or nominal
    levels: tuple[str, ...] = ()
    date_format: str = ""

    @property
    def sparse_default(self) -> str:
        """The value of a cell that a sparse row omits."""
        if self.kind == "nominal":
            return "'" + re.sub(r"['\\]", r"\\\g<0>", self.levels[0]) + "'"
        return "?" if self.kind in ("string", "date") else "0"


def read_arff(source: SourceFile, options: ReadOptions) -> pl.DataFrame:
    blocks = starmap(_content_lines, read_lines(source, options.encoding))
    attributes, first = _read_header(blocks)
    frames, rows = [], 0
    for block in chain([first], blocks):
        lines = block if options.n_max is None else block.head(options.n_max - rows)
        check_cell_count((rows := rows + lines.height) * len(attributes))
        cells = _split_cells(lines, attributes)
        columns = (cells.gather_every(len(attributes), at) for at in range(len(attributes)))
        null_values = (*_ARFF_NULL_VALUES, *(options.null_values or ()))
        pairs = zip(columns, attributes, strict=True)
        frames.append(pl.DataFrame([_parse_column(*pair, lines["line"], null_values) for pair in pairs]))
        if rows == options.n_max:
            break
    return pl.concat(frames, how="vertical_relaxed")


def _content_lines(first_line: int, lines: list[str]) -> pl.DataFrame:
    """Numbered lines, without comments or empty ones."""
    text = pl.Series("text", lines)
    if text.str.contains("%", literal=True).any():
        text = text.str.extract(_BEFORE_COMMENT, 0)
    numbered = text.str.strip_chars(" \t\ufeff\x1a").to_frame().with_row_index("line", first_line)
    return numbered.filter(pl.col("text") != "")


def _read_header(blocks: Iterator[pl.DataFrame]) -> tuple[list[_Attribute], pl.DataFrame]:
    """The attributes, and the lines of data that share a block with the end of the header."""
    statements: list[str] = []
    for block in blocks:
        for at, text in enumerate(block["text"]):
            if re.match(r"(?i)@data\b", text):
                return _parse_attributes(statements), block.slice(at + 1)
            if text.startswith("@") or not statements:
                statements.append(text)
            else:  # a long list of labels may go on over several lines
                statements[-1] += f" {text}"
    raise DataError("This ARFF file has no @data line. It may be cut short.")


def _parse_attributes(statements: list[str]) -> list[_Attribute]:
    attributes = [_parse_attribute(*found.groups()) for found in map(_ATTRIBUTE.match, statements) if found]
    if not attributes:
        raise DataError("This ARFF file has no @attribute lines.")
    check_column_count(len(attributes))
    if repeated := [name for name, count in Counter(each.name for each in attributes).items() if count > 1]:
        raise DataError(f"Several attributes are named {format_list(repeated)}. Rename them.")
    return attributes


def _parse_attribute(quoted_name: str, declaration: str) -> _Attribute:
    name = _unquoted(pl.Series([quoted_name])).item()
    if braces := re.match(r"\{(.*)\}", declaration):
        words = re.findall(_PHRASE if "," in braces[1] else _WORD, braces[1])
        levels = _unquoted(pl.Series(words, dtype=pl.String)).unique(maintain_order=True)
        return _Attribute(name, "nominal" if words else "string", tuple(levels))
    if not (known := re.match(r"(?i)(numeric|real|integer|string|date)\b\s*(.*)", declaration)):
        raise DataError(
            f"Attribute {name!r} has the type {declaration[:40]!r}, which cannot be a column. "
            "Use numeric, string, date, or a list of labels."
        )
    if (kind := known[1].lower()) == "date":
        java_format = _unquoted(pl.Series([known[2]])).item()
        return _Attribute(name, kind, date_format=_translate_java_format(name, java_format))
    return _Attribute(name, kind)


def _translate_java_format(name: str, java: str) -> str:
    def translate(part: re.Match[str]) -> str:
        if part[0].startswith("'"):
            return part[0].strip("'")
        if part[0] not in _JAVA_DATE_FIELDS:
            raise DataError(f"Attribute {name!r} has {part[0]!r} in its date format. Declare it as a string.")
        return _JAVA_DATE_FIELDS[part[0]]

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java.replace("%", "%%"))


def _split_cells(lines: pl.DataFrame, attributes: list[_Attribute]) -> pl.Series:
    """The cells in row-major order, still quoted."""
    text, width = lines["text"], len(attributes)
    if (weighted := text.str.contains(r"[,\s]\{[0-9.eE+-]+\}$")).any():
        raise DataError(
            f"Line {lines['line'].filter(weighted)[0]:,} ends with a weight in braces. "
            "Declare the weights as an attribute, and remove the braces."
        )
    is_sparse = text.str.starts_with("{") & text.str.ends_with("}")
    dense = _dense_cells(lines.filter(~is_sparse), width)
    if not is_sparse.any():
        return dense
    zeros = pl.Series([attribute.sparse_default for attribute in attributes])
    indices, values = _sparse_cells(lines.filter(is_sparse), is_sparse.arg_true().to_numpy(), width)
    cells = zeros.gather(np.tile(np.arange(width), lines.height)).scatter(indices, values)
    return cells.scatter(np.flatnonzero(np.repeat(~is_sparse.to_numpy(), width)), dense)


def _dense_cells(lines: pl.DataFrame, width: int) -> pl.Series:
    text = lines["text"]
    is_plain = not text.str.contains("['\"]").any()
    rows = text.str.split(",") if is_plain else text.str.extract_all(_PHRASE)
    if not (fits := rows.list.len() == width).all():
        rows = rows.zip_with(fits, text.str.extract_all(_WORD))
    if len(wrong := (rows.list.len() != width).arg_true()):
        line, found = lines.row(wrong[0])
        raise DataError(
            f"Line {line:,} ({found[:40]!r}) has {pluralize(len(rows[wrong[0]]), 'value')}, but the header "
            f"declares {pluralize(width, 'attribute')}. The file may be cut short. Mark missing values with '?'."
        )
    return rows.explode(empty_as_null=False).str.strip_chars()


def _sparse_cells(lines: pl.DataFrame, rows: np.ndarray, width: int) -> tuple[list[int], pl.Series]:
    """The row-major indices and the values that rows such as `{0 1.5, 7 yes}` list."""
    indices, values = [], []
    for row, (line, text) in zip(rows.tolist(), lines.iter_rows(), strict=True):
        words = re.findall(_WORD, text[1:-1])
        if len(words) % 2 or not all(word.isdecimal() and int(word) < width for word in words[::2]):
            raise DataError(
                f"Line {line:,} ({text[:40]!r}) must pair each value with a position from 0 to {width - 1:,}."
            )
        indices += [row * width + int(word) for word in words[::2]]
        values += words[1::2]
    return indices, pl.Series(values, dtype=pl.String)


def _unquoted(cells: pl.Series) -> pl.Series:
    if not (is_quoted := cells.str.contains(f"^(?:{_QUOTED})$")).any():
        return cells
    return cells.str.slice(1).str.head(-1).str.replace_many(_ESCAPES).zip_with(is_quoted, cells)


def _parse_column(
    cells: pl.Series, attribute: _Attribute, lines: pl.Series, null_values: tuple[str, ...]
) -> pl.Series:
    text = _unquoted(cells.set(cells.is_in(["", *null_values]), None))
    if attribute.kind == "string":
        return text.alias(attribute.name)
    if attribute.kind == "nominal":
        levels = [level for level in attribute.levels if level not in null_values or (text == level).any()]
        values, wanted = text.cast(pl.Enum(levels), strict=False), f"among {format_list(levels)}"
    elif attribute.kind == "date":
        fmt = attribute.date_format or "%Y-%m-%d"
        values = zones.in_own_zone(attribute.name, dates.parse_datetimes(text, fmt), text, fmt)
        wanted = "a date in its format"
    else:
        values, wanted = text.cast(pl.Float64, strict=False), "a number"
    if len(wrong := (values.is_null() & text.is_not_null()).arg_true()):
        raise DataError(
            f"Line {lines[wrong[0]]:,} has {text[wrong[0]][:60]!r} for {attribute.name!r}, which is not {wanted}. "
            "If it marks a missing value, list it in null_values=."
        )
    if attribute.kind == "nominal":
        values = values.cast(dtype_for_levels(levels))
    elif attribute.kind != "date":
        values = values.fill_nan(None)
    # To Weka, integer is another word for numeric, so such a column may have fractions.
    if attribute.kind == "integer":
        whole = numbers.cast_numbers(text, pl.Int64())
        values = whole if whole.count() == values.count() else values
    return values.alias(attribute.name)
