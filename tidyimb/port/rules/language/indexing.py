"""`$`, `[` and `[[`, whose meaning depends on what is indexed."""

import re

import attrs

import tidyimb as ti
from tidyimb.port.arguments import RULES, Arguments, rule
from tidyimb.port.list_columns import column_value
from tidyimb.port.plain_vectors import ONE_COLUMN, is_named, unnamed
from tidyimb.port.r.tree import Node, RCall, RConstant, name_of
from tidyimb.port.rules.vectors.matrices import is_one_place, part_of_matrix
from tidyimb.port.rules.vectors.named import container
from tidyimb.port.runtime.vectors.matrices import Matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, column_code, commas, frame
from tidyimb.port.vectors import as_expr, as_scalar, mark_across_rows, series_code

_PREDICTIONS = "stored_predictions({}.collect_predictions()).drop('id')"
_FIT = Value("", Kind.OBJECT, detail=ti.WorkflowFit)
_SPLIT = Value("", Kind.OBJECT, detail=ti.Split)
_RESAMPLES = Value("", Kind.OBJECT, detail=ti.Resamples)


# In R these objects are tibbles, and courses reach into their columns.
PARTS: dict[tuple[object, str], Value] = {
    (ti.Resamples, "splits"): Value("{}.splits", Kind.LIST, detail=_SPLIT),
    (ti.Resamples, "id"): Value("{}.ids['id']", Kind.SERIES, "text"),
    (ti.NestedResamples, "splits"): Value("{}.outer.splits", Kind.LIST, detail=_SPLIT),
    (ti.NestedResamples, "id"): Value("{}.outer.ids['id']", Kind.SERIES, "text"),
    (ti.NestedResamples, "inner_resamples"): Value("{}.inner_resamples", Kind.LIST, detail=_RESAMPLES),
    (ti.LastFit, ".workflow"): Value("[{}.extract_workflow()]", Kind.LIST, detail=_FIT),
    (ti.ModelFit, "fit"): Value("{}.extract_fit_engine()", Kind.OBJECT, detail=ti.EngineFit),
    (ti.LastFit, ".predictions"): Value(f"[{_PREDICTIONS}]", Kind.LIST, detail=frame("")),
    (ti.LastFit, ".metrics"): Value("[{}.collect_metrics()]", Kind.LIST, detail=frame("")),
}


def _element(owner: Value, index: Value) -> Value:
    if index.kind in (Kind.VECTOR, Kind.SERIES):
        index = Value(as_scalar(index), Kind.SCALAR, index.element)
    if owner.kind in (Kind.FRAME, Kind.UNKNOWN) and index.element == "text":
        return Value(f"{owner.code}[{index.code}]", Kind.SERIES)
    if owner.kind is Kind.OBJECT and (part := PARTS.get((owner.detail, str(index.literal)))):
        return attrs.evolve(part, code=part.code.format(owner.code), model=owner.model)
    if owner.detail is Matrix and index.element == "text":  # a table of tests is a frame in R
        return part_of_matrix(owner, [None, index], drop=True)
    if owner.kind is Kind.DICT and index.element == "text":
        return (owner.detail or Value("")).with_code(f"{owner.code}[{index.code}]")
    if owner.kind is Kind.FRAME and is_one_place(index) and index.element is None:
        return Value(f"columns_at({owner.code}, {index.code}).to_series()", Kind.SERIES)
    if owner.kind is Kind.DICT and is_one_place(index) and index.element is None:
        return (owner.detail or Value("")).with_code(f"[*items_at({owner.code}, {index.code}).values()][0]")
    if is_one_place(index) and index.element != "text" and owner.kind is not Kind.COLUMN:
        if not index.is_position:  # Python would count 0 and less from the end
            position: object = f"position_of({index.code})"
        else:
            position = index.literal - 1 if index.literal else f"{index.code} - 1"
        if owner.kind is Kind.DICT:
            return (owner.detail or Value("")).with_code(f"list({owner.code}.values())[{position}]")
        if owner.kind is Kind.SCALAR and position == 0:
            return owner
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
    name = name_of(args["name"])
    with scope.masked(None):
        owner = scope.value(args["x"])
    part = _element(owner, Value(repr(name), Kind.SCALAR, "text"))
    return column_value(part.code, name, scope) if owner.kind is Kind.FRAME else part


@rule("[[", "x i j")
def _double_bracket(args: Arguments, scope: Scope) -> Value:
    if "j" in args:
        column = _element(scope.data(args["x"]), scope.value(args["j"]))
        return _element(column, scope.value(args["i"]))
    return _element(container(args["x"], scope), scope.value(args["i"]))


@rule("pluck", ".x ...")
def _pluck(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args[".x"])
    for node in args.unnamed:
        value = _element(value, scope.value(node))
    return value


