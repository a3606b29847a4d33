"""Factors and conversions. They depend on a column's values or type, so they work on Series."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.differences import note_function, note_scalar_arithmetic
from tidyimb.port.r.tree import Node, call_name
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value, commas, keywords
from tidyimb.port.vectors import as_character, as_list, numeric, series_code

FACTORS = ("factor", "as.factor", "as_factor", "relevel", "fct_relevel", "fct_reorder", "droplevels")


def element_type(node: Node, value: Value) -> Element:
    """A factor is compared by its labels."""
    return "text" if call_name(node) in FACTORS else value.element


def factor_options(args: Arguments, scope: Scope) -> list[str]:
    with scope.masked(None):
        return keywords(
            {name: as_list(scope.value(args[name])) for name in ("levels", "labels") if name in args}
        )


@rule("factor as.factor droplevels", "x levels labels")
def _factor(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["x"])
    if scope.mask and not scope.mask.has_frame and value.kind is Kind.COLUMN and "labels" not in args:
        if "levels" in args:
            levels = scope.value(args["levels"])
            labels = value.code + ".cast(str)" if levels.element == "text" else f"as_text({value.code})"
            return Value(f"{labels}.cast(pl.Enum(as_text({as_list(levels)})))", Kind.COLUMN)
        scope.differs("factor() in a step gives text, so numbers as levels sort as text (Ported code).")
        return Value(f"{value.code}.cast(str)", Kind.COLUMN)
    return Value(
        f"as_factor({commas([series_code(value, scope)], factor_options(args, scope))})", Kind.SERIES
    )


@rule("as_factor", "x")
def _forcats_factor(args: Arguments, scope: Scope) -> Value:
    return Value(f"in_order_seen({series_code(scope.value(args['x']), scope)})", Kind.SERIES)


@rule("relevel", "x ref")
@rule("fct_relevel", ".f ...")
def _relevel(args: Arguments, scope: Scope) -> Value:
    values = series_code(scope.value(args.get("x") or args[".f"]), scope)
    first = [scope.value(node) for node in ([args["ref"]] if "ref" in args else args.unnamed)]
    if any(each.element != "text" for each in first):
        raise Untranslatable("levels must be given by name")
    codes = [each.code if each.kind is Kind.SCALAR else f"*{as_list(each)}" for each in first]
    return Value(f"relevel({commas([values], codes)})", Kind.SERIES)


@rule("fct_reorder", ".f .x ... .desc")
def _reorder(args: Arguments, scope: Scope) -> Value:
    if args.dots:
        raise Untranslatable("fct_reorder() is translated only for the median")
    values, by = (series_code(scope.value(args[name]), scope) for name in (".f", ".x"))
    return Value(f"fct_reorder({values}, {by}, {scope.literal(args.get('.desc'), False)})", Kind.SERIES)


@rule("levels", "x")
def _factor_levels(args: Arguments, scope: Scope) -> Value:
    return Value(f"levels({series_code(scope.value(args['x']), scope)})", Kind.VECTOR, "text")


@rule("as.numeric as.double as.integer", "x")
def _as_number(args: Arguments, scope: Scope) -> Value:
    value, is_whole = scope.value(args["x"]), args.function == "as.integer"
    if value.kind is Kind.SCALAR:
        if value.element is None and call_name(args["x"]) in ("[", "[["):
            raise Untranslatable("one value of a column is made a number, which for a factor is its code")
        note_scalar_arithmetic(value, scope)
        code = f"{'int' if is_whole else 'float'}({value.code})"
        return Value(code, Kind.SCALAR, "number", never_na=True, is_integer=is_whole)
    if value.element in ("logical", "number"):
        value = numeric(value)
    else:
        value = Value(f"as_numeric({series_code(value, scope)})", Kind.SERIES, "number")
    return attrs.evolve(value, code=value.code + ".cast(int)" * is_whole, is_integer=is_whole)


@rule("as.character", "x")
def _as_character(args: Arguments, scope: Scope) -> Value:
    return as_character(scope.value(args["x"]), scope)


@rule("importance_weights frequency_weights", "x")
def _case_weight_column(args: Arguments, scope: Scope) -> Value:
    note_function(args.function, scope)
    return scope.value(args["x"])
