"""Tables of counts, as frames whose first column has the labels of the rows."""

from collections.abc import Sequence
from typing import Any

import polars as pl
import polars.selectors as cs

from tidyimb.data.levels import sorted_labels
from tidyimb.port.runtime.display.writing import as_text, text
from tidyimb.port.runtime.vectors.arithmetic import divided, rounded
from tidyimb.port.runtime.vectors.factors import levels
from tidyimb.port.runtime.vectors.matrices import Matrix

_TOTAL = "Total"


def cross_table(rows: pl.Series, columns: pl.Series | None = None, use_na: str = "no") -> pl.DataFrame:
    """R's table(). Unused levels are counted too, and missing values as `use_na` says: "no", "ifany" or "always".

    >>> cross_table(pl.Series(["b", "a", "b"]), pl.Series([1, 1, 2])).rows()
    [('a', 1, 0), ('b', 1, 1)]
    """

    def labels(values: pl.Series) -> pl.Series:
        found = _labels(values, unused=True, by_locale=True)
        return found.extend_constant(None, use_na == "always" or (use_na == "ifany" and values.has_nulls()))

    if columns is None:
        return _one_way(rows, labels(rows))
    return _two_way(rows, columns, labels(rows), labels(columns), "NA")


def tabyl(
    df: pl.DataFrame,
    rows: str,
    columns: str | None = None,
    show_na: bool = True,
    show_missing_levels: bool = True,
) -> pl.DataFrame:
    """janitor's tabyl(): the count and share of each value, or the counts of two columns against each other."""
    df = df if show_na else df.drop_nulls([name for name in (rows, columns) if name])

    def labels(name: str) -> pl.Series:
        return _labels(df[name], show_missing_levels, by_locale=columns is not None).extend_constant(
            None, df[name].has_nulls()
        )

    if columns is not None:
        return _two_way(df[rows], df[columns], labels(rows), labels(columns), "NA_")
    counts = _one_way(df[rows], labels(rows))
    n = pl.nth(1)
    valid = pl.when(pl.first().is_not_null()).then(n)
    shares = {"percent": n} | ({"valid_percent": valid} if df[rows].has_nulls() else {})
    return counts.with_columns(divided(each, each.sum()).alias(name) for name, each in shares.items())


def proportions(table: pl.DataFrame, margin: int | None = None) -> pl.DataFrame:
    """R's prop.table(): shares of the whole, of each row (1) or of each column (2)."""
    return _shares(table, {None: "all", 1: "row", 2: "col"}[margin], has_totals=False)


