"""Factors and conversions. They depend on a column's values or type, so they work on Series."""

import attrs

from tidyimb.port.arguments import Given, rule
from tidyimb.port.differences import note_scalar_arithmetic, remind
from tidyimb.port.r.tree import Node, called
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value, joined, keywords
from tidyimb.port.vectors import as_list, numeric, series, written

FACTORS = ("factor", "as.factor", "as_factor", "relevel", "fct_relevel", "fct_reorder", "droplevels")


def held_by(node: Node, value: Value) -> Element:
    """A factor is compared by its labels."""
    return "text" if called(node) in FACTORS else value.element


def factor_options(given: Given, scope: Scope) -> list[str]:
    with scope.masked(None):
        return keywords(
            {name: as_list(scope.value(given[name])) for name in ("levels", "labels") if name in given}
        )


@rule("factor as.factor droplevels", "x levels labels")
def _factor(given: Given, scope: Scope) -> Value:
    value = scope.value(given["x"])
    if scope.mask and not scope.mask.has_frame and value.kind is Kind.COLUMN and "labels" not in given:
        if "levels" in given:
            levels = scope.value(given["levels"])
            labels = value.code + ".cast(str)" if levels.element == "text" else f"as_text({value.code})"
            return Value(f"{labels}.cast(pl.Enum(as_text({as_list(levels)})))", Kind.COLUMN)
        scope.differs("factor() in a step gives text, so numbers as levels sort as text (Ported code).")
        return Value(f"{value.code}.cast(str)", Kind.COLUMN)
    return Value(f"as_factor({joined([series(value, scope)], factor_options(given, scope))})", Kind.SERIES)


@rule("as_factor", "x")
def _forcats_factor(given: Given, scope: Scope) -> Value:
    return Value(f"in_order_seen({series(scope.value(given['x']), scope)})", Kind.SERIES)


@rule("relevel", "x ref")
@rule("fct_relevel", ".f ...")
def _relevel(given: Given, scope: Scope) -> Value:
    values = series(scope.value(given.get("x") or given[".f"]), scope)
    first = [scope.value(node) for node in ([given["ref"]] if "ref" in given else given.unnamed)]
    if any(each.element != "text" for each in first):
        raise Untranslatable("levels must be given by name")
    codes = [each.code if each.kind is Kind.SCALAR else f"*{as_list(each)}" for each in first]
    return Value(f"relevel({joined([values], codes)})", Kind.SERIES)


@rule("fct_reorder", ".f .x ... .desc")
def _reorder(given: Given, scope: Scope) -> Value:
    if given.dots:
        raise Untranslatable("fct_reorder() is translated only for the median")
    values, by = (series(scope.value(given[name]), scope) for name in (".f", ".x"))
    return Value(f"fct_reorder({values}, {by}, {scope.literal(given.get('.desc'), False)})", Kind.SERIES)


@rule("levels", "x")
def _levels(given: Given, scope: Scope) -> Value:
    return Value(f"levels({series(scope.value(given['x']), scope)})", Kind.VECTOR, "text")


@rule("as.numeric as.double as.integer", "x")
def _as_number(given: Given, scope: Scope) -> Value:
    value, is_whole = scope.value(given["x"]), given.function == "as.integer"
    if value.kind is Kind.SCALAR:
        if value.element is None and called(given["x"]) in ("[", "[["):
            raise Untranslatable("one value of a column is made a number, which for a factor is its code")
        note_scalar_arithmetic(value, scope)
        code = f"{'int' if is_whole else 'float'}({value.code})"
        return Value(code, Kind.SCALAR, "number", is_present=True, is_integer=is_whole)
    if value.element in ("logical", "number"):
        value = numeric(value)
    else:
        value = Value(f"as_numeric({series(value, scope)})", Kind.SERIES, "number")
    return attrs.evolve(value, code=value.code + ".cast(int)" * is_whole, is_integer=is_whole)


@rule("as.character", "x")
def _as_text(given: Given, scope: Scope) -> Value:
    return written(scope.value(given["x"]), scope)


@rule("importance_weights frequency_weights", "x")
def _weights(given: Given, scope: Scope) -> Value:
    remind(given.function, scope)
    return scope.value(given["x"])
