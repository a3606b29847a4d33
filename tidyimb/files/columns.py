"""Columns of text as typed columns, whatever kind of file they came from."""

import attrs
import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list
from tidyimb.data.frames import kind_of
from tidyimb.data.spellings import spelt_as
from tidyimb.data.times import as_time_type
from tidyimb.files import dates, labels, numbers
from tidyimb.files.distinct import Distinct
from tidyimb.files.options import Options
from tidyimb.files.stack import Stack

LOGICAL = "^(?i:true|false)$"
_TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_WITH_A_UNIT = r"^-?([$€£¥] ?-?[0-9][0-9., ]*|[0-9][0-9., ]*[%$€£¥])$"
_FEW_WORDS, _MANY_VALUES, _NEARLY_ALL = 5, 10, 0.95


@attrs.define
class ColumnReader:
    """Keeps what earlier rows of a table showed, so that its later rows are read alike."""

    options: Options
    decimal: str | None
    point_is_usual: bool
    date_formats: dict[str, str] = attrs.Factory(dict)

    @classmethod
    def given(cls, first_rows: Stack, options: Options, *, point_is_usual: bool) -> "ColumnReader":
        types, markers = options.types or {}, (*labels.MISSING, *(options.null_values or ()))
        table = first_rows.excluding({name for name, dtype in types.items() if not dtype.is_numeric()})
        decimal = options.decimal or numbers.decimal_of_table(
            table.holding(labels.without(table.cells, markers))
        )
        return cls(options, decimal, point_is_usual)

    @property
    def markers(self) -> tuple[str, ...]:
        """What is missing among numbers, logicals and dates, where NA can be nothing else."""
        return (*labels.MISSING, *(self.options.null_values or ()))

    def read_all(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Each column as the type that the user gave, or else as the one that its values show."""
        types = self.options.types or {}

        def read(column: pl.Series) -> pl.Series:
            if (name := column.name) in types:
                return self.parse(column, types[name])
            values = self.without_missing(self._infer(column) if column.dtype == pl.String else column)
            dates.warn_if_day_numbers(values)
            return values

        return pl.DataFrame([read(column) for column in frame.get_columns()])

    def parse(self, column: pl.Series, dtype: pl.DataType, *, rows_before: int | None = 0) -> pl.Series:
        name, kind = column.name, kind_of(dtype)
        if column.dtype != pl.String:
            if column.dtype == dtype or (column.dtype.is_numeric() and dtype.is_float()):
                return self.without_missing(column.alias("").cast(dtype).alias(name))
            if kind == kind_of(column.dtype) == "date":
                return as_time_type(column.alias(""), dtype).alias(name)
            as_written = attrs.evolve(self, decimal=".")
            return as_written.parse(_as_text(column, dtype), dtype, rows_before=rows_before)
        if kind == "nominal":
            text = self._labels(column, dtype).alias("")
            values = text.cast(dtype, strict=False)
        else:
            text = labels.without(column.alias(""), self.markers)
            if kind == "numeric":
                values = numbers.as_type(self._plain(name, text), dtype)
            elif kind == "logical":
                values = text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=dtype)
            elif isinstance(dtype, pl.Duration | pl.Time):
                values = dates.as_durations(text)
                values = dates.as_clock_times(values) if dtype == pl.Time else values
            elif (
                self.options.date_format == dates.DAY_NUMBERS and not text.str.contains(dates.ANY_DATE).any()
            ):
                values = as_time_type(dates.from_day_numbers(text), dtype)
            else:
                # In UTC, a time near midnight would fall on another day.
                is_local = getattr(dtype, "time_zone", None) is None and self.options.date_format is None
                values = as_time_type(
                    self._times(name, dates.without_offsets(text) if is_local else text), dtype
                )
        values = values.fill_nan(None) if dtype.is_float() else values
        if values.null_count() > text.null_count():
            row = (values.is_null() & text.is_not_null()).arg_true()[0]
            remedy = {"numeric": ", or check decimal=", "date": ", or pass date_format="}.get(kind, "")
            if kind == "date" and text[row].replace(".", "", 1).isdecimal():
                remedy += f", which is {dates.DAY_NUMBERS!r} for a spreadsheet's day numbers"
            where = "" if rows_before is None else f" in data row {rows_before + row + 1:,}"
            raise DataError(
                f"Column {name!r} holds {text[row][:60]!r}{where}, which is not "
                f"{_described(dtype)}. If it marks a missing value, list it in null_values={remedy}."
            )
        return values.alias(name)

    def known_labels(self, column: pl.Series, levels: pl.Enum) -> pl.Series:
        """Text that is spelt as the levels are, where it names one."""
        return self._labels(_as_text(column, levels), levels)

    def is_plain(self, dtype: pl.DataType) -> bool:
        """Whether Polars' own parser can be trusted with numbers of this type."""
        return dtype == pl.Int64 or (
            dtype == pl.Float64 and (self.decimal is not None or self.point_is_usual)
        )

    def without_missing(self, column: pl.Series) -> pl.Series:
        """Null for NaN, and for markers such as -999, in a column that was parsed without regard to them."""
        dtype = column.dtype
        if dtype.is_float() and column.alias("").is_nan().any():
            column = column.alias("").fill_nan(None).alias(column.name)
        if dtype.is_numeric() and self.options.null_values:
            codes = pl.Series(self.options.null_values).cast(dtype, strict=False).drop_nulls()
            values = column.alias("")
            column = values.set(values.is_in(codes.to_list()), None).alias(column.name)
        return column

    def plain_numbers(self, table: Stack) -> dict[str, pl.Series]:
        """Those of the text columns that beyond doubt hold nothing but numbers, as numbers."""
        text = labels.without(table.cells, self.markers)
        if self.decimal == ",":
            text = text.str.replace_many({",": ".", ".": ","})
        found = numbers.as_numbers(table.holding(text))
        return {name: values for name, values in found.items() if self.is_plain(values.dtype)}

    def _infer(self, cells: pl.Series) -> pl.Series:
        column = Distinct.of(cells)
        if (values := self._as_values(column)) is not None:
            return column.spread(values)
        return _spelt_alike(column, self._tidied(column))

    def _as_values(self, column: Distinct) -> pl.Series | None:
        """The distinct texts as dates, numbers or logicals, or None if they are labels."""
        name, text = column.name, labels.without(column.values, self.markers)
        is_dated = self._is_dated(column, text)
        if not is_dated and not text.str.contains(f"[0-9]|{LOGICAL}").any():
            return None
        if is_dated or _mostly(column, text, text.str.contains(dates.ANY_DATE)):
            return _without_strays(column, text, self._times(name, text), "dates", ", or pass date_format=")
        if _mostly(column, text, is_number := text.str.contains(numbers.ANY_NUMBER)):
            plain = self._plain(name, text)
            # With the decimal mark given, a column that is wholly in the other one holds codes.
            readable = column.count(plain.is_not_null())
            is_code = not readable or (self.options.decimal and readable < column.count(is_number) / 2)
            if not is_code and (values := numbers.as_numbers(Stack([""], plain)).get("")) is not None:
                return _without_strays(column, text, values, "numbers", "")
        elif column.share(is_logical := text.str.contains(LOGICAL)) >= _NEARLY_ALL:
            values = (text.str.to_lowercase() == "true").set(~is_logical, None)
            return _without_strays(column, text, values, "logicals", "")
        elif text.str.contains(_WITH_A_UNIT).all():
            warn(
                f"Column {name!r} was read as text, as its numbers have units, like {text.drop_nulls()[0]!r}. "
                "Remove them, or confirm that it is a String with types=."
            )
        return None

    def _is_dated(self, column: Distinct, text: pl.Series) -> bool:
        if (form := self.options.date_format) is None:
            return False
        return column.count(dates.as_times(text, form).is_not_null()) > column.count(text.is_not_null()) / 2

    def _plain(self, name: str, text: pl.Series) -> pl.Series:
        mark = self.decimal or numbers.decimal_of_column(name, text, point_is_usual=self.point_is_usual)
        return numbers.as_plain(text, mark)

    def _times(self, name: str, text: pl.Series) -> pl.Series:
        if name not in self.date_formats:
            form = self.options.date_format
            if form is None or not dates.as_times(text, form).count():
                form = dates.date_format_of(name, text)
            if form is None:
                return text.clear(len(text)).cast(pl.Date)
            self.date_formats[name] = form
        return dates.as_times(text, self.date_formats[name])

    def _labels(self, cells: pl.Series, dtype: pl.DataType) -> pl.Series:
        if not isinstance(dtype, pl.Enum):
            column = Distinct.of(cells)
            return column.rewritten(self._tidied(column))
        levels = dtype.categories.to_list()
        if cells.alias("").is_in(levels).all():
            return cells
        column = Distinct.of(cells)
        markers = labels.MISSING if self.options.null_values is None else self.options.null_values
        text = labels.without(column.values, [marker for marker in markers if marker not in levels])
        return column.rewritten(spelt_as(labels.composed(text), labels.caseless(levels)))

    def _tidied(self, column: Distinct) -> pl.Series:
        if (markers := self.options.null_values) is None:
            labels.check_markers(column.name, column.values)
            markers = labels.MISSING
        return labels.composed(labels.without(column.values, markers))


def text_columns(frame: pl.DataFrame) -> list[pl.Series]:
    return [frame.to_series(at) for at, dtype in enumerate(frame.dtypes) if isinstance(dtype, pl.String)]


def _spelt_alike(column: Distinct, clean: pl.Series) -> pl.Series:
    text = column.rewritten(clean)
    changes = labels.usual_spellings(column.name, text, clean if text is column.cells else clean.unique())
    return text.alias("").replace(changes).alias(column.name) if changes else text


def _mostly(column: Distinct, text: pl.Series, fits: pl.Series) -> bool:
    """Whether the values that do not fit look like slips, and not like the labels of a text column."""
    share = column.share(fits)
    if share >= _NEARLY_ALL or share == 0:
        return share > 0
    if text.filter(~fits).n_unique() > _FEW_WORDS:
        return False
    return share > 0.5 or text.filter(fits).n_unique() > _MANY_VALUES


def _without_strays(
    column: Distinct, text: pl.Series, values: pl.Series, kind: str, remedy: str
) -> pl.Series:
    if values.null_count() == text.null_count():
        return values
    is_stray = values.is_null() & text.is_not_null()
    strays = text.filter(is_stray).unique(maintain_order=True).str.slice(0, 60)
    raise DataError(
        f"Column {column.name!r} holds {kind}, but also {format_list(strays, _FEW_WORDS)}, first in data row "
        f"{column.first_row(is_stray) + 1:,}. List missing values as in null_values={[strays[0]]!r}, "
        f"or make the column a String with types={remedy}."
    )


def _as_text(column: pl.Series, wanted: pl.DataType) -> pl.Series:
    """A typed column as the text that a file would hold."""
    values = column.alias("")
    if kind_of(values.dtype) == "other" and values.count():
        raise DataError(f"Column {column.name!r} has the type {values.dtype}, which cannot become {wanted}.")
    if values.dtype == pl.Boolean and wanted.is_numeric():
        values = values.cast(pl.Int8)
    if values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return (
        values.cast(pl.String) if values.count() else pl.Series([None] * len(values), dtype=pl.String)
    ).alias(column.name)


def _described(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Enum):
        return f"among {format_list(dtype.categories)}"
    if dtype.is_integer():
        return f"a whole number ({dtype})"
    return {"numeric": "a number", "logical": "true or false", "date": "a date"}.get(kind_of(dtype), "a time")
