"""dplyr's verbs for rows and columns, and base R's for frames."""

from tidyimb.port.arguments import Given, match, rule, unknown_argument
from tidyimb.port.r.tree import Argument, Call, Name, Node, call, deparse, names_in, operands, word
from tidyimb.port.rules.factors import held_by
from tidyimb.port.rules.mutate import mutated
from tidyimb.port.scope import Mask, Scope
from tidyimb.port.selection import names_of, plain_names, resolved
from tidyimb.port.values import (
    Kind,
    Untranslatable,
    Value,
    frame,
    integers,
    joined,
    keywords,
    mapping,
    quoted,
)
from tidyimb.port.vectors import as_list, expression, single, whole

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
def _filter(given: Given, scope: Scope) -> Value:
    data = scope.data(given[".data"])
    with scope.masked(mask := Mask()):
        tests = [expression(scope.value(node)) for node in given.unnamed]
    if data.groups and mask.looks_across_rows and mask.uses_frame:
        raise Untranslatable("a function that needs whole columns is used within groups")
    over = f".over({quoted(data.groups)})" if data.groups and mask.looks_across_rows else ""
    return frame(scope.verb(data, f".filter({joined(test + over for test in tests)})", mask), data.groups)


@rule("select", ".data ...")
def _select(given: Given, scope: Scope) -> Value:
    data, nodes = scope.data(given[".data"]), [node for _, node in given.items]
    renames = {names_of([node], scope)[0]: repr(name) for name, node in given.items if name}
    negated = [inner[0] for node in nodes if len(inner := operands(node, "-")) == 1]
    dropped = plain_names(negated, scope) if len(negated) == len(nodes) else None
    with scope.masked(mask := Mask()):
        if dropped:
            step = f".drop({quoted(name for name in dropped if name not in data.groups)})"
        elif names := plain_names(nodes, scope):
            step = f".select({quoted(dict.fromkeys([*(g for g in data.groups if g not in names), *names]))})"
        elif data.groups:
            raise Untranslatable("selectors are not translated for a grouped frame")
        else:
            step = f".select({resolved(nodes, scope)})"
    scope.columns.update(name for name, _ in given.items if name)
    if set(renames) & set(data.groups):
        raise Untranslatable("select() renames a grouping column")
    return frame(scope.verb(data, step + f".rename({mapping(renames)})" * bool(renames), mask), data.groups)


@rule("relocate", ".data ...")
def _relocate(given: Given, scope: Scope) -> Value:
    data = scope.data(given[".data"])
    with scope.masked(mask := Mask()):
        step = f".select({resolved([*given.unnamed, call('everything')], scope)})"
    return frame(scope.verb(data, step, mask), data.groups)


@rule("select_if", ".tbl .predicate")
def _select_if(given: Given, scope: Scope) -> Value:
    return scope.value(call("select", given[".tbl"], call("where", given[".predicate"])))


@rule("rename", ".data ...")
def _rename(given: Given, scope: Scope) -> Value:
    data = scope.data(given[".data"])
    renames = {names_of([node], scope)[0]: str(name) for name, node in given.items}
    scope.columns.update(renames.values())
    return frame(f"{data.code}.rename({renames!r})", (renames.get(name, name) for name in data.groups))


@rule("pull", ".data var")
def _pull(given: Given, scope: Scope) -> Value:
    if word(given.get("var")) in (".workflow", ".predictions", ".metrics", "splits"):
        return scope.value(call("$", given[".data"], given["var"]))
    data = scope.data(given[".data"])
    index = repr(names_of([given["var"]], scope)[0]) if "var" in given else ":, -1"
    return Value(f"{data.code}[{index}]", Kind.SERIES)


@rule("arrange", ".data ...")
def _arrange(given: Given, scope: Scope) -> Value:
    data, keys = scope.data(given[".data"]), [(operands(node, "desc"), node) for node in given.unnamed]
    with scope.masked(mask := Mask()):
        codes = [expression(scope.value((inner or [node])[0])) for inner, node in keys]
    down = [bool(inner) for inner, _ in keys]
    options = (
        f"descending={down if down[1:] else True}, " * any(down) + "nulls_last=True, maintain_order=True"
    )
    return frame(scope.verb(data, f".sort({joined(codes, [options])})", mask), data.groups)


