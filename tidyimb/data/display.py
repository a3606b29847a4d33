"""The repr of a result that is a heading above a table."""

from html import escape

import polars as pl


class Titled:
    def _heading(self) -> str:
        raise NotImplementedError

    def _shown(self) -> pl.DataFrame:
        raise NotImplementedError

    def __repr__(self) -> str:
        with _whole_table():
            return f"{self._heading()}\n{self._shown()}"

    def _repr_html_(self) -> str:
        with _whole_table():
            return (
                "".join(f"<p>{escape(line)}</p>" for line in self._heading().splitlines())
                + self._shown()._repr_html_()
            )


def _whole_table() -> pl.Config:
    return pl.Config(
        tbl_rows=60,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=60,
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    )
