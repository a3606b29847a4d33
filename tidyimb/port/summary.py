"""A translation, and the summary of what to look at."""

import attrs

from tidyimb.core.text import pluralize
from tidyimb.port.marks import MISSING_OUTPUT
from tidyimb.port.r.tree import Node
from tidyimb.port.scope import PortNote

_HEADINGS = {
    "untranslated": "Not translated, and stops the script",
    "missing": "Not translated, so what R prints here is missing",
    "display": "Shown differently or not at all",
    "difference": 'Differs from R (see "Coming from R" in the documentation)',
}


@attrs.frozen
class Ported:
    text: str
    notes: tuple[PortNote, ...]
    statements: tuple[tuple[Node, bool], ...]  # each at the top level, and whether all of it was translated

    @property
    def runs_to_end(self) -> bool:
        """Whether no mark stops the script. Plots and printed output may still be missing."""
        return not self._lines("untranslated")

    @property
    def missing_output(self) -> list[int]:
        """The lines that are skipped although R prints something there."""
        return self._lines("missing")

    def _lines(self, group: str) -> list[int]:
        return sorted({note.line for note in self.notes if _group(note) == group})

    @property
    def _verdict(self) -> str:
        if stops := self._lines("untranslated"):
            return f"The script stops at line {stops[0]} of the R code. Replace each line that stops it."
        if missing := self.missing_output:
            return (
                f"Nothing stops the script, but the output of {pluralize(len(missing), 'line')} is missing."
            )
        return "Nothing stops the script."

    @property
    def summary(self) -> str:
        done = sum(is_translated for _, is_translated in self.statements)
        lines = [self._verdict, f"Translated {done:,} of {pluralize(len(self.statements), 'statement')}."]
        for group, heading in _HEADINGS.items():
            places: dict[str, list[int]] = {}
            for note in self.notes:
                if _group(note) == group:
                    places.setdefault(note.text.removeprefix(MISSING_OUTPUT), []).append(note.line)
            found = [
                f"  line{'s' * (len(where) > 1)} {', '.join(map(str, where))}: {text}"
                for text, where in places.items()
            ]
            lines += [f"{heading}:", *found] if found else []
        return "\n".join(lines)


def _group(note: PortNote) -> str:
    return "missing" if note.text.startswith(MISSING_OUTPUT) else note.kind
