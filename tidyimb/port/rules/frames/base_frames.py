"""Base R's ways to join, group and label rows."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.r.tree import Argument, Node, RCall, RName, call_name, make_call, name_of, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame
from tidyimb.port.vectors import as_list

_JOINS = {(False, False): "inner", (True, False): "left", (False, True): "right", (True, True): "full"}


@rule("merge", "x y by by.x by.y all all.x all.y")
def _merge(args: Arguments, scope: Scope) -> Value:
    left, right = scope.data(args["x"]).code, scope.data(args["y"]).code
    both = scope.literal(args.get("all"), False)
    how = _JOINS[bool(scope.literal(args.get("all.x"), both)), bool(scope.literal(args.get("all.y"), both))]
    if nodes := [node for side in "xy" if (node := args.get(f"by.{side}") or args.get("by"))]:
        keys = [scope.value(node) for node in nodes]
        if len(keys) != 2 or any(each.element != "text" or "row.names" in each.code for each in keys):
            raise Untranslatable("merge() is translated for keys that are the names of columns")
        names, others = map(as_list, keys)
    else:
        if scope.may_use_rng(Value(left + right)):
            raise Untranslatable("merge() would run a function twice. Assign its result first")
        names = others = f"[name for name in {left}.columns if name in {right}.columns]"
    by = names if names == others else f"dict(zip({names}, {others}))"
    scope.differs(
        "merge() sorts by its keys, but R may order the rows otherwise if keys repeat or are several."
    )
    return frame(f"{left}.pipe(join, {right}, {how!r}, by={by}).pipe(keys_first, {names})")


def _summed_names(node: Node) -> list[str]:
    """The column names in `a + b`."""
    if parts := operands(node, "+"):
        return [name for part in parts for name in _summed_names(part)]
    if not isinstance(node, RName) or node.name == ".":
        raise Untranslatable("this formula is translated only for the plain names of columns")
    return [node.name]


def _has_formula(call: RCall, scope: Scope) -> bool:
    return call_name(next(iter(call.operands), None)) == "~"


@rule("aggregate", "x data FUN ... formula", when=_has_formula)
def _aggregate(args: Arguments, scope: Scope) -> Value:
    if len(sides := operands(args.get("formula") or args["x"], "~")) != 2:
        raise Untranslatable("aggregate() needs a formula with two sides")
    [outcome, *_], groups = _summed_names(sides[0]), _summed_names(sides[1])
    rows = make_call("na.omit", make_call("select", args["data"], *map(RName, [*groups, outcome])))
    function = RName(name) if (name := name_of(args["FUN"])) else args["FUN"]
    summary = RCall(function, (Argument(RName(outcome)), *args.dots))
    grouped = Argument(make_call("group_by", rows, *map(RName, groups)))
    table = scope.data(RCall(RName("summarise"), (grouped, Argument(summary, outcome))))
    return frame(f"{table.code}.pipe(ordered_by, {groups[::-1]})")


@rule("xtabs", "formula data")
def _cross_table(args: Arguments, scope: Scope) -> Value:
    if len(sides := operands(args["formula"], "~")) != 1:
        raise Untranslatable("xtabs() is translated for a formula without a left side")
    check_repeatable(args["data"])
    columns = (Argument(make_call("$", args["data"], RName(name)), name) for name in _summed_names(sides[0]))
    return scope.value(RCall(RName("table"), tuple(columns)))


def _is_frame(call: RCall, scope: Scope) -> bool:
    return scope.variables.get(name_of(call.operands[0]) or "", Value("")).kind is Kind.FRAME


@rule("rownames<- row.names<-", "x value", when=_is_frame)
def _without_row_names(args: Arguments, scope: Scope) -> Value:
    """Reading them back is marked, or flagged."""
    if scope.value(args["value"]).kind is not Kind.NULL:
        scope.shows_less("row names are left out, since a Polars frame has none.")
    return scope.data(args["x"])
