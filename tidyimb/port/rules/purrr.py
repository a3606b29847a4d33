"""map and lapply, as comprehensions."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.r.tree import Argument, Node, RCall, RFunction, RName, all_names, operands
from tidyimb.port.rules.control import items_of
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame
from tidyimb.port.vectors import as_scalar


def as_lambda(function: Node) -> tuple[list[str], Node]:
    """The names for the argument, and the body, of `\\(x) f(x)`, `~ f(.x)` or `f`."""
    if isinstance(function, RFunction) and len(function.parameters) == 1:
        inner = operands(function.body, "{")
        return [str(function.parameters[0].name)], inner[0] if len(inner) == 1 else function.body
    [body, *_] = operands(function, "~") or [RCall(function, (Argument(RName(".x")),))]
    return [".x", "."], body


@rule("lapply", "X FUN ...")
@rule("map map_dbl map_df map_dfr", ".x .f ...")
def _map(args: Arguments, scope: Scope) -> Value:
    if scope.mask:
        raise Untranslatable("list columns have no translation")
    values = scope.value(args.get("X") or args[".x"])
    if values.kind is Kind.UNKNOWN:
        raise Untranslatable(f"{args.function}() is not translated for {values.kind.value}")
    if values.kind is Kind.FRAME:  # a named list of its columns
        values = Value(f"{values.code}.to_dict()", Kind.DICT, detail=Value("", Kind.SERIES))
    function = args.get("FUN") or args[".f"]
    (source, item), (names, body) = items_of(values), as_lambda(function)
    if args.dots:
        if not isinstance(function, RName) or any(".x" in all_names(node) for _, node in args.items):
            raise Untranslatable("further arguments are translated only for a function that is named")
        for _, node in args.items:
            check_repeatable(node)
        names, body = [".x"], RCall(function, (Argument(RName(".x")), *args.dots))
    outer, scope.variables = scope.variables, dict(scope.variables)
    try:
        name = scope.bind(names[0], item)
        scope.variables |= dict.fromkeys(names, scope.variables[names[0]])
        result = scope.value(body)
    finally:
        scope.variables = outer
    if args.function == "map_dbl":
        return Value(f"[{as_scalar(result)} for {name} in {source}]", Kind.VECTOR, "number")
    if values.kind is Kind.DICT and "_df" not in args.function:
        key = scope.fresh_name("key", "label")
        return Value(
            f"{{{key}: {result.code} for {key}, {name} in {values.code}.items()}}", Kind.DICT, detail=result
        )
    code = f"[{result.code} for {name} in {source}]"
    return frame(f"bind_rows(*{code})") if "_df" in args.function else Value(code, Kind.LIST, detail=result)
