"""Descriptions of a value that are meant to be read."""

from typing import Any

import polars as pl

from tidyimb.port.runtime.display.writing import Table, text
from tidyimb.port.runtime.frames.counting import cross_table

_MOST_COUNTS = 4
_QUARTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}


def column_summary(data: pl.DataFrame | pl.Series) -> Table:
    """R's summary() of a frame or a Series, with a row for each column, or for each level of a factor.

    >>> print(column_summary(pl.Series("x", [1, 2, 4, 9, None])))
    |column | missing| mean|       sd| min|   q1| median|   q3| max|
    |:------|-------:|----:|--------:|---:|----:|------:|----:|---:|
    |x      |       1|    4| 3.559026|   1| 1.75|      3| 5.25|   9|
    """
    if isinstance(data, pl.Series) and data.dtype == pl.Enum:
        labels, counts = cross_table(data, use_na="ifany")
        return Table.of([["level", *map(text, labels)], ["n", *map(text, counts)]], [False, True])
    rows = [_summary_row(column) for column in (data.to_frame() if isinstance(data, pl.Series) else data)]
    names = [
        name
        for name in ("column", "missing", "mean", "sd", *_QUARTILES, "values")
        if any(name in row for row in rows)
    ]
    columns = [[name, *(row.get(name, "") for row in rows)] for name in names]
    is_right = [name not in ("column", "values") for name in names]
    return Table.of(columns, is_right)


def _summary_row(column: pl.Series) -> dict[str, str]:
    known = (column.fill_nan(None) if column.dtype.is_float() else column).drop_nulls()
    row = {"column": column.name, "missing": str(len(column) - len(known))}
    if known.dtype.is_numeric():
        numbers = {name: known.quantile(share, "linear") for name, share in _QUARTILES.items()}
        return row | {
            name: text(each, 7) for name, each in {"mean": known.mean(), "sd": known.std(), **numbers}.items()
        }
    if known.dtype.is_temporal():
        return row | {"min": text(known.min()), "max": text(known.max())}
    if known.dtype.is_nested() or known.dtype == pl.Object:
        return row
    counts = known.rename("value").value_counts().sort("count", "value", descending=[True, False])
    shown = [f"{text(value)}: {count}" for value, count in counts.head(_MOST_COUNTS).rows()]
    rest = [f"and {counts.height - _MOST_COUNTS} more"] * (counts.height > _MOST_COUNTS)
    return row | {"values": ", ".join(shown + rest)}


def near_zero_variance(data: pl.DataFrame, ratio_cut: float = 19, unique_cut: float = 10) -> pl.DataFrame:
    """caret's table. A column is `nzv` if it is constant, or if it passes both cuts.

    `ratio_cut` is for the ratio of its two largest counts, and `unique_cut` for the percentage of distinct values.

    >>> near_zero_variance(pl.DataFrame({"x": [1, 1, 1, 2]})).row(0)
    ('x', 3.0, 50.0, False, False)
    """
    rows = []
    for column in data:
        counts = column.drop_nulls().unique_counts().sort(descending=True)
        ratio = counts[0] / counts[1] if len(counts) > 1 else 0.0
        percent, is_constant = 100 * len(counts) / len(column), len(counts) <= 1
        is_near = is_constant or (ratio > ratio_cut and percent <= unique_cut)
        rows.append((column.name, ratio, percent, is_constant, is_near))
    return pl.DataFrame(rows, ["column", "freqRatio", "percentUnique", "zeroVar", "nzv"], orient="row")


def class_name(value: Any) -> str:
    """R's name for the class of a frame, a vector or a single value. Every number is "numeric".

    >>> class_name(pl.Series(["a"], dtype=pl.Enum(["a"]))), class_name(0.5)
    ('factor', 'numeric')
    """
    if isinstance(value, pl.DataFrame):
        return "data.frame"
    dtype = pl.Series(value if isinstance(value, list | pl.Series) else [value], strict=False).dtype
    names = {pl.Enum: "factor", pl.Categorical: "factor", pl.String: "character", pl.Date: "Date"}
    if dtype.is_numeric():
        return "numeric"
    return (names | {pl.Boolean: "logical", pl.Datetime: "POSIXct"}).get(dtype.base_type(), str(dtype))
