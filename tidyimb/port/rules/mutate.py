"""The verbs that make columns: mutate and summarise, with across."""

import re

from tidyimb.port.arguments import Arguments, match, rule
from tidyimb.port.r.tree import (
    Node,
    RCall,
    RConstant,
    RName,
    all_names,
    call_name,
    deparse,
    make_call,
)
from tidyimb.port.rules.factors import FACTORS, element_type, factor_options
from tidyimb.port.rules.purrr import as_lambda
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import names_code, names_of, plain_names
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords, quoted
from tidyimb.port.vectors import as_expr, operand, vectorised


@rule("mutate", ".data ... .by")
def _mutate(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    groups = names_of([args[".by"]], scope) if ".by" in args else data.groups
    return frame(add_columns(data, args.items, tuple(groups), scope).code, data.groups)


@rule("transmute", ".data ...")
def _transmute(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    names = dict.fromkeys([*data.groups, *(name or deparse(node) for name, node in args.items)])
    return frame(
        f"{add_columns(data, args.items, data.groups, scope).code}.select({quoted(names)})", data.groups
    )


def add_columns(
    data: Value, items: list[tuple[str | None, Node]], groups: tuple[str, ...], scope: Scope
) -> Value:
    """R makes columns one after another and Polars all at once, so a column that needs a new one starts a new call."""
    batch: dict[str, str] = {}
    mask = DataMask()

    def finish(*more: str) -> None:
        nonlocal data, mask
        if batch or more:
            data = frame(scope.verb(data, f".with_columns({commas(keywords(batch), more)})", mask))
        batch.clear()
        mask = DataMask()

    for given_name, node in items:
        name = given_name or deparse(node)
        if name in (".keep", ".before", ".after"):
            raise Untranslatable(f"mutate() has no counterpart for `{name}`")
        if ({name} | all_names(node)) & set(batch) or call_name(node) == "across" or node == RConstant(None):
            finish()
        with scope.masked(mask):
            if node == RConstant(None):
                data = frame(f"{data.code}.drop({name!r}, strict=False)")
            elif isinstance(node, RCall) and node.name == "across":
                finish(_across(node, groups, scope))
            elif isinstance(node, RCall) and _is_plain_factor(node):
                factor = match(node.name, node.arguments, ["x", "levels", "labels"])
                if factor["x"] != RName(name):
                    batch[name] = _new_column(factor["x"], groups, scope, name)
                finish()
                scope.note_column(name, "text")
                data = frame(
                    f"{data.code}.pipe(ti.factor, {commas([repr(name)], factor_options(factor, scope))})"
                )
            else:
                batch[name] = _new_column(node, groups, scope, name)
        scope.columns.add(name)
        (scope.factors.add if call_name(node) in FACTORS else scope.factors.discard)(name)
        if call_name(node) == "frequency_weights":
            scope.frequencies.add(name)
    finish()
    return data


def _is_plain_factor(node: RCall) -> bool:
    """Whether `ti.factor` is R's. It keeps unused levels, which factor(x) drops, and spells TRUE otherwise."""
    has_levels = node.name == "factor" and any(each.name == "levels" for each in node.arguments)
    is_logical = any(call_name(each) in ("==", "!=", "<", ">", "<=", ">=", "%in%") for each in node.operands)
    return (has_levels or node.name == "as.factor") and not is_logical


def _new_column(node: Node, groups: tuple[str, ...], scope: Scope, name: str = "") -> str:
    mask = scope.mask or DataMask()
    mask.looks_across_rows = False
    value = vectorised(scope.value(node))
    if name:
        scope.note_column(name, element_type(node, value))
    else:
        scope.converts_unnamed |= element_type(node, value) == "text"
    if not (groups and mask.looks_across_rows):
        return value.code if value.kind is Kind.SERIES else operand(value)
    if mask.uses_frame:
        raise Untranslatable("a function that needs whole columns is used within groups")
    return f"{as_expr(value)}.over({quoted(groups)})"


def _across(node: RCall, groups: tuple[str, ...], scope: Scope, summarises: bool = False) -> str:
    args = match("across", node.arguments, [".cols", ".fns"])
    name, mask = scope.fresh_name("column", "name"), scope.mask or DataMask()
    parameters, body = as_lambda(args[".fns"])
    outer = dict(mask.bound)
    mask.bound |= dict.fromkeys(parameters, Value(f"pl.col({name})", Kind.COLUMN))
    code = as_expr(scope.value(body)) if summarises else _new_column(body, groups, scope)
    mask.bound = outer
    outside = f" if {name} not in {list(groups)}" if groups else ""
    return f"**{{{name}: {code} for {name} in {names_code([args['.cols']], scope)}{outside}}}"


@rule("mutate_if mutate_at", ".tbl .which .funs")
def _older_mutate(args: Arguments, scope: Scope) -> Value:
    data, which = scope.data(args[".tbl"]), args[".which"]
    columns = make_call("where", which) if args.function == "mutate_if" else which
    across = make_call("across", columns, args[".funs"])
    return frame(add_columns(data, [(None, across)], data.groups, scope).code, data.groups)


@rule("summarise summarize", ".data ... .by .groups")
def _summarise(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    groups = tuple(names_of([args[".by"]], scope)) if ".by" in args else data.groups
    parts: list[str] = []
    replaced: list[list[str] | None] = []  # by each across(), where its names are known
    with scope.masked(mask := DataMask()):
        for given_name, node in args.items:
            if isinstance(node, RCall) and node.name == "across":
                replaced.append(plain_names(node.operands[:1], scope))
                parts.append(_across(node, groups, scope, summarises=True))
                continue
            mask.looks_across_rows = False
            name, value = given_name or deparse(node), scope.value(node)
            read = all_names(node) & scope.columns - set(mask.bound) if value.kind is Kind.COLUMN else set()
            read = {each for each in read if repr(each) in value.code}
            if read and any(names is None or read & set(names) for names in replaced):
                raise Untranslatable("a summary reads a column that across() may have replaced")
            if read and not mask.looks_across_rows and not read <= set(scope.variables):
                raise Untranslatable(f"`{name}` may have several values in a group")
            parts += keywords({name: as_expr(value)})
            mask.bound[name] = value
            scope.note_column(name, value.element)
    if groups and re.search(rf"\b{scope.frame_name}(\[|\.select\()", "".join(parts)) and mask.uses_frame:
        raise Untranslatable("a function that needs whole columns is used within groups")
    if not groups:
        return frame(scope.verb(data, f".select({commas(parts)})", mask))
    if ".by" in args:
        return frame(
            scope.verb(data, f".group_by({quoted(groups)}, maintain_order=True).agg({commas(parts)})", mask)
        )
    kept = {"drop": (), "keep": groups}.get(str(scope.literal(args.get(".groups"))), groups[:-1])
    step = f".group_by({quoted(groups)}).agg({commas(parts)}).sort({quoted(groups)}, nulls_last=True)"
    return frame(scope.verb(data, step, mask), kept)
