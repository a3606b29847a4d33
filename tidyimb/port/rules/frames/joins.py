"""dplyr's joins."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall, name_of, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Untranslatable, Value, commas, frame, keywords
from tidyimb.port.vectors import as_list


@rule(
    "left_join inner_join right_join full_join semi_join anti_join cross_join",
    "x y by suffix relationship",
)
def _join(args: Arguments, scope: Scope) -> Value:
    left, right = scope.data(args["x"]), scope.data(args["y"])
    options = {"by": _keys(args["by"], scope)} if "by" in args else {}
    if "suffix" in args:
        options["suffix"] = as_list(scope.value(args["suffix"]))
    how = repr(args.function.removesuffix("_join"))
    return frame(f"{left.code}.pipe(join, {commas([right.code, how], keywords(options))})", left.groups)


def _keys(node: Node, scope: Scope) -> str:
    """A list of names, or a dict from the left frame's names to the right's."""
    if not isinstance(node, RCall) or not (
        node.name == "join_by" or any(each.name for each in node.arguments)
    ):
        return as_list(scope.value(node))
    pairs = {}
    for each in node.arguments:
        names = list(map(name_of, operands(each.value, "=="))) or [name_of(each.value)]
        if None in names or (node.name == "c" and scope.value(each.value).literal is None):
            raise Untranslatable("a join is translated for equal keys whose names are written out")
        pairs[each.name or names[0]] = names[-1]
    return repr(list(pairs) if list(pairs) == list(pairs.values()) else pairs)
