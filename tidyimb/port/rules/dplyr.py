"""dplyr's verbs for rows and columns, and base R's for frames."""

from tidyimb.port.arguments import Arguments, match, rule, unknown_argument
from tidyimb.port.r.tree import Argument, Node, RCall, RName, all_names, deparse, make_call, name_of, operands
from tidyimb.port.rules.factors import element_type
from tidyimb.port.rules.mutate import add_columns
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import names_code, names_of, plain_names
from tidyimb.port.values import (
    Kind,
    Untranslatable,
    Value,
    commas,
    frame,
    integers,
    keywords,
    mapping,
    quoted,
)
from tidyimb.port.vectors import as_count, as_expr, as_list, as_scalar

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


def _ungrouped(node: Node, function: str, scope: Scope) -> Value:
    if (data := scope.data(node)).groups:
        raise Untranslatable(f"{function}() is not translated for a grouped frame")
    return data


@rule("filter", ".data ...")
def _filter(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    with scope.masked(mask := DataMask()):
        tests = [as_expr(scope.value(node)) for node in args.unnamed]
    if data.groups and mask.looks_across_rows and mask.uses_frame:
        raise Untranslatable("a function that needs whole columns is used within groups")
    over = f".over({quoted(data.groups)})" if data.groups and mask.looks_across_rows else ""
    return frame(scope.verb(data, f".filter({commas(test + over for test in tests)})", mask), data.groups)


@rule("select", ".data ...")
def _select(args: Arguments, scope: Scope) -> Value:
    data, nodes = scope.data(args[".data"]), [node for _, node in args.items]
    renames = {names_of([node], scope)[0]: repr(name) for name, node in args.items if name}
    negated = [inner[0] for node in nodes if len(inner := operands(node, "-")) == 1]
    dropped = plain_names(negated, scope) if len(negated) == len(nodes) else None
    with scope.masked(mask := DataMask()):
        if dropped:
            step = f".drop({quoted(name for name in dropped if name not in data.groups)})"
        elif names := plain_names(nodes, scope):
            step = f".select({quoted(dict.fromkeys([*(g for g in data.groups if g not in names), *names]))})"
        elif data.groups:
            raise Untranslatable("selectors are not translated for a grouped frame")
        else:
            step = f".select({names_code(nodes, scope)})"
    scope.columns.update(name for name, _ in args.items if name)
    if set(renames) & set(data.groups):
        raise Untranslatable("select() renames a grouping column")
    return frame(scope.verb(data, step + f".rename({mapping(renames)})" * bool(renames), mask), data.groups)


@rule("relocate", ".data ...")
def _relocate(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    with scope.masked(mask := DataMask()):
        step = f".select({names_code([*args.unnamed, make_call('everything')], scope)})"
    return frame(scope.verb(data, step, mask), data.groups)


@rule("select_if", ".tbl .predicate")
def _select_if(args: Arguments, scope: Scope) -> Value:
    return scope.value(make_call("select", args[".tbl"], make_call("where", args[".predicate"])))


@rule("rename", ".data ...")
def _rename(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    renames = {names_of([node], scope)[0]: str(name) for name, node in args.items}
    scope.columns.update(renames.values())
    return frame(f"{data.code}.rename({renames!r})", (renames.get(name, name) for name in data.groups))


@rule("pull", ".data var")
def _pull(args: Arguments, scope: Scope) -> Value:
    if name_of(args.get("var")) in (".workflow", ".predictions", ".metrics", "splits"):
        return scope.value(make_call("$", args[".data"], args["var"]))
    data = scope.data(args[".data"])
    index = repr(names_of([args["var"]], scope)[0]) if "var" in args else ":, -1"
    return Value(f"{data.code}[{index}]", Kind.SERIES)


@rule("arrange", ".data ...")
def _arrange(args: Arguments, scope: Scope) -> Value:
    data, keys = scope.data(args[".data"]), [(operands(node, "desc"), node) for node in args.unnamed]
    with scope.masked(mask := DataMask()):
        codes = [as_expr(scope.value((inner or [node])[0])) for inner, node in keys]
    down = [bool(inner) for inner, _ in keys]
    options = (
        f"descending={down if down[1:] else True}, " * any(down) + "nulls_last=True, maintain_order=True"
    )
    return frame(scope.verb(data, f".sort({commas(codes, [options])})", mask), data.groups)


def _refuse_options(args: Arguments) -> None:
    """Those that would otherwise be taken for new columns."""
    for name, _ in args.items:
        if name in _OPTIONS:
            raise unknown_argument(args.function, name)


def _with_keys(data: Value, args: Arguments, scope: Scope) -> tuple[Value, list[str]]:
    """The names of the keys, and a frame that has those which are named or computed, as in count(old = age > 60)."""
    _refuse_options(args)
    names: list[str] = []
    computed: list[tuple[str | None, Node]] = []
    for name, node in args.items:
        if isinstance(node, RCall) and node.name in ("across", "pick") and not name:
            names += names_of([match(node.name, node.arguments, [".cols"])[".cols"]], scope)
        elif isinstance(node, RName) and not name:
            names += names_of([node], scope)
        else:
            names.append(name or deparse(node))
            computed.append((name, node))
    return frame(add_columns(data, computed, (), scope).code, data.groups), names


@rule("group_by ungroup", ".data ...")
def _group_by(args: Arguments, scope: Scope) -> Value:
    if args.function == "ungroup" and args.dots:
        raise Untranslatable("ungroup() is translated only for all groups")
    data, names = _with_keys(scope.data(args[".data"]), args, scope)
    return frame(data.code, names)


@rule("count tally", "x ... wt sort name")
def _count_rows(args: Arguments, scope: Scope) -> Value:
    if "wt" in args or (args.function == "tally" and args.dots):
        raise unknown_argument(args.function, "wt")
    data, keys = _with_keys(scope.data(args["x"]), args, scope)
    names, name = dict.fromkeys([*data.groups, *keys]), str(scope.literal(args.get("name"), "n"))
    code = f"{data.code}.pipe(count, {quoted(names)}{f', name={name!r}' * (name != 'n')})"
    code = code if names else f"{data.code}.select(pl.len().cast(int).alias({name!r}))"
    code += f".sort({name!r}, descending=True, maintain_order=True)" * bool(scope.literal(args.get("sort")))
    scope.note_column(name, "number")
    return frame(code, data.groups if args.function == "count" else data.groups[:-1])


@rule("distinct", ".data ...")
def _distinct_rows(args: Arguments, scope: Scope) -> Value:
    data, names = _with_keys(_ungrouped(args[".data"], "distinct", scope), args, scope)
    return frame(f"{data.code}{f'.select({quoted(names)})' * bool(names)}.unique(maintain_order=True)")


@rule("head tail", "x n")
def _head_or_tail(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["x"])
    if value.kind not in (Kind.FRAME, Kind.SERIES, Kind.UNKNOWN):
        raise Untranslatable(f"{args.function}() is used on {value.kind.value}")
    n = as_count(scope.value(args["n"])) if "n" in args else 6
    return value.with_code(f"{value.code}.{args.function}({n})")


@rule("slice slice_head slice_tail", ".data n")
def _slice(args: Arguments, scope: Scope) -> Value:
    data = _ungrouped(args[".data"], args.function, scope)
    if args.function == "slice":
        return frame(f"{data.code}.pipe(slice_rows, {scope.code(args['n'])})")
    return frame(f"{data.code}.{args.function[6:]}({as_count(scope.value(args['n']))})")


@rule("sample_n", ".data size replace")
@rule("slice_sample", ".data n replace")
def _sample_rows(args: Arguments, scope: Scope) -> Value:
    data, n = _ungrouped(args[".data"], args.function, scope), scope.code(args.get("size") or args["n"])
    return frame(
        f"{data.code}.pipe(sample, {n}{', replace=True' * bool(scope.literal(args.get('replace')))})"
    )


@rule("top_n", "x n wt")
@rule("slice_max slice_min", ".data order_by n")
def _top_rows(args: Arguments, scope: Scope) -> Value:
    """Ties are kept. Only top_n leaves the rows in their order."""
    is_top, is_max = args.function == "top_n", args.function != "slice_min"
    data, n = scope.data(args["x" if is_top else ".data"]), scope.literal(args.get("n"), 1)
    if not isinstance(n, int) or n < 0:
        raise Untranslatable(f"{args.function}() is translated only for a positive whole `n`")
    with scope.masked(mask := DataMask()):
        key = as_expr(scope.value(args["wt" if is_top else "order_by"]))
    over = f".over({quoted(data.groups)})" * bool(data.groups)
    if data.groups and (mask.uses_frame or mask.looks_across_rows):
        raise Untranslatable("a function that needs whole columns is used within groups")
    missing = f".fill_null({key}.count() + 1)" * (not is_top)  # missing values tie for the last place
    step = f".filter({key}.rank('min', descending={is_max}){missing}{over} <= {n})"
    if not is_top:
        keys, down = commas(map(repr, data.groups), [key]), [False] * len(data.groups) + [is_max]
        step += f".sort({keys}, descending={down}, nulls_last=True, maintain_order=True)"
    return frame(scope.verb(data, step, mask), data.groups)


@rule("bind_rows rbind")
def _bind_rows(args: Arguments, scope: Scope) -> Value:
    values = [scope.value(node) for node in args.unnamed]
    if any(each.kind not in (Kind.FRAME, Kind.UNKNOWN, Kind.NULL, Kind.LIST, Kind.DICT) for each in values):
        raise Untranslatable("only frames can be stacked")
    spread = {Kind.LIST: "*{}", Kind.DICT: "*{}.values()"}
    codes = [spread.get(each.kind, "{}").format(each.code) for each in values]
    if values and values[0].kind is Kind.FRAME:
        return frame(f"{codes[0]}.pipe(bind_rows, {commas(codes[1:])})", values[0].groups)
    return frame(f"bind_rows({commas(codes)})")


@rule("bind_cols cbind tibble data.frame")
def _bind_cols(args: Arguments, scope: Scope) -> Value:
    _refuse_options(args)
    for position, (_, node) in enumerate(args.items if args.function == "tibble" else []):
        if all_names(node) & {name for name, _ in args.items[:position]}:  # it sees the earlier columns
            first = Argument(RCall(RName("tibble"), tuple(args.dots[:position])))
            return scope.value(RCall(RName("mutate"), (first, *args.dots[position:])))
    items = [(name, scope.value(node)) for name, node in args.items]
    if any(value.kind in (Kind.COLUMN, Kind.LIST, Kind.DICT, Kind.OBJECT) for _, value in items):
        raise Untranslatable("list columns have no translation")
    for (name, value), (_, node) in zip(items, args.items, strict=True):
        if name:
            scope.note_column(name, element_type(node, value))
    if all(name for name, _ in items):
        columns = {str(name): value.code for name, value in items}
        if scope.undefined and set(scope.undefined) & set(columns):
            raise Untranslatable("a column is made from another in the same call")
        return frame(f"pl.DataFrame({mapping(columns)}, strict=False)")
    parts: list[str] = []
    for name, value in items:
        if not name and value.kind not in (Kind.FRAME, Kind.UNKNOWN):
            raise Untranslatable("a vector without a name is bound as a column")
        if name and parts and value.kind is Kind.SCALAR:
            parts.append(f".with_columns({as_expr(value)}.alias({name!r}))")
            continue
        code = f"pl.DataFrame({{{name!r}: {value.code}}}, strict=False)" if name else value.code
        parts.append(f".hstack({code})" if parts else code)
    return frame("".join(parts), items[0][1].groups if args.function in ("bind_cols", "cbind") else ())


@rule("add_column", ".data ... .before .after")
def _add_column(args: Arguments, scope: Scope) -> Value:
    data, new = scope.data(args[".data"]), scope.data(RCall(RName("tibble"), tuple(args.dots)))
    place = {name[1:]: as_scalar(scope.value(args[name])) for name in (".before", ".after") if name in args}
    if len(place) > 1:
        raise Untranslatable("add_column() is given both `.before` and `.after`")
    return frame(f"{data.code}.pipe(add_column, {commas([new.code], keywords(place))})", data.groups)


@rule("left_join inner_join", "x y by")
def _join(args: Arguments, scope: Scope) -> Value:
    left, right, keys = scope.data(args["x"]), scope.data(args["y"]), as_list(scope.value(args["by"]))
    options = (
        f"on={keys}, how={args.function[:-5]!r}, nulls_equal=True, maintain_order='left_right', suffix='.y'"
    )
    scope.differs("a join keeps the left name of a column that both frames have, without `.x` (Ported code).")
    return frame(f"{left.code}.join({right.code}, {options})", left.groups)


_PROPERTIES = {
    "nrow": integers("{}.height"),
    "ncol": integers("{}.width"),
    "dim": integers("list({}.shape)", Kind.VECTOR),
    "colnames": Value("{}.columns", Kind.VECTOR, "text"),
    "names": Value("{}.columns", Kind.VECTOR, "text"),
    "glimpse": Value("{}.glimpse()", Kind.NOTHING),
    "str": Value("{}.glimpse()", Kind.NOTHING),
    "skim": Value("{}.describe()", Kind.TABLE),
    "as_tibble": frame("{}"),
    "as.data.frame": frame("{}"),
    "na.omit": frame("{}.drop_nulls()"),
    "clean_names": frame("{}.pipe(clean_names)"),
}


@rule(" ".join(_PROPERTIES), "x")
def _property(args: Arguments, scope: Scope) -> Value:
    template, data = _PROPERTIES[args.function], scope.data(args["x"])
    if args.function == "clean_names":
        _ungrouped(args["x"], args.function, scope)
    code = template.code.format(data.code)
    return frame(code, data.groups) if args.function == "na.omit" else template.with_code(code)
