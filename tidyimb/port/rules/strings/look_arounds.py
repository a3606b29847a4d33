"""Patterns that look ahead or behind. Polars has none, so Python's `re` takes them."""

import re

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import RCall, RConstant
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Untranslatable, Value, commas
from tidyimb.port.vectors import vectorised

_LOOKS_AROUND = re.compile(r"\(\?<?[=!]")
_NOT_PYTHON = re.compile(r"\[:|\[[^\]]*(\[|&&|--)")  # ICU's classes and sets, which Python reads otherwise


def _looks_around(call: RCall, scope: Scope) -> bool:
    return any(
        isinstance(each, RConstant) and _LOOKS_AROUND.search(str(each.value)) for each in call.operands
    )


def _pattern(args: Arguments, scope: Scope) -> str:
    pattern = str(scope.literal(args["pattern"]))
    if "x" in args and not scope.literal(args.get("perl")):
        raise Untranslatable("base R needs perl = TRUE for a look-around")
    try:
        if not _NOT_PYTHON.search(pattern) and re.compile(pattern):
            return repr("(?a)" * ("x" in args) + pattern)  # with perl = TRUE, \w is ASCII
    except re.error:
        pass
    raise Untranslatable(f"neither Polars nor Python can take the pattern {pattern[:40]!r}")


def _call(function: str, args: Arguments, options: list[str], element: Element, scope: Scope) -> Value:
    value = vectorised(scope.value(args.get("x") or args["string"]))
    return Value(f"{function}({commas([value.code, _pattern(args, scope)], options)})", value.kind, element)


@rule("str_extract", "string pattern", when=_looks_around)
def _extract(args: Arguments, scope: Scope) -> Value:
    return _call("re_extract", args, [], "text", scope)


@rule("str_detect", "string pattern", when=_looks_around)
def _detect(args: Arguments, scope: Scope) -> Value:
    return _call("re_detect", args, [], "logical", scope)


@rule("str_replace str_replace_all", "string pattern replacement", when=_looks_around)
@rule("str_remove str_remove_all", "string pattern", when=_looks_around)
@rule("sub gsub", "pattern replacement x perl", when=_looks_around)
def _replace(args: Arguments, scope: Scope) -> Value:
    replacement = str(scope.literal(args.get("replacement"), ""))
    if re.search(r"\\[^1-9]", replacement):
        raise Untranslatable(
            "beside a look-around, a replacement is translated only with plain text and groups"
        )
    options = [repr(re.sub(r"\\(\d)", r"\\g<\1>", replacement))]
    options += ["count=1"] * (args.function in ("sub", "str_replace", "str_remove"))
    return _call("re_replace", args, options, "text", scope)
