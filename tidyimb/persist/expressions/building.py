"""From a file's operations to an expression."""

from typing import Any, TypeAlias

import polars as pl

from tidyimb.persist.errors import Unreadable, require
from tidyimb.persist.expressions.functions import FUNCTIONS

# A function's name, how many of the results before it are its inputs, and its options.
Operation: TypeAlias = tuple[str, int, dict[str, Any]]

MAX_OPERATIONS = 4_000


def build(operations: list[Operation]) -> pl.Expr:
    require(len(operations) <= MAX_OPERATIONS, "an expression is too long")
    results: list[pl.Expr] = []
    for name, count, options in operations:
        if (function := FUNCTIONS.get(name)) is None:
            raise Unreadable(
                f"holds an expression with the function {str(name)[:80]!r}, which this release does not know. "
                "It is damaged, or you must upgrade tidyimb."
            )
        require(
            function.inputs in (count, None)
            and 0 <= count <= len(results)
            and options.keys() == {*function.choices, *function.free}
            and all(options[option] in values for option, values in function.choices.items())
            and all(map(_is_plain, options.values())),
            f"an expression gives {name} the wrong arguments",
        )
        start = len(results) - count
        results[start:] = [function.build(*results[start:], **options)]
    require(len(results) == 1, "an expression has no single result")
    return results[0]


def _is_plain(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | pl.DataType | None)
