"""Base R: functions of each number."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.differences import note_scalar_arithmetic
from tidyimb.port.plain_vectors import unnamed
from tidyimb.port.rules.vectors.named import keeps_shape
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords
from tidyimb.port.vectors import (
    SINGLE,
    as_expr,
    elementwise,
    mark_across_rows,
    numeric,
    operand,
    polars_value,
)


@rule("sqrt exp log10 log1p abs floor ceiling sin cos", "x")
@keeps_shape
def _mathematics(value: Value, args: Arguments, scope: Scope) -> Value:
    value, method = numeric(value), args.function.replace("ceiling", "ceil")
    if value.kind is Kind.SCALAR:
        note_scalar_arithmetic(value, scope)
        return Value(
            f"{'math.' * (method != 'abs')}{method}({value.code})", Kind.SCALAR, "number", never_na=True
        )
    step = f".{method}()" + ".fill_nan(None)" * (method in ("sqrt", "log10", "log1p"))
    return elementwise(value, lambda x: x + step, "number", scope)


@rule("tan tanh asin acos atan sign trunc", "x")
@keeps_shape
def _rarer_mathematics(value: Value, args: Arguments, scope: Scope) -> Value:
    method = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "trunc": "truncate"}.get(
        args.function, args.function
    )
    return elementwise(
        numeric(value), lambda x: f"{x}.cast(float).{method}().fill_nan(None)", "number", scope
    )


@rule("log log2", "x base")
@keeps_shape
def _logarithm(value: Value, args: Arguments, scope: Scope) -> Value:
    base = "2" if args.function == "log2" else scope.code(args["base"]) if "base" in args else ""
    return elementwise(numeric(value), lambda x: f"{x}.log({base}).fill_nan(None)", "number", scope)


@rule("round", "x digits")
@keeps_shape
def _round(value: Value, args: Arguments, scope: Scope) -> Value:
    value, digits = numeric(value), scope.code(args["digits"]) if "digits" in args else "0"
    if digits != "0" or (value.kind in SINGLE and "digits" in args):
        return Value(f"rounded({value.code}, {digits})", value.kind, "number")
    note_scalar_arithmetic(value, scope)
    code = f"round({value.code})" if value.kind in SINGLE else f"{value.code}.round()"
    return Value(code, value.kind, "number")


@rule("signif", "x digits")
@keeps_shape
def _significant(value: Value, args: Arguments, scope: Scope) -> Value:
    value, digits = numeric(value), scope.code(args["digits"]) if "digits" in args else "6"
    return Value(f"signif({value.code}, {digits})", value.kind, "number")


@rule("scale", "x center scale")
def _scale(args: Arguments, scope: Scope) -> Value:
    """R gives a matrix, whose one column serves as a vector."""
    value = unnamed(scope.value(args["x"]))
    with scope.masked(None):
        options = {name: scope.code(node) for name, node in args.named.items() if name != "x"}
    mark_across_rows(scope)
    if value.kind is Kind.FRAME:
        return frame(f"{value.code}.pipe(standardized, {commas(keywords(options))})")
    if (value := numeric(value)).kind in SINGLE:
        raise Untranslatable(f"scale() is not translated for {value.kind.value}")
    return Value(f"standardized({commas([value.code], keywords(options))})", value.kind, "number")


@rule("between", "x left right")
def _between(args: Arguments, scope: Scope) -> Value:
    limits = commas(operand(scope.value(args[name])) for name in ("left", "right"))
    return elementwise(scope.value(args["x"]), lambda x: f"{x}.is_between({limits})", "logical", scope)


@rule("pmax pmin coalesce")
def _across_vectors(args: Arguments, scope: Scope) -> Value:
    values = [scope.value(node) for node in args.unnamed]
    code = f"pl.coalesce({commas(map(operand, values))})"
    if args.function != "coalesce":
        if any(each.element == "text" for each in values):
            raise Untranslatable("R orders text by its locale")
        if not any(each.element for each in values):
            scope.differs(f"{args.function}() orders text by code point, not by locale (Ported code).")
        if any(map(scope.may_use_rng, values)):
            raise Untranslatable(f"{args.function}() would run a function twice. Assign its result first")
        present = " & ".join(f"{as_expr(each)}.is_not_null()" for each in values if each.literal is None)
        code = f"pl.when({present or True}).then(pl.{args.function[1:]}_horizontal({commas(map(operand, values))}))"
    return polars_value(code, None, scope, *values)
