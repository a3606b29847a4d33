"""janitor's cleaning of frames. Its tables are in crosstabs.py."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.rules.frames.groups import ungrouped
from tidyimb.port.scope import Scope
from tidyimb.port.values import Untranslatable, Value, frame


@rule("clean_names", "dat case")
def _clean_names(args: Arguments, scope: Scope) -> Value:
    if scope.literal(args.get("case"), "snake") != "snake":
        raise Untranslatable("clean_names() is translated only for snake case")
    return frame(f"{ungrouped(args['dat'], args.function, scope).code}.pipe(clean_names)")


@rule("remove_empty", "dat which quiet")
def _remove_empty(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args["dat"])
    which = f", {scope.code(args['which'])}" if "which" in args else ""
    return frame(f"{data.code}.pipe(remove_empty{which})", data.groups)
