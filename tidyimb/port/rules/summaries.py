"""Functions that look across rows."""

from tidyimb.port.arguments import Given, rule
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, integers
from tidyimb.port.vectors import (
    across_rows,
    computable,
    expression,
    numeric,
    once,
    series,
    size,
    through_polars,
)

_METHODS = {"sd": "std"}
_EXTREMES = {"min": "minimum", "max": "maximum"}


def _summarised(value: Value, method: str, options: str, given: Given, scope: Scope) -> Value:
    across_rows(scope)
    kind = Kind.COLUMN if value.kind is Kind.COLUMN else Kind.SCALAR
    code = value.code if kind is Kind.COLUMN else series(value, scope)
    na_rm = scope.literal(given.get("na.rm"), False)
    if method in _EXTREMES and value.element != "number":
        return Value(f"{_EXTREMES[method]}({code}{', na_rm=True' * bool(na_rm)})", kind, value.element)
    if value.element == "text":
        raise Untranslatable(f"{given.function}() is given text")
    if value.code.endswith(".is_null().cast(int)") or na_rm:
        if (method, kind, value.element) != ("sum", Kind.COLUMN, None):
            return Value(f"{code}.{method}({options})", kind, "number")
        code += ".drop_nulls()"  # they may be Booleans, whose sum the helper gives a sign
    return Value(f"unless_missing({code}, {method!r}, {options})", kind, "number")


@rule("mean median sd var sum min max", "x ... na.rm")
def _summary(given: Given, scope: Scope) -> Value:
    if given.dots:
        raise Untranslatable(f"{given.function}() is translated for one vector")
    return _summarised(
        numeric(scope.value(given["x"])), _METHODS.get(given.function, given.function), "", given, scope
    )


@rule("quantile", "x probs na.rm")
def _quantile(given: Given, scope: Scope) -> Value:
    if (share := scope.value(given["probs"])).kind is not Kind.SCALAR:
        raise Untranslatable("quantile() is translated for one probability")
    return _summarised(numeric(scope.value(given["x"])), "quantile", f"{share.code}, 'linear'", given, scope)


@rule("n row_number", "")
def _rows(given: Given, scope: Scope) -> Value:
    across_rows(scope)
    code = "pl.len().cast(int)" if given.function == "n" else "pl.int_range(1, pl.len() + 1)"
    return integers(code, Kind.COLUMN)


@rule("cumsum lag", "x")
def _running(given: Given, scope: Scope) -> Value:
    across_rows(scope)
    value = numeric(scope.value(given["x"]))
    code = f"{expression(value)}.shift()"
    if given.function == "cumsum":  # in R, the sum stays missing after a missing value
        running = "pl.when({0}.is_null().cum_sum() == 0).then(({0} + pl.lit(0, pl.Int64)).cum_sum())"
        code = once(value, expression(value), running.format, scope)
    return through_polars(code, value.element, scope, value)


@rule("n_distinct", "x")
def _distinct(given: Given, scope: Scope) -> Value:
    across_rows(scope)
    value = computable(scope.value(given["x"]))
    if value.kind is Kind.COLUMN:
        return integers(f"{value.code}.n_unique().cast(int)", Kind.COLUMN)
    return integers(f"{value.code}.n_unique()")


@rule("unique", "x")
def _unique(given: Given, scope: Scope) -> Value:
    across_rows(scope)
    value = scope.value(given["x"])
    value = value if value.kind is Kind.FRAME else computable(value)
    return value.with_code(f"{value.code}.unique(maintain_order=True)")


@rule("length", "x")
def _length(given: Given, scope: Scope) -> Value:
    value = scope.value(given["x"])
    if value.kind is Kind.COLUMN:
        across_rows(scope)
        return integers(f"{value.code}.len().cast(int)", Kind.COLUMN)
    return integers(size(value))


@rule("table", "x")
def _table(given: Given, scope: Scope) -> Value:
    values = series(scope.value(given["x"]), scope)
    return Value(f"table({values})", Kind.TABLE)


@rule("any all", "x")
def _any_or_all(given: Given, scope: Scope) -> Value:
    across_rows(scope)
    value = scope.value(given["x"])
    if value.kind is Kind.COLUMN:
        return Value(f"{value.code}.{given.function}(ignore_nulls=False)", Kind.COLUMN, "logical")
    return Value(
        f"{series(value, scope)}.{given.function}(ignore_nulls=False)",
        Kind.SCALAR,
        "logical",
        is_present=value.is_present,
    )
