"""Values inside a document's prose."""

from typing import Any

import polars as pl

from tidyimb.port.runtime.display.writing import text


def inline_text(values: Any) -> str:
    """What knitr writes for inline code: numbers to 7 decimals, and commas between values.

    >>> inline_text(2 / 3), inline_text([100000, None, True]), inline_text(1.23456789e-9)
    ('0.6666667', '100000, NA, TRUE', '1.2345679e-09')
    """
    if isinstance(values, list | tuple | range | pl.Series):
        return ", ".join(map(inline_text, values))
    if isinstance(values, float):
        return text(round(values, 7)) if 1e-3 <= abs(values) < 1e4 else text(values, 8)
    return str(values) if type(values) is int else text(values)


class ComputedProse:
    """A notebook's paragraph that holds values, from its pieces of Markdown.

    >>> ComputedProse("There are ", inline_text(3), " rows.")
    There are 3 rows.
    """

    def __init__(self, *pieces: str) -> None:
        self._text = "".join(pieces)

    def __repr__(self) -> str:
        return self._text

    def _repr_markdown_(self) -> str:
        return self._text
