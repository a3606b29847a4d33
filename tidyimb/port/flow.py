"""Which statements only show something. It follows each value back from its uses, through the whole file."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import accumulate
from operator import or_

import attrs

from tidyimb.port import effects
from tidyimb.port.r.pipes import NAMED_PIPE
from tidyimb.port.r.tree import (
    Node,
    RCall,
    RFunction,
    RName,
    Span,
    all_names,
    assigned_name,
    call_name,
    name_of,
    operands,
    walk,
)
from tidyimb.port.session import is_setup

_WRAPPERS = ("(", "print", "invisible", "suppressWarnings", "suppressMessages")
_OPERATORS = ("+", "-", "*", "/", "|", "&")
_PARTS = ("$", "[", "round")
_COLLECTIONS = ("c", "list", "rev")
_LOOPS = ("for", "while", "repeat")
_BLOCKS = ("{", "if", *_LOOPS)


class Role(IntEnum):
    """What is lost without a statement. A value has the highest role among its uses."""

    PICTURE = 1  # or nothing at all, for a value that is never used
    OUTPUT = 2  # printed text and numbers
    RESULT = 3


@attrs.define
class Functions:
    """The script's own functions. A name may have several definitions, and any of them may be the one called."""

    _definitions: dict[str, list[RFunction]] = attrs.Factory(dict)
    _names: dict[Span, str] = attrs.Factory(dict)

    def add(self, node: Node) -> None:
        for each in walk(node):
            match operands(each, "<-"):
                case [target, RFunction() as function]:
                    self._definitions.setdefault(assigned_name(target), []).append(function)
                    self._names[function.span] = assigned_name(target)

    def name(self, function: RFunction) -> str:
        """Of a definition, or of a version of one, which keeps its place in the source."""
        return self._names.get(function.span, "")

    def reads(self, node: Node) -> set[str]:
        """The names in the code, and the outer names in the functions that it may call."""
        names = all_names(node)
        waiting = list(names)
        while waiting:
            for function in self._definitions.get(waiting.pop(), []):
                outer = all_names(function) - {each.name for each in function.parameters} - names
                names |= outer
                waiting += outer
        return names

    def calls(self, node: Node) -> set[str]:
        """The functions of R and its packages that the code may call. A function's `return` stays inside it."""
        inner = [each for name in self.reads(node) for each in self._definitions.get(name, [])]
        called = {call_name(each) for function in inner for each in walk(function)} - {"return", "stop"}
        return (called | set(map(call_name, walk(node)))) - self._definitions.keys()


