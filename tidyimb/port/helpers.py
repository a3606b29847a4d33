"""What R has and Polars lacks. A ported script gets its own copy of each function here that it calls."""

import math
from typing import Any

import polars as pl

import tidyimb as ti

__all__ = [
    "as_factor",
    "as_numeric",
    "as_text",
    "at",
    "bind_rows",
    "chosen",
    "clean_names",
    "column_or",
    "count",
    "divided",
    "fct_reorder",
    "in_order_seen",
    "kable",
    "lacking",
    "levels",
    "pivot_longer",
    "relevel",
    "rounded",
    "sample",
    "seq",
    "slice_rows",
    "text",
    "unless_missing",
]


def unless_missing(values: Any, summary: str, *options: Any) -> Any:
    """As in R, a summary is missing if any value is."""
    result = getattr(values, summary)(*options)
    if isinstance(values, pl.Series):
        return None if values.has_nulls() else result
    if summary == "sum":  # a sum of Booleans has no sign, and would wrap around below 0
        result += pl.lit(0, pl.Int64)
    return pl.when(values.null_count() == 0).then(result)


def divided(x: Any, y: Any, how: str = "truediv") -> Any:
    """R's division. Polars would find that 33 / 10 > 3.3, and that 0 / 0 is above every number."""
    import operator

    if isinstance(x, pl.Expr | pl.Series):
        y = x.is_null().cast(int) + y  # a whole column, since a single value is inverted and multiplied
    result = getattr(operator, how)(x, y)
    return result.fill_nan(None) if how == "truediv" else result


def column_or(df: pl.DataFrame, name: str, value: Any) -> pl.Expr:
    """As in R, a column hides a variable of the same name."""
    return pl.col(name) if name in df.columns else pl.lit(value)


def lacking(df: pl.DataFrame, *variables: str) -> pl.DataFrame:
    """Check that no column has the name of a variable that the next verb reads."""
    if both := [name for name in variables if name in df.columns]:
        raise NameError(f"R would read {both} as columns. Write pl.col(...) in place of the variables.")
    return df


def rounded(x: Any, digits: int) -> Any:
    """R's round(), which takes the nearer neighbour, or else the even one."""
    if isinstance(x, pl.Expr | pl.Series):
        return x.cast(float).map_elements(lambda value: rounded(value, digits), pl.Float64)
    if x is None or not math.isfinite(x):
        return x
    scale = 10.0**digits
    whole = math.floor(abs(x) * scale)
    down, up = whole / scale, math.ceil(abs(x) * scale) / scale
    return math.copysign(down if (abs(x) - down, whole % 2) <= (up - abs(x), 0) else up, x)


def count(df: pl.DataFrame, *columns: str, name: str = "n") -> pl.DataFrame:
    """The number of rows with each combination of values, in order."""
    return df.group_by(columns).agg(pl.len().cast(int).alias(name)).sort(columns, nulls_last=True)


def chosen(df: pl.DataFrame, *selectors: Any) -> list[str]:
    """The names of the columns that selectors choose."""
    return ti.all_of(*selectors).resolve(df.schema, {})


def bind_rows(*frames: Any) -> pl.DataFrame:
    """Stack frames, matching their columns by name."""
    filled: list[pl.DataFrame] = [df for df in frames if df is not None and df.width]
    for name in {name for df in filled for name in df.columns}:
        found = [levels(df[name]) for df in filled if name in df.columns]
        if any(found):  # factors pool their levels, and give way to text
            pooled = dict.fromkeys(level for each in found for level in each or [])
            dtype = pl.Enum(list(pooled)) if all(found) else pl.String()
            filled = [df.cast({name: dtype}) if name in df.columns else df for df in filled]
    return pl.concat(filled, how="diagonal_relaxed")


def clean_names(df: pl.DataFrame) -> pl.DataFrame:
    """Names in snake case."""
    import re

    def clean(name: str) -> str:
        name = re.sub("['\"]", "", name).replace("%", "_percent_").replace("#", "_number_")
        name = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
        return re.sub(r"^(?=\d|$)", "x", "_".join(re.findall(r"[^\W_]+", name)).lower())

    return df.rename(clean)


def as_factor(values: pl.Series, levels: Any = None, labels: Any = None) -> pl.Series:
    """R's factor()."""
    if values.dtype == pl.Boolean:
        values, levels = as_text(values), levels and [text(level) for level in levels]
    if levels is None and isinstance(values.dtype, pl.Enum):
        levels = values.drop_nulls().unique().sort().to_list()
    return ti.factor(values.to_frame(), values.name, levels, labels).to_series()


