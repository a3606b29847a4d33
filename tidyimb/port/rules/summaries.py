"""Functions that look across rows."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, integers
from tidyimb.port.vectors import (
    as_expr,
    evaluate_once,
    mark_across_rows,
    numeric,
    polars_value,
    series_code,
    size,
    vectorised,
)

_METHODS = {"sd": "std"}
_EXTREMES = {"min": "minimum", "max": "maximum"}


def _summarised(value: Value, method: str, options: str, args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    kind = Kind.COLUMN if value.kind is Kind.COLUMN else Kind.SCALAR
    code = value.code if kind is Kind.COLUMN else series_code(value, scope)
    na_rm = scope.literal(args.get("na.rm"), False)
    if method in _EXTREMES and value.element != "number":
        return Value(f"{_EXTREMES[method]}({code}{', na_rm=True' * bool(na_rm)})", kind, value.element)
    if value.element == "text":
        raise Untranslatable(f"{args.function}() is given text")
    if value.code.endswith(".is_null().cast(int)") or na_rm:
        if (method, kind, value.element) != ("sum", Kind.COLUMN, None):
            return Value(f"{code}.{method}({options})", kind, "number")
        code += ".drop_nulls()"  # they may be Booleans, whose sum the helper gives a sign
    return Value(f"unless_missing({code}, {method!r}, {options})", kind, "number")


@rule("mean median sd var sum min max", "x ... na.rm")
def _summary(args: Arguments, scope: Scope) -> Value:
    if args.dots:
        raise Untranslatable(f"{args.function}() is translated for one vector")
    return _summarised(
        numeric(scope.value(args["x"])), _METHODS.get(args.function, args.function), "", args, scope
    )


@rule("quantile", "x probs na.rm")
def _one_quantile(args: Arguments, scope: Scope) -> Value:
    if (share := scope.value(args["probs"])).kind is not Kind.SCALAR:
        raise Untranslatable("quantile() is translated for one probability")
    return _summarised(numeric(scope.value(args["x"])), "quantile", f"{share.code}, 'linear'", args, scope)


@rule("reportable_rate", "x")
def _reportable_rate(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    if (classes := scope.value(args["x"])).kind is Kind.COLUMN:
        return Value(f"ti.reportable_rate({classes.code})", Kind.COLUMN, "number")
    return Value(f"ti.reportable_rate({series_code(classes, scope)})", Kind.SCALAR, "number")


@rule("n row_number", "")
def _n_or_row_number(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    code = "pl.len().cast(int)" if args.function == "n" else "pl.int_range(1, pl.len() + 1)"
    return integers(code, Kind.COLUMN)


@rule("cumsum lag", "x")
def _running(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = numeric(scope.value(args["x"]))
    code = f"{as_expr(value)}.shift()"
    if args.function == "cumsum":  # in R, the sum stays missing after a missing value
        running = "pl.when({0}.is_null().cum_sum() == 0).then(({0} + pl.lit(0, pl.Int64)).cum_sum())"
        code = evaluate_once(value, as_expr(value), running.format, scope)
    return polars_value(code, value.element, scope, value)


@rule("n_distinct", "x")
def _n_distinct(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = vectorised(scope.value(args["x"]))
    if value.kind is Kind.COLUMN:
        return integers(f"{value.code}.n_unique().cast(int)", Kind.COLUMN)
    return integers(f"{value.code}.n_unique()")


@rule("unique", "x")
def _unique_values(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = scope.value(args["x"])
    value = value if value.kind is Kind.FRAME else vectorised(value)
    return value.with_code(f"{value.code}.unique(maintain_order=True)")


@rule("length", "x")
def _r_length(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["x"])
    if value.kind is Kind.COLUMN:
        mark_across_rows(scope)
        return integers(f"{value.code}.len().cast(int)", Kind.COLUMN)
    return integers(size(value))


@rule("table", "x")
def _frequency_table(args: Arguments, scope: Scope) -> Value:
    values = series_code(scope.value(args["x"]), scope)
    return Value(f"table({values})", Kind.TABLE)


@rule("any all", "x")
def _any_or_all(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = scope.value(args["x"])
    if value.kind is Kind.COLUMN:
        return Value(f"{value.code}.{args.function}(ignore_nulls=False)", Kind.COLUMN, "logical")
    return Value(
        f"{series_code(value, scope)}.{args.function}(ignore_nulls=False)",
        Kind.SCALAR,
        "logical",
        never_na=value.never_na,
    )
