"""The verbs that choose rows by position, by rank or at random."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Argument, Node, RCall, RName, make_call
from tidyimb.port.rules.frames.groups import groups_of, keys_of, over
from tidyimb.port.rules.frames.quoting import variables_in
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords
from tidyimb.port.vectors import as_count, as_expr, as_scalar, series_code


def _in_each_group(data: Value, args: Arguments, call: str, scope: Scope) -> Value:
    """`call` is a function of a frame, with its other arguments."""
    if not (groups := keys_of(data, args, scope)):
        return frame(f"{data.code}.pipe({call})")
    order = ", sort=False" * (not data.groups)  # `.by` keeps the order of first appearance
    return frame(f"{data.code}.pipe(by_group, {list(groups)}, {call}{order})", data.groups)


def _with_row_count(node: Node) -> Node:
    """n() as nrow(.), which can also stand where one value is needed, as in 1:n()."""
    if node == make_call("n"):
        return make_call("nrow", RName("."))
    if not isinstance(node, RCall):
        return node
    arguments = (Argument(each.value and _with_row_count(each.value), each.name) for each in node.arguments)
    return attrs.evolve(node, arguments=tuple(arguments))


@rule("slice", ".data ... .by")
def _slice(args: Arguments, scope: Scope) -> Value:
    data, nodes = scope.data(args[".data"]), args.unnamed
    node = _with_row_count(nodes[0] if len(nodes) == 1 else make_call("c", *nodes))
    reads_columns = not isinstance(node, RName) and variables_in(node) - (
        set(scope.variables) - scope.columns
    ) - {"."}
    with scope.masked(mask := DataMask()), scope.masked(mask if reads_columns else None):
        index = scope.value(node)
        code = series_code(index, scope) if index.kind is Kind.COLUMN else index.code
    rows = scope.frame_name
    is_computed = mask.uses_frame or mask.uses_names or scope.may_use_rng(index)  # again in each group
    call = f"lambda {rows}: slice_rows({rows}, {code})" if is_computed else f"slice_rows, {code}"
    return _in_each_group(data, args, call, scope)


@rule("slice_head slice_tail", ".data ... n prop by")
def _slice_end(args: Arguments, scope: Scope) -> Value:
    data, end, rows = scope.data(args[".data"]), args.function[6:], scope.frame_name
    if args.dots:
        raise Untranslatable(f"{args.function}() needs `n` or `prop` by name")
    if "prop" in args:
        call = f"lambda {rows}: {rows}.{end}(int({_share(args, scope)} * {rows}.height))"
        return _in_each_group(data, args, call, scope)
    n = as_count(scope.value(args["n"])) if "n" in args else "1"
    if groups_of(data, args, scope):
        return _in_each_group(data, args, f"pl.DataFrame.{end}, {n}", scope)
    return frame(f"{data.code}.{end}({n})")


def _share(args: Arguments, scope: Scope) -> str:
    if (code := as_scalar(scope.value(args["prop"]))).startswith("(-"):
        raise Untranslatable(f"{args.function}() is not translated for a negative `prop`")
    return code


@rule("sample_n sample_frac", "tbl size replace")
@rule("slice_sample", ".data n prop by replace")
def _sample_rows(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args.get("tbl") or args[".data"])
    names = [name for name in ("size", "n", "prop", "replace") if name in args]
    options = {name: as_scalar(scope.value(args[name])) for name in names}
    function = "sample" if args.function == "sample_n" else args.function
    return _in_each_group(data, args, commas([function], keywords(options)), scope)


@rule("top_n", "x n wt")
@rule("slice_max slice_min", ".data order_by n prop by with_ties na_rm")
def _top_rows(args: Arguments, scope: Scope) -> Value:
    """Only top_n leaves the rows in their order."""
    is_top, is_max = args.function == "top_n", args.function != "slice_min"
    data = scope.data(args["x" if is_top else ".data"])
    groups = keys_of(data, args, scope)
    n = as_scalar(scope.value(args["n"])) if "n" in args else "1"
    if n.startswith("(-"):
        if not is_top:
            raise Untranslatable(f"{args.function}() is not translated for a negative `n`")
        n, is_max = n[2:-1], False
    with scope.masked(mask := DataMask()):
        key = (
            "pl.last()"
            if is_top and "wt" not in args
            else as_expr(scope.value(args["wt" if is_top else "order_by"]))
        )
    if groups and mask.looks_across_rows:
        raise Untranslatable("a function that needs whole columns is used within groups")
    mask.looks_across_rows = True
    keeps_ties = scope.literal(args.get("with_ties"), True)
    rank = f"{key}.rank({'min' if keeps_ties else 'ordinal'!r}, descending={is_max})"
    if not is_top and not scope.literal(args.get("na_rm")):  # missing values come last
        rank += f".fill_null({key}.count() + {1 if keeps_ties else f'{key}.is_null().cum_sum()'})"
    limit = f"{_share(args, scope)} * pl.len()" if "prop" in args else n
    keys = () if "by" in args else groups  # `by` keeps its groups in the order of first appearance
    step = f".filter(({rank} <= {limit}){over(keys, mask)})"
    if not is_top:
        down = [False] * len(keys) + [is_max] if keys else is_max
        step += f".sort({commas(map(repr, keys), [key])}, descending={down}, nulls_last=True, maintain_order=True)"
    if "by" in args:
        return _in_each_group(data, args, f"lambda {scope.frame_name}: {scope.frame_name}{step}", scope)
    return frame(scope.verb(data, step, mask), data.groups)