def _refuse_options(given: Given) -> None:
    """Those that would otherwise be taken for new columns."""
    for name, _ in given.items:
        if name in _OPTIONS:
            raise unknown_argument(given.function, name)


def _keyed(data: Value, given: Given, scope: Scope) -> tuple[Value, list[str]]:
    """The names of the keys, and a frame that has those which are named or computed, as in count(old = age > 60)."""
    _refuse_options(given)
    names: list[str] = []
    computed: list[tuple[str | None, Node]] = []
    for name, node in given.items:
        if isinstance(node, Call) and node.name in ("across", "pick") and not name:
            names += names_of([match(node.name, node.arguments, [".cols"])[".cols"]], scope)
        elif isinstance(node, Name) and not name:
            names += names_of([node], scope)
        else:
            names.append(name or deparse(node))
            computed.append((name, node))
    return frame(mutated(data, computed, (), scope).code, data.groups), names


@rule("group_by ungroup", ".data ...")
def _group_by(given: Given, scope: Scope) -> Value:
    if given.function == "ungroup" and given.dots:
        raise Untranslatable("ungroup() is translated only for all groups")
    data, names = _keyed(scope.data(given[".data"]), given, scope)
    return frame(data.code, names)


@rule("count tally", "x ... wt sort name")
def _count(given: Given, scope: Scope) -> Value:
    if "wt" in given or (given.function == "tally" and given.dots):
        raise unknown_argument(given.function, "wt")
    data, keys = _keyed(scope.data(given["x"]), given, scope)
    names, name = dict.fromkeys([*data.groups, *keys]), str(scope.literal(given.get("name"), "n"))
    code = f"{data.code}.pipe(count, {quoted(names)}{f', name={name!r}' * (name != 'n')})"
    code = code if names else f"{data.code}.select(pl.len().cast(int).alias({name!r}))"
    code += f".sort({name!r}, descending=True, maintain_order=True)" * bool(scope.literal(given.get("sort")))
    scope.note_column(name, "number")
    return frame(code, data.groups if given.function == "count" else data.groups[:-1])


@rule("distinct", ".data ...")
def _distinct(given: Given, scope: Scope) -> Value:
    data, names = _keyed(_ungrouped(given[".data"], "distinct", scope), given, scope)
    return frame(f"{data.code}{f'.select({quoted(names)})' * bool(names)}.unique(maintain_order=True)")


@rule("head tail", "x n")
def _ends(given: Given, scope: Scope) -> Value:
    value = scope.value(given["x"])
    if value.kind not in (Kind.FRAME, Kind.SERIES, Kind.UNKNOWN):
        raise Untranslatable(f"{given.function}() is used on {value.kind.value}")
    n = whole(scope.value(given["n"])) if "n" in given else 6
    return value.with_code(f"{value.code}.{given.function}({n})")


@rule("slice slice_head slice_tail", ".data n")
def _slice(given: Given, scope: Scope) -> Value:
    data = _ungrouped(given[".data"], given.function, scope)
    if given.function == "slice":
        return frame(f"{data.code}.pipe(slice_rows, {scope.code(given['n'])})")
    return frame(f"{data.code}.{given.function[6:]}({whole(scope.value(given['n']))})")


@rule("sample_n", ".data size replace")
@rule("slice_sample", ".data n replace")
def _sample_rows(given: Given, scope: Scope) -> Value:
    data, n = _ungrouped(given[".data"], given.function, scope), scope.code(given.get("size") or given["n"])
    return frame(
        f"{data.code}.pipe(sample, {n}{', replace=True' * bool(scope.literal(given.get('replace')))})"
    )


@rule("top_n", "x n wt")
@rule("slice_max slice_min", ".data order_by n")
def _extremes(given: Given, scope: Scope) -> Value:
    """Ties are kept. Only top_n leaves the rows in their order."""
    is_top, is_max = given.function == "top_n", given.function != "slice_min"
    data, n = scope.data(given["x" if is_top else ".data"]), scope.literal(given.get("n"), 1)
    if not isinstance(n, int) or n < 0:
        raise Untranslatable(f"{given.function}() is translated only for a positive whole `n`")
    with scope.masked(mask := Mask()):
        key = expression(scope.value(given["wt" if is_top else "order_by"]))
    over = f".over({quoted(data.groups)})" * bool(data.groups)
    if data.groups and (mask.uses_frame or mask.looks_across_rows):
        raise Untranslatable("a function that needs whole columns is used within groups")
    missing = f".fill_null({key}.count() + 1)" * (not is_top)  # missing values tie for the last place
    step = f".filter({key}.rank('min', descending={is_max}){missing}{over} <= {n})"
    if not is_top:
        keys, down = joined(map(repr, data.groups), [key]), [False] * len(data.groups) + [is_max]
        step += f".sort({keys}, descending={down}, nulls_last=True, maintain_order=True)"
    return frame(scope.verb(data, step, mask), data.groups)


