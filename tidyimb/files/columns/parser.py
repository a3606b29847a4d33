"""Infer and parse the types of text columns, for every file format."""

import math

import attrs
import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list
from tidyimb.data.frames import kind_of
from tidyimb.data.spellings import match_spelling
from tidyimb.data.times import as_time_type
from tidyimb.files.columns import dates, labels, numbers, zones
from tidyimb.files.columns.factorized import FactorizedColumn
from tidyimb.files.columns.stacked import StackedColumns
from tidyimb.files.options import ReadOptions

LOGICAL = "^(?i:true|false)$"
_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_WITH_A_UNIT = r"^-?([$€£¥] ?-?[0-9][0-9., ]*|[0-9][0-9., ]*[%$€£¥])$"
_FEW_WORDS, _MANY_VALUES, _NEARLY_ALL = 5, 10, 0.95


@attrs.define
class ColumnParser:
    """Remembers the decimal mark and date formats, so that every batch of a table is parsed alike."""

    options: ReadOptions
    decimal: str | None
    default_to_point: bool
    date_formats: dict[str, str] = attrs.Factory(dict)

    @classmethod
    def from_first_rows(
        cls, first_rows: StackedColumns, options: ReadOptions, *, default_to_point: bool
    ) -> "ColumnParser":
        types, null_values = options.types or {}, (*labels.NULL_VALUES, *(options.null_values or ()))
        table = first_rows.drop({name for name, dtype in types.items() if not dtype.is_numeric()})
        decimal = options.decimal or numbers.infer_table_decimal(
            table.with_cells(labels.clean_text(table.cells, null_values))
        )
        return cls(options, decimal, default_to_point)

    @property
    def null_values(self) -> tuple[str, ...]:
        """The null values for numbers, logicals and dates. These always include the defaults."""
        return (*labels.NULL_VALUES, *(self.options.null_values or ()))

    def parse_frame(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Parse each column as its type in `types=`, or else infer the type."""
        types = self.options.types or {}

        def read(column: pl.Series) -> pl.Series:
            if (name := column.name) in types:
                return self.parse(column, types[name])
            values = self.replace_null_codes(self._infer(column) if column.dtype == pl.String else column)
            dates.warn_if_day_numbers(values)
            return values

        return pl.DataFrame([read(column) for column in frame.get_columns()])

    def parse(self, column: pl.Series, dtype: pl.DataType, *, rows_before: int | None = 0) -> pl.Series:
        """Convert to `dtype`, or raise. `rows_before` is None if the error cannot give a row number."""
        name, kind = column.name, kind_of(dtype)
        if column.dtype != pl.String:
            if column.dtype == dtype or (column.dtype.is_numeric() and dtype.is_float()):
                return self.replace_null_codes(column.alias("").cast(dtype).alias(name))
            if kind == kind_of(column.dtype) == "date":
                return as_time_type(column.alias(""), dtype).alias(name)
            as_written = attrs.evolve(self, decimal=".")
            return as_written.parse(_column_to_text(column, dtype), dtype, rows_before=rows_before)
        if kind == "nominal":
            text = self._parse_labels(column, dtype).alias("")
            values = text.cast(dtype, strict=False)
        else:
            text = labels.clean_text(column.alias(""), self.null_values)
            if kind == "numeric":
                values = numbers.cast_numbers(self._normalize_numbers(name, text), dtype)
            elif kind == "logical":
                values = text.str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=dtype)
            elif isinstance(dtype, pl.Duration | pl.Time):
                values = dates.parse_durations(text)
                values = dates.to_time_of_day(values) if dtype == pl.Time else values
            elif (
                self.options.date_format == dates.DAY_NUMBERS and not text.str.contains(dates.ANY_DATE).any()
            ):
                values = as_time_type(dates.from_day_numbers(text), dtype)
            else:
                values = as_time_type(self._parse_dates(name, text, dtype), dtype)
        values = values.fill_nan(None) if dtype.is_float() else values
        if values.null_count() > text.null_count():
            row = (values.is_null() & text.is_not_null()).arg_true()[0]
            remedy = {"numeric": ", or check decimal=", "date": ", or pass date_format="}.get(kind, "")
            if kind == "date" and text[row].replace(".", "", 1).isdecimal():
                remedy += f", which is {dates.DAY_NUMBERS!r} for a spreadsheet's day numbers"
            where = "" if rows_before is None else f" in data row {rows_before + row + 1:,}"
            raise DataError(
                f"Column {name!r} holds {text[row][:60]!r}{where}, which is not "
                f"{_describe_dtype(dtype)}. If it marks a missing value, list it in null_values={remedy}."
            )
        return values.alias(name)

    def match_levels(self, column: pl.Series, levels: pl.Enum) -> pl.Series:
        """Text in which each label that matches a level takes that level's spelling."""
        return self._parse_labels(_column_to_text(column, levels), levels)

    def polars_can_parse(self, dtype: pl.DataType) -> bool:
        """Whether Polars' own parser can be trusted with numbers of this type."""
        return dtype == pl.Int64 or (
            dtype == pl.Float64 and (self.decimal is not None or self.default_to_point)
        )

    def replace_null_codes(self, column: pl.Series) -> pl.Series:
        """Replace NaN, and null values such as -999, with null in a numeric column."""
        dtype = column.dtype
        if dtype.is_float() and math.isnan(column.sum()):  # quicker than a search
            column = column.alias("").fill_nan(None).alias(column.name)
        if dtype.is_numeric() and self.options.null_values:
            codes = pl.Series(self.options.null_values).cast(dtype, strict=False).drop_nulls()
            values = column.alias("")
            column = values.set(values.is_in(codes.to_list()), None).alias(column.name)
        return column

    def parse_plain_numbers(self, table: StackedColumns) -> dict[str, pl.Series]:
        """Parse the columns that unambiguously hold only numbers, and leave out the others."""
        text = labels.clean_text(table.cells, self.null_values)
        if self.decimal == ",":
            text = text.str.replace_many({",": ".", ".": ","})
        found = numbers.cast_numeric_columns(table.with_cells(text))
        return {name: values for name, values in found.items() if self.polars_can_parse(values.dtype)}

    def _infer(self, cells: pl.Series) -> pl.Series:
        column = FactorizedColumn.of(cells)
        if (values := self._parse_unique_values(column)) is not None:
            return column.map_to_cells(values)
        return _correct_spellings(column, self._clean_labels(column))

    def _parse_unique_values(self, column: FactorizedColumn) -> pl.Series | None:
        """The distinct texts as dates, numbers or logicals, or None if they are labels."""
        name, text = column.name, labels.clean_text(column.values, self.null_values)
        is_dated = self._matches_date_format(column, text)
        if not is_dated and not text.str.contains(f"[0-9]|{LOGICAL}").any():
            return None
        if is_dated or _mostly_matches(column, text, text.str.contains(dates.ANY_DATE)):
            times = self._parse_dates(name, text)
            return _require_all_parsed(column, text, times, "dates", ", or pass date_format=")
        if _mostly_matches(column, text, is_number := text.str.contains(numbers.ANY_NUMBER)):
            plain = self._normalize_numbers(name, text)
            # With the decimal mark given, a column that uses only the other mark holds codes.
            readable = column.count(plain.is_not_null())
            is_code = not readable or (self.options.decimal and readable < column.count(is_number) / 2)
            values = None if is_code else numbers.cast_numeric_columns(StackedColumns([""], plain)).get("")
            if values is not None:
                return _require_all_parsed(column, text, values, "numbers", "")
        elif column.share(is_logical := text.str.contains(LOGICAL)) >= _NEARLY_ALL:
            values = (text.str.to_lowercase() == "true").set(~is_logical, None)
            return _require_all_parsed(column, text, values, "logicals", "")
        elif text.str.contains(_WITH_A_UNIT).all():
            warn(
                f"Column {name!r} was read as text, as its numbers have units, like {text.drop_nulls()[0]!r}. "
                "Remove them, or confirm that it is a String with types=."
            )
        return None

    def _matches_date_format(self, column: FactorizedColumn, text: pl.Series) -> bool:
        if (fmt := self.options.date_format) is None:
            return False
        parsed = dates.parse_datetimes(text, fmt)
        return column.count(parsed.is_not_null()) > column.count(text.is_not_null()) / 2

    def _normalize_numbers(self, name: str, text: pl.Series) -> pl.Series:
        mark = self.decimal or numbers.infer_column_decimal(
            name, text, default_to_point=self.default_to_point
        )
        return numbers.normalize_numbers(text, mark)

    def _parse_dates(self, name: str, text: pl.Series, dtype: pl.DataType | None = None) -> pl.Series:
        if name not in self.date_formats:
            fmt = self.options.date_format
            if fmt is None or not dates.parse_datetimes(text, fmt).count():
                fmt = dates.infer_date_format(name, text)
            if fmt is None:
                return text.clear(len(text)).cast(pl.Date)
            self.date_formats[name] = fmt
        times = dates.parse_datetimes(text, fmt := self.date_formats[name])
        if getattr(times.dtype, "time_zone", None) is None:
            return times
        zone = getattr(dtype, "time_zone", None)
        if dtype is not None and zone is None:
            return zones.local_times(text, fmt)
        return (
            times if name in (self.options.types or ()) else zones.in_own_zone(name, times, text, fmt, zone)
        )

    def _parse_labels(self, cells: pl.Series, dtype: pl.DataType) -> pl.Series:
        if not isinstance(dtype, pl.Enum):
            column = FactorizedColumn.of(cells)
            return column.replace_values(self._clean_labels(column))
        levels = dtype.categories.to_list()
        if cells.alias("").is_in(levels).all():
            return cells
        column = FactorizedColumn.of(cells)
        null_values = labels.NULL_VALUES if self.options.null_values is None else self.options.null_values
        text = labels.clean_text(column.values, set(null_values) - set(levels))
        matched = match_spelling(labels.normalize_accents(text), labels.case_insensitive_levels(levels))
        return column.replace_values(matched)

    def _clean_labels(self, column: FactorizedColumn) -> pl.Series:
        if (null_values := self.options.null_values) is None:
            labels.check_ambiguous_na(column.name, column.values)
            null_values = labels.NULL_VALUES
        return labels.normalize_accents(labels.clean_text(column.values, null_values))


def text_columns(frame: pl.DataFrame) -> list[pl.Series]:
    return [frame.to_series(at) for at, dtype in enumerate(frame.dtypes) if isinstance(dtype, pl.String)]


def _correct_spellings(column: FactorizedColumn, clean: pl.Series) -> pl.Series:
    text = column.replace_values(clean)
    changes = labels.spelling_corrections(column.name, text, clean)
    return text.alias("").replace(changes).alias(column.name) if changes else text


def _mostly_matches(column: FactorizedColumn, text: pl.Series, fits: pl.Series) -> bool:
    """Whether the values that do not fit look like typos, and not like the labels of a text column."""
    share = column.share(fits)
    if share >= _NEARLY_ALL or share == 0:
        return share > 0
    if text.filter(~fits).n_unique() > _FEW_WORDS:
        return False
    return share > 0.5 or text.filter(fits).n_unique() > _MANY_VALUES


def _require_all_parsed(
    column: FactorizedColumn, text: pl.Series, values: pl.Series, kind: str, remedy: str
) -> pl.Series:
    if values.null_count() == text.null_count():
        return values
    is_unparsed = values.is_null() & text.is_not_null()
    unparsed = text.filter(is_unparsed).unique(maintain_order=True).str.slice(0, 60)
    raise DataError(
        f"Column {column.name!r} holds {kind}, but also {format_list(unparsed, _FEW_WORDS)}, first in data row "
        f"{column.first_row(is_unparsed) + 1:,}. List missing values as in null_values={[unparsed[0]]!r}, "
        f"or make the column a String with types={remedy}."
    )


def _column_to_text(column: pl.Series, wanted: pl.DataType) -> pl.Series:
    """A typed column as the text that a file would hold."""
    values = column.alias("")
    if kind_of(values.dtype) == "other" and values.count():
        raise DataError(f"Column {column.name!r} has the type {values.dtype}, which cannot become {wanted}.")
    if values.dtype == pl.Boolean and wanted.is_numeric():
        values = values.cast(pl.Int8)
    if values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = values.cast(pl.String) if values.count() else pl.Series([None] * len(values), dtype=pl.String)
    return text.alias(column.name)


def _describe_dtype(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Enum):
        return f"among {format_list(dtype.categories)}"
    if dtype.is_integer():
        return f"a whole number ({dtype})"
    return {"numeric": "a number", "logical": "true or false", "date": "a date"}.get(kind_of(dtype), "a time")
