"""ggplot2's `aes`."""

import re

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.marks import Marks, leave_out
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RName,
    call_name,
    deparse,
    make_call,
    name_of,
    operands,
    walk,
)
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.values import Kind, Untranslatable, Value, column_code, commas, keywords

RENAMED = {"lty": "linetype", "linewidth": "size", "lwd": "size", "cex": "size", "pch": "shape"}
RENAMED |= {"col": "color", "colour": "color"}
_COSMETIC = ("color", "fill", "size", "shape", "alpha", "linetype", "text")
_STATISTIC = re.compile(r"\.\.(\w+)\.\.")


@rule("aes", "x y ...")
def _aes(args: Arguments, scope: Scope) -> Value:
    codes = {}
    for name, node in [*sorted(args.named.items()), *args.items]:
        if name is None or node == RConstant(None):
            continue
        aesthetic = RENAMED.get(name, name)
        try:
            codes[aesthetic] = _mapped(node, scope)
        except Untranslatable as error:
            if aesthetic not in _COSMETIC:
                raise
            leave_out(f"the aesthetic `{name}`, since {error}", scope, node)
    leading = [codes.pop(axis) for axis in ("xy" if "y" in codes else "x") if "x" in args and axis in codes]
    return Value(f"aes({commas(leading, keywords(codes))})", Kind.LAYER)


@rule("aes_string", "x y ...")
def _aes_string(args: Arguments, scope: Scope) -> Value:
    """Its strings are taken as column names."""
    pairs = [*args.named.items(), *args.items]
    columns = (Argument(make_call("[[", RName(".data"), node), name) for name, node in pairs)
    return scope.value(RCall(RName("aes"), tuple(columns)))


def _mapped(node: Node, scope: Scope) -> str:
    """plotnine evaluates text as Python, so it is given only names and constants, and the rest is computed."""
    if isinstance(node, RConstant):
        return repr(repr(node.value))
    if any(call_name(each) in ("after_stat", "stat") or _statistic(each) for each in walk(node)):
        return f"after_stat({_of_statistics(node)!r})"
    match operands(node, "[[", "$"):
        case [RName(".data"), name]:
            text = repr(name_of(name)) if call_name(node) == "$" else scope.code(name)
            return f"computed({text}, pl.col({text}))"
    if isinstance(node, RName):
        is_variable = scope.variables.get(node.name, Value("", Kind.NULL)).kind in (
            Kind.SCALAR,
            Kind.VECTOR,
            Kind.SERIES,
        )
        if is_variable and not (node.name in scope.columns and scope.python_name(node.name) == node.name):
            return f"computed({node.name!r}, {scope.variables[node.name].code})"
        is_plain = re.fullmatch(r"[\w.]+", node.name)
        return repr(node.name) if is_plain else f"computed({node.name!r}, {column_code(node.name)})"
    return f"computed({deparse(node)!r}, {_computation(node, scope)})"


def _computation(node: Node, scope: Scope) -> str:
    known, columns = len(scope.undefined), set(scope.columns)
    try:
        with scope.masked(mask := DataMask()):
            value = scope.state(Marks).available(scope.value(node), node, scope)
        if scope.undefined[known:]:
            raise Untranslatable(f"`{scope.undefined[-1]}` is not made in this file")
    finally:
        del scope.undefined[known:]
        scope.columns &= columns  # a plot must not change how later verbs are read
    if value.kind not in (Kind.COLUMN, Kind.SERIES, Kind.VECTOR, Kind.SCALAR, Kind.UNKNOWN):
        raise Untranslatable(f"an aesthetic is {value.kind.value}")
    return f"lambda {scope.frame_name}: {value.code}" if mask.uses_frame or mask.uses_names else value.code


def _statistic(node: Node) -> str | None:
    found = _STATISTIC.fullmatch(node.name) if isinstance(node, RName) else None
    return found[1] if found else None


def _of_statistics(node: Node) -> str:
    """Arithmetic on what a layer computes, such as count / sum(count), which reads the same in Python."""
    match node:
        case RName(name) if (_statistic(node) or name).isidentifier():
            return _statistic(node) or name
        case RConstant(int() | float()):
            return deparse(node)
    parts = [_of_statistics(each) for each in node.operands] if isinstance(node, RCall) else []
    match call_name(node), parts:
        case "after_stat" | "stat", [inner]:
            return inner
        case "(" | "sum" | "max" as function, [inner]:
            return f"{function.strip('(')}({inner})"
        case "+" | "-" | "*" | "/" as operator, [left, right]:
            return f"{left} {operator} {right}"
    raise Untranslatable(f"`{deparse(node)[:60]}` is computed from a layer's statistics")


def _is_reordering(call: RCall, scope: Scope) -> bool:
    return scope.mask is not None and len(call.arguments) == 2


@rule("reorder", "x X", when=_is_reordering)
def _reorder(args: Arguments, scope: Scope) -> Value:
    """The levels are in the order of each one's mean."""
    rows = scope.frame_in_mask()
    values, by = (scope.value(args[name]) for name in ("x", "X"))
    if {values.kind, by.kind} != {Kind.COLUMN}:
        raise Untranslatable("reorder() is translated for the columns of a frame")
    means = f"{rows}.select({by.code}.mean().over({values.code})).to_series()"
    return Value(f"fct_reorder({rows}.select({values.code}).to_series(), {means}, False)", Kind.SERIES)
