"""summarise."""

import re

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall, all_names, call_name, deparse
from tidyimb.port.rules.frames.across import Across
from tidyimb.port.rules.frames.groups import keys_of
from tidyimb.port.rules.frames.quoting import computed_name, with_plain_assignments
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import plain_names
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords, quoted
from tidyimb.port.vectors import as_expr


@rule("summarise summarize", ".data ... .by .groups")
def _summarise(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    groups = keys_of(data, args, scope)
    with scope.masked(mask := DataMask()):
        parts = commas(_summaries(with_plain_assignments(args.items), groups, mask, scope))
    if groups and mask.uses_frame and re.search(rf"\b{scope.frame_name}(\[|\.\w)", parts):
        raise Untranslatable("a function that needs whole columns is used within groups")
    if not groups:
        return frame(scope.verb(data, f".select({parts})", mask))
    if ".by" in args:
        return frame(scope.verb(data, f".group_by({quoted(groups)}, maintain_order=True).agg({parts})", mask))
    kept = {"drop": (), "keep": groups}.get(str(scope.literal(args.get(".groups"))), groups[:-1])
    step = f".group_by({quoted(groups)}).agg({parts}).sort({quoted(groups)}, nulls_last=True)"
    return frame(scope.verb(data, step, mask), kept)


def _summaries(
    items: list[tuple[str | None, Node]], groups: tuple[str, ...], mask: DataMask, scope: Scope
) -> list[str]:
    parts: list[str] = []
    named: dict[str, str] = {}  # those since the last part, which must come before keywords
    replaced: list[list[str] | None] = []  # by each across(), where its names are known
    for given_name, node in items:
        mask.looks_across_rows = False
        if call_name(node) in ("across", ":="):
            parts += [f"{code}.alias({name!r})" for name, code in named.items()]
            named = {}
        if isinstance(node, RCall) and node.name == "across":
            across = Across.of(node, groups, scope)
            if not mask.looks_across_rows:
                raise Untranslatable("across() may give several values in a group")
            if any(template == "{.col}" for template, _ in across.results):
                replaced.append(plain_names([across.columns], scope))
            parts.append(across.expressions(scope))
        elif call_name(node) == ":=":
            label, source = computed_name(node, scope)
            parts.append(f"{as_expr(_summary(label, source, replaced, mask, scope))}.alias({label})")
        else:
            name = given_name or deparse(node)
            mask.bound[name] = value = _summary(name, node, replaced, mask, scope)
            named[name] = as_expr(value)
            scope.note_column(name, value.element)
    return [*parts, *keywords(named)]


def _summary(name: str, node: Node, replaced: list[list[str] | None], mask: DataMask, scope: Scope) -> Value:
    value = scope.value(node)
    read = all_names(node) & scope.columns - set(mask.bound) if value.kind is Kind.COLUMN else set()
    read = {each for each in read if repr(each) in value.code}
    if read and any(names is None or read & set(names) for names in replaced):
        raise Untranslatable("a summary reads a column that across() may have replaced")
    if call_name(node) in ("range", "unique") or (
        read and not mask.looks_across_rows and not read <= set(scope.variables)
    ):
        raise Untranslatable(f"`{name}` may have several values in a group")
    return value
