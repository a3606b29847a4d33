"""R Markdown and Quarto: prose, and the chunks of R in it."""

import re

import attrs

from tidyimb.port.r.tree import RSyntaxError

INLINE_R = re.compile(r"(?<!`)`(?:r|\{r\}) ([^`\n]+)`")

_FENCE = re.compile(r"([ \t>]*)(`{3,})(.*)")
_R_HEADER = re.compile(r"\s*\{[rR]((?:[ ,].*)?)\}\s*")
_NOT_RUN = re.compile(r"\beval ?(= ?F(ALSE)?|: *(false|FALSE))\b")


@attrs.frozen
class Prose:
    text: str
    line: int


@attrs.frozen
class Chunk:
    indent: str
    fence: str
    header: str  # what follows the r in {r label, echo=FALSE}
    options: tuple[str, ...]  # the #| lines
    code: str
    line: int  # where the code starts

    @property
    def is_run(self) -> bool:
        return not any(map(_NOT_RUN.search, (self.header, *self.options)))

    def with_python(self, code: str) -> str:
        body = [*self.options, *code.splitlines()]
        lines = [f"{self.fence}{{python{self.header}}}", *body, self.fence]
        return "\n".join((self.indent + line).rstrip() for line in lines)


def split(text: str) -> list[Prose | Chunk]:
    lines = text.split("\n")
    parts: list[Prose | Chunk] = []
    at = 0
    while at < len(lines):
        fence = _FENCE.fullmatch(lines[at])
        if not fence or not (header := _R_HEADER.fullmatch(fence[3])):
            parts.append(Prose(lines[at], at + 1))
            at += 1
            continue
        end = next((i for i in range(at + 1, len(lines)) if _closes(lines[i])), None)
        if end is None:
            raise RSyntaxError(at + 1, "this chunk is never closed.")
        body = [line.removeprefix(fence[1]) for line in lines[at + 1 : end]]
        count = next((i for i, line in enumerate(body) if not line.startswith("#|")), len(body))
        code = "\n".join(body[count:])
        parts.append(Chunk(fence[1], fence[2], header[1], tuple(body[:count]), code, at + count + 2))
        at = end + 1
    return parts


def _closes(line: str) -> bool:
    return bool((fence := _FENCE.fullmatch(line)) and not fence[3].strip())
