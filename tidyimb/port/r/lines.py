"""Which line ends finish a statement. R's rule depends on context, so it cannot be in the grammar."""

from collections.abc import Iterator

from lark import Token

from tidyimb.port.r.tree import RSyntaxError

MAX_DEPTH = 100

_HEADERS = {"if", "for", "while", "function", "\\"}
_ENDINGS = {"NAME", "QUOTED_NAME", "NUMBER", "STRING", "RAW_STRING", "RPAR", "RSQB", "RBRACE"}


def significant_tokens(tokens: Iterator[Token], comments: list[Token]) -> Iterator[Token]:
    """The tokens without comments, which go to `comments`, and without line ends inside a statement."""
    opened: list[tuple[Token, bool]] = []  # each bracket, and whether a body must follow its closing
    previous, is_complete = "", False
    line_end: Token | None = None
    for token in tokens:
        if token.type == "COMMENT":
            comments.append(token)
            continue
        if token.type == "NEWLINE":
            if is_complete and (not opened or opened[-1][0] == "{"):
                line_end = line_end or token
            continue
        if line_end and not (opened and token.type == "ELSE"):
            yield line_end
        line_end, is_complete = None, token.type in _ENDINGS
        if token in ("(", "[", "[[", "{"):
            opened += [(token, previous in _HEADERS and token == "(")] * len(token)
            if len(opened) > MAX_DEPTH:
                raise RSyntaxError(token.line or 1, f"the code is nested over {MAX_DEPTH} deep.")
        elif token in (")", "]", "}") and opened:
            is_complete = not opened.pop()[1]
        previous = str(token)
        yield token
    if opened:
        raise RSyntaxError(opened[-1][0].line or 1, f"this {str(opened[-1][0])!r} is never closed.")
