"""Assignments to a part of something. R copies on change, so each becomes a new value for the whole."""

from tidyimb.port.arguments import CONDITIONAL_RULES, RULES, Arguments, rule
from tidyimb.port.plain_vectors import is_named, unnamed
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RName,
    call_name,
    make_call,
    name_of,
    operands,
    walk,
)
from tidyimb.port.rules.language.indexing import index_value, split_indices
from tidyimb.port.rules.vectors.factors import FACTORS, element_type
from tidyimb.port.rules.vectors.matrices import is_one_place
from tidyimb.port.runtime.vectors.matrices import Matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, constant, frame
from tidyimb.port.vectors import as_list, as_scalar, operand, series_code, vectorised


def translate_replacement(target: Node, source: Node, scope: Scope) -> tuple[str, Value]:
    """As in R, `f(x, i) <- v` is ``x <- `f<-`(x, i, value = v)``, so a rule named `f<-` translates it."""
    target = _as_cells(target, scope)
    while isinstance(target, RCall) and target.operands:
        if (setter := f"{target.name}<-") not in RULES and setter not in CONDITIONAL_RULES:
            raise Untranslatable("this kind of assignment has no translation")
        source = RCall(RName(setter), (*target.arguments, Argument(source, "value")))
        target = target.operands[0]
    if (name := name_of(target)) is None:
        raise Untranslatable("this kind of assignment has no translation")
    return name, scope.value(source)


def _as_cells(target: Node, scope: Scope) -> Node:
    """`df$x[rows]` as `df[rows, "x"]`, which also serves if the column is new."""
    if isinstance(target, RCall) and len(target.arguments) == len(operands(target, "[")) == 2:
        match operands(target.operands[0], "$"):
            case [RName(name) as whole, column] if scope.variables.get(name, Value("")).kind is Kind.FRAME:
                return make_call("[", whole, target.operands[1], RConstant(name_of(column)))
    return target


@rule("$<-", "x name value")
def _assign_by_name(args: Arguments, scope: Scope) -> Value:
    return _with_element(scope.value(args["x"]), constant(str(name_of(args["name"]))), args["value"], scope)


@rule("[[<-", "x i value")
def _assign_element(args: Arguments, scope: Scope) -> Value:
    return _with_element(scope.value(args["x"]), index_value(args["i"], scope), args["value"], scope)


def _with_element(whole: Value, index: Value, source: Node, scope: Scope) -> Value:
    if whole.kind in (Kind.FRAME, Kind.UNKNOWN) and isinstance(index.literal, str):
        return _with_column(whole, index.literal, source, scope)
    if whole.kind is Kind.FRAME:
        return _with_cells(whole, None, index, source, scope)
    if whole.kind in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES):
        return _with_values(whole, index, scope.value(source))
    if whole.kind not in (Kind.LIST, Kind.DICT, Kind.NULL):
        raise Untranslatable(f"assigning to a part of {whole.kind.value} has no translation")
    if (item := scope.value(source)).kind is Kind.NULL:
        raise Untranslatable("removing an item of a list has no translation")
    kind = Kind.DICT if whole.kind is Kind.DICT or index.element == "text" else Kind.LIST
    is_like = whole.detail is None or whole.detail.same_kind(item)
    detail = item.widen().merge(whole.detail or item) if is_like else Value("")
    return Value(f"with_item({whole.code}, {as_scalar(index)}, {item.code})", kind, detail=detail)


def _with_column(data: Value, column: str, source: Node, scope: Scope) -> Value:
    if source == RConstant(None):
        return frame(f"{data.code}.drop({column!r}, strict=False)", data.groups)
    value = vectorised(unnamed(scope.value(source)))
    stays_factor = call_name(source).endswith("<-") and column in scope.factors  # only a part changes
    if not stays_factor:
        scope.note_column(column, element_type(source, value))
        (scope.factors.add if call_name(source) in FACTORS else scope.factors.discard)(column)
    code = (
        value.code
        if value.kind is Kind.SERIES
        else f"pl.lit({operand(value)})".replace("pl.lit(pl.lit", "(pl.lit")
    )
    return frame(f"{data.code}.with_columns({code}.alias({column!r}))", data.groups)


def _assign_part(call: RCall, scope: Scope) -> Value:
    nodes, _ = split_indices(call, scope)
    whole, source = scope.value(call.arguments[0].value), call.operands[-1]
    if whole.kind is Kind.FRAME and len(nodes) == 1 and call_name(nodes[0]) == "is.na":
        return _with_cells(whole, scope.value(nodes[0]), None, source, scope)
    if whole.kind is Kind.FRAME and not nodes[1:] and operands(nodes[0], "==")[:1] == call.operands[:1]:
        return _with_cells(
            whole, _equal_cells(whole, operands(nodes[0], "==")[1], scope), None, source, scope
        )
    indices = [index_value(node, scope) if node else None for node in nodes]
    if whole.kind is Kind.FRAME:
        return _with_cells(whole, indices[0] if indices[1:] else None, indices[-1], source, scope)
    if whole.detail is Matrix and indices[1:]:
        codes = commas(index.code if index else "..." for index in indices)
        return whole.with_code(f"{whole.code}.with_cells({codes}, {scope.code(source)})")
    if indices[1:] or indices[0] is None:
        raise Untranslatable(f"assigning to this part of {whole.kind.value} has no translation")
    value = scope.value(source)
    if whole.kind is Kind.LIST and is_one_place(indices[0]) and value.kind is Kind.SCALAR:
        return _with_element(whole, indices[0], source, scope)
    return _with_values(whole, indices[0], value)