@attrs.define
class Flow:
    """The roles of the statements of a file, or of a function's body."""

    functions: Functions = attrs.Factory(Functions)
    statements: list[Node] = attrs.Factory(list)
    returns_last: bool = False
    _added: set[int] = attrs.Factory(set)
    _roles: dict[int, Role] = attrs.Factory(dict)  # by id, since equal code may stand in two places
    _made: dict[int, Role] = attrs.Factory(dict)  # what kind of value each statement makes
    _holds: dict[str, Role] = attrs.Factory(dict)  # going forward: the same for each name
    _needs: dict[str, Role] = attrs.Factory(dict)  # going back: the highest role among a name's later uses
    _before_seeded_draws: dict[Span, bool] = attrs.Factory(dict)
    _is_seeded: bool = False
    _is_last: bool = False  # going back: whether this is the last statement
    _loop: Node | None = None  # the outermost one

    def add(self, statements: Iterable[Node]) -> None:
        """Add all of a file's statements before asking for a role. Those already here are skipped."""
        for node in statements:
            if id(node) not in self._added:
                self._added.add(id(node))
                self.statements.append(node)
                self.functions.add(node)
                self._roles.clear()
                self._holds.clear()

    def of_body(self, function: RFunction) -> "Flow":
        self._analyse()
        holds: dict[str, Role] = {name: role for name, role in self._holds.items() if role is Role.PICTURE}
        return Flow(self.functions, [function.body], returns_last=True, holds=holds)

    def role(self, node: Node) -> Role:
        self._analyse()
        return self._roles.get(id(node), Role.RESULT)

    def shifts_later_draws(self, node: Node) -> bool:
        """Whether seeded random numbers may change if this part of a statement is not run."""
        self._analyse()
        # A part of a function may be run from anywhere.
        return self._may_draw(node) and self._before_seeded_draws.get(node.span, self._is_seeded)

    def _may_draw(self, node: Node) -> bool:
        return any(map(effects.may_be_random, self.functions.calls(node)))

    def _find_seeded_draws(self) -> None:
        seeded = list(accumulate(("set.seed" in all_names(each) for each in self.statements), or_))
        self._is_seeded, draws_follow = any(seeded), False
        for node, is_seeded in zip(self.statements[::-1], seeded[::-1], strict=True):
            draws = self._may_draw(node)
            if not is_definition(node):
                is_block = call_name(node) in _BLOCKS  # it may draw again after one of its parts
                for part in walk(node):
                    self._before_seeded_draws[part.span] = is_seeded and (
                        draws_follow or (is_block and draws)
                    )
                self._before_seeded_draws[node.span] = is_seeded and draws_follow
                draws_follow = call_name(node) != "set.seed" and (draws_follow or draws)
        self._before_seeded_draws.pop(Span(), None)  # code that the translator made has an empty span

    def _analyse(self) -> None:
        if self._roles:
            return
        for node in self.statements:
            self._forward(node)
        self._needs = {}
        self._find_seeded_draws()
        for node in reversed(self.statements):
            self._is_last = node is self.statements[-1]
            self._back(node, is_sure=True, is_returned=self.returns_last)

    def _forward(self, node: Node) -> None:
        if call_name(node) in _BLOCKS and isinstance(node, RCall):
            for each in node.operands:
                self._forward(each)
            return
        self._made[id(node)] = made = self._makes(node)
        for target, _ in _assignments(node):
            if isinstance(target, RName) or made is Role.PICTURE:
                self._holds[assigned_name(target)] = made

    def _makes(self, node: Node) -> Role:
        """Whether the value is a picture, a description to be read, or anything else."""
        if isinstance(node, RName):
            return self._holds.get(node.name, Role.RESULT)
        if isinstance(node, RFunction):
            return self._makes(node.body)
        if not isinstance(node, RCall):
            return Role.RESULT
        name, parts = node.name, node.operands
        if parts and name in ("<-", "{", "return", NAMED_PIPE):
            return self._makes(parts[-1])
        if parts and name in (*_WRAPPERS, "[["):
            return self._makes(parts[0])
        if parts and name in _PARTS:  # a part of a plot, such as its data, is no picture
            return max(self._makes(parts[0]), Role.OUTPUT)
        if name in _COLLECTIONS and {Role.PICTURE} == set(map(self._makes, parts)):
            return Role.PICTURE
        if parts and name in _OPERATORS:
            return min(map(self._makes, parts))
        if effects.draws(name) or self._holds.get(name) is Role.PICTURE:
            return Role.PICTURE
        return Role.OUTPUT if effects.describes(name) else Role.RESULT

    def _back(self, node: Node, is_sure: bool, is_returned: bool = False) -> Role:
        """`is_sure` says that the statement runs exactly once, so that it hides earlier values of its name."""
        name, parts = call_name(node), node.operands if isinstance(node, RCall) else []
        if is_setup(node):
            role = self._read(node, Role.PICTURE)
        elif name == "{":
            inner = [self._back(each, is_sure, is_returned and each is parts[-1]) for each in reversed(parts)]
            role = max(inner, default=Role.PICTURE)
        elif name == "if" and parts[1:]:
            role = self._header(parts[:1], max(self._back(each, False, is_returned) for each in parts[1:]))
        elif name in _LOOPS and parts:
            role = self._back_through_loop(node, parts[:-1], parts[-1])
        else:
            role = self._simple(node, is_sure, is_returned)
        self._roles[id(node)] = role
        return role

    def _back_through_loop(self, loop: Node, header: Sequence[Node], body: Node) -> Role:
        """A later round uses what an earlier one made, so the outermost loop is repeated until nothing changes."""
        if self._loop:
            return self._header(header, self._back(body, False))
        self._loop, before, role = loop, None, Role.RESULT
        while before != self._needs:
            before = dict(self._needs)
            role = self._header(header, self._back(body, False))
        self._loop = None
        return role

    def _header(self, parts: Sequence[Node], role: Role) -> Role:
        if any(self._has_effects(each) or assigned_names(each) for each in parts):
            role = Role.RESULT
        for each in parts:
            self._read(each, role)
        return role

    def _simple(self, node: Node, is_sure: bool, is_returned: bool) -> Role:
        made, assignments = self._made.get(id(node), Role.RESULT), _assignments(node)
        is_printed = call_name(node) != "<-"
        roles = [min(made, Role.OUTPUT) if is_printed else Role.PICTURE]
        if is_returned or call_name(node) == "return":
            roles.append(Role.PICTURE if made is Role.PICTURE else Role.RESULT)
        sources: list[Node] = [assignments[-1][1] if assignments else node]
        defines = is_definition(node)
        for target, _ in assignments:
            roles.append(self._role_of_value(assigned_name(target), made, node, defines))
            if name_of(target) is None:
                sources.append(target)
            elif is_sure:
                self._needs.pop(assigned_name(target), None)
        if defines:  # its body reads nothing until it is called
            return max(roles)
        if any(self._has_effects(each) or assigned_names(each) for each in sources):
            roles.append(Role.RESULT)
        for each in sources:
            self._read(each, max(roles))
        return max(roles)

    def _role_of_value(self, name: str, made: Role, statement: Node, defines: bool) -> Role:
        """A value that is printed is a result, unless it was made to be looked at. So is the file's last."""
        need = self._needs.get(name)
        if need is None and made is Role.RESULT and not defines and not self._is_last:
            return Role.PICTURE
        if need in (Role.PICTURE, Role.RESULT):
            return need
        if made is Role.OUTPUT and self._loop and _is_named_before(name, statement, self._loop):
            return Role.RESULT  # the next round would print an old value
        return min(made, Role.OUTPUT) if defines else made

    def _read(self, node: Node, role: Role) -> Role:
        for name in self.functions.reads(node):
            self._needs[name] = max(role, self._needs.get(name, role))
        return role

    def _has_effects(self, node: Node) -> bool:
        is_jump = node in (RName("break"), RName("next"))
        inner = (operands(node, "return") or [node])[0]
        return is_jump or any(map(effects.changes_session, self.functions.calls(inner)))


def assigned_names(node: Node) -> set[str]:
    """The variables that a statement may set, outside the functions that it defines."""
    if not isinstance(node, RCall):
        return set()
    names = {assigned_name(target) for target in operands(node, "<-", "<<-", "for")[:1]}
    return names.union(*map(assigned_names, node.operands)) - {""}


def _assignments(node: Node) -> list[list[Node]]:
    """The targets and values of `a <- b <- value`, which may stand in parentheses."""
    if len(inner := operands(node, "(")) == 1:
        return _assignments(inner[0])
    return [sides, *_assignments(sides[1])] if len(sides := operands(node, "<-")) == 2 else []


def is_definition(node: Node) -> bool:
    return any(isinstance(value, RFunction) for _, value in _assignments(node))


def _is_named_before(name: str, statement: Node, loop: Node) -> bool:
    return any(each == RName(name) and each.span.start < statement.span.start for each in walk(loop))
