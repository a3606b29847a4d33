"""dplyr's verbs for rows and columns, and base R's for frames."""

import re

import attrs

from tidyimb.port.arguments import Arguments, match, rule, unknown_argument
from tidyimb.port.list_columns import column_value
from tidyimb.port.r.tree import Argument, Node, RCall, RName, deparse, make_call, name_of, operands, walk
from tidyimb.port.rules.frames.across import function_of
from tidyimb.port.rules.frames.groups import ROWWISE, groups_of, key_columns, over, ungrouped
from tidyimb.port.rules.frames.mutate import add_columns, relocation
from tidyimb.port.rules.frames.quoting import computed_name, known_column, variables_in
from tidyimb.port.rules.frames.tibbles import refuse_options
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import choice_code, names_code, names_of, plain_names, polars_selector, selections
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, integers, keywords, quoted
from tidyimb.port.vectors import as_count, as_expr, as_list, numeric, vectorised


@rule("filter", ".data ... .by")
def _filter(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    groups = groups_of(data, args, scope)
    with scope.masked(mask := DataMask(is_rowwise=groups == ROWWISE)):
        tests = [as_expr(scope.value(node)) for node in args.unnamed]
    within = over(groups, mask)
    return frame(scope.verb(data, f".filter({commas(test + within for test in tests)})", mask), data.groups)


@rule("subset", "x subset select")
def _subset(args: Arguments, scope: Scope) -> Value:
    node = make_call("filter", args["x"], args["subset"]) if "subset" in args else args["x"]
    return scope.data(make_call("select", node, args["select"]) if "select" in args else node)


@rule("transform", "_data ...")
def _transform(args: Arguments, scope: Scope) -> Value:
    """Unlike mutate(), it computes every column from the old ones."""
    for position, (_, node) in enumerate(args.items):
        if variables_in(node) & {name for name, _ in args.items[:position]}:
            raise Untranslatable("transform() reads a column that it also replaces")
    return add_columns(scope.data(args["_data"]), args.items, (), scope)


@rule("with", "data expr")
def _with(args: Arguments, scope: Scope) -> Value:
    if not isinstance(data := args["data"], RName):
        raise Untranslatable("with() is translated for a frame that has a name")
    scope.data(data)
    outer = scope.variables
    names = {name for name in variables_in(args["expr"]) if name in scope.columns or name not in outer}
    if any(operands(node, "~") for node in walk(args["expr"])):
        raise Untranslatable("a formula in with() has no translation. Give the function its `data`")
    for name in variables_in(args["expr"]) - names:
        scope.differs(f"`{name}` is read as the variable. R would prefer a column of that name.")
    columns = {name: scope.value(make_call("$", data, RName(name))) for name in names}
    scope.variables = outer | columns
    try:
        return scope.translate(args["expr"], scope)
    finally:
        scope.variables = outer


@rule("select", ".data ...")
def _select(args: Arguments, scope: Scope) -> Value:
    data, nodes = scope.data(args[".data"]), [node for _, node in args.items]
    groups = () if data.groups == ROWWISE else data.groups
    renames = {names_of([node], scope)[0]: name for name, node in args.items if name}
    negated = [inner[0] for node in nodes if len(inner := operands(node, "-")) == 1]
    dropped = plain_names(negated, scope) if len(negated) == len(nodes) else None
    with scope.masked(mask := DataMask()):
        if dropped:
            step = f".drop({quoted(name for name in dropped if name not in groups)})"
        elif names := plain_names(nodes, scope):
            step = f".select({quoted(dict.fromkeys([*(g for g in groups if g not in names), *names]))})"
        elif not groups and (selector := polars_selector(nodes, scope)):
            step = f".select({selector})"
        else:
            kept = [f"groups={list(groups)}"] * bool(groups)
            step = f".pipe(select_columns, {commas(selections(nodes, scope), kept)})"
    return _renamed(frame(scope.verb(data, step, mask), data.groups), renames, scope)


def _renamed(data: Value, renames: dict[str, str], scope: Scope) -> Value:
    for old, new in renames.items():
        for element in scope.elements.get(old, {None}).copy():
            scope.note_column(new, element)
    scope.factors |= {new for old, new in renames.items() if old in scope.factors}
    code = data.code + f".rename({renames!r})" * bool(renames)
    return frame(code, (renames.get(name, name) for name in data.groups))


@rule("relocate", ".data ... .before .after")
def _relocate(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    with scope.masked(mask := DataMask()):
        step = relocation(choice_code(args.unnamed, scope), args, scope)
    return frame(scope.verb(data, step, mask), data.groups)


@rule("rename", ".data ...")
def _rename(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    if all(name and plain_names([node], scope) for name, node in args.items):
        return _renamed(data, {names_of([node], scope)[0]: str(name) for name, node in args.items}, scope)
    if data.groups:
        raise Untranslatable("a grouped frame is given computed names")
    pairs = []
    with scope.masked(mask := DataMask()):
        for name, node in args.items:
            new, old = (repr(name), node) if name else computed_name(node, scope)
            pairs.append(f"{names_code([old], scope)}[0]: {new}")
    scope.columns.update(name for name, _ in args.items if name)
    return frame(scope.verb(data, f".rename({{{commas(pairs)}}})", mask))


@rule("rename_with", ".data .fn .cols ...")
@rule("rename_all", ".data .fn ...")
def _rename_with(args: Arguments, scope: Scope) -> Value:
    data, name = ungrouped(args[".data"], args.function, scope), scope.fresh_name("names", "old_names")
    parameters, body = function_of(args[".fn"], args.dots)
    outer = scope.variables
    scope.variables = outer | dict.fromkeys(parameters, Value(name, Kind.SERIES, "text", never_na=True))
    try:
        with scope.masked(None):
            new = scope.value(body)
    finally:
        scope.variables = outer
    with scope.masked(mask := DataMask()):
        columns = [choice_code([args[".cols"]], scope)] if ".cols" in args else []
    step = f".pipe(rename_with, {commas([f'lambda {name}: {as_list(new)}'], columns)})"
    return frame(scope.verb(data, step, mask))


@rule("pull", ".data var")
def _pull(args: Arguments, scope: Scope) -> Value:
    if name_of(args.get("var")) in (".workflow", ".predictions", ".metrics", "splits"):
        return scope.value(make_call("$", args[".data"], args["var"]))
    data = scope.data(args[".data"])
    if "var" not in args:
        index = ":, -1"
    elif names := plain_names([args["var"]], scope):
        index = repr(names[0])
    elif type(position := scope.value(args["var"]).literal) is int and position:
        index = f":, {position - (position > 0)}"
    elif (name := scope.value(args["var"])).element == "text" and name.kind is Kind.SCALAR:
        index = name.code
    else:
        raise Untranslatable("pull() is translated for a column's name or position")
    return column_value(f"{data.code}[{index}]", name_of(args.get("var")), scope)


@rule("arrange", ".data ... .by_group")
def _arrange(args: Arguments, scope: Scope) -> Value:
    data, keys = scope.data(args[".data"]), [(operands(node, "desc"), node) for node in args.unnamed]
    if scope.literal(args.get(".by_group")):
        keys = [*(([], RName(name)) for name in key_columns(data)), *keys]
    with scope.masked(mask := DataMask()):
        codes = [as_expr(scope.value((inner or [node])[0])) for inner, node in keys]
    codes = [re.sub(r"^pl\.col\(('\w+')\)$", r"\1", code) for code in codes]
    down = [bool(inner) for inner, _ in keys]
    options = (
        f"descending={down if down[1:] else True}, " * any(down) + "nulls_last=True, maintain_order=True"
    )
    return frame(scope.verb(data, f".sort({commas(codes, [options])})", mask), data.groups)


def _with_keys(data: Value, args: Arguments, scope: Scope) -> tuple[Value, list[str]]:
    """The names of the keys, and a frame that has those which are named or computed, as in count(old = age > 60)."""
    refuse_options(args)
    names: list[str] = []
    computed: list[tuple[str | None, Node]] = []
    for name, node in args.items:
        if isinstance(node, RCall) and node.name in ("across", "pick") and not name:
            names += names_of([match(node.name, node.arguments, [".cols"])[".cols"]], scope)
        elif isinstance(node, RName) and not name:
            names += names_of([node], scope)
        elif not name and (known := known_column(node)):
            names.append(known)
        else:
            names.append(name or deparse(node))
            computed.append((name, node))
    return frame(add_columns(data, computed, (), scope).code, data.groups), names


@rule("group_by", ".data ... .add")
def _group_by(args: Arguments, scope: Scope) -> Value:
    data, names = _with_keys(scope.data(args[".data"]), args, scope)
    kept = key_columns(data) if scope.literal(args.get(".add")) else ()
    return frame(data.code, dict.fromkeys([*kept, *names]))


@rule("ungroup", "x ...")
def _ungroup(args: Arguments, scope: Scope) -> Value:
    data, names = scope.data(args["x"]), names_of(args.unnamed, scope)
    return frame(data.code, (name for name in data.groups if names and name not in names))


@rule("rowwise", "data")
def _rowwise(args: Arguments, scope: Scope) -> Value:
    return frame(scope.data(args["data"]).code, ROWWISE)


@rule("count tally add_count add_tally", "x ... wt sort name .drop")
def _count_rows(args: Arguments, scope: Scope) -> Value:
    if "tally" in args.function and args.dots:
        raise unknown_argument(args.function, "wt")
    data, keys = _with_keys(scope.data(args["x"]), args, scope)
    names = tuple(dict.fromkeys([*key_columns(data), *keys]))
    name = "n"
    while name in names:
        name += "n"
    name = str(scope.literal(args.get("name"), name))
    with scope.masked(mask := DataMask(looks_across_rows=True)):
        weights = as_expr(numeric(scope.value(args["wt"]))) if "wt" in args else None
    is_added = args.function.startswith("add_")
    size = f"{weights}.sum()" if weights else "pl.len().cast(int)"
    total = commas(keywords({name: size + over(names, mask) * is_added}))
    if is_added:
        step = f".with_columns({total})"
    elif not names:
        step = f".select({total})"
    elif weights:
        step = f".group_by({quoted(names)}).agg({total}).sort({quoted(names)}, nulls_last=True)"
    else:
        step = f".pipe(count, {quoted(names)}{f', name={name!r}' * (name != 'n')})"
    if not scope.literal(args.get(".drop"), True) and names and not is_added:
        step += f".pipe(with_empty_groups, {name!r})"
    step += f".sort({name!r}, descending=True, maintain_order=True)" * bool(scope.literal(args.get("sort")))
    scope.note_column(name, "number")
    return frame(scope.verb(data, step, mask), data.groups[:-1] if args.function == "tally" else data.groups)


@rule("distinct", ".data ... .keep_all")
def _distinct_rows(args: Arguments, scope: Scope) -> Value:
    data, names = _with_keys(scope.data(args[".data"]), args, scope)
    names = names and [*(name for name in key_columns(data) if name not in names), *names]
    if names and scope.literal(args.get(".keep_all")):
        return frame(f"{data.code}.unique({names}, keep='first', maintain_order=True)", data.groups)
    code = f"{data.code}{f'.select({quoted(names)})' * bool(names)}.unique(maintain_order=True)"
    return frame(code, data.groups)


@rule("head tail", "x n")
def _head_or_tail(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["x"])
    value = vectorised(value) if value.kind is Kind.VECTOR else value
    if value.kind not in (Kind.FRAME, Kind.SERIES, Kind.UNKNOWN):
        raise Untranslatable(f"{args.function}() is used on {value.kind.value}")
    n = as_count(scope.value(args["n"])) if "n" in args else 6
    return value.with_code(f"{value.code}.{args.function}({n})")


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
    "as.tibble": frame("{}"),
    "as_data_frame": frame("{}"),
    "complete.cases": Value(
        "{}.select(pl.all_horizontal(pl.all().is_not_null())).to_series()",
        Kind.SERIES,
        "logical",
        never_na=True,
    ),
    "na.omit": frame("{}.drop_nulls()"),
}


@rule(" ".join(_PROPERTIES), "x")
def _property(args: Arguments, scope: Scope) -> Value:
    template, data = _PROPERTIES[args.function], scope.data(args["x"])
    code = template.code.format(data.code)
    return frame(code, data.groups) if args.function == "na.omit" else template.with_code(code)


@rule("complete.cases", when=lambda call, scope: scope.mask is not None and RName(".") not in call.operands)
def _complete_columns(args: Arguments, scope: Scope) -> Value:
    values = [scope.value(node) for node in args.unnamed]
    if [each.kind for each in values] == [Kind.FRAME]:
        return _property(attrs.evolve(args, named={"x": args.unnamed[0]}), scope)
    code = f"pl.all_horizontal({commas(f'{as_expr(each)}.is_not_null()' for each in values)})"
    return Value(code, Kind.COLUMN, "logical", never_na=True)


def _asks_for_factors(call: RCall, scope: Scope) -> bool:
    return any(each.name == "stringsAsFactors" for each in call.arguments)


@rule("as.data.frame", "x stringsAsFactors", when=_asks_for_factors)
def _with_factors(args: Arguments, scope: Scope) -> Value:
    """R leaves the text of a frame alone, so scripts take its class away first."""
    if not (columns := operands(args["x"], "unclass")):
        return frame(scope.data(args["x"]).code)
    return scope.value(
        RCall(
            RName("data.frame"),
            (Argument(columns[0]), Argument(args["stringsAsFactors"], "stringsAsFactors")),
        )
    )
