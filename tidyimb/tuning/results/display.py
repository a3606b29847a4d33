"""How results show themselves: as a heading above a table, in text and in a notebook."""

from html import escape

import polars as pl

_MAX_ROWS = 60


class Titled:
    def _heading(self) -> str:
        raise NotImplementedError

    def _shown(self) -> pl.DataFrame:
        raise NotImplementedError

    def _shown_in_notebook(self) -> pl.DataFrame:
        return self._shown()

    def __repr__(self) -> str:
        with _whole_table():
            return f"{self._heading()}\n{self._shown()}"

    def _repr_html_(self) -> str:
        """It sets no colours, so it follows the notebook's theme."""
        table = self._shown_in_notebook()
        heading = "".join(f"<p>{escape(line)}</p>" for line in self._heading().splitlines())
        rest = f"<p>... and {table.height - _MAX_ROWS:,} more</p>" if table.height > _MAX_ROWS else ""
        # The classes keep MathJax from reading a name with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{_html_table(table.head(_MAX_ROWS))}{rest}</div>'


def _whole_table() -> pl.Config:
    return pl.Config(
        tbl_rows=_MAX_ROWS,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=60,
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    )


def _html_table(table: pl.DataFrame) -> str:
    """Polars' own HTML quotes text and sets it flush right."""
    sides = ["right" if dtype.is_numeric() else "left" for dtype in table.dtypes]

    def row(tag: str, values: tuple[object, ...]) -> str:
        cells = (
            f'<{tag} style="text-align: {side}; white-space: nowrap">{escape(_cell_text(value))}</{tag}>'
            for side, value in zip(sides, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head, body = row("th", tuple(table.columns)), "".join(row("td", values) for values in table.iter_rows())
    return (
        '<div style="overflow-x: auto">'
        f'<table class="dataframe"><thead>{head}</thead><tbody>{body}</tbody></table></div>'
    )


def _cell_text(value: object) -> str:
    return "–" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