def table_as_frame(table: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """R's as.data.frame() of a table: a factor with each of these names, and `Freq`."""
    labels, *cells = table.get_columns()
    row = as_text(labels).cast(pl.Enum(as_text(labels).drop_nulls()))
    if len(names) == 1:
        return pl.DataFrame({names[0]: row, "Freq": cells[0]})
    kind = pl.Enum(table.columns[1:])
    return pl.concat(
        pl.DataFrame({names[0]: row}).with_columns(pl.lit(each.name, kind).alias(names[1]), Freq=each)
        for each in cells
    )


def table_matrix(table: pl.DataFrame) -> Matrix:
    """The cells of a `table` of two variables, with its labels as their names."""
    return Matrix.of_columns(table.drop(cs.first()), as_text(table.to_series()).to_list())


def adorn_totals(
    df: pl.DataFrame, where: Sequence[str] = ("row",), fill: str = "-", name: str = _TOTAL
) -> pl.DataFrame:
    """Add a "row" of totals, a "col" of them, or "both"."""
    if {"col", "both"} & set(where):
        df = df.with_columns(pl.sum_horizontal(_cells(df)).alias(name))
    if {"row", "both"} & set(where):
        cells, labels = _cells(df), levels(df.to_series())
        df = df.with_columns(as_text(values) for values in df if values.name not in cells)
        sums = [pl.sum(each) if each in cells else pl.lit(fill).alias(each) for each in df.columns[1:]]
        df = pl.concat([df, df.select(pl.lit(name).alias(df.columns[0]), *sums)], how="vertical_relaxed")
        df = df.with_columns(pl.first().cast(pl.Enum(list(dict.fromkeys([*labels, name]))))) if labels else df
    return df


def adorn_percentages(df: pl.DataFrame, denominator: str = "row") -> pl.DataFrame:
    """Shares of each "row", of each "col" or of "all". A last row or column named Total is no part of the sum."""
    return _shares(df, denominator, has_totals=True)


def adorn_rounding(df: pl.DataFrame, digits: int = 1) -> pl.DataFrame:
    """Round the decimals after the first column."""
    return df.with_columns(rounded(values, digits) for values in df.select(cs.float() - cs.first()))


def adorn_pct_formatting(df: pl.DataFrame, digits: int = 1, affix_sign: bool = True) -> pl.DataFrame:
    """Write shares as percentages. The counts of a one-way table stay as they are."""

    def written(share: float | None) -> str:
        return "-" if share is None else f"{rounded(share * 100, digits):.{digits}f}{'%' * affix_sign}"

    names = _cells(df)[df.columns[1:3] == ["n", "percent"] :]
    return df.with_columns(pl.Series(name, list(map(written, df[name])), pl.String) for name in names)


def adorn_ns(df: pl.DataFrame, counts: pl.DataFrame, position: str = "rear") -> pl.DataFrame:
    """Write the `counts` after the shares, or at the "front"."""

    def joined(name: str) -> pl.Series:
        parts = [[text(share) for share in df[name]], [f"{n:,}" for n in counts[name]]]
        first, second = parts if position == "rear" else parts[::-1]
        return pl.Series(name, [f"{a} ({b})" for a, b in zip(first, second, strict=True)], pl.String)

    return df.with_columns(map(joined, _cells(counts)))


def _cells(df: pl.DataFrame) -> list[str]:
    return df.select(cs.numeric() - cs.first()).columns


def _shares(df: pl.DataFrame, denominator: str, has_totals: bool) -> pl.DataFrame:
    cells = _cells(df)
    counted = cells[:-1] if has_totals and cells[-1] == _TOTAL else cells
    rows = df.height - (has_totals and df.height > 0 and df[-1, 0] == _TOTAL)
    total = pl.sum_horizontal(counted)

    def whole(name: str) -> Any:
        return {"row": total, "col": pl.col(name).head(rows).sum(), "all": total.head(rows).sum()}[
            denominator
        ]

    return df.with_columns(divided(pl.col(name), whole(name)) for name in cells)


def _labels(values: pl.Series, unused: bool, by_locale: bool) -> pl.Series:
    found = values.drop_nulls().unique().sort()
    if unused and values.dtype == pl.Enum:
        return pl.Series(values.name, levels(values), values.dtype)
    return (
        pl.Series(values.name, sorted_labels(found), pl.String)
        if by_locale and values.dtype == pl.String
        else found
    )


def _count(values: pl.Series, labels: pl.Series) -> pl.Series:
    counts = values.alias("label").value_counts()
    found = labels.to_frame("label").join(counts, "label", "left", nulls_equal=True, maintain_order="left")
    return found["count"].fill_null(0).cast(int)


def _one_way(values: pl.Series, labels: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([labels, _count(values, labels).alias("n_n" if labels.name == "n" else "n")])


def _two_way(
    rows: pl.Series, columns: pl.Series, down: pl.Series, across: pl.Series, missing: str
) -> pl.DataFrame:
    if len(rows) != len(columns):
        raise ValueError(f"A table needs vectors of one length, not {len(rows):,} and {len(columns):,}.")
    parts = pl.DataFrame({"row": rows, "column": columns}).partition_by("column", as_dict=True)
    counts = [
        _count(parts[label,]["row"] if (label,) in parts else rows.clear(), down).alias(
            missing if label is None else text(label)
        )
        for label in across
    ]
    return pl.DataFrame([down, *counts])
