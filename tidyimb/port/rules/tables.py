"""Tables for display."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value


@rule("kable kbl gt datatable pander", "x format digits ... caption align booktabs")
def _kable(args: Arguments, scope: Scope) -> Value:
    if args.unnamed:
        raise Untranslatable("kable() has more arguments than can be translated")
    digits = f", digits={scope.code(args['digits'])}" if "digits" in args else ""
    return Value(f"{scope.data(args['x']).code}.pipe(kable{digits})", Kind.TABLE)


@rule("kable_styling", "kable_input ...")
def _styling(args: Arguments, scope: Scope) -> Value:
    return scope.value(args["kable_input"])
