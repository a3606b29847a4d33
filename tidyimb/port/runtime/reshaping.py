"""tidyr's ways to reshape a frame and to split or join its columns."""

import re
from typing import Any

import polars as pl

from tidyimb.data.levels import sorted_labels
from tidyimb.port.runtime.frames import chosen, with_common_type
from tidyimb.port.runtime.writing import as_text

__all__ = ["gather", "pivot_wider", "separate", "spread", "unite"]

_NAME, _FIRST_ROW = ".new name", ".first row"


def pivot_wider(
    df: pl.DataFrame,
    names_from: Any,
    values_from: Any,
    id_cols: Any = None,
    names_prefix: str = "",
    names_sep: str = "_",
    names_sort: bool = False,
    values_fill: Any = None,
) -> pl.DataFrame:
    """As Polars' pivot, with R's names. `values_fill` fills the cells that had no row, not those that were missing."""
    keys, values = chosen(df, names_from), chosen(df, values_from)
    ids = [
        name for name in (df.columns if id_cols is None else chosen(df, id_cols)) if name not in keys + values
    ]
    labels = pl.concat_str([as_text(df[key]).fill_null("NA") for key in keys], separator=names_sep)
    df = df.with_row_index(_FIRST_ROW).with_columns(
        (names_prefix + labels).alias(_NAME), pl.min(_FIRST_ROW).over(ids) if ids else pl.min(_FIRST_ROW)
    )
    if df.select(_NAME, _FIRST_ROW).is_duplicated().any():
        raise ValueError(
            f"Several rows have the same {ids + keys}. R would make list columns; summarise first."
        )
    wide = df.select(_FIRST_ROW, *ids).unique(_FIRST_ROW, maintain_order=True)
    parts = (df.sort(keys, nulls_last=True) if names_sort else df).partition_by(_NAME)
    places = [
        wide[_FIRST_ROW].replace_strict(part[_FIRST_ROW], range(part.height), default=None) for part in parts
    ]
    columns = []
    for value in values:
        for part, place in zip(parts, places, strict=True):
            fill = values_fill.get(value) if isinstance(values_fill, dict) else values_fill
            cells = pl.when(place.is_not_null()).then(part[value].gather(place)).otherwise(pl.lit(fill))
            columns.append(cells.alias((value + names_sep) * (len(values) > 1) + part[_NAME][0]))
    return wide.select(*ids, *columns)


def spread(df: pl.DataFrame, key: str, value: str, fill: Any = None) -> pl.DataFrame:
    """The older pivot_wider(), which sorts its rows and columns, and fills missing values too."""
    ids = [name for name in df.columns if name not in (key, value)]
    df = df if fill is None else df.with_columns(pl.col(value).fill_null(fill))
    collated = [
        pl.col(values.name).cast(pl.Enum(sorted_labels(values.drop_nulls().unique())))
        if values.dtype == pl.String
        else pl.col(values.name)
        for values in df.select(key, *ids)
    ]
    df = df.sort(collated[1:] or collated, nulls_last=True, maintain_order=True).with_columns(collated[0])
    return pivot_wider(df, key, value, names_sort=True, values_fill=fill)


def gather(df: pl.DataFrame, columns: Any, key: str, value: str) -> pl.DataFrame:
    """The older pivot_longer(), which goes column by column."""
    names = chosen(df, columns)
    others = [name for name in df.columns if name not in names]
    if any(isinstance(df.schema[name], pl.String | pl.Enum) for name in names):
        df = df.with_columns(as_text(df[name]) for name in names)
    return with_common_type(df, names).unpivot(names, index=others, variable_name=key, value_name=value)


def separate(
    df: pl.DataFrame,
    column: str,
    into: list[str | None],
    sep: str | int = "[^[:alnum:]]+",
    remove: bool = True,
    convert: bool = False,
    extra: str = "warn",
    fill: str = "warn",
) -> pl.DataFrame:
    """Split a column at a pattern or a position. `extra="merge"` keeps the rest, and `fill="left"` pads the start."""

    def pieces(text: str | None) -> list[str | None]:
        found: list[str | None] = []
        if text is not None and isinstance(sep, int):
            found = [text[:sep], text[sep:]]
        elif text is not None:
            found = list(pattern.split(text, maxsplit=len(into) - 1 if extra == "merge" else 0))
        padding: list[str | None] = [None] * (len(into) - len(found))
        return (padding + found if fill == "left" else found + padding)[: len(into)]

    pattern = re.compile(_python_pattern(str(sep)))
    if pattern.groups:
        raise ValueError(f"separate() cannot split at {sep!r}. Write its groups as (?:...).")
    rows = [pieces(text) for text in as_text(df[column])]
    new = [pl.Series(name, [row[i] for row in rows], pl.String) for i, name in enumerate(into) if name]
    place, replaced = (
        df.get_column_index(column),
        {values.name for values in new} | ({column} if remove else set()),
    )
    before, after = (
        [name for name in part if name not in replaced]
        for part in (df.columns[: place + 1], df.columns[place + 1 :])
    )
    return df.select(*before, *(map(_as_numbers, new) if convert else new), *after)


def _python_pattern(pattern: str) -> str:
    """Python's `re` lacks the POSIX classes."""
    pattern = pattern.replace("[^[:alnum:]]", r"[\W_]")
    classes = {
        "alnum": "a-zA-Z0-9",
        "alpha": "a-zA-Z",
        "digit": "0-9",
        "space": r"\s",
        "punct": r"!-/:-@\[-`{-~",
    }
    classes |= {"upper": "A-Z", "lower": "a-z", "blank": r" \t"}
    return re.sub(r"\[:(\w+):\]", lambda found: classes[found[1]], pattern)


def _as_numbers(texts: pl.Series) -> pl.Series:
    texts = texts.replace("NA", None)
    given = texts.str.strip_chars().replace("", None)
    attempts = (given.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64))
    return next((numbers for numbers in attempts if numbers.count() == given.count()), texts)


def unite(
    df: pl.DataFrame, name: str, columns: Any, sep: str = "_", remove: bool = True, na_rm: bool = False
) -> pl.DataFrame:
    """Paste columns into one, which goes before the first of them."""
    names = chosen(df, columns)
    texts = [as_text(df[each]) if na_rm else as_text(df[each]).fill_null("NA") for each in names]
    place, dropped = min(map(df.get_column_index, names)), [name, *names * remove]
    before, after = (
        [each for each in part if each not in dropped] for part in (df.columns[:place], df.columns[place:])
    )
    return df.select(*before, pl.concat_str(texts, separator=sep, ignore_nulls=True).alias(name), *after)
