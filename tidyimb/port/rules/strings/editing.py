"""Cutting, trimming and padding text."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, call_name
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value, commas, constant
from tidyimb.port.vectors import elementwise, vectorised, widest

_STEPS = {
    "str_squish": r".str.replace_all(r'\s+', ' ').str.strip_chars()",
    "str_to_lower": ".str.to_lowercase()",
    "str_to_upper": ".str.to_uppercase()",
}
_SIDES = {"both": "", "left": "_start", "right": "_end"}


def text_method(node: Node, step: str, element: Element, scope: Scope) -> Value:
    """Apply methods of Polars' `str` to a value, which R first makes text."""
    value = vectorised(scope.value(node))
    if value.element != "text":
        return elementwise(value.with_code(f"as_text({value.code})"), lambda x: x + step, element, scope)
    is_plain = value.literal is not None or (
        value.kind is not Kind.SCALAR and call_name(node).startswith("str_")
    )
    return elementwise(value, lambda x: x + ".cast(str)" * (not is_plain) + step, element, scope)


@rule(" ".join(_STEPS), "string")
def _plain_step(args: Arguments, scope: Scope) -> Value:
    return text_method(args["string"], _STEPS[args.function], "text", scope)


@rule("str_to_title str_to_sentence make.names", "string")
def _rewrite(args: Arguments, scope: Scope) -> Value:
    value = vectorised(scope.value(args["string"]))
    return Value(f"{args.function.replace('.', '_')}({value.code})", value.kind, "text")


@rule("str_length", "string")
def _length(args: Arguments, scope: Scope) -> Value:
    return attrs.evolve(
        text_method(args["string"], ".str.len_chars().cast(int)", "number", scope), is_integer=True
    )


@rule("str_trim", "string side")
@rule("trimws", "x which")
def _trim(args: Arguments, scope: Scope) -> Value:
    side = _SIDES.get(str(scope.literal(args.get("side") or args.get("which"), "both")))
    if side is None:
        raise Untranslatable('the side must be "both", "left" or "right"')
    spaces = repr(" \t\r\n") if args.function == "trimws" else ""
    return text_method(args.get("x") or args["string"], f".str.strip_chars{side}({spaces})", "text", scope)


@rule("str_pad", "string width side pad")
def _pad(args: Arguments, scope: Scope) -> Value:
    side = _SIDES.get(str(scope.literal(args.get("side"), "left")))
    if not side:
        raise Untranslatable("str_pad() is translated for one side")
    step = f".str.pad{side}({scope.code(args['width'])}, {scope.literal(args.get('pad'), ' ')!r})"
    return text_method(args["string"], step, "text", scope)


@rule("str_sub", "string start end")
@rule("substr", "x start stop")
@rule("substring", "text first last")
def _substring(args: Arguments, scope: Scope) -> Value:
    node = args.get("string") or args.get("text") or args["x"]
    ends = args.get("start") or args.get("first"), args.get("end") or args.get("stop") or args.get("last")
    first, last = (scope.value(end) if end else None for end in ends)
    start, end = first.literal if first else 1, last.literal if last else None
    if type(start) is int and start > 0 and (not last or (type(end) is int and end >= 0)):
        length = f", {max(end - start + 1, 0)}" if end is not None else ""
        return text_method(node, f".str.slice({start - 1}{length})", "text", scope)
    values = [vectorised(each) for each in (scope.value(node), first or constant(1), last or constant(-1))]
    counts_back = "" if args.function == "str_sub" or not last else ", from_end=False"
    return Value(f"str_sub({commas(each.code for each in values)}{counts_back})", widest(*values), "text")


@rule("parse_number", "x")
def _parse_number(args: Arguments, scope: Scope) -> Value:
    value = vectorised(scope.value(args["x"]))
    return Value(f"parse_number({value.code})", value.kind, "number")


@rule("word", "string start")
def _word(args: Arguments, scope: Scope) -> Value:
    return text_method(args["string"], ".str.split(' ')" + piece(args.get("start"), scope), "text", scope)


def piece(position: Node | None, scope: Scope) -> str:
    """The step that takes one piece of split text. A negative position counts from the end."""
    if type(at := scope.literal(position, 1)) is not int or not at:
        raise Untranslatable("the position of a piece must be a whole number that is written out")
    return f".list.get({at - (at > 0)}, null_on_oob=True)"
