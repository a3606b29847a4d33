"""Comparisons. Python's operators serve where both sides have one type, and the runtime's functions elsewhere."""

import re

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, name_of, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value
from tidyimb.port.vectors import (
    SINGLE,
    as_expr,
    as_list,
    check_lengths,
    checked_for_na,
    mark_across_rows,
    vectorised,
    widest,
)

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# Text that may equal a number, a date or a logical value.
_COERCIBLE_TEXT = re.compile(r"-?(\d[\d.e+: -]*|Inf)|TRUE|FALSE")


def _column_name(value: Value, node: Node) -> str:
    is_column = value.kind is Kind.COLUMN or operands(node, "$")
    return (name_of([node, *operands(node, "$")][-1]) or "") if is_column else ""


def _known_types(value: Value, node: Node, scope: Scope) -> set[Element]:
    """The types that the script shows a value to have. None stands for any other."""
    name = _column_name(value, node)
    if value.element or name.startswith(".pred"):
        return {value.element or ("text" if name == ".pred_class" else "number")}
    if scope.mask and name in scope.mask.bound:  # across() may meet columns of any type
        return {"number", "text"}
    held = scope.elements.get(name, {None}).copy()
    if scope.converts_unnamed:
        held.add("text")
    if scope.reads_files:  # a file may have another column of this name
        held.add(None)
    return held


def _shared_type(sides: list[tuple[Value, Node]], scope: Scope) -> Element:
    """The type of both sides. One that the script does not show is taken to be the other's, with a note."""
    held = set[Element]().union(*(_known_types(value, node, scope) for value, node in sides))
    if len(known := held - {None}) != 1:
        return None
    [element] = known
    if None in held:
        literals = [value.literal for value, _ in sides if value.literal is not None]
        words = [each for found in literals for each in (found if isinstance(found, list) else [found])]
        if element != "number" and not (words and all(map(_is_only_text, words))):
            return None
        scope.differs(
            "what is compared with a number is taken to be one, and likewise for text (Ported code)."
        )
    return element


def _is_only_text(literal: object) -> bool:
    return isinstance(literal, str) and not _COERCIBLE_TEXT.fullmatch(literal)


def _recycled(values: list[Value], scope: Scope) -> list[Value]:
    """Scripts write `x == c("a", "b")` for `%in%`. R then repeats the vector down the rows, and so must the port."""
    column, vector = values
    items = vector.literal
    if column.kind is not Kind.COLUMN or not isinstance(items, list) or len(items) < 2:
        return values
    mark_across_rows(scope)
    scope.differs(
        "a column is compared with a vector that is repeated down the rows, as in R. Was %in% meant?"
    )
    code = f"{as_expr(vector)}.gather(pl.row_index() % {len(items)})"
    return [column, Value(code, Kind.COLUMN, vector.element)]


def comparison(sign: str, nodes: list[Node], scope: Scope, is_condition: bool = False) -> Value:
    """In the condition of an `if`, a missing value is an error."""
    left, right = values = _recycled([scope.value(node) for node in nodes], scope)
    check_lengths(left, right)
    is_ordering, kind = sign not in ("==", "!="), widest(left, right)
    sides = list(zip(values, nodes, strict=True))
    codes, never_na = [vectorised(value).code for value in values], left.never_na and right.never_na
    names = [_column_name(*side) for side in sides]
    # Another frame may have numbers by a factor's name.
    if is_ordering and any(
        name in scope.factors and "number" not in scope.elements.get(name, ()) for name in names
    ):
        raise Untranslatable("a factor's levels have no order for it to compare")
    is_plain = kind is Kind.COLUMN or all(each.never_na or each.kind not in SINGLE for each in values)
    if is_condition and kind is Kind.SCALAR and (is_ordering or left.element == right.element):
        is_plain = True
    element = _shared_type(sides, scope) if is_plain else None
    if element is None or (is_ordering and element != "number"):
        answer = Value(f"compare({codes[0]}, {sign!r}, {codes[1]})", kind, "logical", never_na=never_na)
        return checked_for_na(answer) if is_condition else answer
    if element == "text" and all(each.kind in (Kind.COLUMN, Kind.SERIES) for each in values):
        codes = [f"{code}.cast(str)" for code in codes]  # two factors may order their levels differently
    if kind is Kind.SCALAR and not is_ordering:  # None has no order, but it is unequal to all else
        codes = [checked_for_na(value).code for value in values]
    answer = Value(f"({codes[0]} {sign} {codes[1]})", kind, "logical", never_na=never_na)
    return checked_for_na(answer) if is_condition and kind is not Kind.SCALAR else answer


@rule(" ".join(COMPARISONS), "e1 e2")
def _comparison(args: Arguments, scope: Scope) -> Value:
    return comparison(args.function, [args["e1"], args["e2"]], scope)


@rule("%in%", "x table")
def _within(args: Arguments, scope: Scope) -> Value:
    value, others = vectorised(scope.value(args["x"])), scope.value(args["table"])
    table, kind = as_list(others), Kind.SCALAR if value.kind in SINGLE else value.kind
    if value.kind in SINGLE:
        is_plain = value.element and value.element == others.element
        code = f"({value.code} in {table})" if is_plain else ""
    elif (element := _shared_type([(value, args["x"]), (others, args["table"])], scope)) == "text":
        # As text, since a factor need not have these levels.
        code = f"{value.code}.cast(str).is_in({table}, nulls_equal=True)"
    elif element == "number" and isinstance(others.literal, list):  # Polars wants one type on both sides
        numbers = [each if each is None else float(each) for each in others.literal]
        code = f"{value.code}.cast(float).is_in({numbers}, nulls_equal=True)"
    else:
        code = ""
    return Value(code or f"is_in({value.code}, {table})", kind, "logical", never_na=True)
