"""tidyr's ways to reshape a frame and to split or join its columns."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import polars as pl

from tidyimb.data.levels import sorted_labels
from tidyimb.port.runtime.display.writing import as_text
from tidyimb.port.runtime.frames.verbs import bind_rows, chosen, with_common_type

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


def pivot_values(
    df: pl.DataFrame, columns: Any, names_to: list[str], sep: str | None = None, pattern: str | None = None
) -> pl.DataFrame:
    """pivot_longer() with ".value" among `names_to`: that part of a column's name says where its values go."""
    names = pl.DataFrame({_NAME: chosen(df, columns)})
    parts = (
        extract_groups(names, _NAME, names_to, pattern)
        if pattern
        else separate(names, _NAME, [*names_to], sep or "")
    )
    keys, others = [name for name in names_to if name != ".value"], df.drop(names[_NAME].to_list())
    pieces = [
        others.with_row_index(_FIRST_ROW).with_columns(
            *(pl.lit(label, pl.String).alias(key) for key, label in zip(keys, labels, strict=True)),
            *(df[old].alias(new) for new, old in part.select(".value", _NAME).rows()),
        )
        for labels, part in parts.hstack(names).group_by(*keys, maintain_order=True)
    ]
    long = bind_rows(*pieces).sort(_FIRST_ROW, maintain_order=True)
    return long.select(*others.columns, *keys, *parts[".value"].unique(maintain_order=True))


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


def complete(df: pl.DataFrame, keys: Sequence[str], fill: Mapping[str, Any] | None = None) -> pl.DataFrame:
    """A row for every combination of the `keys`, with all of a factor's levels. `fill` replaces missing values."""
    grid = reduce(
        lambda left, right: left.join(right, how="cross"), (_all_values(df[key]).to_frame() for key in keys)
    )
    full = grid.sort(keys, nulls_last=True).join(
        df, on=keys, how="left", nulls_equal=True, maintain_order="left_right"
    )
    return full.with_columns(pl.col(name).fill_null(value) for name, value in (fill or {}).items())


def _all_values(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.Enum):
        values = pl.concat([values, values.dtype.categories.cast(values.dtype)])
    return values.unique()


def with_empty_groups(counts: pl.DataFrame, name: str) -> pl.DataFrame:
    """R's count(.drop = FALSE). A group is split by all of a factor's levels, but by only its own other values."""
    groups = pl.DataFrame({_FIRST_ROW: [0]})
    counts = counts.with_columns(pl.lit(0, pl.Int64).alias(_FIRST_ROW))
    for key in counts.drop(name, _FIRST_ROW):
        split = counts.select(*groups.columns, key.name)
        if isinstance(key.dtype, pl.Enum):
            split = pl.concat(
                [split, groups.join(key.dtype.categories.cast(key.dtype).to_frame(key.name), how="cross")]
            )
        groups = groups.join(split.unique(), on=groups.columns, how="left", nulls_equal=True)
    full = groups.join(counts, on=groups.columns, how="left", nulls_equal=True)
    return full.sort(groups.columns, nulls_last=True).drop(_FIRST_ROW).with_columns(pl.col(name).fill_null(0))


def remove_empty(df: pl.DataFrame, which: str | Sequence[str] = ("rows", "cols")) -> pl.DataFrame:
    """janitor's: drop the "rows" or "cols" that hold only missing values."""
    if "rows" in which:
        df = df.filter(pl.any_horizontal(pl.all().is_not_null()))
    return df.select(values for values in df if values.count()) if "cols" in which else df


def extract_groups(df: pl.DataFrame, column: str, into: Sequence[str], pattern: str) -> pl.DataFrame:
    """Replace a column by the groups of a `pattern`, which are named `into`."""
    groups = as_text(df[column]).str.extract_groups(pattern).struct.rename_fields(into)
    return df.with_columns(groups.alias(column)).unnest(column)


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
