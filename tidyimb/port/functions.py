"""A script's own functions. What a body means depends on its arguments, so it is translated when it is called."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Self

import attrs

from tidyimb.port.arguments import DOTS, match
from tidyimb.port.passed_code import embraced_by, parameters_of, specialise, with_empty_dots
from tidyimb.port.r.tree import (
    RCall,
    RConstant,
    RFunction,
    all_names,
    assigned_name,
    call_name,
    deparse,
    name_of,
    operands,
    walk,
)
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas
from tidyimb.port.vectors import mark_across_rows, series_code

WriteBody = Callable[[RFunction], tuple[list[str], list[Value]]]


@attrs.frozen
class _Version:
    """One Python function. Calls whose arguments need another body get another."""

    name: str
    parameters: list[str]
    body: list[str]


@attrs.define(eq=False)
class Definition:
    name: str
    function: RFunction
    scope: Scope
    write_body: WriteBody
    defaults: dict[str, Value]
    _versions: list[_Version] = attrs.Factory(list)
    _results: dict[tuple[object, ...], Value] = attrs.Factory(dict)
    _depth: int = 0  # how many translations of its body are under way
    _calls_itself: bool = False

    @classmethod
    def of(cls, name: str, function: RFunction, scope: Scope, write_body: WriteBody) -> Self:
        parameters = {str(each.name): each.value for each in function.parameters}
        if any(re.fullmatch(r"\.\.(\d+|\.\w+)", each) for each in all_names(function.body)):
            raise Untranslatable("a function looks into `...`")
        if any(node and all_names(node) & set(parameters) for node in parameters.values()):
            raise Untranslatable("a default depends on another argument")
        if shadowed := _read_then_assigned(function, set(scope.variables)):
            raise Untranslatable(f"the function reads the outer `{shadowed}`, then makes one of its own")
        embraced = embraced_by(function)
        defaults = {
            name: scope.value(node) for name, node in parameters.items() if node and name not in embraced
        }
        if any(node and all_names(node) & set(scope.variables) for node in parameters.values()):
            scope.differs("a default is computed here, where R computes it at each call (Ported code).")
        if DOTS in parameters or embraced:
            scope.differs(
                "a function with `...` or {{ }} is written out for this script's calls (Ported code)."
            )
        return cls(name, function, scope, write_body, defaults)

    @property
    def is_invisible(self) -> bool:
        """Whether R leaves its value unprinted."""
        body = self.function.body
        return call_name([body, *operands(body, "{")][-1]) in ("<-", "print", "invisible")

    def call(self, call: RCall, scope: Scope) -> Value:
        args = match(self.name, call.arguments, parameters_of(self.function))
        if self._depth:
            self._calls_itself = True
            if args.dots or embraced_by(self.function):
                raise Untranslatable(f"{self.name}() passes `...` or code to itself")
        function, arguments = specialise(self.function, args, scope)
        values = {name: scope.value(node) for name, node in arguments.items()}
        for name, value in values.items():
            if value.kind is Kind.COLUMN:
                values[name] = Value(series_code(value, scope), Kind.SERIES, value.element)
                mark_across_rows(scope)
        codes, by_position = [], True
        for name in parameters_of(function):
            by_position &= name in values and not any(each.name == name for each in call.arguments)
            if name in values:
                codes.append(("" if by_position else f"{scope.python_name(name)}=") + values[name].code)
        result = self._result(function, self.defaults | values)
        return result.with_code(f"{result.code}({commas(codes)})")

    def lines(self) -> list[str]:
        if not self._versions:
            self._result(with_empty_dots(self.function), self.defaults)
        lines = []
        for version in self._versions:
            signature, needs_default = [], False
            for name in version.parameters:
                needs_default |= name in self.defaults
                default = self.defaults[name].code if name in self.defaults else "None"
                signature.append(self.scope.python_name(name) + (f"={default}" if needs_default else ""))
            lines += [f"def {version.name}({commas(signature)}):", *version.body]
        return lines

    def _result(self, function: RFunction, values: dict[str, Value]) -> Value:
        """What a call gives. Its code is the name of the version that serves these arguments."""
        kinds = {name: values.get(name, Value("")).widen().with_code("") for name in parameters_of(function)}
        key = (deparse(function), *kinds.values())
        if key not in self._results:
            self._results[key] = Value(self.scope.python_name(self.name))  # for a call to itself
            try:
                self._results[key] = self._translated(function, kinds)
            except Untranslatable:
                del self._results[key]
                raise
        return self._results[key]

    def _translated(self, function: RFunction, kinds: dict[str, Value]) -> Value:
        scope = self.scope
        outer = scope.variables, scope.line
        # An outer variable may have changed by the next call.
        scope.variables = {
            name: attrs.evolve(value.widen(), is_position=value.is_position)
            for name, value in scope.variables.items()
        }
        for name, value in kinds.items():
            scope.bind(name, value)
        self._depth += 1
        try:
            with scope.masked(None):
                body, returned = self.write_body(function)
        finally:
            self._depth -= 1
            scope.variables, scope.line = outer
        name = self._version(list(kinds), body).name
        if not returned and not any("raise NotImplementedError" in line for line in body):
            return Value(name, Kind.NOTHING)
        is_one_kind = returned and all(map(returned[0].same_kind, returned))
        return reduce(Value.merge, returned).with_code(name) if is_one_kind else Value(name)

    def _version(self, parameters: list[str], body: list[str]) -> _Version:
        for version in self._versions:
            if (version.parameters, version.body) == (parameters, body):
                return version
        if self._versions and self._calls_itself:
            raise Untranslatable(
                f"{self.name}() calls itself, and was translated for other kinds of arguments"
            )
        name = f"{self.name} {len(self._versions) + 1}" if self._versions else self.name
        self._versions.append(_Version(self.scope.python_name(name), parameters, body))
        return self._versions[-1]


def _read_then_assigned(function: RFunction, outer: set[str]) -> str | None:
    """As in `x <- x + 1`, where R reads the outer x and Python would not."""
    made = set(parameters_of(function))
    assignments = [node for node in walk(function.body) if call_name(node) in ("<-", "for")]
    for node in sorted(assignments, key=lambda node: node.span.start):
        target, *sources = operands(node, "<-", "for") or [RConstant(None)]
        name = assigned_name(target)
        is_read = name_of(target) is None or any(assigned_name(each) == name for each in sources[:1])
        is_read |= name in outer and any(name in all_names(each) for each in sources[:1])
        if name not in made and is_read:
            return name
        made.add(name)
    return None
