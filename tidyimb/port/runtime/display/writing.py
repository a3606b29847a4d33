"""Values and tables as R writes them."""

import html
import math
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.port.runtime.vectors.rows import by_row


def text(value: Any, digits: int = 15) -> str:
    """One value. A number is written as R writes a double: in full, unless the exponent form is shorter.

    >>> text(100000), text(123456), text(0.0001), text(2 / 3, 7)
    ('1e+05', '123456', '1e-04', '0.6666667')
    """
    if value is None or isinstance(value, bool):
        return "NA" if value is None else str(value).upper()
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if not math.isfinite(value):
        return str(value).replace("inf", "Inf").replace("nan", "NaN")
    number = value + 0.0  # without the sign of -0.0
    mantissa, exponent = f"{number:.{digits - 1}e}".split("e")
    mantissa = mantissa.rstrip("0")
    decimals = len(mantissa.partition(".")[2]) - int(exponent)
    return min(f"{number:.{max(decimals, 0)}f}", f"{mantissa.rstrip('.')}e{exponent}", key=len)


def as_text(values: Any) -> Any:
    """R's as.character()."""

    def written(column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.String | pl.Enum | pl.Categorical):
            return column.cast(str)
        return pl.Series(column.name, [None if each is None else text(each) for each in column], pl.String)

    return by_row(written, pl.String, values)


class Table(str):
    """A table or a picture in Markdown, which a notebook or a document shows in HTML."""

    html: str

    @classmethod
    def of(cls, columns: list[list[str]], is_right: list[bool], caption: str | None = None) -> "Table":
        """Each column starts with its name."""
        table = cls(f"Table: {caption}\n\n" * bool(caption) + _as_markdown(columns, is_right))
        table.html = _as_html(columns, is_right, caption)
        return table

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def kable(
    df: Any,
    digits: int | Sequence[int] = 7,
    col_names: Sequence[str] | None = None,
    caption: str | None = None,
) -> Table:
    """The whole of a frame or a Series, with numbers rounded to `digits`, which may have a value for each column.

    `col_names` replace the columns' names, and `caption` stands above the table.

    >>> print(kable(pl.DataFrame({"g": ["a", None], "x": [0.126, 10]}), 2, ["Group", "Mean"]))
    |Group |  Mean|
    |:-----|-----:|
    |a     |  0.13|
    |NA    | 10.00|
    """
    if isinstance(df, Table):
        return df
    df = df.to_frame() if isinstance(df, pl.Series) else df
    places = [digits] if isinstance(digits, int | float) else list(digits)
    names = df.columns if col_names is None else [col_names] if isinstance(col_names, str) else col_names
    if len(names) != df.width:
        raise ArgumentError(f"kable() has {len(names)} col_names for {df.width} columns.")
    columns = [
        [str(name), *_cells(column, int(places[i % len(places)]))]
        for i, (name, column) in enumerate(zip(names, df, strict=True))
    ]
    is_right = [dtype.is_numeric() for dtype in df.dtypes]
    return Table.of(columns, is_right, caption)


def _cells(column: pl.Series, digits: int) -> list[str]:
    """R gives a column the decimals that its numbers need for seven significant digits."""
    if not column.dtype.is_float():
        return [str(each) if type(each) is int else text(each) for each in column.to_list()]
    numbers = [each if each is None else round(each, digits) for each in column]
    finite = [each for each in numbers if each is not None and math.isfinite(each)]
    decimals = max((-int(Decimal(f"{each:.7g}").as_tuple().exponent) for each in finite), default=0)
    return [
        f"{each + 0.0:.{max(decimals, 0)}f}" if each is not None and math.isfinite(each) else text(each)
        for each in numbers
    ]


def _as_markdown(columns: list[list[str]], is_right: list[bool]) -> str:
    padded = []
    for column, right in zip(columns, is_right, strict=True):
        cells = [" ".join(each.splitlines()).replace("|", "&#124;") for each in column]
        width = max(map(len, cells)) + 1
        head, *rest = (each.rjust(width) if right else each.ljust(width) for each in cells)
        padded.append([head, ":".rjust(width, "-") if right else ":".ljust(width, "-"), *rest])
    return "\n".join(f"|{'|'.join(row)}|" for row in zip(*padded, strict=True))


def _as_html(columns: list[list[str]], is_right: list[bool], caption: str | None) -> str:
    rows: list[str] = []
    for row in zip(*columns, strict=True):
        tag = "td" if rows else "th"
        cells = (
            f'<{tag} style="text-align: {"right" if right else "left"}">{html.escape(cell)}</{tag}>'
            for cell, right in zip(row, is_right, strict=True)
        )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    title = f"<caption>{html.escape(str(caption))}</caption>" if caption else ""
    # The classes keep MathJax from reading "$5 to $10" as a formula.
    return (
        f'<table class="table tex2jax_ignore mathjax_ignore">{title}'
        f"<thead>{''.join(rows[:1])}</thead><tbody>{''.join(rows[1:])}</tbody></table>"
    )


def include_graphics(path: object) -> Table:
    """The picture at a `path` or an address, for a document. It is linked to, and not read.

    >>> include_graphics("images/roc.png")
    ![](images/roc.png)
    """
    picture = Table(f"![]({path})")
    picture.html = f'<img src="{html.escape(str(path))}" alt="">'
    return picture


def display(table: Any) -> None:
    """Show a table from any line of a notebook's cell or a document's chunk. Elsewhere it is printed."""
    from IPython import display as notebook

    notebook.display(table)  # type: ignore[no-untyped-call]
