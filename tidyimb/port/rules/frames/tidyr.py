"""tidyr: reshaping, and missing values."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, make_call, name_of
from tidyimb.port.rules.frames.groups import key_columns, over, ungrouped
from tidyimb.port.rules.strings.patterns import pattern_code
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import choice_code, names_code, names_of, plain_names, polars_selector
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords, quoted
from tidyimb.port.vectors import as_list, elementwise, operand

_EVERYTHING = make_call("everything")


def _options(args: Arguments, scope: Scope, names: str) -> list[str]:
    """The options that the runtime takes under R's names."""
    with scope.masked(None):
        return keywords(
            {name.replace(".", "_"): scope.code(args[name]) for name in names.split() if name in args}
        )


@rule("drop_na", "data ...")
def _drop_na(args: Arguments, scope: Scope) -> Value:
    data, nodes = scope.data(args["data"]), args.unnamed
    with scope.masked(mask := DataMask()):
        selector = None if plain_names(nodes, scope) else polars_selector(nodes, scope)
        names = selector or (names_code(nodes, scope) if nodes else "")
    return frame(scope.verb(data, f".drop_nulls({names})", mask), data.groups)


@rule("replace_na", "data replace")
def _replace_na(args: Arguments, scope: Scope) -> Value:
    if "replace" not in args:
        return scope.value(args["data"])
    if isinstance(fillers := args["replace"], RCall) and fillers.name == "list":
        data = scope.data(args["data"])
        columns = [
            f"cs.by_name({each.name!r}, require_all=False).fill_null({operand(scope.value(each.value))})"
            for each in fillers.arguments
        ]
        return frame(f"{data.code}.with_columns({commas(columns)})", data.groups)
    filler, value = scope.value(fillers), scope.value(args["data"])
    code = filler.code if filler.kind is Kind.SCALAR and filler.never_na else operand(filler)
    return elementwise(value, lambda x: f"{x}.fill_null({code})", value.element or filler.element, scope)


@rule("fill", "data ... .direction")
def _fill(args: Arguments, scope: Scope) -> Value:
    data, direction = scope.data(args["data"]), str(scope.literal(args.get(".direction"), "down"))
    steps = direction.replace("down", ".forward_fill()").replace("up", ".backward_fill()")
    if direction not in ("down", "up", "downup", "updown"):
        raise Untranslatable(f"fill() has no direction {direction!r}")
    within = over(data.groups, DataMask(looks_across_rows=True))
    with scope.masked(mask := DataMask()):
        columns = polars_selector(args.unnamed, scope) or f"pl.col({names_code(args.unnamed, scope)})"
    return frame(scope.verb(data, f".with_columns({columns}{steps}{within})", mask), data.groups)


@rule("pivot_wider", "data id_cols names_from values_from names_prefix names_sep names_sort values_fill")
def _wider(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args["data"])
    nodes = [args.get("names_from") or RName("name"), args.get("values_from") or RName("value")]
    with scope.masked(mask := DataMask()):
        parts = [choice_code([node], scope) for node in nodes]
        parts += [f"id_cols={choice_code([args['id_cols']], scope)}"] if "id_cols" in args else []
    parts += _options(args, scope, "names_prefix names_sep names_sort values_fill")
    used = names_of(nodes, scope) if data.groups else []
    code = scope.verb(data, f".pipe(pivot_wider, {commas(parts)})", mask)
    return frame(code, (name for name in key_columns(data) if name not in used))


@rule("spread", "data key value fill")
def _spread(args: Arguments, scope: Scope) -> Value:
    data, names = scope.data(args["data"]), names_of([args["key"], args["value"]], scope)
    code = f"{data.code}.pipe(spread, {commas(map(repr, names), _options(args, scope, 'fill'))})"
    return frame(code, (name for name in key_columns(data) if name not in names))


