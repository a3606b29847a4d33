"""Calls to base R and small packages that belong to no larger subject."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Value


@rule("suppressWarnings suppressMessages", "expr")
def _suppress(args: Arguments, scope: Scope) -> Value:
    return scope.value(args["expr"])


@rule("listHolidays", "pattern")
def _list_holidays(args: Arguments, scope: Scope) -> Value:
    pattern = scope.code(args["pattern"]) if "pattern" in args else ""
    return Value(f"ti.list_holidays({pattern})", Kind.VECTOR, "text")


@rule("detectCores availableCores", "all.tests logical")
def _cores(args: Arguments, scope: Scope) -> Value:
    return Value("pl.thread_pool_size()", Kind.SCALAR, "number")


@rule("Sys.getenv", "x unset")
def _environment_variable(args: Arguments, scope: Scope) -> Value:
    default = scope.code(args["unset"]) if "unset" in args else "''"
    return Value(f"os.environ.get({scope.code(args['x'])}, {default})", Kind.SCALAR, "text")
