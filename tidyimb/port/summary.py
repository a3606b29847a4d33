"""A translation, and the summary of what to look at."""

import attrs

from tidyimb.core.text import pluralize
from tidyimb.port.r.tree import Node
from tidyimb.port.scope import PortNote

_HEADINGS = {
    "untranslated": "Not translated",
    "display": "Shown differently or not at all",
    "difference": 'Differs from R (see "Coming from R" in the documentation)',
}


@attrs.frozen
class Ported:
    text: str
    notes: tuple[PortNote, ...]
    statements: tuple[tuple[Node, bool], ...]  # each at the top level, and whether all of it was translated

    @property
    def summary(self) -> str:
        done = sum(is_translated for _, is_translated in self.statements)
        lines = [f"Translated {done:,} of {pluralize(len(self.statements), 'statement')}."]
        for kind, heading in _HEADINGS.items():
            places: dict[str, list[int]] = {}
            for note in self.notes:
                if note.kind == kind:
                    places.setdefault(note.text, []).append(note.line)
            found = [
                f"  line{'s' * (len(where) > 1)} {', '.join(map(str, where))}: {text}"
                for text, where in places.items()
            ]
            lines += [f"{heading}:", *found] if found else []
        return "\n".join(lines)
