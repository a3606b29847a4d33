"""Assignments to a part of something. R copies on change, so each becomes a new value for the whole."""

import attrs

from tidyimb.port.r.tree import Call, Constant, Name, Node, called, word
from tidyimb.port.rules.factors import FACTORS, held_by
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame
from tidyimb.port.vectors import as_list, computable, operand, single


def replaced(target: Node, source: Node, scope: Scope) -> tuple[str, Value]:
    match called(target), target.operands if isinstance(target, Call) else []:
        case "$", [Name(name) as whole, part] if scope.value(whole).kind in (Kind.FRAME, Kind.UNKNOWN):
            return name, _with_column(scope.value(whole), str(word(part)), source, scope)
        case "names" | "colnames", [Name(name) as whole]:
            data, names = scope.data(whole), as_list(scope.value(source))
            if data.groups:
                raise Untranslatable("a grouped frame is given new names")
            return name, frame(f"{data.code}.rename(dict(zip({data.code}.columns, {names}, strict=True)))")
        case "[" | "[[", [Name(name) as whole, part] if (
            isinstance(target, Call) and len(target.arguments) == 2
        ):
            return name, _with_item(scope.value(whole), scope.value(part), scope.value(source))
    raise Untranslatable("this kind of assignment has no translation")


def _with_column(data: Value, column: str, source: Node, scope: Scope) -> Value:
    if source == Constant(None):
        return frame(f"{data.code}.drop({column!r}, strict=False)", data.groups)
    value = computable(scope.value(source))
    scope.note_column(column, held_by(source, value))
    (scope.factors.add if called(source) in FACTORS else scope.factors.discard)(column)
    code = (
        value.code
        if value.kind is Kind.SERIES
        else f"pl.lit({operand(value)})".replace("pl.lit(pl.lit", "(pl.lit")
    )
    return frame(f"{data.code}.with_columns({code}.alias({column!r}))", data.groups)


def _with_item(whole: Value, index: Value, value: Value) -> Value:
    if index.kind is Kind.SCALAR and index.is_position and whole.kind in (Kind.VECTOR, Kind.LIST):
        item = single(value) if whole.kind is Kind.VECTOR else value.code
        before = f"[*{whole.code}, *[None] * {index.code}][:{index.code} - 1]"  # R fills a gap
        code = f"[*{before}, {item}, *{whole.code}[{index.code}:]]"
        return attrs.evolve(
            whole.changeable(), code=code, detail=value.changeable() if whole.kind is Kind.LIST else None
        )
    raise Untranslatable(f"assigning to this part of {whole.kind.value} has no translation")
