"""Functions that give each row a value from the others: running totals, neighbours and ranks."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, integers
from tidyimb.port.vectors import (
    as_expr,
    as_scalar,
    evaluate_once,
    mark_across_rows,
    numeric,
    operand,
    polars_value,
    vectorised,
)

_RUNNING = {
    "cumsum": "({0} + pl.lit(0, pl.Int64)).cum_sum()",
    "cumprod": "{0}.cast(float).cum_prod()",
    "cummax": "{0}.cum_max()",
    "cummin": "{0}.cum_min()",
    "cummean": "{0}.cum_sum() / {0}.cum_count()",
}
# {0} is the values, and {1} their direction.
_RANKS = {
    "row_number": "{0}.rank('ordinal'{1}).cast(int)",
    "min_rank": "{0}.rank('min'{1}).cast(int)",
    "dense_rank": "{0}.rank('dense'{1}).cast(int)",
    "percent_rank": "divided({0}.rank('min'{1}) - 1, {0}.count() - 1)",
    "cume_dist": "divided({0}.rank('max'{1}), {0}.count())",
}


@rule(" ".join(_RUNNING), "x")
def _running(args: Arguments, scope: Scope) -> Value:
    """In R, the result stays missing after a missing value."""
    mark_across_rows(scope)
    value, template = numeric(scope.value(args["x"])), _RUNNING[args.function]
    if not value.never_na:
        template = f"pl.when({{0}}.is_null().cum_sum() == 0).then({template})"
    code = evaluate_once(value, as_expr(value), f"({template})".format, scope)
    return polars_value(code, "number", scope, value)


@rule("lag lead", "x n default")
def _shifted(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = vectorised(scope.value(args["x"]))
    with scope.masked(None):
        n = as_scalar(scope.value(args["n"])) if "n" in args else "1"
    options = "-" * (args.function == "lead") + n
    options += f", fill_value={operand(scope.value(args['default']))}" if "default" in args else ""
    return polars_value(f"{as_expr(value)}.shift({options})", value.element, scope, value)


def _ranked(node: Node, template: str, scope: Scope) -> Value:
    mark_across_rows(scope)
    inner = operands(node, "desc")
    value, direction = vectorised(scope.value((inner or [node])[0])), ", descending=True" * bool(inner)
    code = evaluate_once(value, as_expr(value), lambda x: template.format(x, direction), scope)
    return polars_value(code, "number", scope, value)


@rule(" ".join(_RANKS), "x")
def _dplyr_rank(args: Arguments, scope: Scope) -> Value:
    if args.function == "row_number" and "x" not in args:
        mark_across_rows(scope)
        return integers("pl.int_range(1, pl.len() + 1)", Kind.COLUMN)
    return _ranked(args["x"], _RANKS[args.function], scope)


@rule("rank", "x ties.method")
def _rank(args: Arguments, scope: Scope) -> Value:
    """Missing values get the last ranks, in their order."""
    ties = str(scope.literal(args.get("ties.method"), "average")).replace("first", "ordinal")
    if ties not in ("average", "ordinal", "min", "max"):
        raise Untranslatable(f"rank() is not translated for {ties} ties")
    template = f"{{0}}.rank({ties!r}{{1}}).fill_null({{0}}.count() + {{0}}.is_null().cum_sum()).cast(float)"
    return _ranked(args["x"], template, scope)


@rule("ntile", "x n")
def _ntile(args: Arguments, scope: Scope) -> Value:
    with scope.masked(None):
        n = as_scalar(scope.value(args["n"])).replace("{", "{{").replace("}", "}}")
    return _ranked(args["x"], f"ntile({{0}}, {n}{{1}})", scope)
