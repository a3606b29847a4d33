"""Regular expressions. Base R's are POSIX ones, stringr's are ICU's, and those of Polars are Rust's."""

import re
from typing import Literal

import polars as pl

from tidyimb.port.arguments import match
from tidyimb.port.r.tree import Node, RCall
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable

Dialect = Literal["posix", "perl", "icu", "fixed"]

# In Rust these classes hold only ASCII, as they do in R with perl = TRUE.
_UNICODE = {
    "alpha": r"\p{L}",
    "upper": r"\p{Lu}",
    "lower": r"\p{Ll}",
    "alnum": r"\p{L}\p{Nd}",
    "space": r"\s",
}
_CLASSES: dict[Dialect, dict[str, str]] = {"posix": _UNICODE, "icu": _UNICODE | {"punct": r"\p{P}"}}
_PART = re.compile(r"\[:(?P<name>\w+):\]|\\.|\[\^?\]?|.", re.DOTALL)
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


def rust_pattern(pattern: str, dialect: Dialect) -> str:
    """The pattern with the same meaning for Polars.

    >>> print(rust_pattern("[:digit:]+ [[:punct:]]", "icu"), rust_pattern("[][]", "posix"))
    [[:digit:]]+ [\\p{P}] [\\]\\[]
    """
    if dialect == "fixed":
        return _SPECIAL.sub(r"\\\g<0>", pattern)
    written, depth, position = "", 0, 0
    while found := _PART.match(pattern, position):
        part, position = found[0], found.end()
        if found["name"] and (depth or dialect == "icu"):
            members = _CLASSES.get(dialect, {}).get(found["name"], part)
            part = members if depth else f"[{members}]"
        elif found["name"]:
            part = f"[\\{part[1:]}"  # base R takes it for a plain set of characters
        elif part[0] == "[" and depth and dialect != "icu":
            part, position = r"\[", found.start() + 1
        elif part[0] == "[":
            part, depth = part.replace("]", r"\]"), depth + 1
        elif part == "]":
            depth = max(depth - 1, 0)
        elif part[0] == "\\" and depth and dialect == "posix":  # there it is an ordinary character
            part, position = r"\\", found.start() + 1
        elif part in (r"\<", r"\>") and dialect != "posix":
            part = part[1]
        elif depth and (part == "~" or (part == "&" and dialect != "icu")):
            part = f"\\{part}"  # doubled, it is an operator on sets
        written += part
    try:
        pl.Series([""]).str.contains(written)
    except pl.exceptions.PolarsError:
        raise Untranslatable(
            f"Polars cannot take the pattern {pattern[:40]!r}. It has no look-arounds or back-references"
        ) from None
    return written


def pattern_code(node: Node, dialect: Dialect, scope: Scope, ignores_case: object = False) -> str:
    """Code for a pattern, which may be wrapped in stringr's fixed() or regex()."""
    if isinstance(node, RCall) and node.name in ("fixed", "coll", "regex"):
        args = match(node.name, node.arguments, ["pattern", "ignore_case"])
        dialect = dialect if node.name == "regex" else "fixed"
        node, ignores_case = args["pattern"], scope.literal(args.get("ignore_case"), False)
    value, flags = scope.value(node), "(?i)" * bool(ignores_case)
    if value.kind not in (Kind.SCALAR, Kind.UNKNOWN):
        raise Untranslatable("only one pattern at a time is translated")
    if not isinstance(pattern := value.literal, str):
        if dialect != "fixed":
            scope.differs("a computed pattern is read as Polars' regular expressions are (Ported code).")
        code = f"pl.escape_regex({value.code})" if dialect == "fixed" else value.code
        return f"({flags!r} + {code})" if flags else code
    if not pattern:
        raise Untranslatable("an empty pattern has no translation")
    return repr(flags + rust_pattern(pattern, dialect))


def note_alternatives(node: Node, scope: Scope) -> None:
    """POSIX takes the longest alternative that matches, and Rust the first. Plain words show whether that matters."""
    if not isinstance(pattern := scope.value(node).literal, str) or "|" not in pattern:
        return
    words = [re.sub(r"\\(?=\W)", "", word) for word in pattern.split("|")]
    is_plain = not _SPECIAL.search(re.sub(r"\\\W|\|", "", pattern))
    if not is_plain or any(
        later.startswith(word) for at, word in enumerate(words) for later in words[at + 1 :]
    ):
        scope.differs(
            "of a pattern's alternatives, the first that matches is taken, not the longest (Ported code)."
        )


def replacement_code(node: Node, scope: Scope, is_literal: bool = False) -> str:
    """R writes a group as \\1, and Polars as ${1}."""
    if not isinstance(text := scope.literal(node), str):
        raise Untranslatable("a replacement must be text that is written out")
    if not is_literal and re.search(r"\\[ULE]", text):
        raise Untranslatable("a replacement that changes case has no translation")

    def written(found: re.Match[str]) -> str:
        return f"${{{found[1]}}}" if (found[1] or "").isdigit() else found[0][-1].replace("$", "$$")

    return repr(re.sub(r"()\$" if is_literal else r"\\(.)|\$", written, text))
