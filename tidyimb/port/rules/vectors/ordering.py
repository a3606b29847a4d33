"""Base R: finding, ordering and comparing the values of a vector."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.plain_vectors import is_named, unnamed
from tidyimb.port.r.tree import Node, RCall, RConstant, call_name, make_call
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, integers
from tidyimb.port.vectors import mark_across_rows, numeric, series_code, vectorised


def _whole_vector(node: Node, scope: Scope) -> Value:
    """A Series or a column, for a function that looks at all its values."""
    mark_across_rows(scope)
    return _as_series(scope.value(node), scope)


def _as_series(value: Value, scope: Scope) -> Value:
    if (value := vectorised(unnamed(value))).kind is Kind.UNKNOWN:
        raise Untranslatable("it computes with an unknown value")
    return (
        Value(series_code(value, scope), Kind.SERIES, value.element) if value.kind is Kind.SCALAR else value
    )


@rule("which", "x")
def _which(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    if is_named(value := scope.value(args["x"])):
        code = f"{{key: place for place, (key, test) in enumerate({value.code}.items(), 1) if test}}"
        return Value(code, Kind.DICT, detail=integers("", is_position=True))
    test = _as_series(value, scope)
    return integers(f"({test.code}.arg_true().cast(int) + 1)", test.kind)


@rule("which.min which.max", "x")
def _which_extreme(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    value = scope.value(args["x"])
    if is_named(value):
        scope.shows_less(f"{args.function}() gives a position without its name.")
    values = numeric(_as_series(value, scope))
    code = f"{values.code}.arg_{args.function[-3:]}()"
    if values.kind is Kind.COLUMN:
        return integers(f"({code}.cast(int) + 1)", Kind.COLUMN, is_position=True)
    return integers(f"({code} + 1)", is_position=True)


def _has_extreme_name(call: RCall, scope: Scope) -> bool:
    return any(call_name(each) in ("which.min", "which.max") for each in call.operands)


@rule("names", "x", when=_has_extreme_name)
def _name_of_extreme(args: Arguments, scope: Scope) -> Value:
    if not (isinstance(found := args["x"], RCall) and found.operands):
        raise Untranslatable("an argument is missing")
    check_repeatable(found.operands[0])
    return scope.value(make_call("[", make_call("names", found.operands[0]), found))


@rule("order", "... decreasing")
def _order(args: Arguments, scope: Scope) -> Value:
    keys = [series_code(_whole_vector(node, scope), scope) for node in args.unnamed]
    return integers(f"order_of({commas(keys, _direction(args, scope))})", Kind.SERIES)


def _direction(args: Arguments, scope: Scope) -> list[str]:
    return [f"decreasing={scope.code(args['decreasing'])}"] if "decreasing" in args else []


@rule("sort", "x decreasing")
def _sort(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    if not is_named(value := scope.value(args["x"])):
        value = Value(series_code(_as_series(value, scope), scope), Kind.SERIES, value.element)
    return value.with_code(f"sorted_values({commas([value.code], _direction(args, scope))})")


@rule("rev", "x")
def _reverse(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    if (value := scope.value(args["x"])).kind is Kind.DICT:
        return value.with_code(f"dict(reversed({value.code}.items()))")
    if value.kind in (Kind.VECTOR, Kind.LIST):
        return value.with_code(f"{value.code}[::-1]")
    value = _as_series(value, scope)
    return value.with_code(f"{value.code}.reverse()")


@rule("range", "... na.rm")
def _range(args: Arguments, scope: Scope) -> Value:
    nodes = args.unnamed
    values = _whole_vector(nodes[0] if len(nodes) == 1 else make_call("c", *nodes), scope)
    option = ", na_rm=True" * bool(scope.literal(args.get("na.rm"), False))
    return Value(f"range_of({series_code(numeric(values), scope)}{option})", Kind.SERIES, values.element)


@rule("diff", "x lag")
def _difference(args: Arguments, scope: Scope) -> Value:
    values, lag = numeric(_whole_vector(args["x"], scope)), scope.code(args.get("lag") or RConstant(1))
    code = f"{values.code}.diff({lag}).slice({lag})"
    if call_name(args["x"]) == "range" and lag == "1":
        return Value(f"{code}.item()", Kind.SCALAR, values.element)
    return Value(code, values.kind, values.element)


@rule("match", "x table")
def _match(args: Arguments, scope: Scope) -> Value:
    value, table = unnamed(scope.value(args["x"])), series_code(_whole_vector(args["table"], scope), scope)
    code = f"match_in({series_code(value, scope)}, {table})"
    is_single = value.kind is Kind.SCALAR
    return Value(
        code + ".item()" * is_single, Kind.SCALAR if is_single else Kind.SERIES, "number", is_integer=True
    )
