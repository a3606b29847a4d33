"""magrittr's pipe, where its right side reads the dot several times."""

from tidyimb.port.arguments import RULES
from tidyimb.port.r.pipes import NAMED_PIPE, PIPED
from tidyimb.port.r.tree import RCall
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Value


def _with_piped_value(call: RCall, scope: Scope) -> Value:
    left, right = call.operands
    piped, outer = scope.value(left), scope.variables
    is_plain = piped.code.isidentifier() or piped.kind is Kind.COLUMN
    name = piped.code if is_plain else scope.fresh_name("dot", "piped")
    scope.variables = outer | {PIPED: piped.with_code(name)}
    try:
        result = scope.translate(right, scope)
    finally:
        scope.variables = outer
    if is_plain:
        return result
    function = f"lambda {name}: {result.code}"
    return result.with_code(
        f"{piped.code}.pipe({function})" if piped.kind is Kind.FRAME else f"({function})({piped.code})"
    )


RULES[NAMED_PIPE] = _with_piped_value
