"""Summary functions, which reduce many rows to one value."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.plain_vectors import named_vector
from tidyimb.port.r.tree import Argument, RCall, RConstant, RName, call_name, make_call, operands
from tidyimb.port.rules.frames.across import columns_in
from tidyimb.port.rules.frames.crosstabs import MATRIX, Table
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, integers, keywords
from tidyimb.port.vectors import (
    as_expr,
    as_list,
    elementwise,
    mark_across_rows,
    numeric,
    series_code,
    size,
    vectorised,
    widest,
)

_METHODS = {"sd": "std", "prod": "product"}
_USES = ("everything", "complete.obs", "pairwise.complete.obs", "na.or.complete")
_EXTREMES = {"min": "minimum", "max": "maximum"}


def _summarised(value: Value, method: str, options: str, args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    kind = Kind.COLUMN if value.kind is Kind.COLUMN else Kind.SCALAR
    code = value.code if kind is Kind.COLUMN else series_code(value, scope)
    code += ".cast(float)" * (method == "product")  # integers would overflow
    na_rm = scope.literal(args.get("na.rm"), False)
    if method in _EXTREMES and value.element != "number":
        return Value(f"{_EXTREMES[method]}({code}{', na_rm=True' * bool(na_rm)})", kind, value.element)
    if value.element == "text":
        raise Untranslatable(f"{args.function}() is given text")
    if value.code.endswith(".is_null().cast(int)") or na_rm or (value.never_na and kind is Kind.COLUMN):
        if (method, kind, value.element) != ("sum", Kind.COLUMN, None):
            return Value(f"{code}.{method}({options})", kind, "number")
        code += ".drop_nulls()"  # they may be Booleans, whose unsigned sum the helper makes signed
    return Value(f"unless_missing({code}, {method!r}, {options})", kind, "number")


@rule("mean median sd var sum prod min max", "x ... na.rm")
def _summary(args: Arguments, scope: Scope) -> Value:
    if args.dots and args.function not in ("sum", "min", "max", "prod"):
        raise Untranslatable(f"{args.function}() is translated for one vector")
    value = scope.value(make_call("c", args["x"], *args.unnamed) if args.dots else args["x"])
    if isinstance(value.detail, Table):
        value = Value(f"{value.code}.drop(cs.first()).unpivot()['value']", Kind.SERIES, "number")
    elif value.kind is Kind.FRAME and (args.function == "sum" or call_name(args["x"]) == "is.na"):
        value = Value(f"{value.code}.unpivot()['value']", Kind.SERIES)
    return _summarised(numeric(value), _METHODS.get(args.function, args.function), "", args, scope)


@rule("quantile", "x probs na.rm names")
def _quantiles(args: Arguments, scope: Scope) -> Value:
    with scope.masked(None):
        shares = scope.value(args["probs"]) if "probs" in args else None
    values = numeric(scope.value(args["x"]))
    if shares and shares.kind is Kind.SCALAR:
        return _summarised(values, "quantile", f"{shares.code}, 'linear'", args, scope)
    mark_across_rows(scope)
    options = [as_list(shares)] if shares else []
    options += ["na_rm=True"] * bool(scope.literal(args.get("na.rm")))
    named = named_vector(f"quantiles({commas([series_code(values, scope)], options)})")
    return named if scope.literal(args.get("names"), True) else vectorised(named)


@rule("IQR", "x na.rm")
def _interquartile_range(args: Arguments, scope: Scope) -> Value:
    check_repeatable(args["x"])
    options = [Argument(args["na.rm"], "na.rm")] if "na.rm" in args else []
    ends = (
        RCall(RName("quantile"), (Argument(args["x"]), Argument(RConstant(p)), *options))
        for p in (0.75, 0.25)
    )
    return scope.value(make_call("-", *ends))


@rule("weighted.mean", "x w na.rm")
def _weighted_mean(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    values = [numeric(scope.value(args[name])) for name in ("x", "w")]
    option = ["na_rm=True"] * bool(scope.literal(args.get("na.rm")))
    return _one_number(f"weighted_mean({commas(map(as_expr, values), option)})", values)


def _one_number(expression: str, inputs: list[Value]) -> Value:
    if widest(*inputs) is Kind.COLUMN:
        return Value(expression, Kind.COLUMN, "number")
    return Value(f"pl.select({expression}).item()", Kind.SCALAR, "number")


@rule("cor cov", "x y use method")
def _correlation(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    values = [scope.value(args[name]) for name in ("x", "y") if name in args]
    options: dict[str, str] = {}
    for name, choices in {"use": _USES, "method": ("pearson", "spearman")}.items():
        given = str(scope.literal(args.get(name), choices[0]))
        if len(fits := [each for each in choices if each.startswith(given)]) != 1:
            raise Untranslatable(f"{args.function}() is not translated with `{name}` as {given!r}")
        options |= {name: repr(fits[0])} if fits[0] != choices[0] else {}
    if len(values) == 1 or any(each.kind is Kind.FRAME for each in values):
        if values[0].kind not in (Kind.FRAME, Kind.UNKNOWN):
            raise Untranslatable(f"{args.function}() is not translated for {values[0].kind.value}")
        codes = [each.code if each.kind is Kind.FRAME else vectorised(each).code for each in values]
        return MATRIX.value(f"{args.function}({commas(codes, keywords(options))})")
    kind = Kind.COLUMN if widest(*values) is Kind.COLUMN else Kind.SCALAR
    codes = [as_expr(each) if kind is Kind.COLUMN else vectorised(each).code for each in values]
    return Value(f"{args.function}({commas(codes, keywords(options))})", kind, "number")


@rule("colMeans colSums", "x na.rm")
def _column_summaries(args: Arguments, scope: Scope) -> Value:
    method = args.function[3:-1].lower()
    if (method, len(inner := operands(args["x"], "is.na"))) == ("sum", 1):
        return named_vector(f"{scope.data(inner[0]).code}.null_count().row(0, named=True)")
    data = scope.data(inner[0] if len(inner) == 1 else args["x"])
    if inner or scope.literal(args.get("na.rm")):
        summary = f"pl.all(){'.is_null()' * bool(inner)}.{method}()"
    else:
        summary = f"unless_missing(pl.all(), {method!r})"
    return named_vector(f"{data.code}.select({summary}).row(0, named=True)")


@rule("rowMeans rowSums", "x na.rm")
def _row_summaries(args: Arguments, scope: Scope) -> Value:
    method, na_rm = args.function[3:-1].lower(), bool(scope.literal(args.get("na.rm")))
    [node, *_] = operands(args["x"], "is.na") or [args["x"]]
    tested = node is not args["x"]
    columns = columns_in(node, scope)
    if tested and (columns or "").startswith("*"):
        raise Untranslatable("is.na() of across() with a function has no translation")
    code = f"pl.{method}_horizontal({columns or 'pl.all()'}{'.is_null()' * tested}, ignore_nulls={na_rm})"
    code += " + pl.lit(0, pl.Int64)" * (method == "sum")  # a sum of Booleans is unsigned
    if columns:
        return Value(f"({code})", Kind.COLUMN, "number")
    return Value(f"{scope.data(node).code}.select({code}).to_series()", Kind.SERIES, "number")


@rule("reportable_rate", "x")
def _reportable_rate(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    if (classes := scope.value(args["x"])).kind is Kind.COLUMN:
        return Value(f"ti.reportable_rate({classes.code})", Kind.COLUMN, "number")
    return Value(f"ti.reportable_rate({series_code(classes, scope)})", Kind.SCALAR, "number")


@rule("n", "")
def _n(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    return integers("pl.len().cast(int)", Kind.COLUMN)


@rule("first last", "x na_rm")
@rule("nth", "x n na_rm")
def _one_item(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = vectorised(scope.value(args["x"]))
    n = {"first": 1, "last": -1}.get(args.function) or scope.literal(args["n"])
    if type(n) is not int or n == 0 or value.kind is Kind.UNKNOWN:
        raise Untranslatable(f"{args.function}() is translated for a vector and a whole number")
    step = f".get({n - (n > 0)}, null_on_oob=True)" if args.function == "nth" else f".{args.function}()"
    code = as_expr(value) + ".drop_nulls()" * bool(scope.literal(args.get("na_rm"))) + step
    return attrs.evolve(_one_number(code, [value]), element=value.element)


@rule("n_distinct", "x na.rm")
def _n_distinct(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = scope.value(args["x"])
    value = value if value.kind is Kind.FRAME else vectorised(value)
    value = value.with_code(value.code + ".drop_nulls()" * bool(scope.literal(args.get("na.rm"))))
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


@rule("duplicated", "x")
def _duplicated(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = scope.value(args["x"])
    value = Value(f"{value.code}.to_struct()", Kind.SERIES) if value.kind is Kind.FRAME else value
    answer = elementwise(value, lambda x: f"(~{x}.is_first_distinct())", "logical", scope)
    return attrs.evolve(answer, never_na=True)


@rule("any all", "x na.rm")
def _any_or_all(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value, na_rm = scope.value(args["x"]), bool(scope.literal(args.get("na.rm")))
    if value.kind is Kind.FRAME:
        value = Value(
            f"{value.code}.unpivot()['value']", Kind.SERIES, never_na=call_name(args["x"]) == "is.na"
        )
    never_na = value.never_na or na_rm
    step = f".{args.function}({'' if never_na else 'ignore_nulls=False'})"
    if value.kind is Kind.COLUMN:
        return Value(value.code + step, Kind.COLUMN, "logical", never_na=never_na)
    return Value(series_code(value, scope) + step, Kind.SCALAR, "logical", never_na=never_na)
