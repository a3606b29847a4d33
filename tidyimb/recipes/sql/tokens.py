"""Split a SQL expression into tokens, refusing whatever is not on the list of tokens."""

import re
from typing import NamedTuple

from tidyimb.core.errors import ArgumentError

_SYMBOLS = """
    !~~* !~~ !~* ~~* <=> ->> #>> !~ ~~ ~* <= >= <> != == => -> #> ^@ || // :: >>
    + - * / % < > = ~ & | ^ , . : ( ) [ ] { }
"""
_LETTER = r"(?:[A-Za-z_@#]|[^\x00-\x7f\s\ud800-\udfff])"

# The first pattern that matches wins.
_PATTERNS = {
    "space": r"\s+|--[^\n]*|/\*(?!!)(?:(?!/\*).)*?\*/",
    # In E'...' and its kin a backslash escapes the next character, and dialects differ on a quote after one.
    "string": r"'(?:[^']|'')*+'|[Ee]'(?:[^'\\]|''|\\[^'])*+'|[BbXx]'[0-9A-Fa-f]*'(?!')",
    "dollar_string": r"\$(?P<tag>\w*)\$(?P<content>.*?)\$(?P=tag)\$",
    "name": r""""(?:[^"]|"")*+"|`(?:[^`]|``)*+`""",
    "unclear": r"""/\*|['"`]|(?i:[benqrx]|nq|u&)'|(?i:[br])["]""",
    "number": r"0x[0-9A-Fa-f]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][-+]?[0-9]+)?(?:L\b)?",
    "symbol": "|".join(map(re.escape, _SYMBOLS.split())),
    "word": rf"{_LETTER}(?:{_LETTER}|[0-9$])*",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()), re.DOTALL)


class Token(NamedTuple):
    kind: str  # "string", "name" (which is quoted), "number", "symbol" or "word"
    text: str


def tokenize(text: str) -> list[Token]:
    """The tokens, without spaces and comments."""
    tokens, position = [], 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None or match.lastgroup is None:
            raise ArgumentError(f"the character {text[position]!r} is not allowed outside quotes")
        if match.lastgroup == "unclear":
            raise ArgumentError(
                f"the text or comment that starts with {match[0]} is not closed, or is of an unsupported kind"
            )
        if match.lastgroup == "dollar_string":
            tokens.append(Token("string", "'" + match["content"].replace("'", "''") + "'"))
        elif match.lastgroup != "space":
            tokens.append(Token(match.lastgroup, match[0]))
        position = match.end()
    return tokens
