"""Expressions that users write, as SQL text or with Polars: what they read, and how they are run."""

import operator
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import attrs
import polars as pl
import polars.selectors as cs

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, suggestion
from tidyimb.data.frames import col, kind_of, may_have_nan, pick, require_columns, values_of
from tidyimb.data.schema import Schema
from tidyimb.recipes.sql.guard import check_ending, safe_sql

_TRIAL_ROWS = 1_000
_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)


@saved_as("recipe.expression")
@attrs.frozen(repr=False)
class Expression:
    text: str
    given: pl.Expr | None = attrs.field(default=None, eq=id)  # None for SQL, which the text alone defines

    @classmethod
    def of(cls, value: object) -> Self:
        if isinstance(value, pl.Expr):
            return cls(" ".join(str(value).split()), value)
        if not isinstance(value, str | int | float):
            raise ArgumentError(f"An expression is SQL text or a Polars expression, not {value!r}.")
        expression = cls(str(value))
        try:
            expression.compile()
            check_ending(expression.text)
        except (ArgumentError, pl.exceptions.PolarsError) as error:
            raise ArgumentError(
                f"{value!r} is not a SQL expression: {first_line(error)}. "
                "Write LN(x), POW(x, 2) and CASE WHEN for R's log, ^ and ifelse. "
                "Put text in single quotes, and unusual column names in double quotes."
            ) from error
        return expression

    def compile(self) -> pl.Expr:
        return pl.sql_expr(safe_sql(self.text)) if self.given is None else self.given

    def reads(self, schema: Schema) -> list[str]:
        """The columns that it uses, in the frame's order."""
        names = list(_columns_in(self.compile(), schema))
        require_columns(schema, names)
        return [name for name in schema if name in names]

    def is_rowwise(self, schema: Schema) -> bool:
        """Whether each row's value is the same whatever other rows come with it."""
        with self._as_data_error():
            return self.compile().meta.is_row_separable(schema=schema)

    def evaluate(self, frame: pl.DataFrame) -> pl.Series:
        """One value for each row, with null for NaN."""
        with self._as_data_error():
            values = frame.with_columns(self.compile().alias("values")).get_column("values")
        if len(values) != frame.height:
            raise DataError(f"{self} must give one value for each row.")
        return values.fill_nan(None) if may_have_nan(values) else values

    def bind(self, frame: pl.DataFrame) -> "BoundExpression":
        """Settle which columns it reads, so that a selector cannot choose others in new data."""
        sources = pick(frame, self.reads(frame.schema))
        try:
            is_stable = self.reads(sources.schema) == sources.columns
        except DataError:
            is_stable = False
        if not is_stable:
            raise ArgumentError(f"{self} chooses columns by position. Name them instead.")
        self._check_levels(sources)
        self._check_units(sources)
        return BoundExpression(self, dict(sources.schema), self._depends_on_types(sources.head(_TRIAL_ROWS)))

    def _check_levels(self, sources: pl.DataFrame) -> None:
        """Polars takes a level that an Enum lacks for a mismatch or for null, with no error."""
        enums = {name: dtype for name, dtype in sources.schema.items() if isinstance(dtype, pl.Enum)}
        for name, label in _compared_labels(self.compile()):
            if name in enums and label not in (levels := enums[name].categories.to_list()):
                raise DataError(
                    f"{name!r} has no level {label!r}, which {self} compares it with. {suggestion(label, levels)}"
                )
        for name in (name for name in enums if values_of(sources, name).null_count()):
            missing = sources.filter(col(name).is_null()).head(_TRIAL_ROWS)
            with suppress(DataError):
                if (
                    self.evaluate(missing.with_columns(col(name).cast(pl.String))).null_count()
                    < self.evaluate(missing).null_count()
                ):
                    raise ArgumentError(
                        f"{self} cannot give the Enum {name!r} a new level. Use step_unknown()."
                    )

    def _check_units(self, sources: pl.DataFrame) -> None:
        """Polars compares a number with a duration's ticks, whose length depends on the column's time unit."""
        if not any(dtype.is_temporal() for dtype in sources.dtypes):
            return
        for sides in _comparisons(self.compile()):
            with self._as_data_error():
                values = [sources.head(_TRIAL_ROWS).select(side).to_series().alias("") for side in sides]
            if any(side.dtype == pl.Duration for side in values) and any(
                side.dtype.is_numeric() and (side != 0).any() for side in values
            ):
                raise ArgumentError(
                    f"{self} compares a duration with a number, which has no unit. "
                    "Write INTERVAL '3 days' in SQL, or pl.duration(days=3)."
                )

    def _depends_on_types(self, rows: pl.DataFrame) -> bool:
        """New data may bring integers as floats and Enums as text. Does that change the result?"""
        loose = {"numeric": pl.Float64, "nominal": pl.String}
        if all(dtype in loose.values() for dtype in rows.dtypes):
            return False
        loosened = [col(name).cast(loose.get(kind_of(dtype), dtype)) for name, dtype in rows.schema.items()]
        expected = self.evaluate(rows)
        try:
            found = self.evaluate(rows.with_columns(loosened))
        except DataError:
            return True
        return found.to_list() != expected.to_list()

    @contextmanager
    def _as_data_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a Python function within it can raise anything
            raise DataError(f"Cannot compute {self}: {first_line(error)}.") from error

    def __repr__(self) -> str:
        return repr(self.text) if self.given is None else self.text


