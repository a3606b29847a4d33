"""From an R expression to a Python one: names here, and calls through the rules."""

from string import ascii_lowercase, ascii_uppercase

import attrs

from tidyimb.port import rules, tidymodels  # noqa: F401  # importing the rules registers them
from tidyimb.port.arguments import CONDITIONAL_RULES, RULES
from tidyimb.port.differences import note_function
from tidyimb.port.list_columns import VECTOR_KINDS, column_value, item_of
from tidyimb.port.r.pipes import PIPED
from tidyimb.port.r.tree import Node, RCall, RConstant, RFunction, RName
from tidyimb.port.rules.data.datasets import package_data
from tidyimb.port.rules.display import ggplot
from tidyimb.port.runtime.vectors.dates import MONTHS
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, column_code, constant, frame
from tidyimb.port.vectors import vectorised


def _texts(items: list[str]) -> Value:
    return Value(repr(items), Kind.VECTOR, "text", never_na=True)


_MISSING = Value("None", Kind.SCALAR)
_BUILT_IN = {
    "T": constant(True),
    "F": constant(False),
    "pi": Value("math.pi", Kind.SCALAR, "number", never_na=True),
    "letters": _texts(list(ascii_lowercase)),
    "LETTERS": _texts(list(ascii_uppercase)),
    "month.name": _texts(MONTHS),
    "month.abb": _texts([name[:3] for name in MONTHS]),
    "NA": _MISSING,
    "NA_real_": _MISSING,
    "NA_integer_": _MISSING,
    "NA_character_": _MISSING,
}
_DATA = (Kind.SCALAR, Kind.VECTOR, Kind.SERIES, Kind.UNKNOWN)


def translate(node: Node, scope: Scope) -> Value:
    match node:
        case RConstant(value):
            return attrs.evolve(constant(value), is_integer=node.is_integer)
        case RName(name):
            return _masked_name(name, scope) or package_data(node, scope) or _variable(name, scope)
        case RFunction():
            raise Untranslatable("a function without a name is translated only in across() and map()")
    outer, scope.line = scope.line, node.function.span.line or scope.line
    try:
        return _call(node, scope)
    finally:
        scope.line = outer


def _masked_name(name: str, scope: Scope) -> Value | None:
    if scope.mask is None or name == PIPED:
        return None
    if name in scope.mask.bound:
        return scope.mask.bound[name]
    if (name in _BUILT_IN and name not in scope.columns) or name in (".", "..."):
        return None
    variable = scope.variables.get(name)
    if variable and variable.kind in _DATA and not item_of(name, scope):
        if name not in scope.columns:
            if name != ".x":
                scope.mask.variables.add(name)
                scope.differs(f"`{name}` is read as the variable. R would prefer a column of that name.")
            return None
        if scope.mask.has_frame and variable.kind is not Kind.UNKNOWN:
            scope.mask.uses_names = True
            return Value(f"column_or({scope.frame_name}, {name!r}, {vectorised(variable).code})", Kind.COLUMN)
    scope.columns.add(name)
    if (item := item_of(name, scope)) and item.kind not in VECTOR_KINDS:
        return column_value(f"{scope.frame_in_mask()}[{name!r}]", name, scope)
    return Value(column_code(name), Kind.COLUMN, detail=item)  # unnest() may have made it a plain column


def _variable(name: str, scope: Scope) -> Value:
    if name in scope.variables:
        if scope.variables[name].kind is Kind.FUNCTION:
            raise Untranslatable(f"the function `{name}` is used as a value")
        return scope.variables[name]
    if found := _BUILT_IN.get(name) or tidymodels.metric_named(name):
        if name == "f_meas":
            note_function(name, scope)
        return found
    if name == "." and (mask := scope.verb_mask) and mask.has_frame and not mask.is_changed:
        mask.uses_frame = True
        return frame(scope.frame_name)
    if name in (".", "_", "...") or (name in RULES and name not in ("data", "df")):
        raise Untranslatable(f"`{name}` is used as a value")
    scope.undefined.append(name)
    return Value(scope.python_name(name))


def _call(call: RCall, scope: Scope) -> Value:
    if not call.name:
        if (function := scope.value(call.function)).kind is Kind.METRIC:
            return tidymodels.metric_call(function, call, scope)
        raise Untranslatable("it calls a function that is computed")
    own = scope.variables.get(call.name)  # R skips a variable that is not a function
    if own and own.kind is Kind.METRIC:
        return tidymodels.metric_call(own, call, scope)
    if own and own.kind is Kind.FUNCTION:
        if own.detail is None:
            raise Untranslatable(f"the function `{call.name}` was not translated")
        result: Value = own.detail.call(call, scope)
        return result
    for applies, translation in CONDITIONAL_RULES.get(call.name, []):
        if applies(call, scope):
            return translation(call, scope)
    if call.name in RULES:
        return RULES[call.name](call, scope)
    if tidymodels.has(call.name):
        return tidymodels.translate_call(call, scope)
    if ggplot.is_in_plotnine(call.name):
        return ggplot.translate_layer(call, scope)
    shown = f"{call.name}()" if call.name[0].isalpha() else f"`{call.name}`"
    raise Untranslatable(f"{shown} has no translation")