def _equal_cells(data: Value, node: Node, scope: Scope) -> Value:
    value, column = as_scalar(scope.value(node)), scope.fresh_name("column", "values")
    test = f"compare({column}, '==', {value}).fill_null(False).alias({column}.name)"
    return frame(f"pl.DataFrame([{test} for {column} in {data.code}])")


RULES["[<-"] = _assign_part  # it needs to see empty arguments, which matching drops


@rule("replace", "x list values")
def _replace(args: Arguments, scope: Scope) -> Value:
    whole, index, value = (scope.value(args[name]) for name in ("x", "list", "values"))
    if whole.kind is not Kind.COLUMN:
        return scope.value(
            RCall(
                RName("[<-"), (Argument(args["x"]), Argument(args["list"]), Argument(args["values"], "value"))
            )
        )
    codes = [
        series_code(each, scope) if each.kind is Kind.COLUMN else each.code for each in (whole, index, value)
    ]
    return Value(f"with_values({commas(codes)})", Kind.SERIES)


def _with_values(whole: Value, index: Value, value: Value) -> Value:
    if whole.kind not in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES, Kind.NULL) and not is_named(whole):
        raise Untranslatable(f"assigning to this part of {whole.kind.value} has no translation")
    value = unnamed(value)
    vectorised(value)  # refuses anything but a vector
    old = whole.detail.element if is_named(whole) else whole.element
    is_like = value.code == "None" or old == value.element
    element = old if is_like else "text" if "text" in (old, value.element) and old else None
    if is_named(whole) or index.element == "text":
        code = whole.code if is_named(whole) else f"set_names({as_list(whole)}, [])"
        item = Value("", Kind.SCALAR, element)
        return Value(f"with_values({code}, {index.code}, {value.code})", Kind.DICT, detail=item)
    if whole.kind is Kind.SERIES:
        return Value(f"with_values({whole.code}, {index.code}, {value.code})", Kind.SERIES, element)
    if index.kind is Kind.SCALAR and index.is_position and (is_like or None in (old, value.element)):
        code = (
            f"with_item({as_list(whole) if whole.code != 'None' else '[]'}, {index.code}, {as_scalar(value)})"
        )
        return Value(code, Kind.VECTOR, old or value.element)
    return Value(f"with_values({as_list(whole)}, {index.code}, {value.code})", Kind.VECTOR, element)


def _with_cells(data: Value, rows: Value | None, columns: Value | None, source: Node, scope: Scope) -> Value:
    if rows is None and columns and isinstance(columns.literal, str):
        return _with_column(data, columns.literal, source, scope)
    value = scope.value(source)
    if value.kind in (Kind.NULL, Kind.OBJECT) or (rows and rows.element == "text"):
        raise Untranslatable("assigning to this part of a data frame has no translation")
    code = f"dict(enumerate({value.code}))" if value.kind is Kind.LIST else value.code
    if columns and isinstance(columns.literal, str):
        scope.note_column(columns.literal, "text" if columns.literal in scope.factors else value.element)
    else:
        scope.converts_unnamed |= value.element != "number"
    indices = [index.code if index else "..." for index in (rows, columns)]
    return frame(f"{data.code}.pipe(with_cells, {commas(indices)}, {code})", data.groups)


def prepare_growth(body: Node, scope: Scope) -> list[str]:
    """Lines to put before a loop, so that a variable that it grows has its later kind from the start."""
    lines = []
    for target, source in (sides for node in walk(body) if len(sides := operands(node, "<-")) == 2):
        whole, *index = operands(target, "$", "[", "[[") or [target]
        if not isinstance(whole, RName) or (old := scope.variables.get(whole.name)) is None:
            continue
        is_grown = not index and whole in operands(source, "c", "append")
        if (old.kind is Kind.SCALAR and (is_grown or index)) or (old.kind is Kind.SERIES and is_grown):
            code, new = as_list(old), Value("", Kind.VECTOR, old.element)
        elif (
            index
            and (call_name(target) == "$" or _is_text(index[0], scope))
            and old.kind in (Kind.LIST, Kind.VECTOR)
        ):
            item = Value("", Kind.SCALAR) if old.kind is Kind.VECTOR else None
            code, new = f"set_names({old.code}, [])", Value("", Kind.DICT, detail=item)
        else:
            continue
        lines.append(f"{scope.bind(whole.name, new)} = {code}")
    return lines


def _is_text(node: Node, scope: Scope) -> bool:
    """Judged before the loop's body is translated, so only from its syntax."""
    if call_name(node) in ("[", "[[") and isinstance(node, RCall) and node.operands:
        return _is_text(node.operands[0], scope)
    if isinstance(node, RName):
        return scope.variables.get(node.name, Value("")).element == "text"
    return name_of(node) is not None or call_name(node) in (
        "paste",
        "paste0",
        "as.character",
        "names",
        "colnames",
    )
