"""Statements: assignments, printing, `if` and loops, and the marks on what cannot be translated."""

import ast
import bisect
import re
import textwrap
from collections.abc import Sequence

import attrs

from tidyimb.port.arguments import STATEMENT_RULES
from tidyimb.port.functions import Definition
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
from tidyimb.port.rules.conditions import condition
from tidyimb.port.rules.control import items_of
from tidyimb.port.rules.datasets import load_attached
from tidyimb.port.rules.replacement import translate_replacement
from tidyimb.port.rules.session import is_setup
from tidyimb.port.scope import PortNote, Scope
from tidyimb.port.values import Kind, Untranslatable, Value, constant

MARK = "# NOT TRANSLATED"
_TRAILING = re.compile(r"[ \t]*(#.*)")
_MAX_LOOP_DEPTH = 15  # Python allows 20 blocks inside each other

Lines = list[str | Definition]  # a definition is written last, when its calls have shown what it takes


@attrs.define
class Writer:
    """Writes the statements of one script or chunk."""

    program: Program
    scope: Scope
    shows_last: bool = False  # a notebook shows the value of a chunk's last line
    untranslated_at: set[int] = attrs.Factory(set)  # where each statement starts that was not translated
    returned: list[Value] | None = None  # set inside a function
    _loops: int = 0
    _position: int = 0  # in the source; before it, every comment is written

    def script(self) -> Lines:
        lines: Lines = []
        for node in self.program.statements:
            self.scope.code_size = 0
            lines += self._commented(node, "print")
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
        writer = Writer(self.program, self.scope, untranslated_at=self.untranslated_at, returned=returned)
        writer._position = function.body.span.start
        return _indented(writer.body(function.body, "return")), returned

    def _commented(self, node: Node, use: str) -> Lines:
        before = self._comments(node.span.start) + self._gap(node.span.start)
        self._position = max(self._position, node.span.start)
        outer, self.scope.undefined = self.scope.undefined, []
        self.scope.line = node.span.line or self.scope.line
        try:
            lines = self._statement(node, use)
            lines = self._comments(node.span.end, spaced=False) + lines
        except (Untranslatable, RecursionError) as error:
            reason = str(error) if isinstance(error, Untranslatable) else "it is too deep"
            lines = self._untranslated(node, reason)
        for name in dict.fromkeys(self.scope.undefined):
            reason = f"`{name}` is not made in this file, so load or define it here"
            before += load_attached(name, self.scope) or self._mark(node, reason, [])
            self.scope.variables.setdefault(name, Value(self.scope.python_name(name)))
        self.scope.undefined, self._position = outer, max(self._position, node.span.end)
        return before + self._with_trailing_comment(lines, node)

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
            lines += [*(self._gap(comment.span.start) if spaced else []), *_as_comments(comment.text, "")]
            self._position = comment.span.end
        return lines

    def _gap(self, start: int) -> Lines:
        return [""] if self.program.source.count("\n", self._position, start) > 1 else []

    def _untranslated(self, node: Node, reason: str) -> Lines:
        self.untranslated_at.add(node.span.start)
        if (
            call_name(node) == "<-"
            and len(sides := operands(node, "<-")) == 2
            and (name := name_of(sides[0]))
        ):
            kind = Kind.METRIC if call_name(sides[1]) == "metric_set" else Kind.UNKNOWN
            self.scope.bind(name, Value("", Kind.FUNCTION if isinstance(sides[1], RFunction) else kind))
        text = self.program.source[node.span.start : node.span.end] or deparse(node)
        return self._mark(node, reason, _as_comments(text, "# "))

    def _mark(self, node: Node, reason: str, r_code: list[str]) -> Lines:
        line = node.span.line or self.scope.line
        reason = " ".join(reason.split()).replace("\0", "").rstrip(".")
        self.scope.notes.add(PortNote(line, "untranslated", f"{reason}."))
        return [f"{MARK}: {reason}.", *r_code, f"raise NotImplementedError('line {line} of the R code')"]

    def _statement(self, node: Node, use: str) -> Lines:
        if is_setup(node, self.scope):
            return []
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
                code, item = items_of(self.scope.value(values))
                return self._loop(f"for {self.scope.bind(name, item)} in {_normalised(code)}:", body)
            case "while", [test, body]:
                return self._loop(f"while {_normalised(condition(test, self.scope))}:", body)
            case "repeat", [body]:
                return self._loop("while True:", body)
            case "return", ([] | [_]) as values if self.returned is not None:
                return self._statement(values[0] if values else RConstant(None), "return")
            case "print", [value, *_] if isinstance(node, RCall) and _only_layout(node):
                if use != "return":
                    return self._use(value, "print")
                held = value if isinstance(value, RName) else RName(self.scope.fresh_name("printed"))
                first = [] if held is value else self._assignment(held, value)
                return first + self._use(held, "print") + self._use(held, use)
            case "invisible" | "suppressWarnings" | "suppressMessages" as wrapper, [value]:
                return self._statement(value, "quiet" if (wrapper, use) == ("invisible", "print") else use)
            case "system.time", [timed]:
                self.scope.differs("system.time() only runs its code.")
                return self._statement(timed, "quiet")
            case name, _ if name in STATEMENT_RULES and isinstance(node, RCall):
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

    def _use(self, node: Node, use: str) -> Lines:
        self.scope.is_drawn = use == "print"
        try:
            value = self.scope.translate(node, self.scope)
        finally:
            self.scope.is_drawn = False
        if value.kind is Kind.NOTHING:
            return [_normalised(value.code)] if value.code else []
        code = _normalised(value.code)
        if use == "return" and self.returned is not None:
            self.returned.append(value)
            return [f"return {code}"]
        if use != "print":
            return [code]
        is_shown = self.shows_last and node is self.program.statements[-1] and value.kind is not Kind.TABLE
        if value.kind is not Kind.PLOT:
            return [f"({code})" if is_shown else f"print({code})"]
        draws = [f"ti.sample_int(2**31 - 1, {value.detail}, replace=True)  # R draws for each jitter"]
        return [
            *(draws if value.detail else []),
            f"({code})" if is_shown else _normalised(f"({code}).show()"),
        ]

    def _assignment(self, target: Node, source: Node) -> Lines:
        if (name := name_of(target)) is None:
            name, value = translate_replacement(target, source, self.scope)
        elif isinstance(source, RFunction):
            definition = Definition.of(name, source, self.scope, self.function_body)
            self.scope.bind(name, Value("", Kind.FUNCTION, detail=definition))
            self._position = max(self._position, source.span.end)
            return [definition]
        elif len(inner := operands(source, "<-")) == 2:
            return self._assignment(*inner) + self._assignment(target, inner[0])
        else:
            value = self.scope.value(source)
        code = _normalised(value.code)
        return [f"{self.scope.bind(name, value)} = {code}"]

    def _if(self, test: Node, branches: Sequence[Node], use: str) -> Lines:
        lines: Lines = [f"if {_normalised(condition(test, self.scope))}:"]
        before = dict(self.scope.variables)
        lines += _indented(self.body(branches[0], use))
        after, self.scope.variables = self.scope.variables, before
        if branches[1:]:
            other = self.body(branches[1], use)
            is_chain = call_name(branches[1]) == "if" and str(other[0]).startswith("if ")
            lines += [f"el{other[0]}", *other[1:]] if is_chain else ["else:", *_indented(other)]
        self._merge(after)
        return lines

    def _loop(self, header: str, body: Node) -> Lines:
        for target, source in (sides for node in walk(body) if len(sides := operands(node, "<-")) == 2):
            # A later iteration sees what this one assigns. Only a counter surely stays non-missing and positive.
            if old := self.scope.variables.get(name := assigned_name(target)):
                is_counter = operands(source, "+") == [target, RConstant(1)]
                self.scope.variables[name] = old.merge(constant(1)) if is_counter else old.widen()
        before = dict(self.scope.variables)
        if self._loops == _MAX_LOOP_DEPTH:
            raise Untranslatable("loops are nested too deeply for Python")
        self._loops += 1
        lines = [header, *_indented(self.body(body))]
        self._loops -= 1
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


def _as_comments(text: str, prefix: str) -> list[str]:
    lines = text.replace("\0", "").splitlines()
    return [(prefix if prefix or line.startswith("#") else "# ") + line for line in lines]


def _only_layout(call: RCall) -> bool:
    return all(each.name in ("n", "width", "digits") for each in call.arguments[1:])


def _normalised(code: str) -> str:
    """Without needless parentheses."""
    try:
        tree = ast.parse(code, mode="eval")
        compile(tree, "", "eval")  # only this finds a repeated keyword; nothing is run
    except (SyntaxError, MemoryError) as error:
        raise Untranslatable(f"it has no valid form in Python ({error.args[0]})") from None
    return ast.unparse(tree)
