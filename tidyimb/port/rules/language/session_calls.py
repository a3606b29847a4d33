"""Calls about folders, the environment and checks."""

from tidyimb.port.arguments import STATEMENT_RULES, Arguments, rule
from tidyimb.port.r.tree import RCall, deparse, make_call
from tidyimb.port.rules.language.conditions import condition
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import as_scalar


@rule("dir.create", "path showWarnings recursive")
@rule("dir_create", "path")
def _make_folder(args: Arguments, scope: Scope) -> Value:
    return Value(f"dir_create({as_scalar(scope.value(args['path']))})", Kind.NOTHING)


@rule("dir.exists dir_exists", "paths")
def _has_folder(args: Arguments, scope: Scope) -> Value:
    code = f"dir_exists({as_scalar(scope.value(args['paths']))})"
    return Value(code, Kind.SCALAR, "logical", never_na=True)


@rule("setwd", "dir")
def _change_folder(args: Arguments, scope: Scope) -> Value:
    if "source" in scope.mentioned:
        raise Untranslatable("setwd() would change which files source() reads")
    return Value(f"setwd({as_scalar(scope.value(args['dir']))})", Kind.NOTHING)


def _stop_if_not(call: RCall, scope: Scope) -> list[str]:
    lines = []
    for each in call.arguments:
        test = condition(make_call("all", each.value) if each.value else call, scope)
        message = each.name or f"{deparse(each.value)} is not TRUE"
        lines += [f"if not ({test}):", f"    raise RuntimeError({message!r})"]
    return lines


STATEMENT_RULES["stopifnot"] = _stop_if_not
