"""Making frames, and binding them together."""

import re

from tidyimb.port.arguments import Arguments, rule, unknown_argument
from tidyimb.port.list_columns import VECTOR_KINDS
from tidyimb.port.plain_vectors import is_named
from tidyimb.port.r.tree import Argument, Node, RCall, RName, all_names, call_name, deparse, name_of, operands
from tidyimb.port.rules.vectors.factors import FACTORS, element_type
from tidyimb.port.rules.vectors.matrices import bind_matrices
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords, mapping
from tidyimb.port.vectors import as_scalar

_OPTIONS = (
    ".add",
    ".drop",
    ".keep_all",
    ".name_repair",
    ".rows",
    "stringsAsFactors",
    "check.names",
    "row.names",
)


def refuse_options(args: Arguments) -> None:
    """Refuse options that would otherwise be taken for new columns."""
    for name, _ in args.items:
        if name in _OPTIONS:
            raise unknown_argument(args.function, name)


@rule("bind_rows rbind", "... .id")
def _bind_rows(args: Arguments, scope: Scope) -> Value:
    values = [scope.value(node) for _, node in args.items]
    if args.function == "rbind" and values and all(each.kind in VECTOR_KINDS for each in values):
        return bind_matrices(args, scope)
    if any(each.kind not in (Kind.FRAME, Kind.UNKNOWN, Kind.NULL, Kind.LIST, Kind.DICT) for each in values):
        raise Untranslatable("only frames can be stacked")
    if ".id" in args:
        return frame(f"bind_rows_with_id({_labelled(args, values)}, {scope.code(args['.id'])})")
    if args.function == "rbind" and any(name for name, _ in args.items):
        raise Untranslatable("rbind() would make row names")
    spread = {Kind.LIST: "*{}", Kind.DICT: "*{}.values()"}
    codes = [spread.get(each.kind, "{}").format(each.code) for each in values]
    if values and values[0].kind is Kind.FRAME:
        return frame(f"{codes[0]}.pipe(bind_rows, {commas(codes[1:])})", values[0].groups)
    return frame(f"bind_rows({commas(codes)})")


def _labelled(args: Arguments, values: list[Value]) -> str:
    if len(values) == 1 and values[0].kind in (Kind.LIST, Kind.DICT):
        return values[0].code
    if all(name for name, _ in args.items):
        return mapping({str(name): value.code for (name, _), value in zip(args.items, values, strict=True)})
    return f"[{commas(value.code for value in values)}]"


@rule("data.frame", "... stringsAsFactors check.names")
@rule("bind_cols cbind tibble data_frame")
def _bind_cols(args: Arguments, scope: Scope) -> Value:
    refuse_options(args)
    for position, (_, node) in enumerate(args.items if args.function == "tibble" else []):
        if all_names(node) & {name for name, _ in args.items[:position]}:  # it sees the earlier columns
            first = Argument(RCall(RName("tibble"), tuple(args.dots[:position])))
            return scope.value(RCall(RName("mutate"), (first, *args.dots[position:])))
    values = [scope.value(node) for _, node in args.items]
    if args.function == "data.frame":  # which takes a named list for its columns
        values = [
            frame(f"pl.DataFrame({each.code}, strict=False)")
            if each.kind is Kind.DICT and not is_named(each)
            else each
            for each in values
        ]
    if any(value.kind not in (*VECTOR_KINDS, Kind.FRAME, Kind.UNKNOWN, Kind.NULL) for value in values):
        raise Untranslatable("list columns have no translation")
    is_matrix = args.function == "cbind" and all(each.kind in VECTOR_KINDS for each in values)
    if is_matrix and not all(name for name, _ in args.items):
        if any(each.element != "number" for each in values):
            raise Untranslatable("cbind() of vectors makes a matrix, which is translated only for numbers")
        return bind_matrices(args, scope)
    parts: list[str | dict[str, str]] = []
    for (given_name, node), value in zip(args.items, values, strict=True):
        if not (name := _column_name(given_name, node, value, args, scope)):
            parts.append(value.code)
            continue
        scope.note_column(name, element_type(node, value))
        if call_name(node) in FACTORS:
            scope.factors.add(name)
        if parts and isinstance(columns := parts[-1], dict):
            columns[name] = value.code
        else:
            parts.append({name: value.code})
    codes = [part if isinstance(part, str) else mapping(part) for part in parts]
    if len(parts) < 2 and not any(isinstance(part, str) for part in parts):
        if set(scope.undefined) & {name for name, _ in args.items}:
            raise Untranslatable("a column is made from another in the same call")
        code = f"pl.DataFrame({codes[0]}, strict=False)" if codes else "pl.DataFrame()"
    elif values[0].kind is Kind.FRAME and isinstance(parts[0], str):
        code = codes[0] + f".pipe(bind_cols, {commas(codes[1:])})" * bool(codes[1:])
    else:
        code = f"bind_cols({commas(codes)})"
    if scope.literal(args.get("stringsAsFactors")):
        code, scope.converts_unnamed = f"{code}.pipe(convert, cs.string(), as_factor)", True
    return frame(code, values[0].groups if values and "bind" in args.function else ())


