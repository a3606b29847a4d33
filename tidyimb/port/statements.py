"""Statements: assignments, printing, `if` and loops."""

import ast
import bisect
import re
import textwrap
from collections.abc import Sequence

import attrs

from tidyimb.port.arguments import STATEMENT_RULES
from tidyimb.port.fitting import Origins
from tidyimb.port.flow import Flow, Role, assigned_names
from tidyimb.port.functions import Definition
from tidyimb.port.marks import Marks, as_comments
from tidyimb.port.r.tree import (
    Node,
    Program,
    RCall,
    RConstant,
    RFunction,
    RName,
    assigned_name,
    call_name,
    deparse,
    name_of,
    operands,
    walk,
)
from tidyimb.port.rules.data.datasets import load_attached, note_statement
from tidyimb.port.rules.display.inspection import Printed
from tidyimb.port.rules.language.conditions import condition
from tidyimb.port.rules.language.control import items_of
from tidyimb.port.rules.language.replacement import prepare_growth, translate_replacement
from tidyimb.port.scope import Scope
from tidyimb.port.session import drop_setup, is_setup
from tidyimb.port.stream import Stream
from tidyimb.port.values import Kind, Untranslatable, Value, constant

_TRAILING = re.compile(r"[ \t]*(#.*)")
_MAX_LOOP_DEPTH = 15  # Python allows 20 blocks inside each other

Lines = list[str | Definition]  # a definition is written last, when its calls have shown what it takes


