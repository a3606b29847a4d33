"""Columns of text as typed columns, whatever kind of file they came from."""

import math
from collections.abc import Iterable

import attrs
import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import listing
from tidyimb.data.frames import kind_of
from tidyimb.files import dates, labels, numbers
from tidyimb.files.options import Options
from tidyimb.files.stack import Stack

LOGICAL = "(?i)^(true|false)$"
_TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_WITH_A_UNIT = r"^-?([$€£¥] ?-?[0-9][0-9., ]*|[0-9][0-9., ]*[%$€£¥])$"
_PROBE_ROWS = 1_000
_FEW_WORDS, _MANY_VALUES, _NEARLY_ALL = 5, 10, 0.95


@attrs.define
class ColumnReader:
    """Keeps what earlier rows of a table showed, so that its later rows are read alike."""

    options: Options
    decimal: str | None
    point_is_usual: bool
    date_formats: dict[str, str] = attrs.Factory(dict)

    @classmethod
    def given(
        cls, first_rows: Iterable[pl.Series], options: Options, *, point_is_usual: bool
    ) -> "ColumnReader":
        types, markers = options.types or {}, (*labels.MISSING, *(options.null_values or ()))
        table = Stack.of(c for c in first_rows if c.name not in types or types[c.name].is_numeric())
        decimal = options.decimal or numbers.decimal_of_table(
            table.holding(labels.without(table.cells, markers))
        )
        return cls(options, decimal, point_is_usual)

    @property
    def markers(self) -> tuple[str, ...]:
        """What is missing among numbers, logicals and dates, where NA can be nothing else."""
        return (*labels.MISSING, *(self.options.null_values or ()))

    def read(self, column: pl.Series) -> pl.Series:
        """A whole column, as the type that the user gave or else as the one that its values show."""
        if (dtype := (self.options.types or {}).get(column.name)) is not None:
            return self.parse(column, dtype)
        name, values = column.name, column.alias("")
        values = self._infer(name, values) if values.dtype == pl.String else values
        if values.dtype.is_numeric():
            values = self.without_missing(values)
            dates.warn_if_serials(name, values)
        return values.alias(name)

    def parse(self, column: pl.Series, dtype: pl.DataType, *, rows_before: int | None = 0) -> pl.Series:
        name, kind = column.name, kind_of(dtype)
        if column.dtype != pl.String:
            if column.dtype == dtype or (column.dtype.is_numeric() and dtype.is_float()):
                return self.without_missing(column.alias("").cast(dtype).alias(name))
            if kind == kind_of(column.dtype) == "date":
                return _as_time_type(column.alias(""), dtype).alias(name)
            as_written = attrs.evolve(self, decimal=".")
            return as_written.parse(_as_text(column, dtype), dtype, rows_before=rows_before)
        if kind == "nominal":
            text = self._labels(name, column.alias(""), dtype)
            values = text.cast(dtype, strict=False)
        else:
            text = labels.without(column.alias(""), self.markers)
            if kind == "numeric":
                values = numbers.as_type(self._plain(name, text), dtype)
            elif kind == "logical":
                values = text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=dtype)
            else:
                values = _as_time_type(self._times(name, text), dtype)
        values = values.fill_nan(None) if dtype.is_float() else values
        if values.null_count() > text.null_count():
            row = (values.is_null() & text.is_not_null()).arg_true()[0]
            remedy = {"numeric": ", or check decimal=", "date": ", or pass date_format="}.get(kind, "")
            where = "" if rows_before is None else f" in data row {rows_before + row + 1:,}"
            raise DataError(
                f"Column {name!r} holds {text[row][:60]!r}{where}, which is not "
                f"{_described(dtype)}. If it marks a missing value, list it in null_values={remedy}."
            )
        return values.alias(name)

    def known_labels(self, column: pl.Series, levels: pl.Enum) -> pl.Series:
        """Text that is spelt as the levels are, where it names one."""
        return self._labels(column.name, _as_text(column, levels).alias(""), levels).alias(column.name)

    def is_plain(self, dtype: pl.DataType) -> bool:
        """Whether Polars' own parser can be trusted with numbers of this type."""
        return dtype == pl.Int64 or (
            dtype == pl.Float64 and (self.decimal is not None or self.point_is_usual)
        )

    def without_missing(self, column: pl.Series) -> pl.Series:
        """Null for NaN, and for markers such as -999, in a column that was parsed without regard to them."""
        if not column.dtype.is_numeric():
            return column
        values = column.alias("")
        if values.dtype.is_float() and math.isnan(values.sum()):  # quicker than a search
            values = values.fill_nan(None)
        if self.options.null_values:
            codes = pl.Series(self.options.null_values).cast(values.dtype, strict=False).drop_nulls()
            values = values.set(values.is_in(codes.to_list()), None)
        return values.alias(column.name)

    def plain_numbers(self, columns: Iterable[pl.Series]) -> dict[str, pl.Series]:
        """Those of the text columns that beyond doubt hold nothing but numbers, as numbers."""
        table = Stack.of(columns)
        text = labels.without(table.cells, self.markers)
        if self.decimal == ",":
            text = text.str.replace_many({",": ".", ".": ","})
        found = numbers.as_numbers(table.holding(text))
        return {name: values for name, values in found.items() if self.is_plain(values.dtype)}

    def _infer(self, name: str, cells: pl.Series) -> pl.Series:
        # Columns of labels are the costly ones, so a sample rules the other types out.
        probe = labels.without(cells.gather_every(len(cells) // _PROBE_ROWS + 1), self.markers).drop_nulls()
        if len(probe) and not probe.str.contains(f"[0-9]|{LOGICAL}").any() and not self._is_dated(probe):
            return self._categories(name, cells)
        text = labels.without(cells, self.markers)
        if not text.count():
            return self._categories(name, cells)
        if self._is_dated(probe) or _mostly(text, text.str.contains(dates.ANY_DATE)):
            return _without_strays(name, text, self._times(name, text), "dates", ", or pass date_format=")
        if _mostly(text, is_number := text.str.contains(numbers.ANY_NUMBER)):
            plain = self._plain(name, text)
            # With the decimal mark given, a column that is wholly in the other one holds codes.
            is_code = not plain.count() or (self.options.decimal and plain.count() < is_number.sum() / 2)
            if not is_code and (values := numbers.as_numbers(Stack([""], plain)).get("")) is not None:
                return _without_strays(name, text, values, "numbers", "")
        elif (is_logical := text.str.contains(LOGICAL)).sum() >= _NEARLY_ALL * text.count():
            values = (text.str.to_lowercase() == "true").set(~is_logical, None)
            return _without_strays(name, text, values, "logicals", "")
        elif text.str.contains(_WITH_A_UNIT).all():
            warn(
                f"Column {name!r} was read as text, as its numbers have units, like {text.drop_nulls()[0]!r}. "
                "Remove them, or confirm that it is a String with types=."
            )
        return self._categories(name, cells)

    def _is_dated(self, probe: pl.Series) -> bool:
        form = self.options.date_format
        return form is not None and dates.as_times(probe, form).count() > len(probe) / 2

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

    def _labels(self, name: str, cells: pl.Series, dtype: pl.DataType) -> pl.Series:
        if isinstance(dtype, pl.Enum):
            levels = dtype.categories.to_list()
            if cells.is_in(levels).all():
                return cells
            markers = labels.MISSING if self.options.null_values is None else self.options.null_values
            text = labels.without(cells, [marker for marker in markers if marker not in levels])
            return labels.spelt_as(labels.composed(text), levels)
        return self._tidied(name, cells)[0]

    def _tidied(self, name: str, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The clean text and its distinct values. Looking at those first spares a clean column any work."""
        markers, distinct = self.options.null_values, cells.unique()
        if markers is None:
            labels.check_markers(name, distinct)
            markers = labels.MISSING
        clean = labels.composed(labels.without(distinct, markers))
        if clean.equals(distinct):
            return cells, distinct
        return labels.composed(labels.without(cells, markers)), clean.unique()

    def _categories(self, name: str, cells: pl.Series) -> pl.Series:
        text, distinct = self._tidied(name, cells)
        changes = labels.usual_spellings(name, text, distinct)
        return text.replace(changes) if changes else text


def _mostly(text: pl.Series, fits: pl.Series) -> bool:
    """Whether the values that do not fit look like slips, and not like the labels of a text column."""
    share = fits.sum() / text.count()
    if share >= _NEARLY_ALL or share == 0:
        return share > 0
    if text.filter(~fits).n_unique() > _FEW_WORDS:
        return False
    return share > 0.5 or text.filter(fits).n_unique() > _MANY_VALUES


def _without_strays(name: str, text: pl.Series, values: pl.Series, kind: str, remedy: str) -> pl.Series:
    if values.null_count() == text.null_count():
        return values
    is_stray = values.is_null() & text.is_not_null()
    strays = text.filter(is_stray).unique(maintain_order=True).str.slice(0, 60)
    raise DataError(
        f"Column {name!r} holds {kind}, but also {listing(strays, _FEW_WORDS)}, first in data row "
        f"{is_stray.arg_true()[0] + 1:,}. List missing values as in null_values={[strays[0]]!r}, "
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


def _as_time_type(times: pl.Series, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.Datetime) and getattr(times.dtype, "time_zone", None) is None:
        local = times.cast(pl.Datetime(dtype.time_unit))
        return local.dt.replace_time_zone(dtype.time_zone, ambiguous="null", non_existent="null")
    return times.cast(dtype)


def _described(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Enum):
        return f"among {listing(dtype.categories)}"
    if dtype.is_integer():
        return f"a whole number ({dtype})"
    return {"numeric": "a number", "logical": "true or false"}.get(kind_of(dtype), "a date")