@rule("pivot_longer", "data cols ... names_to values_to names_prefix names_sep names_pattern values_drop_na")
def _longer(args: Arguments, scope: Scope) -> Value:
    if args.unnamed:
        raise Untranslatable("pivot_longer() is translated only with its options named")
    data, value = scope.data(args["data"]), str(scope.literal(args.get("values_to"), "value"))
    into = scope.literal(args.get("names_to"), "name")
    names = [str(each) for each in into] if isinstance(into, list) else [str(into)]
    pattern = pattern_code(args["names_pattern"], "icu", scope) if "names_pattern" in args else None
    if not pattern and bool(names[1:]) != ("names_sep" in args):
        raise Untranslatable("several `names_to` need `names_sep` or `names_pattern`")
    split = pattern or (scope.code(args["names_sep"]) if names[1:] else "")
    with scope.masked(mask := DataMask()):
        columns = choice_code([args["cols"]], scope)
    if ".value" not in names:
        step = f".pipe(pivot_longer, {columns}, {names[0]!r}, {value!r})"
        if prefix := scope.literal(args.get("names_prefix")):
            step += f".with_columns(pl.col({names[0]!r}).str.replace({f'^{prefix}'!r}, ''))"
        step += (
            f".pipe({'extract_groups' if pattern else 'separate'}, {names[0]!r}, {names}, {split})"
            * bool(split)
        )
        step += f".drop_nulls({value!r})" * bool(scope.literal(args.get("values_drop_na")))
    elif "names_prefix" in args or "values_drop_na" in args or not names[1:]:
        raise Untranslatable(
            "`.value` is translated beside another name, without `names_prefix` or `values_drop_na`"
        )
    else:
        step = f".pipe(pivot_values, {columns}, {names}, {'pattern' if pattern else 'sep'}={split})"
    scope.columns.update([*names, value])
    return frame(scope.verb(data, step, mask), key_columns(data))


@rule("complete", "data ... fill")
def _complete(args: Arguments, scope: Scope) -> Value:
    data, keys = ungrouped(args["data"], "complete", scope), names_of(args.unnamed, scope)
    return frame(f"{data.code}.pipe(complete, {commas([repr(keys)], _options(args, scope, 'fill'))})")


@rule("separate_rows", "data ... sep")
@rule("separate_longer_delim", "data cols delim")
def _separate_rows(args: Arguments, scope: Scope) -> Value:
    data, [name, *others] = scope.data(args["data"]), names_of(args.unnamed or [args["cols"]], scope)
    if others:
        raise Untranslatable(f"{args.function}() is translated for one column")
    if "delim" in args:
        separator = scope.code(args["delim"])
    else:
        separator = (
            pattern_code(args.get("sep") or RConstant("[^[:alnum:].]+"), "icu", scope) + ", literal=False"
        )
    step = f".with_columns(pl.col({name!r}).cast(str).str.split({separator})).explode({name!r})"
    return frame(data.code + step, data.groups)


@rule("gather", "data key value ... na.rm")
def _gather(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args["data"])
    key, value = names_of([args.get(name) or RConstant(name) for name in ("key", "value")], scope)
    with scope.masked(mask := DataMask()):
        step = f".pipe(gather, {choice_code(args.unnamed or [_EVERYTHING], scope)}, {key!r}, {value!r})"
    step += f".drop_nulls({value!r})" * bool(scope.literal(args.get("na.rm")))
    return frame(scope.verb(data, step, mask), key_columns(data))


@rule("separate", "data col into sep remove convert extra fill")
def _separate(args: Arguments, scope: Scope) -> Value:
    data, into = ungrouped(args["data"], "separate", scope), scope.value(args["into"])
    scope.columns.update(each for each in into.literal or [] if each)
    parts = [repr(names_of([args["col"]], scope)[0]), as_list(into)]
    return frame(
        f"{data.code}.pipe(separate, {commas(parts, _options(args, scope, 'sep remove convert extra fill'))})"
    )


@rule("unite", "data col ... sep remove na.rm")
def _unite(args: Arguments, scope: Scope) -> Value:
    data, [name] = ungrouped(args["data"], "unite", scope), names_of([args["col"]], scope)[:1]
    with scope.masked(mask := DataMask()):
        parts = [repr(name), choice_code(args.unnamed or [_EVERYTHING], scope)]
    scope.note_column(name, "text")
    return frame(
        scope.verb(data, f".pipe(unite, {commas(parts, _options(args, scope, 'sep remove na.rm'))})", mask)
    )


def _has_unnamed_variable(call: RCall, scope: Scope) -> bool:
    return any(each.name is None and _is_vector(each.value, scope) for each in call.arguments)


def _is_vector(node: Node | None, scope: Scope) -> bool:
    known = scope.variables.get(node.name) if isinstance(node, RName) else None
    return known is not None and known.kind in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES)


@rule("crossing expand_grid", when=_has_unnamed_variable)
def _grid_of_variables(args: Arguments, scope: Scope) -> Value:
    """A variable gives its column its own name."""
    parts = (
        Argument(node, name or (name_of(node) if _is_vector(node, scope) else None))
        for name, node in args.items
    )
    return scope.value(RCall(RName(args.function), tuple(parts)))


@rule("expand.grid")
def _expand_grid(args: Arguments, scope: Scope) -> Value:
    """Unlike tidyr's, it varies the first column fastest."""
    columns = {str(name): as_list(scope.value(node)) for name, node in reversed(args.items) if name}
    if len(columns) < len(args.items):
        raise Untranslatable("expand.grid() is translated only with named columns")
    return frame(f"ti.expand_grid({commas(keywords(columns))}).select({quoted(reversed(columns))})")
