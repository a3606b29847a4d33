"""R's factors, as Enums."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

import tidyimb as ti
from tidyimb.data.levels import label_of
from tidyimb.port.runtime.display.writing import as_text, text
from tidyimb.port.runtime.vectors.rows import by_row, to_series


def as_factor(values: pl.Series, levels: Any = None, labels: Any = None) -> pl.Series:
    """R's factor(). A value outside `levels` becomes missing."""
    if levels is not None:
        levels = [level for level in levels if level is not None]
    if values.dtype == pl.Boolean:
        values, levels = as_text(values), levels and [text(level) for level in levels]
    if levels is None and isinstance(values.dtype, pl.Enum):
        levels = values.drop_nulls().unique().sort().to_list()
    return ti.factor(values.to_frame("x"), "x", levels, labels, strict=False)["x"].alias(values.name)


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


def with_levels(values: pl.Series, labels: Sequence[Any]) -> pl.Series:
    """R's `levels<-`, which renames the levels by position. Those that get one name merge."""
    if (old := levels(values)) is None:
        raise TypeError(f"Only a factor's levels can be renamed, and this is {values.dtype}.")
    if len(labels) < len(old):
        raise ValueError(f"The factor has {len(old)} levels, and only {len(labels)} names are given.")
    new = [None if label is None else label_of(label) for label in labels]
    dtype = pl.Enum([label for label in dict.fromkeys(new) if label is not None])
    return pl.Series(values.name, new, dtype).gather(values.to_physical())


def relevel(values: pl.Series, *first: str, after: float = 0) -> pl.Series:
    """A factor with these levels first, or after that many others. As in forcats, unknown ones are ignored."""
    old = levels(values := _factor(values))
    moved, rest = [each for each in first if each in old], [each for each in old if each not in first]
    position = int(min(after, len(rest)))
    return as_factor(values, [*rest[:position], *moved, *rest[position:]])


def fct_reorder(
    values: pl.Series, by: pl.Series, descending: bool = False, summary: str = "median"
) -> pl.Series:
    """A factor with its levels in the order of the median of `by`, or of its "mean", "sum", "min" or "max"."""
    rows = pl.DataFrame({"level": (values := _factor(values)), "by": by}).drop_nulls()
    summaries = rows.group_by("level").agg(getattr(pl.col("by"), summary)())
    return relevel(values, *summaries.sort("by", "level", descending=[descending, False])["level"])


def fct_rev(values: pl.Series) -> pl.Series:
    """A factor with its levels in reverse."""
    return as_factor(values, levels(_factor(values))[::-1])


def fct_infreq(values: pl.Series) -> pl.Series:
    """A factor with its commonest level first."""
    counts = _counts(values)
    return as_factor(values, sorted(counts, key=lambda level: -counts[level]))


def fct_recode(values: pl.Series, renames: Mapping[str, str | None]) -> pl.Series:
    """A factor with some levels renamed, as `{old: new}`. None makes a level missing."""
    values = _factor(values)
    return with_levels(values, [renames.get(level, level) for level in levels(values)])


def fct_other(
    values: pl.Series, keep: Sequence[str] | None = None, drop: Sequence[str] = (), other_level: str = "Other"
) -> pl.Series:
    """A factor in which the levels that are not kept, or are dropped, become one last level."""
    values = _factor(values)
    kept = set(levels(values) if keep is None else keep) - set(drop)
    if not (others := [level for level in levels(values) if level not in kept]):
        return values
    return relevel(fct_recode(values, dict.fromkeys(others, other_level)), other_level, after=np.inf)


def fct_lump(
    values: pl.Series,
    n: float | None = None,
    prop: float | None = None,
    min: float | None = None,
    other_level: str = "Other",
) -> pl.Series:
    """Keep the `n` commonest levels, those above a share `prop`, or those with at least `min` rows.

    A negative `n` or `prop` keeps the rarest. With none of them, the lumped level stays the smallest.
    """
    counts = _counts(values)
    sizes = pl.Series(list(counts.values()), dtype=pl.Int64)
    if n is not None:
        is_kept = sizes.rank("min", descending=n >= 0) <= abs(n)
    elif prop is not None:
        is_kept = sizes / len(values) <= -prop if prop < 0 else sizes / len(values) > prop
    elif min is not None:
        is_kept = sizes >= min
    else:
        falling = sizes.sort(descending=True)
        outweighing = falling.filter(falling > falling.cum_sum(reverse=True) - falling)
        is_kept = sizes >= (outweighing.max() or 0)
    kept = [level for level, keep in zip(counts, is_kept, strict=True) if keep]
    return fct_other(values, kept, other_level=other_level)


