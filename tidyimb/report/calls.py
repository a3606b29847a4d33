"""Calls that can be both made and written down, so that a script is sure to be what was run."""

import keyword
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import attrs
import polars as pl

from tidyimb.core.text import string_literal

_WIDTH = 88

Statements = list[tuple[str, Any]]  # each line's variable and value


@attrs.frozen
class Variable:
    """A value that an earlier line has named."""

    name: str


@attrs.frozen
class Last:
    """The last item of a variable."""

    name: str


@attrs.frozen
class Public:
    """One of the package's names that is passed rather than called, such as a metric."""

    name: str


@attrs.frozen
class ScriptCall:
    """Of a public function, or if `on` is given of a method."""

    name: str
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    on: "ScriptCall | Variable | None" = None

    def then(self, name: str, /, *args: Any, **kwargs: Any) -> "ScriptCall":
        return ScriptCall(name, args, kwargs, self)


def call(name: str, /, *args: Any, **kwargs: Any) -> ScriptCall:
    return ScriptCall(name, args, kwargs)


def method(variable: str, name: str, /, *args: Any, **kwargs: Any) -> ScriptCall:
    return ScriptCall(name, args, kwargs, Variable(variable))


def run_call(value: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(value, Variable):
        return variables[value.name]
    if isinstance(value, Last):
        return variables[value.name][-1]
    if isinstance(value, list):
        return [run_call(item, variables) for item in value]
    if isinstance(value, Public):
        return getattr(import_module("tidyimb"), value.name)
    if isinstance(value, dict):
        return {run_call(key, variables): run_call(item, variables) for key, item in value.items()}
    if not isinstance(value, ScriptCall):
        return value
    target: Any = import_module("tidyimb") if value.on is None else run_call(value.on, variables)
    for part in value.name.split("."):
        target = getattr(target, part)
    return target(
        *(run_call(arg, variables) for arg in value.args), **run_call(dict(value.kwargs), variables)
    )


def run_statements(statements: Statements, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The variables after the last of them."""
    found = dict(variables)
    for name, value in statements:
        found[name] = run_call(value, found)
    return found


def statement(name: str, value: Any) -> str:
    """`name = value` as Python. Users' text goes through `repr`, so it stays text."""
    if len(line := f"{name} = {_text(value)}") <= _WIDTH:
        return line
    if isinstance(value, dict):
        return (
            f"{name} = {{\n"
            + "".join(f"    {_text(key)}: {_text(item)},\n" for key, item in value.items())
            + "}"
        )
    links = []
    while isinstance(value, ScriptCall) and isinstance(value.on, ScriptCall):
        links.append(f"    .{value.name}({', '.join(_arguments(value))})\n")
        value = value.on
    if links:
        return f"{name} = (\n    {_text(value)}\n{''.join(reversed(links))})"
    return f"{name} = {_callee(value)}(\n" + "".join(f"    {each},\n" for each in _arguments(value)) + ")"


def _text(value: Any) -> str:
    if isinstance(value, Variable):
        return value.name
    if isinstance(value, Last):
        return f"{value.name}[-1]"
    if isinstance(value, Public):
        return f"ti.{value.name}"
    if isinstance(value, ScriptCall):
        return f"{_callee(value)}({', '.join(_arguments(value))})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, pl.DataType):
        return f"pl.{value}"
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return string_literal(value) if isinstance(value, str) else repr(value)


def _callee(value: ScriptCall) -> str:
    return f"{'ti' if value.on is None else _text(value.on)}.{value.name}"


def _arguments(value: ScriptCall) -> list[str]:
    positional = list(map(_text, value.args))
    # Columns can be keywords too, and Python normalises the letters of a bare name.
    if all(name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in value.kwargs):
        return [*positional, *(f"{name}={_text(item)}" for name, item in value.kwargs.items())]
    return [*positional, f"**{_text(dict(value.kwargs))}"]
