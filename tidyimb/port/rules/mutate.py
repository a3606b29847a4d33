"""The verbs that make columns: mutate and summarise, with across."""

import re

from tidyimb.port.arguments import Given, match, rule
from tidyimb.port.r.tree import (
    Call,
    Constant,
    Name,
    Node,
    call,
    called,
    deparse,
    names_in,
)
from tidyimb.port.rules.factors import FACTORS, factor_options, held_by
from tidyimb.port.rules.purrr import as_lambda
from tidyimb.port.scope import Mask, Scope
from tidyimb.port.selection import names_of, plain_names, resolved
from tidyimb.port.values import Kind, Untranslatable, Value, frame, joined, keywords, quoted
from tidyimb.port.vectors import computable, expression, operand


@rule("mutate", ".data ... .by")
def _mutate(given: Given, scope: Scope) -> Value:
    data = scope.data(given[".data"])
    groups = names_of([given[".by"]], scope) if ".by" in given else data.groups
    return frame(mutated(data, given.items, tuple(groups), scope).code, data.groups)


@rule("transmute", ".data ...")
def _transmute(given: Given, scope: Scope) -> Value:
    data = scope.data(given[".data"])
    names = dict.fromkeys([*data.groups, *(name or deparse(node) for name, node in given.items)])
    return frame(
        f"{mutated(data, given.items, data.groups, scope).code}.select({quoted(names)})", data.groups
    )


def mutated(
    data: Value, items: list[tuple[str | None, Node]], groups: tuple[str, ...], scope: Scope
) -> Value:
    """R makes columns one after another and Polars all at once, so a column that needs a new one starts a new call."""
    batch: dict[str, str] = {}
    mask = Mask()

    def finish(*more: str) -> None:
        nonlocal data, mask
        if batch or more:
            data = frame(scope.verb(data, f".with_columns({joined(keywords(batch), more)})", mask))
        batch.clear()
        mask = Mask()

    for given_name, node in items:
        name = given_name or deparse(node)
        if name in (".keep", ".before", ".after"):
            raise Untranslatable(f"mutate() has no counterpart for `{name}`")
        if ({name} | names_in(node)) & set(batch) or called(node) == "across" or node == Constant(None):
            finish()
        with scope.masked(mask):
            if node == Constant(None):
                data = frame(f"{data.code}.drop({name!r}, strict=False)")
            elif isinstance(node, Call) and node.name == "across":
                finish(_across(node, groups, scope))
            elif isinstance(node, Call) and _is_plain_factor(node):
                factor = match(node.name, node.arguments, ["x", "levels", "labels"])
                if factor["x"] != Name(name):
                    batch[name] = _column(factor["x"], groups, scope, name)
                finish()
                scope.note_column(name, "text")
                data = frame(
                    f"{data.code}.pipe(ti.factor, {joined([repr(name)], factor_options(factor, scope))})"
                )
            else:
                batch[name] = _column(node, groups, scope, name)
        scope.columns.add(name)
        (scope.factors.add if called(node) in FACTORS else scope.factors.discard)(name)
        if called(node) == "frequency_weights":
            scope.frequencies.add(name)
    finish()
    return data


def _is_plain_factor(node: Call) -> bool:
    """Whether `ti.factor` is R's. It keeps unused levels, which factor(x) drops, and spells TRUE otherwise."""
    has_levels = node.name == "factor" and any(each.name == "levels" for each in node.arguments)
    is_logical = any(called(each) in ("==", "!=", "<", ">", "<=", ">=", "%in%") for each in node.operands)
    return (has_levels or node.name == "as.factor") and not is_logical


def _column(node: Node, groups: tuple[str, ...], scope: Scope, name: str = "") -> str:
    mask = scope.mask or Mask()
    mask.looks_across_rows = False
    value = computable(scope.value(node))
    if name:
        scope.note_column(name, held_by(node, value))
    else:
        scope.converts_unnamed |= held_by(node, value) == "text"
    if not (groups and mask.looks_across_rows):
        return value.code if value.kind is Kind.SERIES else operand(value)
    if mask.uses_frame:
        raise Untranslatable("a function that needs whole columns is used within groups")
    return f"{expression(value)}.over({quoted(groups)})"


def _across(node: Call, groups: tuple[str, ...], scope: Scope, summarises: bool = False) -> str:
    given = match("across", node.arguments, [".cols", ".fns"])
    name, mask = scope.spare("column", "name"), scope.mask or Mask()
    parameters, body = as_lambda(given[".fns"])
    outer = dict(mask.bound)
    mask.bound |= dict.fromkeys(parameters, Value(f"pl.col({name})", Kind.COLUMN))
    code = expression(scope.value(body)) if summarises else _column(body, groups, scope)
    mask.bound = outer
    outside = f" if {name} not in {list(groups)}" if groups else ""
    return f"**{{{name}: {code} for {name} in {resolved([given['.cols']], scope)}{outside}}}"


@rule("mutate_if mutate_at", ".tbl .which .funs")
def _older_mutate(given: Given, scope: Scope) -> Value:
    data, which = scope.data(given[".tbl"]), given[".which"]
    across = call("across", call("where", which) if given.function == "mutate_if" else which, given[".funs"])
    return frame(mutated(data, [(None, across)], data.groups, scope).code, data.groups)


@rule("summarise summarize", ".data ... .by .groups")
def _summarise(given: Given, scope: Scope) -> Value:
    data = scope.data(given[".data"])
    groups = tuple(names_of([given[".by"]], scope)) if ".by" in given else data.groups
    parts: list[str] = []
    replaced: list[list[str] | None] = []  # by each across(), where its names are known
    with scope.masked(mask := Mask()):
        for given_name, node in given.items:
            if isinstance(node, Call) and node.name == "across":
                replaced.append(plain_names(node.operands[:1], scope))
                parts.append(_across(node, groups, scope, summarises=True))
                continue
            mask.looks_across_rows = False
            name, value = given_name or deparse(node), scope.value(node)
            read = names_in(node) & scope.columns - set(mask.bound) if value.kind is Kind.COLUMN else set()
            read = {each for each in read if repr(each) in value.code}
            if read and any(names is None or read & set(names) for names in replaced):
                raise Untranslatable("a summary reads a column that across() may have replaced")
            if read and not mask.looks_across_rows and not read <= set(scope.variables):
                raise Untranslatable(f"`{name}` may have several values in a group")
            parts += keywords({name: expression(value)})
            mask.bound[name] = value
            scope.note_column(name, value.element)
    if groups and re.search(rf"\b{scope.rows}(\[|\.select\()", "".join(parts)) and mask.uses_frame:
        raise Untranslatable("a function that needs whole columns is used within groups")
    if not groups:
        return frame(scope.verb(data, f".select({joined(parts)})", mask))
    if ".by" in given:
        return frame(
            scope.verb(data, f".group_by({quoted(groups)}, maintain_order=True).agg({joined(parts)})", mask)
        )
    kept = {"drop": (), "keep": groups}.get(str(scope.literal(given.get(".groups"))), groups[:-1])
    step = f".group_by({quoted(groups)}).agg({joined(parts)}).sort({quoted(groups)}, nulls_last=True)"
    return frame(scope.verb(data, step, mask), kept)