def fct_na_to_level(values: pl.Series, level: str) -> pl.Series:
    """A factor in which missing values have this level."""
    known = dict.fromkeys([*levels(values := _factor(values)), level])
    return values.cast(pl.String).fill_null(level).cast(pl.Enum(list(known)))


def recode(
    values: pl.Series, changes: Mapping[str, Any], default: Any = ..., missing: Any = None
) -> pl.Series:
    """dplyr's recode(). Without a `default`, other values stay if they have the type of the new ones."""
    gives_text = any(isinstance(new, str) for new in changes.values())
    if (old := levels(values)) is not None and gives_text:
        return with_levels(values, [changes.get(each, each if default is ... else default) for each in old])
    keeps = default is ... and (values.dtype == pl.String if gives_text else values.dtype.is_numeric())
    other = None if default is ... else default
    new = [
        missing if each is None else changes.get(label_of(each), each if keeps else other) for each in values
    ]
    return pl.Series(values.name, new, pl.String if gives_text else pl.Float64)


def cut(
    values: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
) -> Any:
    """R's cut(), of a Series or an expression. A number as `breaks` counts intervals, and needs a Series.

    >>> cut(pl.Series([1, 5, 11]), [0, 1, 10]).to_list()
    ['(0,1]', '(1,10]', None]
    """
    edges = sorted(to_series(breaks).drop_nulls())
    edges = edges if edges[1:] else _equal_intervals(values, int(edges[0]))
    if len(set(edges)) < len(edges):
        raise ValueError(f"The breaks of cut() are not all different: {edges}.")
    if labels is None:
        labels = _interval_names(edges, include_lowest, right, dig_lab)
    names = list(range(1, len(edges))) if labels is False else [label_of(each) for each in labels]
    if len(names) != len(edges) - 1:
        raise ValueError(f"cut() has {len(edges) - 1} intervals, and {len(names)} labels.")
    x = values if isinstance(values, pl.Expr) else pl.lit(values)
    passed = [x > edge if right else x >= edge for edge in edges]
    if include_lowest:
        passed[0], passed[-1] = x >= edges[0], x > edges[-1]
    dtype = pl.Int64() if labels is False else pl.Enum(list(dict.fromkeys(map(str, names))))
    found = pl.sum_horizontal(passed).replace_strict(
        dict(enumerate(names, 1)), default=None, return_dtype=dtype
    )
    return found if isinstance(values, pl.Expr) else pl.select(found).to_series()


def as_numeric(values: Any) -> Any:
    """R's as.numeric(), which gives a factor's codes from 1, a date's days and a time's seconds."""
    return by_row(_numbers, pl.Float64, values)


def _numbers(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.Enum):
        return values.to_physical().cast(float) + 1
    if values.dtype == pl.Datetime:
        return values.dt.epoch("us") / 1e6
    if values.dtype == pl.Time:
        return values.cast(pl.Int64) / 1e9
    if values.dtype == pl.Duration:
        if ((days := values.dt.total_microseconds() / 86_400e6) % 1 != 0).any():
            raise ValueError("R chooses a unit for a difference of times. Name one, with difftime(units = ).")
        return days
    return (values.str.strip_chars() if values.dtype == pl.String else values).cast(float, strict=False)


def _factor(values: pl.Series) -> pl.Series:
    """Unlike factor(), this keeps unused levels."""
    return values if isinstance(values.dtype, pl.Enum) else as_factor(values)


def _counts(values: pl.Series) -> dict[str, int]:
    values = _factor(values).alias("level")
    return dict.fromkeys(levels(values), 0) | dict(values.drop_nulls().value_counts().iter_rows())


def _equal_intervals(values: Any, count: int) -> list[float]:
    """The range is widened by a thousandth, so that both ends fall inside."""
    if count < 2:
        raise ValueError("cut() needs at least two intervals.")
    low, high = values.min(), values.max()
    margin = ((high - low) or abs(low) or 1) / 1000
    inner = (
        np.linspace(low, high, count + 1)
        if high > low
        else np.linspace(low - margin, high + margin, count + 1)
    )
    return [low - margin, *inner[1:-1].tolist(), high + margin]


def _interval_names(edges: list[float], include_lowest: bool, right: bool, digits: int) -> list[str]:
    for shown in range(int(digits), max(12, int(digits)) + 1):
        written = [f"{edge + 0.0:.{shown}g}".replace("inf", "Inf") for edge in edges]
        if len(set(written)) == len(written):
            break
    if written[0] == "-Inf" and written[-1] == "Inf":
        written[-1] = " Inf"  # R pads the two to one width
    names = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(written)]
    if include_lowest:
        end = 0 if right else -1
        names[end] = f"[{names[end][1:-1]}]"
    return names
