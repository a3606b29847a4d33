"""R has one kind of vector. Python has single values, lists, Series and expressions, and these convert them."""

import re
from collections.abc import Callable

import attrs

from tidyimb.port.differences import note_doubles
from tidyimb.port.plain_vectors import unnamed
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value

SINGLE = (Kind.SCALAR, Kind.UNKNOWN)


def vectorised(value: Value) -> Value:
    """A value on which Python's operators work element by element."""
    value = unnamed(value)
    if value.kind is Kind.VECTOR:
        code = f"pl.Series({value.code}, strict=False)"
        return attrs.evolve(value, code=code, kind=Kind.SERIES, is_position=False)
    if value.kind not in (*SINGLE, Kind.SERIES, Kind.COLUMN):
        raise Untranslatable(f"it computes with {value.kind.value}")
    return value


def numeric(value: Value) -> Value:
    """R counts TRUE as 1."""
    value = vectorised(value)
    if value.element == "logical" and value.kind not in SINGLE:
        return attrs.evolve(value, code=f"{value.code}.cast(int)", element="number")
    return value


def widest(*values: Value) -> Kind:
    kinds = {
        Kind.SERIES if value.kind in (Kind.VECTOR, Kind.DICT) else value.kind
        for value in map(unnamed, values)
    }
    return next((kind for kind in (Kind.COLUMN, Kind.SERIES, Kind.UNKNOWN) if kind in kinds), Kind.SCALAR)


def check_lengths(left: Value, right: Value) -> None:
    sizes = {len(each.literal) for each in (left, right) if isinstance(each.literal, list)}
    ranges = (re.fullmatch(r"list\(range\((\d+), (\d+)\)\)", each.code) for each in (left, right))
    if widest(left, right) is not Kind.COLUMN:
        sizes |= {int(found[2]) - int(found[1]) for found in ranges if found}
    if len(sizes - {1}) > 1 or (sizes - {1} and widest(left, right) is Kind.COLUMN):
        raise Untranslatable("R would recycle the shorter vector")


def as_expr(value: Value) -> str:
    return value.code if value.kind is Kind.COLUMN else f"pl.lit({vectorised(value).code})"


def operand(value: Value) -> str:
    """For a Polars argument, which takes numbers as they are but would read text as a column's name."""
    is_plain = value.kind is Kind.SCALAR and (value.element in ("number", "logical") or value.code == "None")
    return value.code if is_plain else as_expr(value)


def polars_value(code: str, element: Element, scope: Scope, *inputs: Value) -> Value:
    """An expression, which is evaluated at once unless it is inside a verb."""
    kind = widest(*inputs)
    if kind is Kind.COLUMN or scope.mask:
        return Value(code, Kind.COLUMN, element)
    if kind is Kind.SERIES:
        return Value(f"pl.select({code}).to_series()", kind, element)
    return Value(f"pl.select({code}).item()", Kind.SCALAR, element)


def elementwise(value: Value, apply: Callable[[str], str], element: Element, scope: Scope) -> Value:
    """A method that Series and expressions share."""
    value = vectorised(value)
    if value.kind in SINGLE:
        return polars_value(apply(as_expr(value)), element, scope, value)
    return Value(apply(value.code), value.kind, element)


def series_code(value: Value, scope: Scope) -> str:
    """For work that depends on the values or their type, such as finding a factor's levels."""
    if value.kind is Kind.COLUMN:
        rows = scope.frame_in_mask()
        name = re.fullmatch(r"pl\.col\(([^()]*)\)", value.code)
        return f"{rows}[{name[1]}]" if name else f"{rows}.select({value.code}).to_series()"
    return f"pl.Series([{value.code}])" if value.kind is Kind.SCALAR else vectorised(value).code


def as_list(value: Value) -> str:
    value = unnamed(value)
    if value.kind is Kind.SERIES:
        return f"{value.code}.to_list()"
    if value.kind is Kind.SCALAR:
        return f"[{value.code}]"
    if value.kind is Kind.NULL and value.code != "None":  # a loop may have filled it by now
        return f"({value.code} or [])"
    if value.kind not in (Kind.VECTOR, Kind.LIST, Kind.UNKNOWN):
        raise Untranslatable(f"{value.kind.value} is used as a vector")
    return value.code


def as_scalar(value: Value) -> str:
    """Where one value is needed. `item` fails if there are more."""
    if value.kind is Kind.COLUMN:
        raise Untranslatable("a column is used where one value is needed")
    if isinstance(value.literal, list) and len(value.literal) != 1:
        raise Untranslatable("a vector is used where one value is needed")
    value = unnamed(value)
    is_vector = value.kind in (Kind.SERIES, Kind.VECTOR)
    return f"{vectorised(value).code}.item()" if is_vector else value.code


def checked_for_na(value: Value) -> Value:
    """A scalar for a condition, wrapped so that NA raises an error as in R."""
    code = as_scalar(value) if value.never_na else f"not_na({as_scalar(value)})"
    return Value(code, Kind.SCALAR, value.element, never_na=value.never_na)


def as_character(value: Value, scope: Scope) -> Value:
    """R's as.character()."""
    value = vectorised(value)
    if value.element == "text":
        return value
    if value.is_integer and value.kind not in SINGLE:
        code = f"{value.code}.cast(str)"
    elif value.is_integer and value.never_na:
        code = f"str({value.code})"
    else:
        code = f"as_text({value.code})"
        note_doubles(value, scope)
    return Value(code, value.kind, "text", never_na=value.never_na)


def as_count(value: Value) -> str:
    """A count, from which R drops any fraction."""
    return value.code if type(value.literal) is int else f"int({as_scalar(value)})"


def evaluate_once(value: Value, code: str, write: Callable[[str], str], scope: Scope) -> str:
    """For a rule that writes the code of a value twice, which must not draw random numbers twice."""
    name = scope.fresh_name("drawn")
    return f"(lambda {name}: {write(name)})({code})" if scope.may_use_rng(value) else write(code)


def size(value: Value) -> str:
    """R's length()."""
    if value.kind in (Kind.SCALAR, Kind.NULL):
        return f"len({as_list(value)})"
    if value.kind not in (Kind.FRAME, Kind.VECTOR, Kind.SERIES, Kind.LIST, Kind.DICT):
        raise Untranslatable(f"the length of {value.kind.value} has no translation")
    return f"{value.code}.width" if value.kind is Kind.FRAME else f"len({value.code})"


def mark_across_rows(scope: Scope) -> None:
    """So that a grouped verb computes it within each group."""
    if scope.mask:
        scope.mask.looks_across_rows = True