@rule("bind_rows rbind")
def _bind_rows(given: Given, scope: Scope) -> Value:
    values = [scope.value(node) for node in given.unnamed]
    if any(each.kind not in (Kind.FRAME, Kind.UNKNOWN, Kind.NULL, Kind.LIST, Kind.DICT) for each in values):
        raise Untranslatable("only frames can be stacked")
    spread = {Kind.LIST: "*{}", Kind.DICT: "*{}.values()"}
    codes = [spread.get(each.kind, "{}").format(each.code) for each in values]
    if values and values[0].kind is Kind.FRAME:
        return frame(f"{codes[0]}.pipe(bind_rows, {joined(codes[1:])})", values[0].groups)
    return frame(f"bind_rows({joined(codes)})")


@rule("bind_cols cbind tibble data.frame")
def _bind_cols(given: Given, scope: Scope) -> Value:
    _refuse_options(given)
    for position, (_, node) in enumerate(given.items if given.function == "tibble" else []):
        if names_in(node) & {name for name, _ in given.items[:position]}:  # it sees the earlier columns
            first = Argument(Call(Name("tibble"), tuple(given.dots[:position])))
            return scope.value(Call(Name("mutate"), (first, *given.dots[position:])))
    items = [(name, scope.value(node)) for name, node in given.items]
    if any(value.kind in (Kind.COLUMN, Kind.LIST, Kind.DICT, Kind.OBJECT) for _, value in items):
        raise Untranslatable("list columns have no translation")
    for (name, value), (_, node) in zip(items, given.items, strict=True):
        if name:
            scope.note_column(name, held_by(node, value))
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
            parts.append(f".with_columns({expression(value)}.alias({name!r}))")
            continue
        code = f"pl.DataFrame({{{name!r}: {value.code}}}, strict=False)" if name else value.code
        parts.append(f".hstack({code})" if parts else code)
    return frame("".join(parts), items[0][1].groups if given.function in ("bind_cols", "cbind") else ())


@rule("add_column", ".data ... .before .after")
def _add_column(given: Given, scope: Scope) -> Value:
    data, new = scope.data(given[".data"]), scope.data(Call(Name("tibble"), tuple(given.dots)))
    place = {name[1:]: single(scope.value(given[name])) for name in (".before", ".after") if name in given}
    if len(place) > 1:
        raise Untranslatable("add_column() is given both `.before` and `.after`")
    return frame(f"{data.code}.pipe(add_column, {joined([new.code], keywords(place))})", data.groups)


@rule("left_join inner_join", "x y by")
def _join(given: Given, scope: Scope) -> Value:
    left, right, keys = scope.data(given["x"]), scope.data(given["y"]), as_list(scope.value(given["by"]))
    options = (
        f"on={keys}, how={given.function[:-5]!r}, nulls_equal=True, maintain_order='left_right', suffix='.y'"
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
def _property(given: Given, scope: Scope) -> Value:
    template, data = _PROPERTIES[given.function], scope.data(given["x"])
    if given.function == "clean_names":
        _ungrouped(given["x"], given.function, scope)
    code = template.code.format(data.code)
    return frame(code, data.groups) if given.function == "na.omit" else template.with_code(code)


@rule("kable kbl gt datatable pander", "x format digits ... caption align booktabs")
def _kable(given: Given, scope: Scope) -> Value:
    if given.unnamed:
        raise Untranslatable("kable() has more arguments than can be translated")
    digits = f", digits={scope.code(given['digits'])}" if "digits" in given else ""
    return Value(f"{scope.data(given['x']).code}.pipe(kable{digits})", Kind.TABLE)


@rule("kable_styling", "kable_input ...")
def _styling(given: Given, scope: Scope) -> Value:
    return scope.value(given["kable_input"])
