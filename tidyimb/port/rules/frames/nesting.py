"""tidyr's nest() and unnest()."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.list_columns import VECTOR_KINDS, item_of, note_list_column
from tidyimb.port.r.tree import make_call
from tidyimb.port.rules.frames.groups import keys_of
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import choice_code, names_of
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame


@rule("nest", ".data ... .by .key")
def _nest(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args[".data"])
    keys, names = keys_of(data, args, scope), {name for name, _ in args.items}
    if len(names) > 1 or (args.dots and ".by" in args):
        raise Untranslatable("nest() is translated for one new column")
    name = next(filter(None, names), str(scope.literal(args.get(".key"), "data")))
    nodes = [node for _, node in args.items]
    with scope.masked(mask := DataMask()):
        if not nodes:
            options = [f"by={list(keys)}"]
        elif nodes == [make_call("everything")]:
            options = [f"by={list(keys)}", "keep=True"]
        elif keys:
            raise Untranslatable("nest() of a grouped frame is translated without a choice of columns")
        else:
            options = [f"columns={choice_code(nodes, scope)}"]
    note_list_column(name, frame(""), scope)
    return frame(scope.verb(data, f".pipe(nest, {commas([repr(name)], options)})", mask), data.groups)


@rule("unnest", "data cols keep_empty")
def _unnest(args: Arguments, scope: Scope) -> Value:
    data, [name, *others] = scope.data(args["data"]), names_of([args["cols"]], scope)
    if others or (item := item_of(name, scope)) is None or item.kind not in (Kind.FRAME, *VECTOR_KINDS):
        raise Untranslatable(
            "unnest() is translated for one column of frames or vectors that the script made"
        )
    options = ["keep_empty=True"] * bool(scope.literal(args.get("keep_empty")))
    return frame(f"{data.code}.pipe(unnest, {commas([repr(name)], options)})", data.groups)
