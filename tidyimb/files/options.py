"""The validated arguments of `read_data` and `scan_data`."""

import codecs
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, Number, OneOf, check_type
from tidyimb.core.errors import ArgumentError
from tidyimb.data.frames import kind_of

ColumnTypes: TypeAlias = Mapping[str, pl.DataType | type[pl.DataType]]

_ROW_COUNT = Number(at_least=0, whole=True, optional=True)


def _convert_col_names(value: bool | Sequence[str] | None) -> bool | tuple[str, ...] | None:
    if value is None or isinstance(value, bool):
        return value
    names = _string_tuple("col_names", value, "True, False or a list of names")
    if not names or not all(names) or len(set(names)) < len(names):
        raise ArgumentError(f"`col_names` must give each column its own name, not {value!r}.")
    return names


def _convert_null_values(value: str | Sequence[str] | None) -> tuple[str, ...] | None:
    if value is None:
        return None
    null_values = _string_tuple(
        "null_values", [value] if isinstance(value, str) else value, "text or a list of texts"
    )
    return tuple(null_value.strip() for null_value in null_values)


def _string_tuple(name: str, value: object, wanted: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ArgumentError(f"`{name}` must be {wanted}, not {value!r}.")
    return tuple(value)


def _convert_types(types: ColumnTypes | None) -> dict[str, pl.DataType] | None:
    if types is None:
        return None
    check_type("types", types, Mapping, "a mapping from column to Polars type")
    return {name: _convert_dtype(name, dtype) for name, dtype in types.items()}


def _convert_dtype(name: str, wanted: Any) -> pl.DataType:
    try:
        dtype = pl.Schema({name: pl.Datetime() if wanted is pl.Datetime else wanted})[name]
    except TypeError:
        dtype = pl.Null()
    if kind_of(dtype) == "other":
        raise ArgumentError(
            f"`types` gives {wanted!r} for {name!r}. Use a numeric type, pl.Boolean, pl.Date, pl.Datetime, "
            "pl.String or pl.Enum([...])."
        )
    return dtype


@attrs.frozen(kw_only=True)
class ReadOptions:
    """None means that the value is inferred from the file."""

    col_names: bool | tuple[str, ...] | None = attrs.field(default=None, converter=_convert_col_names)
    types: dict[str, pl.DataType] | None = attrs.field(default=None, converter=_convert_types)
    null_values: tuple[str, ...] | None = attrs.field(default=None, converter=_convert_null_values)
    decimal: str | None = attrs.field(default=None, validator=OneOf(".", ",", None))
    date_format: str | None = None
    skip: int | None = attrs.field(default=None, validator=_ROW_COUNT)
    n_max: int | None = attrs.field(default=None, validator=_ROW_COUNT)
    separator: str | None = None
    quote: str | None = attrs.field(default=None, validator=OneOf('"', "'", "", None))
    fill: bool = attrs.field(default=False, validator=FLAG)
    encoding: str | None = None
    sheet: str | int | None = None
    object_name: str | None = None
    keep_all_rows: bool = False  # empty rows and row numbers too, for output that must match the input

    def __attrs_post_init__(self) -> None:
        for name in ("date_format", "separator", "encoding", "object_name"):
            check_type(name, getattr(self, name), (str, type(None)), "text")
        for name in ("skip", "n_max"):
            check_type(name, getattr(self, name), (int, type(None)), "a whole number")
        check_type("sheet", self.sheet, (str, int, type(None)), "a name or a position")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in "\"'\r\n\0"):
            raise ArgumentError(
                f"`separator` must be one ASCII character, such as ';' or '\\t', not {mark!r}."
            )
        if self.date_format is not None:
            try:
                pl.Series([""]).str.to_datetime(self.date_format, strict=False)
            except pl.exceptions.PolarsError as error:
                raise ArgumentError(f"`date_format` cannot be {self.date_format!r}: {error}") from None
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                raise ArgumentError(
                    f"`encoding` cannot be {self.encoding!r}. Examples are 'utf-8', 'utf-16' and 'cp1252'."
                ) from None

    def keeps_row_names(self, row_names: str) -> bool:
        """Whether to keep the index column even if it only numbers the rows."""
        return self.keep_all_rows or row_names in (self.types or ())

    def reject(self, kind: str, *names: str) -> None:
        """Raise if any of these options is set, since this format would ignore it."""
        for name in names:
            value = getattr(self, name)
            if value is not None and not (name == "fill" and value is False):
                raise ArgumentError(f"{name}= does not apply to {kind}.")
