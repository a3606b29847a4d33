"""Rewrite a SQL expression so that it cannot hold a query.

Polars resolves a subquery while it compiles, which opens the files and addresses that the query names. So it never
gets the text as written. It gets the tokens again, with spaces between them and no comments, and with every word
that is not on a fixed list quoted as a column's name. The words that start a query are not on that list.
"""

import re

import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import suggestion
from tidyimb.recipes.sql.tokens import Token, tokenize
from tidyimb.recipes.sql.words import FUNCTIONS, KEYWORDS, KNOWN_WORDS

MAX_OPERATORS = 4_000  # a chain of 10,000 overflows the stack inside Polars

_TAKE_FROM = ("extract", "substr", "substring", "trim")
_NOT_OPERATORS = ("(", ")", ",", "case", "then", "else", "end")
_DECIMAL = re.compile(r"[0-9]*\.[0-9]*")


def safe_sql(text: str) -> str:
    """The same expression, fit to give to Polars. The message of an `ArgumentError` is only the reason."""
    tokens = tokenize(text)
    keys = [_key(token) for token in tokens]
    _check_length(tokens, keys)
    written: list[str] = []
    callers: list[str] = []  # what stands before each open parenthesis
    for position, (token, key) in enumerate(zip(tokens, keys, strict=True)):
        before, after = keys[max(position - 3, 0) : position], keys[position + 1 : position + 3]
        previous, caller = before[-1] if before else "", callers[-1] if callers else ""
        is_first = not before or (previous == "(" and caller not in FUNCTIONS)
        if is_first and after and _starts_query(key, tokens[position + 1]):
            raise ArgumentError("it holds a query")  # quoting would stop it too, with a less clear message
        is_known = key in KNOWN_WORDS or _is_inside_phrase(key, before, after, caller)
        # A string or a dotted name can name a function too.
        if after[:1] == ["("] and token.kind != "symbol" and (not is_known or previous == "."):
            raise _unknown_function(token)
        if key == "(":
            callers.append(previous)
        elif key == ")" and callers:
            callers.pop()
        written.append(_spelling(token, is_known))
    return " ".join(written)


def check_ending(text: str) -> None:
    """SQL takes a stray last word for an alias and drops it, so that `2x` would be 2 and `1_000` would be 1."""
    tokens = tokenize(text)
    if len(tokens) < 2 or tokens[-1].kind in ("number", "symbol") or _key(tokens[-2]) == "as":
        return
    try:
        pl.sql_expr(f"{safe_sql(text)} AS alias")  # a second alias does not parse
    except pl.exceptions.PolarsError:
        raise ArgumentError(f"the {tokens[-1].text} at its end would be ignored") from None


def _key(token: Token) -> str:
    """Only ASCII letters lose their case, since the Kelvin sign would become "k"."""
    return token.text.lower() if token.text.isascii() else token.text


def _starts_query(key: str, following: Token) -> bool:
    """A column may have one of these names too, as in `(table > 1)`."""
    if key == "select":
        return following.text not in (",", ")")
    return key in ("from", "table", "with") and following.kind != "symbol" and _key(following) not in KEYWORDS


def _is_inside_phrase(key: str, before: list[str], after: list[str], caller: str) -> bool:
    """Whether FROM or WITH is in one of its uses that are not a query. A query starts right after a parenthesis."""
    if before[-1:] in ([], ["("]):
        return False
    if key == "from":
        return (
            caller in _TAKE_FROM or before[-2:] == ["is", "distinct"] or before == ["is", "not", "distinct"]
        )
    return key == "with" and after == ["time", "zone"]


def _spelling(token: Token, is_known: bool) -> str:
    if token.kind == "word" and not is_known:
        return f'"{token.text}"'
    if token.kind == "number" and _DECIMAL.fullmatch(token.text):
        return f"{token.text}e0"  # SQL reads 3.0 as a decimal, and would round x / 3.0 to six places
    return token.text


def _check_length(tokens: list[Token], keys: list[str]) -> None:
    operators = sum(
        (token.kind == "symbol" or key in KEYWORDS) and key not in _NOT_OPERATORS and previous != ","
        for token, key, previous in zip(tokens[1:], keys[1:], keys, strict=False)
    )
    if operators > MAX_OPERATORS:
        raise ArgumentError(f"it has {operators:,} operators, over the limit of {MAX_OPERATORS:,}")


def _unknown_function(token: Token) -> ArgumentError:
    hint = suggestion(token.text.lower(), sorted(FUNCTIONS))
    return ArgumentError(f"{token.text}() is not one of the allowed functions. {hint}".rstrip(". "))
