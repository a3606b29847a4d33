"""The marks on what cannot be translated. One that changes a result stops the script, and any other is skipped."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import attrs

from tidyimb.port.flow import Flow, Role, assigned_names
from tidyimb.port.r.tree import Node, RFunction, all_names, call_name, operands, walk
from tidyimb.port.scope import PortNote, Scope
from tidyimb.port.values import Untranslatable, Value

MARK = "# NOT TRANSLATED"
MISSING_OUTPUT = "its output is missing: "  # starts a note of the kind "display"
_METHOD_CALL = re.compile(r"\.\w+\(")
_PLOT_CALL = re.compile(r"\b(show|\w*plot\w*|vip)\(")
_SHIFTS_DRAWS = (
    "R may draw random numbers in what is left out here, so later draws can differ until set.seed()."
)


@attrs.define
class Marks:
    missing: set[str] = attrs.Factory(set)  # names whose assignment was skipped
    _roles: list[Role] = attrs.Factory(list)  # of the statements under way, from the outermost
    _callers: int = 0  # how many of those are outside the function that is being written
    _omissions: list[str] = attrs.Factory(list)  # comments for the statement under way
    _used: set[str] = attrs.Factory(set)  # names that translated statements read
    _optional: set[str] = attrs.Factory(set)  # names that only plots use, and whose assignment may fail
    _is_never_called: bool = False

    @contextmanager
    def statement(self, role: Role, scope: Scope) -> Iterator[list[str]]:
        """Gives the comments about what is left out of the statement, which come as it is translated."""
        outer = self._omissions, scope.undefined
        self._omissions, scope.undefined = [], []
        self._roles.append(role)
        try:
            yield self._omissions
        finally:
            self._roles.pop()
            self._omissions, scope.undefined = outer

    @contextmanager
    def inside(self, function: RFunction, scope: Scope) -> Iterator[None]:
        outer = self.missing, self._callers, self._is_never_called
        name = scope.state(Flow).functions.name(function)
        self._is_never_called |= bool(name) and not self._roles and name not in self._used
        self.missing = self.missing - {each.name for each in function.parameters}
        self._callers = len(self._roles)
        try:
            yield
        finally:
            self.missing, self._callers, self._is_never_called = outer

    @property
    def is_in_function(self) -> bool:
        return bool(self._callers) or self._is_never_called

    def note_translated(self, node: Node, scope: Scope) -> None:
        is_definition = any(isinstance(each, RFunction) for each in operands(node, "<-"))
        if len(self._roles) == 1 and not is_definition and not self._is_never_called:
            self._used |= scope.state(Flow).functions.reads(node)

    def may_fail_to_plot(self, node: Node, lines: Sequence[object]) -> bool:
        """Whether a statement for plots does more than call plotnine, which was tried while porting."""
        if len(lines) != 1 or not isinstance(line := lines[0], str):
            return False
        has_work = _METHOD_CALL.search(line) and _PLOT_CALL.search(line)
        if not has_work and not all_names(node) & self._optional:
            return False
        self._optional |= assigned_names(node)
        return True

    def require(self, names: set[str]) -> None:
        if needed := names & self.missing:
            raise Untranslatable(f"it needs `{min(needed)}`, which was skipped")

    def available(self, value: Value, node: Node, scope: Scope) -> Value:
        """The value, unless its code reads a name that was skipped. A column may have the same name."""
        if self.missing:
            self.require(scope.state(Flow).functions.reads(node) - all_names(node))
            with suppress(SyntaxError):  # it is reported when the line is written
                read = {each.id for each in ast.walk(ast.parse(value.code)) if isinstance(each, ast.Name)}
                self.require({name for name in self.missing if scope.python_name(name) in read})
        return value

    def stop(self, node: Node, reason: str, r_code: list[str], scope: Scope) -> list[str]:
        if any(role is not Role.RESULT for role in self._roles[: self._callers]):
            raise Untranslatable(reason)  # the call only shows something, so it is skipped
        line, reason = node.span.line or scope.line, _as_sentence(reason)
        if self._is_never_called:
            scope.notes.add(
                PortNote(line, "display", f"in a function that no translated line calls, {reason}")
            )
        else:
            scope.notes.add(PortNote(line, "untranslated", reason))
        self.missing -= assigned_names(node)
        return [f"{MARK}: {reason}", *r_code, f"raise NotImplementedError('line {line} of the R code')"]

    def skip(self, node: Node, reason: str, r_code: list[str], role: Role, scope: Scope) -> list[str]:
        scope.line = line = node.span.line or scope.line
        if needed := set(map(call_name, walk(node))) & self.missing:
            reason = f"it needs `{min(needed)}`, which was skipped"
        reason = _as_sentence(reason)
        is_output = role is Role.OUTPUT and call_name(node) != "<-"
        scope.shows_less(f"{MISSING_OUTPUT if is_output else 'skipped: '}{reason}")
        for name in assigned_names(node):
            self.missing.add(name)
            scope.bind(name, Value(""))
        self._note_draws(node, scope)
        return [f"{MARK}, so skipped: {reason}", *r_code, f"warn_skipped('line {line} of the R code')"]

    def leave_out(self, what: str, scope: Scope, node: Node | None = None) -> None:
        """Note a part of a plot or a table that is dropped. Give its `node` if R may draw random numbers in it."""
        text = _as_sentence(what)
        scope.shows_less(f"left out: {text}")
        if (comment := f"# Left out: {text}") not in self._omissions:
            self._omissions.append(comment)
        if node:
            self._note_draws(node, scope)

    @staticmethod
    def _note_draws(node: Node, scope: Scope) -> None:
        if scope.state(Flow).shifts_later_draws(node):
            scope.differs(_SHIFTS_DRAWS)


def leave_out(what: str, scope: Scope, node: Node | None = None) -> None:
    scope.state(Marks).leave_out(what, scope, node)


def as_comments(text: str, prefix: str) -> list[str]:
    lines = text.replace("\0", "").splitlines()
    return [(prefix if prefix or line.startswith("#") else "# ") + line for line in lines]


def _as_sentence(text: str) -> str:
    return " ".join(text.split()).replace("\0", "").rstrip(".") + "."