def _column_name(given: str | None, node: Node, value: Value, args: Arguments, scope: Scope) -> str | None:
    """None for a frame, and for a vector that bind_cols() will number."""
    if not given and (value.kind not in VECTOR_KINDS or args.function == "bind_cols"):
        return None
    if given and value.kind is Kind.FRAME and args.function != "tibble":
        if args.function != "bind_cols":
            scope.differs(f"{args.function}() keeps the names in `{given}`, to which R may add a prefix.")
        return None
    name = given or deparse(node)
    if args.function == "data.frame" and scope.literal(args.get("check.names"), True):
        return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")
    return name


def _is_named_list(call: RCall, scope: Scope) -> bool:
    if len(call.operands) == 1 and call_name(call.operands[0]) in ("map", "lapply"):
        return scope.value(call.operands[0]).kind is Kind.DICT
    known = scope.variables.get(name_of(call.operands[0]) or "") if len(call.operands) == 1 else None
    return known is not None and known.kind is Kind.DICT and not call.arguments[0].name


@rule("as.data.frame as_tibble", "x", when=_is_named_list)
def _list_as_frame(args: Arguments, scope: Scope) -> Value:
    if is_named(columns := scope.value(args["x"])):  # which looks like a list of single values here
        scope.differs(
            f"{args.function}() takes this as a list, and gives one row. A named vector would be a column."
        )
    return frame(f"pl.DataFrame({columns.code}, strict=False)")


@rule("tribble")
def _tribble(args: Arguments, scope: Scope) -> Value:
    nodes = args.unnamed
    names = [str(name_of(found[0])) for node in nodes if len(found := operands(node, "~")) == 1]
    cells = nodes[len(names) :]
    if not names or len(cells) % len(names):
        raise Untranslatable("tribble() needs names, and whole rows")
    values = [scope.value(node) for node in cells]
    if any(value.kind is not Kind.SCALAR for value in values):
        raise Untranslatable("list columns have no translation")
    for position, name in enumerate(names):
        scope.note_column(
            name, next(filter(None, (each.element for each in values[position :: len(names)])), None)
        )
    rows = (
        f"[{commas(each.code for each in values[i : i + len(names)])}]"
        for i in range(0, len(values), len(names))
    )
    return frame(f"pl.DataFrame([{commas(rows)}], schema={names}, orient='row', infer_schema_length=None)")


@rule("rowid_to_column rownames_to_column", ".data var")
def _row_labels(args: Arguments, scope: Scope) -> Value:
    is_id = args.function == "rowid_to_column"
    name = str(scope.literal(args.get("var"), "rowid" if is_id else "rowname"))
    if not is_id:
        scope.differs("rownames_to_column() numbers the rows, since a Polars frame has no row names.")
    scope.note_column(name, "number" if is_id else "text")
    code = f".with_row_index({name!r}, 1).cast({{{name!r}: {'int' if is_id else 'str'}}})"
    return frame(scope.data(args[".data"]).code + code)


@rule("column_to_rownames", ".data var")
def _drop_labels(args: Arguments, scope: Scope) -> Value:
    scope.differs("column_to_rownames() drops the column, since a Polars frame has no row names.")
    return frame(f"{scope.data(args['.data']).code}.drop({scope.literal(args.get('var'), 'rowname')!r})")


@rule("add_column", ".data ... .before .after")
def _add_column(args: Arguments, scope: Scope) -> Value:
    data, new = scope.data(args[".data"]), scope.data(RCall(RName("tibble"), tuple(args.dots)))
    return frame(f"{data.code}.pipe(add_column, {commas([new.code], _place(args, scope))})", data.groups)


@rule("add_row add_case", ".data ... .before .after")
def _add_row(args: Arguments, scope: Scope) -> Value:
    data, new = scope.data(args[".data"]), scope.data(RCall(RName("tibble"), tuple(args.dots)))
    return frame(f"{data.code}.pipe(add_row, {commas([new.code], _place(args, scope))})")


def _place(args: Arguments, scope: Scope) -> list[str]:
    place = {name[1:]: as_scalar(scope.value(args[name])) for name in (".before", ".after") if name in args}
    if len(place) > 1:
        raise Untranslatable(f"{args.function}() is given both `.before` and `.after`")
    return keywords(place)