@saved_as("recipe.bound_expression")
@attrs.frozen
class BoundExpression:
    expression: Expression
    sources: Schema
    needs_types: bool  # as for an integer turned into text, where 1.0 would not give "1"

    def evaluate(self, frame: pl.DataFrame) -> pl.Series:
        inputs = pick(frame, self.sources)
        # A sampler turns whole numbers into floats in training, and new data never pass through it.
        recast = [name for name, dtype in self.sources.items() if self.needs_types or dtype.is_float()]
        changed = [
            self._as_trained(frame, name)
            for name in recast
            if values_of(frame, name).dtype != self.sources[name]
        ]
        return self.expression.evaluate(inputs.with_columns(changed) if changed else inputs)

    def _as_trained(self, frame: pl.DataFrame, name: str) -> pl.Series:
        values, dtype = values_of(frame, name), self.sources[name]
        converted = values.cast(dtype, strict=False)
        if not dtype.is_float() and (lost := converted.cast(values.dtype).ne_missing(values)).any():
            raise DataError(
                f"{self.expression} needs {name!r} to be {dtype}, as in training, but it holds "
                f"{format_list(values.filter(lost).unique().sort())}. Cast the column within the expression."
            )
        return converted.alias(name)


def _columns_in(expr: pl.Expr, schema: Schema) -> Iterator[str]:
    if not expr.meta.has_multiple_outputs():
        yield from expr.meta.root_names()
    elif expr.meta.is_column_selection():
        try:
            yield from cs.expand_selector(schema, expr, strict=False)
        except pl.exceptions.ColumnNotFoundError as error:
            raise DataError(f"{expr} asks for a column that the data do not have.") from error
    else:
        for part in expr.meta.pop():
            yield from _columns_in(part, schema)


def _comparisons(expr: pl.Expr) -> Iterator[list[pl.Expr]]:
    """The two sides of each comparison."""
    pending = [expr]
    while pending:
        parts = (whole := pending.pop()).meta.pop()
        pending += parts
        if len(parts) == 2 and any(whole.meta.eq(compare(parts[1], parts[0])) for compare in _COMPARISONS):
            yield parts


def _compared_labels(expr: pl.Expr) -> Iterator[tuple[str, str]]:
    """Each column that is tested for equality with some text, and that text."""
    parts = expr.meta.pop()
    columns = [part for part in parts if part.meta.is_column()]
    literals = [part for part in parts if part.meta.is_literal()]
    if len(parts) == 2 and columns and literals and re.search(" [=!]= ", str(expr)):
        if isinstance(label := pl.select(literals[0]).to_series().first(), str):
            yield columns[0].meta.output_name(), label
    else:
        for part in parts:
            yield from _compared_labels(part)


def first_line(error: Exception) -> str:
    """The first line of another library's error."""
    return str(error).partition("\n")[0].rstrip(".")
