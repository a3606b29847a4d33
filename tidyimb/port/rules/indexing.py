"""`$`, `[` and `[[`, whose meaning depends on what is indexed."""

import re

import tidyimb as ti
from tidyimb.port.arguments import RULES, Arguments, rule
from tidyimb.port.r.tree import Node, RCall, name_of
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import names_code
from tidyimb.port.values import Kind, Untranslatable, Value, frame
from tidyimb.port.vectors import as_expr, mark_across_rows, series_code

_FIT = Value("", Kind.OBJECT, detail=ti.WorkflowFit)
_SPLIT = Value("", Kind.OBJECT, detail=ti.Split)
_RESAMPLES = Value("", Kind.OBJECT, detail=ti.Resamples)
# In R these objects are tibbles, and courses reach into their columns.
_PARTS: dict[tuple[object, str], Value] = {
    (ti.Resamples, "splits"): Value("{}.splits", Kind.LIST, detail=_SPLIT),
    (ti.Resamples, "id"): Value("{}.ids['id']", Kind.SERIES, "text"),
    (ti.NestedResamples, "splits"): Value("{}.outer.splits", Kind.LIST, detail=_SPLIT),
    (ti.NestedResamples, "id"): Value("{}.outer.ids['id']", Kind.SERIES, "text"),
    (ti.NestedResamples, "inner_resamples"): Value("{}.inner_resamples", Kind.LIST, detail=_RESAMPLES),
    (ti.LastFit, ".workflow"): Value("[{}.extract_workflow()]", Kind.LIST, detail=_FIT),
    (ti.ModelFit, "fit"): Value("{}.extract_fit_engine()", Kind.OBJECT, detail=ti.EngineFit),
    (ti.LastFit, ".predictions"): Value("[{}.collect_predictions()]", Kind.LIST, detail=frame("")),
    (ti.LastFit, ".metrics"): Value("[{}.collect_metrics()]", Kind.LIST, detail=frame("")),
}


def _element(owner: Value, index: Value) -> Value:
    if owner.kind in (Kind.FRAME, Kind.UNKNOWN) and index.element == "text":
        return Value(f"{owner.code}[{index.code}]", Kind.SERIES)
    if owner.kind is Kind.OBJECT and (part := _PARTS.get((owner.detail, str(index.literal)))):
        return part.with_code(part.code.format(owner.code))
    if owner.kind is Kind.DICT and index.element == "text":
        return (owner.detail or Value("")).with_code(f"{owner.code}[{index.code}]")
    if index.kind is Kind.SCALAR and index.is_position:
        position = index.literal - 1 if index.literal else f"{index.code} - 1"
        if owner.detail and position == 0 and (only := re.fullmatch(r"\[(\w+\.\w+\(\))\]", owner.code)):
            return Value(only[1], owner.detail.kind, detail=owner.detail.detail)
        if owner.kind is Kind.FRAME:
            return Value(f"{owner.code}.to_series({position})", Kind.SERIES)
        if owner.kind is Kind.LIST:
            return (owner.detail or Value("")).with_code(f"{owner.code}[{position}]")
        if owner.kind in (Kind.VECTOR, Kind.SERIES):
            return Value(f"{owner.code}[{position}]", Kind.SCALAR, owner.element)
    raise Untranslatable(f"this part of {owner.kind.value} has no translation")


@rule("$", "x name")
def _dollar(args: Arguments, scope: Scope) -> Value:
    with scope.masked(None):
        return _element(scope.value(args["x"]), Value(repr(name_of(args["name"])), Kind.SCALAR, "text"))


@rule("[[", "x i")
def _double_bracket(args: Arguments, scope: Scope) -> Value:
    return _element(scope.value(args["x"]), scope.value(args["i"]))


@rule("pluck", ".x ...")
def _pluck(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args[".x"])
    for node in args.unnamed:
        value = _element(value, scope.value(node))
    return value


def _bracket(call: RCall, scope: Scope) -> Value:
    if any(each.name for each in call.arguments) or not 2 <= len(call.arguments) <= 3:
        raise Untranslatable("this form of `[` has no translation")
    owner, indices = scope.value(call.arguments[0].value), [each.value for each in call.arguments[1:]]
    if owner.kind is Kind.FRAME or indices[1:]:
        rows = indices[0] if indices[1:] else None
        return _part_of_frame(scope.data(call.arguments[0].value), rows, indices[-1], scope)
    index = scope.value(indices[0])
    if owner.kind is Kind.COLUMN and index.element == "logical":
        mark_across_rows(scope)
        test = as_expr(index)  # where it is missing, R gives a missing value
        return owner.with_code(f"pl.when({test}).then({owner.code}).filter({test}.fill_null(True))")
    if owner.kind not in (Kind.VECTOR, Kind.SERIES) or index.element == "text" or index.kind is Kind.COLUMN:
        raise Untranslatable(f"this part of {owner.kind.value} has no translation")
    if index.kind is Kind.SCALAR and index.is_position:
        return _element(owner, index)
    return Value(f"at({series_code(owner, scope)}, {index.code})", Kind.SERIES, owner.element)


def _part_of_frame(data: Value, rows: Node | None, columns: Node | None, scope: Scope) -> Value:
    """As for a tibble, which stays a frame even with one column."""
    if rows:
        data = frame(f"{data.code}.pipe(at, {scope.code(rows)})", data.groups)
    if not columns:
        return data
    if name_of(columns) and scope.value(columns).element != "text":
        raise Untranslatable("columns are chosen by a variable that is not text")
    with scope.masked(mask := DataMask()):
        return frame(scope.verb(data, f".select({names_code([columns], scope)})", mask), data.groups)


RULES["["] = _bracket  # it needs to see empty arguments, which matching drops
