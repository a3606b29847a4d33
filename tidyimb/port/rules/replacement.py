"""Assignments to a part of something. R copies on change, so each becomes a new value for the whole."""

import attrs

from tidyimb.port.r.tree import Node, RCall, RConstant, RName, call_name, name_of
from tidyimb.port.rules.factors import FACTORS, element_type
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame
from tidyimb.port.vectors import as_list, as_scalar, operand, vectorised


def translate_replacement(target: Node, source: Node, scope: Scope) -> tuple[str, Value]:
    match call_name(target), target.operands if isinstance(target, RCall) else []:
        case "$", [RName(name) as whole, part] if scope.value(whole).kind in (Kind.FRAME, Kind.UNKNOWN):
            return name, _with_column(scope.value(whole), str(name_of(part)), source, scope)
        case "names" | "colnames", [RName(name) as whole]:
            data, names = scope.data(whole), as_list(scope.value(source))
            if data.groups:
                raise Untranslatable("a grouped frame is given new names")
            return name, frame(f"{data.code}.rename(dict(zip({data.code}.columns, {names}, strict=True)))")
        case "[" | "[[", [RName(name) as whole, part] if (
            isinstance(target, RCall) and len(target.arguments) == 2
        ):
            return name, _with_item(scope.value(whole), scope.value(part), scope.value(source))
    raise Untranslatable("this kind of assignment has no translation")


def _with_column(data: Value, column: str, source: Node, scope: Scope) -> Value:
    if source == RConstant(None):
        return frame(f"{data.code}.drop({column!r}, strict=False)", data.groups)
    value = vectorised(scope.value(source))
    scope.note_column(column, element_type(source, value))
    (scope.factors.add if call_name(source) in FACTORS else scope.factors.discard)(column)
    code = (
        value.code
        if value.kind is Kind.SERIES
        else f"pl.lit({operand(value)})".replace("pl.lit(pl.lit", "(pl.lit")
    )
    return frame(f"{data.code}.with_columns({code}.alias({column!r}))", data.groups)


def _with_item(whole: Value, index: Value, value: Value) -> Value:
    if index.kind is Kind.SCALAR and index.is_position and whole.kind in (Kind.VECTOR, Kind.LIST):
        item = as_scalar(value) if whole.kind is Kind.VECTOR else value.code
        before = f"[*{whole.code}, *[None] * {index.code}][:{index.code} - 1]"  # R fills a gap
        code = f"[*{before}, {item}, *{whole.code}[{index.code}:]]"
        return attrs.evolve(
            whole.widen(), code=code, detail=value.widen() if whole.kind is Kind.LIST else None
        )
    raise Untranslatable(f"assigning to this part of {whole.kind.value} has no translation")
