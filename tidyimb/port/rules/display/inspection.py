"""Looking at a value: `class`, `summary`, `skim` and `str`, where the answer is only printed."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import vectorised

_DATA = (Kind.FRAME, Kind.SERIES, Kind.VECTOR)


@attrs.define
class Printed:
    node: Node | None = None  # the expression whose value the statement prints


def _is_printed(call: RCall, scope: Scope) -> bool:
    return call is scope.state(Printed).node


def _prints_data(call: RCall, scope: Scope) -> bool:
    return _is_printed(call, scope) and bool(call.operands) and scope.value(call.operands[0]).kind in _DATA


@rule("class", "x", when=_is_printed)
def _class(args: Arguments, scope: Scope) -> Value:
    if (value := scope.value(args["x"])).kind in (*_DATA, Kind.SCALAR):
        return Value(f"class_name({value.code})", Kind.SCALAR, "text")
    scope.shows_less("class() gives the name of the Python class.")
    return Value(f"type({value.code}).__name__", Kind.SCALAR, "text")


@rule("summary skim skim_without_charts", "object ...", when=_prints_data)
def _summary(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["object"])
    if args.dots and args.function != "summary":
        raise Untranslatable(f"{args.function}() is translated for all of the columns. Select them first")
    if value.groups and args.function != "summary":
        raise Untranslatable(f"{args.function}() is not translated for a grouped frame")
    code = value.code if value.kind is Kind.FRAME else vectorised(value).code
    return Value(f"column_summary({code})", Kind.TABLE)


@rule("str glimpse", "object ...", when=_is_printed)
def _structure(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["object"])
    return Value(f"{value.code}.glimpse()", Kind.NOTHING) if value.kind is Kind.FRAME else value
