"""The blocks of one script or document, translated in turn with one scope."""

from typing import Self

import attrs

from tidyimb.port.expressions import translate
from tidyimb.port.r.project import Project
from tidyimb.port.r.tree import Node, Program, all_names, call_name, walk
from tidyimb.port.scope import Scope
from tidyimb.port.sourcing import Sources
from tidyimb.port.statements import Lines, Writer
from tidyimb.port.summary import Ported


@attrs.define
class Translator:
    scope: Scope
    _writers: list[Writer] = attrs.Factory(list)

    @classmethod
    def of(cls, project: Project | None) -> Self:
        scope = Scope(translate, set())
        scope.state(Sources).project = project
        return cls(scope)

    def announce(self, program: Program, shows_last: bool = False) -> Writer:
        """Make a block known. Do so for all of them, in order, before writing the first."""
        self.scope.mentioned.update(*map(all_names, program.statements))
        self.scope.state(Sources).scan(program)
        return Writer(program, self.scope, shows_last)

    def write(self, writer: Writer) -> Lines:
        """Render the lines only after the last block, whose calls can still add versions of a function."""
        self._writers.append(writer)
        return writer.script()

    def ported(self) -> Ported:
        """The notes and counts, without the text. Call it after rendering."""
        marked = {note.line for note in self.scope.notes if note.kind == "untranslated"}

        def is_marked(node: Node, writer: Writer) -> bool:
            in_other_file = call_name(node) == "source" and node.span.line in marked
            return in_other_file or bool(node.span.end and node.span.start in writer.untranslated_at)

        statements = tuple(
            (node, not any(is_marked(each, writer) for each in walk(node)))
            for writer in self._writers
            for node in writer.program.statements
        )
        return Ported("", tuple(sorted(self.scope.notes)), statements)