def in_order_seen(values: pl.Series) -> pl.Series:
    """forcats' as_factor(), which leaves text in the order of its first appearance."""
    if isinstance(values.dtype, pl.Enum):
        return values
    if values.dtype == pl.String:
        return as_factor(values, values.drop_nulls().unique(maintain_order=True).to_list())
    return as_factor(values, [False, True] if values.dtype == pl.Boolean else None)


def levels(values: pl.Series) -> Any:
    """A factor's levels."""
    return values.dtype.categories.to_list() if isinstance(values.dtype, pl.Enum) else None


def relevel(values: pl.Series, *first: str) -> pl.Series:
    """A factor with these levels first."""
    old = levels(values) or levels(as_factor(values))
    return as_factor(values, [*first, *(level for level in old if level not in first)])


def fct_reorder(values: pl.Series, by: pl.Series, descending: bool = False) -> pl.Series:
    """A factor with its levels in the order of the median of `by`."""
    medians = pl.DataFrame({"level": as_factor(values), "by": by}).drop_nulls().group_by("level").median()
    return as_factor(values, medians.sort("by", "level", descending=[descending, False])["level"].to_list())


def as_numeric(values: pl.Series) -> pl.Series:
    """R's as.numeric(), which gives a factor's codes, from 1."""
    if isinstance(values.dtype, pl.Enum):
        return values.to_physical().cast(float) + 1
    return (values.str.strip_chars() if values.dtype == pl.String else values).cast(float, strict=False)


def text(value: Any, digits: int = 15) -> str:
    """One value, as R writes it."""
    if value is None or isinstance(value, bool):
        return "NA" if value is None else str(value).upper()
    return f"{value + 0.0:.{digits}g}".replace("inf", "Inf") if isinstance(value, float) else str(value)


def as_text(values: pl.Series) -> pl.Series:
    """R's as.character()."""
    return pl.Series(values.name, [None if value is None else text(value) for value in values], pl.String)


def seq(start: float, to: float, by: float | None = None, length_out: int | None = None) -> list[Any]:
    """R's seq(), which includes its end, and counts down if that is lower."""
    if length_out is not None:
        return [start + i * ((to - start) / max(length_out - 1, 1)) for i in range(math.ceil(length_out))]
    by = by or (1 if to >= start else -1)
    within = min if by > 0 else max
    return [within(start + i * by, to) for i in range(math.floor((to - start) / by + 1e-10) + 1)]


def at(values: Any, index: Any) -> Any:
    """R's x[i], or df[i, ]: positions count from 1, negative ones are left out, and a logical index filters."""
    index = pl.Series(index if isinstance(index, list | pl.Series) else [index], strict=False)
    positions = pl.int_range(1, len(values) + 1, eager=True)
    if index.dtype == pl.Boolean:
        return values[(positions * index.cast(int)).filter(index.fill_null(True)) - 1]
    index = index.cast(int)
    if (index < 0).any():
        return values.filter(~positions.is_in((-index).to_list()))
    index = index.filter(index.ne_missing(0))
    return values[index.set((index > len(values)).fill_null(False), None) - 1]


def slice_rows(df: pl.DataFrame, index: Any) -> Any:
    """dplyr's slice(), which passes over rows that are not there."""
    index = pl.Series(index if isinstance(index, list | pl.Series) else [index], strict=False)
    return at(df, index.filter(index <= df.height))


def sample(values: Any, size: float | None = None, replace: bool = False) -> Any:
    """R's sample(), for a vector or a frame's rows. One number stands for 1 to that number."""
    values = pl.Series(values, strict=False) if isinstance(values, list) else values
    if isinstance(values, pl.Series) and len(values) == 1 and values.dtype.is_numeric() and values[0] >= 1:
        values = values[0]
    if isinstance(values, int | float):
        values = pl.int_range(1, int(values) + 1, eager=True)
    return values[ti.sample_int(len(values), len(values) if size is None else int(size), replace) - 1]


def kable(df: pl.DataFrame, digits: int = 7) -> str:
    """The whole table, in Markdown."""
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        float_precision=digits,
    ):
        return str(df)


def pivot_longer(df: pl.DataFrame, columns: list[str], names_to: str, values_to: str) -> pl.DataFrame:
    """As Polars' unpivot, but row by row."""
    others = [".row_number", *(name for name in df.columns if name not in columns)]
    long = df.with_row_index(others[0]).unpivot(
        columns, index=others, variable_name=names_to, value_name=values_to
    )
    return long.sort(others[0], maintain_order=True).drop(others[0])
