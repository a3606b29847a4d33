"""A script's own functions. What a body means depends on its arguments, so it is translated when it is called."""

from collections.abc import Callable
from typing import Self

import attrs

from tidyimb.port.arguments import DOTS, match
from tidyimb.port.r.tree import Call, Constant, Function, Node, called, names_in, operands, walk, word
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, joined
from tidyimb.port.vectors import across_rows, series

WriteBody = Callable[[Function], tuple[list[str], list[Value]]]


@attrs.define(eq=False)
class Definition:
    name: str
    function: Function
    scope: Scope
    write_body: WriteBody
    defaults: dict[str, Value]
    _body: list[str] | None = None
    _results: dict[tuple[Value, ...], Value] = attrs.Factory(dict)

    @classmethod
    def of(cls, name: str, function: Function, scope: Scope, write_body: WriteBody) -> Self:
        parameters = {str(each.name): each.value for each in function.parameters}
        if DOTS in parameters:
            raise Untranslatable("a function passes on `...`")
        if any(node and names_in(node) & set(parameters) for node in parameters.values()):
            raise Untranslatable("a default depends on another argument")
        if shadowed := _read_then_assigned(function, set(scope.variables)):
            raise Untranslatable(f"the function reads the outer `{shadowed}`, then makes one of its own")
        defaults = {name: scope.value(node) for name, node in parameters.items() if node}
        if any(node and names_in(node) & set(scope.variables) for node in parameters.values()):
            scope.differs("a default is computed here, where R computes it at each call (Ported code).")
        return cls(name, function, scope, write_body, defaults)

    @property
    def parameters(self) -> list[str]:
        return [str(each.name) for each in self.function.parameters]

    @property
    def is_invisible(self) -> bool:
        """Whether R leaves its value unprinted."""
        body = self.function.body
        return called([body, *operands(body, "{")][-1]) in ("<-", "print", "invisible")

    def call(self, call: Call, scope: Scope) -> Value:
        given = match(self.name, call.arguments, self.parameters)
        values = {name: scope.value(given[name]) for name in self.parameters if name in given}
        for name, value in values.items():
            if value.kind is Kind.COLUMN:
                values[name] = Value(series(value, scope), Kind.SERIES, value.element)
                across_rows(scope)
        codes, by_position = [], True
        for name in self.parameters:
            by_position &= name in values and not any(each.name == name for each in call.arguments)
            if name in values:
                codes.append(("" if by_position else f"{scope.spelling(name)}=") + values[name].code)
        result = self._result(self.defaults | values)
        return result.with_code(f"{scope.spelling(self.name)}({joined(codes)})")

    def lines(self) -> list[str]:
        if self._body is None:
            self._result(self.defaults)
        signature, needs_default = [], False
        for name in self.parameters:
            needs_default |= name in self.defaults
            default = self.defaults[name].code if name in self.defaults else "None"
            signature.append(self.scope.spelling(name) + (f"={default}" if needs_default else ""))
        return [f"def {self.scope.spelling(self.name)}({joined(signature)}):", *(self._body or ["    pass"])]

    def _result(self, values: dict[str, Value]) -> Value:
        kinds = tuple(
            attrs.evolve(values.get(name, Value("")), code="", is_position=False) for name in self.parameters
        )
        if kinds not in self._results:
            self._results[kinds] = Value("")  # for a call to itself
            try:
                self._results[kinds] = self._translated(kinds)
            except Untranslatable:
                del self._results[kinds]
                raise
        return self._results[kinds]

    def _translated(self, kinds: tuple[Value, ...]) -> Value:
        scope = self.scope
        outer, scope.variables = (scope.variables, scope.line, scope.is_drawn), dict(scope.variables)
        for name, value in zip(self.parameters, kinds, strict=True):
            scope.bind(name, value)
        try:
            with scope.masked(None):
                body, returned = self.write_body(self.function)
        finally:
            scope.variables, scope.line, scope.is_drawn = outer
        if self._body not in (None, body):
            raise Untranslatable(f"{self.name}() was translated for other kinds of arguments")
        self._body = body
        if not returned and not any("raise NotImplementedError" in line for line in body):
            return Value("", Kind.NOTHING)
        return returned[0] if returned and all(map(returned[0].is_like, returned)) else Value("")


def _read_then_assigned(function: Function, outer: set[str]) -> str | None:
    """As in `x <- x + 1`, where R reads the outer x and Python would not."""
    made = {each.name for each in function.parameters}
    assignments = [node for node in walk(function.body) if called(node) in ("<-", "for")]
    for node in sorted(assignments, key=lambda node: node.span.start):
        target, *sources = operands(node, "<-", "for") or [Constant(None)]
        name = word(_root(target))
        is_read = word(target) is None or any(word(_root(each)) == name for each in sources[:1])
        is_read |= name in outer and any(name in names_in(each) for each in sources[:1])
        if name not in made and is_read:
            return name
        made.add(name)
    return None


def _root(node: Node) -> Node:
    while isinstance(node, Call) and node.operands:
        node = node.operands[0]
    return node
