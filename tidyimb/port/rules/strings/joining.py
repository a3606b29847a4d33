"""Making text from values."""

import re

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.parser import parse_r
from tidyimb.port.r.tree import Node, RConstant, RSyntaxError, all_names, make_call
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas
from tidyimb.port.vectors import as_character, as_expr, mark_across_rows, polars_value, vectorised, widest

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[^{}]+|.", re.DOTALL)
_CONVERSION = re.compile(r"%[-+ 0]*\d*(?:\.\d+)?[disfeEgG]")


@rule("str_c", "... sep collapse")
@rule("str_flatten", "string collapse")
def _join(args: Arguments, scope: Scope) -> Value:
    values = [as_character(scope.value(node), scope) for node in args.unnamed or [args["string"]]]
    separator = scope.literal(args.get("sep"), "")
    code = f"pl.concat_str({commas(map(as_expr, values))}{f', separator={separator!r}' * bool(separator)})"
    if args.function == "str_c" and "collapse" not in args:
        return polars_value(code, "text", scope, *values)
    mark_across_rows(scope)
    code += f".str.join({scope.literal(args.get('collapse'), '')!r}, ignore_nulls=False)"
    return polars_value(code, "text", scope)


@rule("glue str_glue", "...")
def _glue(args: Arguments, scope: Scope) -> Value:
    template = "".join(str(scope.literal(node)) for node in args.unnamed)
    if "\n" in template:
        scope.differs("glue() keeps the indentation and the line breaks of its text (Ported code).")
    parts: list[Node] = []
    for found in _FIELD.finditer(template):
        if found[0] in ("{", "}"):
            raise Untranslatable("glue() is not translated with braces inside braces")
        if found[1] is None:
            parts.append(RConstant(found[0][0] if found[0] in ("{{", "}}") else found[0]))
            continue
        try:
            [inner] = parse_r(found[1], scope.line).statements
        except (RSyntaxError, ValueError):
            raise Untranslatable(f"`{found[0][:40]}` is not one R expression") from None
        scope.mentioned.update(all_names(inner))
        parts.append(inner)
    return scope.value(make_call("paste0", *parts))


@rule("sprintf", "fmt ...")
def _sprintf(args: Arguments, scope: Scope) -> Value:
    template = str(scope.literal(args["fmt"]))
    rest, count = _CONVERSION.subn("", template.replace("%%", ""))
    if "%" in rest or count != len(args.unnamed):
        raise Untranslatable("sprintf() is translated with %d, %s, %f, %e and %g, and one value for each")
    values = [vectorised(scope.value(node)) for node in args.unnamed]
    kind = widest(*values)
    code = f"sprintf({commas([repr(template)], (value.code for value in values))})"
    return Value(code, Kind.SCALAR if kind is Kind.UNKNOWN else kind, "text", never_na=True)


@rule("formatC", "x ... digits format")
def _fixed_decimals(args: Arguments, scope: Scope) -> Value:
    form, digits = scope.literal(args["format"]), scope.literal(args["digits"])
    if args.unnamed or form not in ("f", "e", "g"):
        raise Untranslatable('formatC() is translated with `digits`, and a `format` of "f", "e" or "g"')
    return scope.value(make_call("sprintf", RConstant(f"%.{digits}{form}"), args["x"]))
