"""The verbs of dplyr, tidyr and their kin that Polars lacks."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import polars as pl

import tidyimb as ti
from tidyimb.port.runtime.vectors.factors import levels

_SPELT = str.maketrans(
    {
        "'": "",
        '"': "",
        "%": "_percent_",
        "#": "_number_",
        "ß": "ss",
        "µ": "m",
        "ø": "o",
        "Ø": "O",
        "æ": "ae",
        "ł": "l",
    }
)


def column_or(df: pl.DataFrame, name: str, value: Any) -> pl.Expr:
    """As in R, a column hides a variable of the same name."""
    return pl.col(name) if name in df.columns else pl.lit(value)


def lacking(df: pl.DataFrame, *variables: str) -> pl.DataFrame:
    """Check that no column has the name of a variable that the next verb reads."""
    if both := [name for name in variables if name in df.columns]:
        raise NameError(f"R would read {both} as columns. Write pl.col(...) in place of the variables.")
    return df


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
        if (dtype := _pooled_type(df[name] for df in filled if name in df.columns)) is not None:
            filled = [df.cast({name: dtype}) if name in df.columns else df for df in filled]
    return pl.concat(filled, how="diagonal_relaxed") if filled else pl.DataFrame()


def add_column(
    df: pl.DataFrame, new: pl.DataFrame, before: int | str | None = None, after: int | str | None = None
) -> pl.DataFrame:
    """Put columns last, or beside the one with this name or position, from 1. A single row is repeated."""
    place = df.width
    if (beside := after if before is None else before) is not None:
        place = (df.get_column_index(beside) + 1 if isinstance(beside, str) else beside) - (after is None)
    filled = new[[0] * df.height] if new.height == 1 else new
    return df.hstack(filled).select(*df.columns[:place], *new.columns, *df.columns[place:])


def clean_names(df: pl.DataFrame) -> pl.DataFrame:
    """janitor's names: in snake case, without accents, and numbered where they repeat."""
    names = list(map(_snake_case, df.columns))
    while len(set(names)) < len(names):
        counts = [names[: at + 1].count(name) for at, name in enumerate(names)]
        names = [f"{name}_{n}" if n > 1 else name for name, n in zip(names, counts, strict=True)]
    return df.rename(dict(zip(df.columns, names, strict=True)))


def _snake_case(name: str) -> str:
    """A digit never ends a word."""
    letters = unicodedata.normalize("NFD", name.translate(_SPELT))
    name = "".join(each for each in letters if not unicodedata.combining(each))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"^(?=\d|$)", "x", "_".join(re.findall(r"[^\W_]+", name)).lower())


def with_common_type(df: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """Cast these columns so that they can be stacked, if any is a factor."""
    dtype = _pooled_type(df[name] for name in columns)
    return df if dtype is None else df.cast(dict.fromkeys(columns, dtype))


def _pooled_type(columns: Iterable[pl.Series]) -> pl.DataType | None:
    """Factors pool their levels, and become text beside any other type. None if there is no factor."""
    found = [levels(column) for column in columns]
    if not any(found):
        return None
    if not all(found):
        return pl.String()
    return pl.Enum(list(dict.fromkeys(level for each in found for level in each)))


def pivot_longer(df: pl.DataFrame, columns: Any, names_to: str, values_to: str) -> pl.DataFrame:
    """As Polars' unpivot, but row by row."""
    columns = chosen(df, columns)
    df = with_common_type(df, columns)
    others = [".row_number", *(name for name in df.columns if name not in columns)]
    long = df.with_row_index(others[0]).unpivot(
        columns, index=others, variable_name=names_to, value_name=values_to
    )
    return long.sort(others[0], maintain_order=True).drop(others[0])