@attrs.define
class Writer:
    """Writes the statements of one script or chunk. The scope's `Flow` should know the later chunks too."""

    program: Program
    scope: Scope
    shows_last: bool = False  # a notebook shows the value of a chunk's last line
    untranslated_at: set[int] = attrs.Factory(set)  # where each statement starts that was not translated
    returned: list[Value] | None = None  # set inside a function
    _body_flow: Flow | None = None  # set inside a function
    _loops: int = 0
    _position: int = 0  # in the source; before it, every comment is written

    def __attrs_post_init__(self) -> None:
        if self._body_flow is None:
            self.scope.state(Flow).add(self.program.statements)

    @property
    def _marks(self) -> Marks:
        return self.scope.state(Marks)

    def script(self) -> Lines:
        lines, origins = Lines(), self.scope.state(Origins)
        for node in self.program.statements:
            self.scope.code_size = 0
            if call_name(node) != "<-":  # a block may assign before it reads
                origins.forget(node)
            lines += self._commented(node, "print")
            origins.note(node, self.scope)
            self.scope.state(Stream).follow(node, self.scope)
        return lines + self._comments(len(self.program.source) + 1)

    def body(self, node: Node, last: str = "quiet") -> Lines:
        """`last` says what becomes of the last statement's value: it is printed, returned or left quiet."""
        statements = operands(node, "{") if call_name(node) == "{" else [node]
        lines: Lines = []
        for each in statements:
            lines += self._commented(each, last if each is statements[-1] else "quiet")
        lines += self._comments(node.span.end)
        code = [line for line in lines if not isinstance(line, str) or line.strip()[:1] not in ("", "#")]
        return lines if code else [*lines, "pass"]

    def function_body(self, function: RFunction) -> tuple[list[str], list[Value]]:
        returned: list[Value] = []
        flow = self.scope.state(Flow).of_body(function)
        writer = Writer(self.program, self.scope, self.shows_last, self.untranslated_at, returned, flow)
        writer._position = function.body.span.start
        with self._marks.inside(function, self.scope):
            return _indented(writer.body(function.body, "return")), returned

    def _commented(self, node: Node, use: str) -> Lines:
        scope, marks = self.scope, self._marks
        before = self._comments(node.span.start) + self._gap(node.span.start)
        self._position = max(self._position, node.span.start)
        scope.line = node.span.line or scope.line
        role = (self._body_flow or scope.state(Flow)).role(node)
        if use == "return" or call_name(node) == "return":
            role = Role.RESULT  # its caller needs the value
        with marks.statement(role, scope) as omissions:
            try:
                note_statement(node, scope)
                lines = self._statement(node, use)
                if role is Role.PICTURE and marks.may_fail_to_plot(node, lines):
                    lines = ["with optional_plot():", *_indented(lines)]
                loading = self._define_unknown_names(node, role)
                lines = [*loading, *self._comments(node.span.end, spaced=False), *omissions, *lines]
                marks.note_translated(node, scope)
            except (Untranslatable, RecursionError) as error:
                reason = str(error) if isinstance(error, Untranslatable) else "it is nested too deeply"
                lines = self._untranslated(node, reason, role)
        self._position = max(self._position, node.span.end)
        return before + self._with_trailing_comment(lines, node)

    def _define_unknown_names(self, node: Node, role: Role) -> Lines:
        """For the names that a statement reads and the script never made."""
        lines, known = Lines(), dict(self.scope.variables) if self.scope.undefined else {}
        for name in dict.fromkeys(self.scope.undefined):
            reason = f"`{name}` is not made in this file, so load or define it here"
            if not (loading := load_attached(name, self.scope)) and role is not Role.RESULT:
                self.scope.variables = known
                raise Untranslatable(reason)
            lines += loading or self._marks.stop(node, reason, [], self.scope)
            self.scope.variables.setdefault(name, Value(self.scope.python_name(name)))
        return lines

    def _with_trailing_comment(self, lines: Lines, node: Node) -> Lines:
        found = _TRAILING.match(self.program.source, node.span.end)
        if not (found and found[1].isprintable() and lines and isinstance(lines[-1], str)):
            return lines
        self._position = max(self._position, found.end())
        return [*lines[:-1], f"{lines[-1]}  {found[1]}"]

    def _comments(self, end: int, spaced: bool = True) -> Lines:
        comments, lines = self.program.comments, Lines()
        first = bisect.bisect_left(comments, self._position, key=lambda comment: comment.span.start)
        for comment in comments[first : bisect.bisect_left(comments, end, key=lambda each: each.span.start)]:
            lines += [*(self._gap(comment.span.start) if spaced else []), *as_comments(comment.text, "")]
            self._position = comment.span.end
        return lines

    def _gap(self, start: int) -> Lines:
        return [""] if self.program.source.count("\n", self._position, start) > 1 else []

    def _untranslated(self, node: Node, reason: str, role: Role) -> Lines:
        self.untranslated_at.add(node.span.start)
        r_code = as_comments(self.program.source[node.span.start : node.span.end] or deparse(node), "# ")
        if role is not Role.RESULT:
            return [*self._marks.skip(node, reason, r_code, role, self.scope)]
        lines = self._marks.stop(node, reason, r_code, self.scope)
        for name in assigned_names(node) - self.scope.variables.keys():
            self.scope.bind(name, Value(""))
        if len(sides := operands(node, "<-")) == 2 and (target := name_of(sides[0])):
            kind = Kind.METRIC if call_name(sides[1]) == "metric_set" else Kind.UNKNOWN
            self.scope.bind(target, Value("", Kind.FUNCTION if isinstance(sides[1], RFunction) else kind))
        return [*lines]

    def _statement(self, node: Node, use: str) -> Lines:
        if is_setup(node) and call_name(node) not in self.scope.variables:
            return [*drop_setup(node, self.scope)]
        match call_name(node), node.operands if isinstance(node, RCall) else []:
            case "<-", [target, value]:
                return self._assignment(target, value) + (self._use(target, use) if use == "return" else [])
            case "(", [inner] if len(sides := operands(inner, "<-")) == 2:
                return self._statement(inner, "quiet") + self._use(sides[0], use)
            case "{", _:
                return self.body(node, use)
            case "if", [test, *branches]:
                return self._if(test, branches, use)
            case "for", [RName(name), values, body]:
                code, item = items_of(self._marks.available(self.scope.value(values), values, self.scope))
                self._marks.missing.discard(name)
                return self._loop(f"for {self.scope.bind(name, item)} in {_normalised(code)}:", body)
            case "while", [test, body]:
                return self._loop(f"while {self._condition(test)}:", body)
            case "repeat", [body]:
                return self._loop("while True:", body)
            case "return", ([] | [_]) as values if self.returned is not None:
                return self._statement(values[0] if values else RConstant(None), "return")
            case "print", [value, *_] if isinstance(node, RCall) and node.arguments[0].name in (None, "x"):
                if use != "return":
                    return self._print(node, value)
                held = value if isinstance(value, RName) else RName(self.scope.fresh_name("printed"))
                first = [] if held is value else self._assignment(held, value)
                return first + self._use(held, "print") + self._use(held, use)
            case "invisible" | "suppressWarnings" | "suppressMessages" as wrapper, [value]:
                return self._statement(value, "quiet" if (wrapper, use) == ("invisible", "print") else use)
            case "system.time", [timed]:
                self.scope.differs("system.time() only runs its code.")
                return self._statement(timed, "quiet")
            case name, _ if name in STATEMENT_RULES and isinstance(node, RCall):
                self._marks.require(self.scope.state(Flow).functions.reads(node))
                return list(STATEMENT_RULES[name](node, self.scope))
            case "stop", _ if isinstance(node, RCall):
                return [
                    f"raise RuntimeError({_normalised(self.scope.code(RCall(RName('paste0'), node.arguments)))})"
                ]
        if node in (RName("break"), RName("next")):
            if not self._loops:
                raise Untranslatable("it is outside a loop")
            return ["break" if node == RName("break") else "continue"]
        own = self.scope.variables.get(call_name(node), Value("")).detail
        is_invisible = use == "print" and isinstance(own, Definition) and own.is_invisible
        return self._use(node, "quiet" if is_invisible else use)

    def _print(self, call: RCall, value: Node) -> Lines:
        options = {each.name: each.value for each in call.arguments[1:]}
        if options.keys() - {"n", "width", "digits", "quote", "row.names"}:
            self._marks.leave_out("the options of print()", self.scope)
        if isinstance(rows := options.get("n"), RConstant) and isinstance(rows.value, int | float):
            limit = rows.value if isinstance(rows.value, int) else -1
            return [f"with pl.Config(tbl_rows={limit}):", *_indented(self._use(value, "print"))]
        return self._use(value, "print")

    def _use(self, node: Node, use: str) -> Lines:
        if use == "print":
            self.scope.state(Printed).node = node
        value = self._marks.available(self.scope.translate(node, self.scope), node, self.scope)
        if value.kind is Kind.NOTHING:
            return [_normalised(value.code)] if value.code else []
        code = _normalised(value.code)
        if use == "return" and self.returned is not None:
            self.returned.append(value)
            return [f"return {code}"]
        if use != "print":
            return [code]
        if value.kind is Kind.PLOT:
            return [f"show({code})"]
        if self.shows_last and value.kind is Kind.TABLE:
            return [f"display({code})"]
        return [f"({code})" if self.shows_last and node is self.program.statements[-1] else f"print({code})"]

    def _assignment(self, target: Node, source: Node) -> Lines:
        if (name := name_of(target)) is None:
            self._marks.require({assigned_name(target)})
            name, value = translate_replacement(target, source, self.scope)
        elif isinstance(source, RFunction):
            definition = Definition.of(name, source, self.scope, self.function_body)
            self.scope.bind(name, Value("", Kind.FUNCTION, detail=definition))
            self._marks.missing.discard(name)
            self._position = max(self._position, source.span.end)
            return [definition]
        elif len(inner := operands(source, "<-")) == 2:
            return self._assignment(*inner) + self._assignment(target, inner[0])
        else:
            value = self.scope.value(source)
        code = _normalised(self._marks.available(value, source, self.scope).code)
        self._marks.missing.discard(name)
        return [f"{self.scope.bind(name, value)} = {code}"]

    def _condition(self, test: Node) -> str:
        return _normalised(self._marks.available(Value(condition(test, self.scope)), test, self.scope).code)

    def _if(self, test: Node, branches: Sequence[Node], use: str) -> Lines:
        lines: Lines = [f"if {self._condition(test)}:"]
        before, missing = dict(self.scope.variables), set(self._marks.missing)
        lines += _indented(self.body(branches[0], use))
        after, self.scope.variables = self.scope.variables, before
        missing, self._marks.missing = self._marks.missing, missing
        if branches[1:]:
            other = self.body(branches[1], use)
            is_chain = call_name(branches[1]) == "if" and str(other[0]).startswith("if ")
            lines += [f"el{other[0]}", *other[1:]] if is_chain else ["else:", *_indented(other)]
        self._marks.missing |= missing
        self._merge(after)
        return lines

    def _loop(self, header: str, body: Node) -> Lines:
        first = prepare_growth(body, self.scope)
        for target, source in (sides for node in walk(body) if len(sides := operands(node, "<-")) == 2):
            # A later iteration sees what this one assigns. Only a counter surely stays non-missing and positive.
            if old := self.scope.variables.get(name := assigned_name(target)):
                is_counter = operands(source, "+") == [target, RConstant(1)]
                self.scope.variables[name] = old.merge(constant(1)) if is_counter else old.widen()
        before, missing = dict(self.scope.variables), set(self._marks.missing)
        if self._loops == _MAX_LOOP_DEPTH:
            raise Untranslatable("loops are nested too deeply for Python")
        self._loops += 1
        try:
            lines = [*first, header, *_indented(self.body(body))]
        finally:
            self._loops -= 1
        self._marks.missing |= missing
        self._merge(before)
        return Lines(lines)

    def _merge(self, other: dict[str, Value]) -> None:
        """After code that may not have run. Later lines can be written for only one kind of value."""
        variables = self.scope.variables
        for name, theirs in other.items():
            ours = variables.setdefault(name, theirs)
            if ours.same_kind(theirs):
                variables[name] = ours.merge(theirs)
            elif {ours.kind, theirs.kind} & {Kind.NULL, Kind.UNKNOWN}:
                variables[name] = (theirs if ours.kind is Kind.NULL else ours).widen()
            else:
                variables[name] = Value(ours.code)
                raise Untranslatable(f"`{name}` may be {theirs.kind.value} or {ours.kind.value} afterwards")


def rendered(lines: Lines) -> list[str]:
    return [text for line in lines for text in ([line] if isinstance(line, str) else line.lines())]


def _indented(lines: Lines) -> list[str]:
    return [textwrap.indent(line, "    ") for line in rendered(lines)]


def _normalised(code: str) -> str:
    """Without needless parentheses."""
    try:
        tree = ast.parse(code, mode="eval")
        compile(tree, "", "eval")  # only this finds a repeated keyword; nothing is run
    except (SyntaxError, MemoryError) as error:
        raise Untranslatable(f"it has no valid form in Python ({error.args[0]})") from None
    return ast.unparse(tree)
