"""The blocks of one script or document, translated in turn with one scope."""

from collections.abc import Sequence
from typing import Self

import attrs

from tidyimb.port.differences import note_events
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
    def of(cls, programs: Sequence[Program], project: Project | None) -> Self:
        names = {name for each in programs for node in each.statements for name in all_names(node)}
        scope = Scope(translate, names)
        scope.state(Sources).project = project
        return cls(scope)

    def write(self, program: Program, shows_last: bool = False) -> Lines:
        """Render the lines only after the last block, whose calls can still add versions of a function."""
        self.scope.state(Sources).look_over(program)
        self._writers.append(Writer(program, self.scope, shows_last))
        return self._writers[-1].script()

    def ported(self) -> Ported:
        """The notes and counts, without the text. Call it after rendering."""
        note_events(self.scope)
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
