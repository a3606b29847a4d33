"""Groups. A Polars frame has none, so each verb writes its own."""

from tidyimb.port.arguments import Arguments
from tidyimb.port.r.tree import Node
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import names_of
from tidyimb.port.values import Untranslatable, Value, frame, quoted

ROWWISE = ("<each row>",)  # the groups after rowwise()


def groups_of(data: Value, args: Arguments, scope: Scope) -> tuple[str, ...]:
    """The columns in `.by`, or else the frame's groups."""
    by = args.get(".by") or args.get("by")
    return tuple(names_of([by], scope)) if by else data.groups


def key_columns(data: Value) -> tuple[str, ...]:
    if data.groups == ROWWISE:
        raise Untranslatable("this verb is not translated after rowwise(). Add ungroup()")
    return data.groups


def keys_of(data: Value, args: Arguments, scope: Scope) -> tuple[str, ...]:
    """As `groups_of`, for a verb that is not translated after rowwise()."""
    return key_columns(frame("", groups_of(data, args, scope)))


def ungrouped(node: Node, function: str, scope: Scope) -> Value:
    if (data := scope.data(node)).groups:
        raise Untranslatable(f"{function}() is not translated for a grouped frame")
    return data


def over(groups: tuple[str, ...], mask: DataMask) -> str:
    """What makes an expression work within groups, if it needs to."""
    if not (groups and mask.looks_across_rows):
        return ""
    if mask.uses_frame:
        raise Untranslatable("a function that needs whole columns is used within groups")
    return ".over(pl.row_index())" if groups == ROWWISE else f".over({quoted(groups)})"
