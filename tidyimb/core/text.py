"""Phrases for messages and reprs."""

from collections.abc import Iterable


def format_list(items: Iterable[object], most: int = 8) -> str:
    """Quote the items, cutting a long list short."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def pluralize(count: float, noun: str) -> str:
    """Write "1 row" or "1,200 rows"."""
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,.0f} {noun}{'' if count == 1 else plural}"


def nearest(wrong: object, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that is spelt most like `wrong`, if their likeness, from 0 to 1, reaches `cutoff`."""
    from difflib import get_close_matches

    by_lowercase = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(wrong).casefold(), by_lowercase, n=1, cutoff=cutoff)
    return by_lowercase[close[0]] if close else None


def suggestion(wrong: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or all of them if none is near."""
    options = list(choices)
    if (close := nearest(wrong, options)) is not None:
        return f"Did you mean {close!r}?"
    return f"Choose from {format_list(options)}." if options else "There are none to choose from."


def call_text(name: str, *positional: object, **keywords: object) -> str:
    """The Python call that has these arguments."""
    arguments = [*map(repr, positional), *(f"{key}={value!r}" for key, value in keywords.items())]
    return f"{name}({', '.join(arguments)})"


def string_literal(text: str) -> str:
    """A Python literal for this text, in double quotes unless it has some."""
    return repr(text) if '"' in text else f'"{repr(text)[1:-1]}"'


def indented(text: object) -> str:
    return "\n".join(f"  {line}" for line in str(text).splitlines())