def split_indices(call: RCall, scope: Scope) -> tuple[list[Node | None], object]:
    """The indices of `x[i, j]`, with None for an empty one, and its `drop`."""
    options = {each.name: each.value for each in call.arguments if each.name}
    indices = [each.value for each in call.arguments[1:] if not each.name]
    if set(options) - {"drop", "value"} or not 1 <= len(indices) <= 2:
        raise Untranslatable("this form of `[` has no translation")
    return indices, scope.literal(options.get("drop"))


def index_value(node: Node | None, scope: Scope) -> Value:
    index = unnamed(scope.value(node))
    if index.kind is Kind.COLUMN:
        if index.element == "logical":  # what it keeps depends on the group
            mark_across_rows(scope)
        return Value(series_code(index, scope), Kind.SERIES, index.element)
    if index.kind not in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES, Kind.UNKNOWN):
        raise Untranslatable(f"{index.kind.value} is used as an index")
    return index


def _bracket(call: RCall, scope: Scope) -> Value:
    indices, drop = split_indices(call, scope)
    owner = container(call.arguments[0].value, scope)
    if owner.detail is Matrix:
        return part_of_matrix(
            owner, [index_value(each, scope) if each else None for each in indices], drop is not False
        )
    if owner.kind is Kind.COLUMN and indices in ([None, None], [None, RConstant(1)]):  # as scale() gives
        return owner
    if owner.kind is Kind.SERIES and indices[1:] and indices[1] in (None, RConstant(1)):  # as scale() gives
        return _part_of_vector(owner, index_value(indices[0], scope), scope) if indices[0] else owner
    if owner.kind is Kind.FRAME or indices[1:]:
        data = owner if owner.kind is Kind.FRAME else scope.data(call.arguments[0].value)
        return _part_of_frame(data, indices, drop, scope)
    if owner.kind is Kind.COLUMN:
        return _part_of_column(owner, scope.value(indices[0]), scope)
    return _part_of_vector(owner, index_value(indices[0], scope), scope)


def _part_of_column(owner: Value, index: Value, scope: Scope) -> Value:
    mark_across_rows(scope)
    if index.element == "logical":
        test = as_expr(index)  # where it is missing, R gives a missing value
        return owner.with_code(f"pl.when({test}).then({owner.code}).filter({test}.fill_null(True))")
    if index.is_position and index.kind in (Kind.SCALAR, Kind.COLUMN):
        position = index.literal - 1 if index.literal else f"{index.code} - 1"
        return Value(f"{owner.code}.get({position}, null_on_oob=True)", Kind.COLUMN, owner.element)
    code = series_code(index, scope) if index.kind is Kind.COLUMN else unnamed(index).code
    return Value(f"at({series_code(owner, scope)}, {code})", Kind.SERIES, owner.element)


def _part_of_vector(owner: Value, index: Value, scope: Scope) -> Value:
    is_single = index.kind is Kind.SCALAR and (index.is_position or index.element == "text")
    if is_single and (is_named(owner) or owner.kind in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES)):
        return _element(owner, index)
    if is_named(owner) and index.kind is Kind.SERIES and index.element not in ("logical", "number"):
        return Value(f"at({owner.code}, {index.code})", Kind.SERIES, owner.detail.element)  # a look-up table
    if owner.kind in (Kind.LIST, Kind.DICT):
        return owner.with_code(f"items_at({owner.code}, {index.code})")
    if owner.kind not in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES) or index.element == "text":
        raise Untranslatable(f"this part of {owner.kind.value} has no translation")
    return Value(f"at({series_code(owner, scope)}, {index.code})", Kind.SERIES, owner.element)


def _part_of_frame(data: Value, indices: list[Node | None], drop: object, scope: Scope) -> Value:
    """As for a tibble, which stays a frame even with one column."""
    code, is_one_column = data.code, False
    if indices[1:] and indices[0]:
        if (rows := index_value(indices[0], scope)).element == "text":
            raise Untranslatable("Polars' rows have no names")
        code = f"{code}.pipe(at, {rows.code})"
    if indices[-1]:
        columns = index_value(indices[-1], scope)
        is_one_column = is_one_place(columns) and drop is not False
        if columns.element == "text" and columns.literal is not None:
            names = columns.literal if columns.kind is Kind.VECTOR else [columns.literal]
            scope.columns.update(names)
            # Polars would read "*" and "^...$" as patterns.
            plain = (repr(name) if name[:1] not in "*^" else column_code(name) for name in names)
            code = f"{code}.select({commas(plain)})"
        else:
            code = f"{code}.pipe(columns_at, {columns.code})"
    part = Value(code, Kind.FRAME, groups=data.groups, detail=ONE_COLUMN if is_one_column else None)
    return unnamed(part) if drop else part


RULES["["] = _bracket  # it needs to see empty arguments, which matching drops
