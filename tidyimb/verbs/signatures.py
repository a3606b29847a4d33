"""A verb hands its arguments to a method, so `help` shows that method's parameters and their descriptions."""

import inspect
import re
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from tidyimb.core.checks import Function

Method = Callable[..., Any]

_ARGS = re.compile(r"^Args:\n((?:    .*\n?)+)", re.MULTILINE)
_ENTRY = re.compile(r"^    \*{0,2}(\w+):.*(?:\n        .*)*", re.MULTILINE)


def with_parameters_of(*methods: Method, takes_more: bool = False) -> Callable[[Function], Function]:
    """Show the parameters of `methods` in place of a verb's `*args`, and of its `**kwargs` unless it `takes_more`."""

    def decorate(verb: Function) -> Function:
        own = inspect.signature(verb)
        subject, _, more = own.parameters.values()
        parameters = sorted(
            [subject, *_merged(methods), *([more] if takes_more else [])], key=lambda p: p.kind
        )
        verb.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        return verb

    return decorate


def _merged(methods: tuple[Method, ...]) -> list[Parameter]:
    """Positions are those of the first method that has any. What only a later method takes is optional."""
    merged: dict[str, Parameter] = {}
    for method in methods:
        has_positions = any(each.kind < Parameter.KEYWORD_ONLY for each in merged.values())
        _self, *parameters = inspect.signature(method).parameters.values()
        for each in parameters:
            if method is not methods[0] and each.kind is not Parameter.VAR_KEYWORD:
                each = each.replace(
                    kind=Parameter.KEYWORD_ONLY if has_positions else each.kind,
                    default=None if each.default is Parameter.empty else each.default,
                )
            merged.setdefault(each.name, each)
    return list(merged.values())


def docstring_of(*methods: Method, subject: str) -> str:
    """The first method's docstring, whose arguments become `x`, described by `subject`, and those of all methods."""
    texts = [inspect.getdoc(method) or "" for method in methods]
    entries = {"x": f"    x: {subject}"}
    for section in filter(None, map(_ARGS.search, texts)):
        for entry in _ENTRY.finditer(section[1]):
            entries.setdefault(entry[1], entry[0])
    before, *after = re.split(
        r"\n+(?=^Returns:|^>>>)", _ARGS.sub("", texts[0]), maxsplit=1, flags=re.MULTILINE
    )
    return "\n\n".join([before, "\n".join(["Args:", *entries.values()]), *after])
