"""Base R's functions of whole vectors. A vector is a list or a Series, and a named one is a dict."""

import math
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.data.levels import sorted_labels
from tidyimb.port.runtime.display.writing import as_text, text
from tidyimb.port.runtime.vectors.comparing import is_in, maximum, minimum
from tidyimb.port.runtime.vectors.rows import by_row, to_series


def rep(values: Any, times: Any = 1, length_out: float | None = None, each: float = 1) -> Any:
    """R's rep(): `each` of the values in turn, then the whole `times` over or up to `length_out` items.

    >>> rep(["a", "b"], times=[1, 2]), rep([1, 2], each=2, length_out=5)
    (['a', 'b', 'b'], [1, 1, 2, 2, 1])
    """
    positions = np.arange(len(values)).repeat(int(to_series(each).item()))
    counts = to_series(times).cast(int).to_numpy()
    if length_out is not None:
        positions = np.resize(positions, int(to_series(length_out).item()))
    else:
        positions = np.tile(positions, counts[0]) if len(counts) == 1 else positions.repeat(counts)
    return values[positions] if isinstance(values, pl.Series) else [values[at] for at in positions]


def set_names(values: Any, names: list[Any]) -> Any:
    """A frame with new column `names`, or a list as a dict with them."""
    labels = [text(name) for name in names]
    size = values.width if isinstance(values, pl.DataFrame) else len(values)
    if not len(set(labels)) == len(labels) == size:
        raise ArgumentError(f"{size:,} different names are needed, but these are {labels}.")
    if isinstance(values, pl.DataFrame):
        return values.rename(dict(zip(values.columns, labels, strict=True)))
    return dict(zip(labels, values, strict=True))


def common_type(*parts: pl.Series) -> pl.Series:
    """Vectors end to end, in the type that R gives them."""
    if any(part.dtype == pl.String for part in parts):
        parts = tuple(map(as_text, parts))
    return pl.concat([part.to_frame("") for part in parts], how="vertical_relaxed").to_series()


def unlist(items: Any) -> pl.Series:
    """R's unlist(): all the values in a list, a dict or a frame, without their names.

    >>> unlist([1, [2, 3], {"a": 4.5}]).to_list()
    [1.0, 2.0, 3.0, 4.5]
    """
    if not isinstance(items, list | dict | pl.DataFrame):
        return to_series(items)
    parts = [unlist(item) for item in (items.values() if isinstance(items, dict) else items)]
    if any(part.dtype != parts[0].dtype for part in parts):  # a factor among other things gives its codes
        parts = [part.to_physical() + 1 if part.dtype == pl.Enum else part for part in parts]
    return common_type(*parts) if parts else pl.Series([])


def order_of(*keys: pl.Series, decreasing: bool = False) -> pl.Series:
    """R's order(): the positions, from 1, that sort by the `keys`. Ties keep their order, and nulls come last.

    >>> order_of(pl.Series(["b", None, "C", "a"])).to_list()
    [4, 1, 3, 2]
    """
    columns = {
        str(i): key.cast(pl.Enum(sorted_labels(key.drop_nulls().unique()))) if key.dtype == pl.String else key
        for i, key in enumerate(keys)
    }
    table = pl.DataFrame(columns).with_row_index(offset=1)
    return table.sort(list(columns), descending=decreasing, nulls_last=True, maintain_order=True)[
        "index"
    ].cast(int)


def sorted_values(values: Any, decreasing: bool = False) -> Any:
    """R's sort() of a Series or a dict, which drops missing values."""
    if isinstance(values, dict):
        items = [item for item in values.items() if item[1] is not None]
        return dict(items[at - 1] for at in order_of(to_series([v for _, v in items]), decreasing=decreasing))
    known = values.drop_nulls()
    return known[order_of(known, decreasing=decreasing) - 1]


def split_by(values: Any, groups: pl.Series) -> dict[str, Any]:
    """R's split(): the part of a Series or a frame that belongs to each of the `groups`, in their order."""
    levels = groups.dtype.categories if isinstance(groups.dtype, pl.Enum) else sorted_values(groups.unique())
    rows = dict(groups.to_frame("group").with_row_index().group_by("group").agg("index").rows())
    return {text(level): values[rows.get(level, slice(0))] for level in levels}


def range_of(values: pl.Series, na_rm: bool = False) -> pl.Series:
    """R's range(): the least and greatest of the `values`. Unless `na_rm`, a missing one makes both missing."""
    return pl.Series([minimum(values, na_rm), maximum(values, na_rm)], dtype=values.dtype)


def match_in(values: pl.Series, table: pl.Series) -> pl.Series:
    """R's match(): for each of the `values`, its first position in `table`, from 1."""
    both = common_type(*(part.cast(str) if part.dtype == pl.Enum else part for part in (table, values)))
    first = (
        both.to_frame("key")
        .with_row_index(offset=1)
        .select(pl.col("index").min().over("key"))
        .to_series()[len(table) :]
        .cast(int)
    )
    return first.set(first > len(table), None)


def set_diff(values: list[Any], others: list[Any]) -> list[Any]:
    """R's setdiff(): the distinct `values` that are not among the `others`."""
    distinct = list(dict.fromkeys(values))
    return [item for item, is_found in zip(distinct, is_in(distinct, others), strict=True) if not is_found]


def set_intersect(values: list[Any], others: list[Any]) -> list[Any]:
    """R's intersect(): the distinct `values` that are among the `others`."""
    return set_diff(values, set_diff(values, others))


def is_type(values: Any, name: str) -> bool:
    """R's is.numeric() and its kin. The `name` is what follows "is."."""
    dtype = to_series(values).dtype
    types: dict[str, list[Any]] = {
        "character": [pl.String],
        "factor": [pl.Enum, pl.Categorical],
        "logical": [pl.Boolean, pl.Null],
    }
    numbers = {"numeric": dtype.is_numeric(), "integer": dtype.is_integer(), "double": dtype.is_float()}
    return numbers[name] if name in numbers else dtype in types[name]


def standardized(values: Any, center: Any = True, scale: Any = True) -> Any:
    """R's scale(). `center` and `scale` are flags, or the numbers to subtract and divide by.

    >>> standardized(pl.Series([4, 1, 7])).to_list()
    [0.0, -1.0, 1.0]
    """
    if isinstance(values, pl.DataFrame):
        centers, scales = (
            [each] * values.width if isinstance(each, bool) else unlist(each) for each in (center, scale)
        )
        return pl.DataFrame([standardized(*each) for each in zip(values, centers, scales, strict=True)])
    values = values.cast(float)
    values -= values.mean() if center is True else center
    if scale is True:
        scale = ((values**2).sum() / (values.count() - 1)) ** 0.5
    return values if scale is False else (values / scale).fill_nan(None)


def signif(x: Any, digits: float = 6) -> Any:
    """R's signif(): `x` to this number of significant `digits`."""
    return by_row(lambda values: values.cast(float).round_sig_figs(max(int(digits), 1)), pl.Float64, x)


def format_numbers(
    x: Any,
    digits: int = 7,
    nsmall: int = 0,
    big_mark: str = "",
    scientific: bool | None = None,
    trim: bool = False,
) -> Any:
    """R's format(), which gives all the numbers one width and as many decimals as any needs.

    Args:
        x: A number or a Series.
        digits: The significant digits to show.
        nsmall: The fewest decimals.
        big_mark: What separates thousands.
        scientific: Whether to write an exponent. By default, only if that is shorter.
        trim: Do not pad to one width.

    >>> format_numbers(pl.Series([1234.5, 2]), nsmall=2, big_mark=",").to_list()
    ['1,234.50', '    2.00']
    """
    values = to_series(x)
    numbers = [
        each for each in values if values.dtype.is_numeric() and each is not None and math.isfinite(each)
    ]
    parts = [f"{each:.{digits - 1}e}".split("e") for each in numbers]
    needed = [(len(mantissa.partition(".")[2].rstrip("0")), int(power)) for mantissa, power in parts]
    decimals = max([0, *(count - power for count, power in needed)])
    form = f".{max((count for count, _ in needed), default=0)}e"
    if scientific is None:
        widths = [max((len(format(each, f)) for each in numbers), default=0) for f in (f".{decimals}f", form)]
        scientific = widths[0] > widths[1]
    form = form if scientific else f",.{max(decimals, nsmall)}f"
    written = {each: format(each, form).replace(",", big_mark) for each in numbers}
    texts = [written.get(each) or text(each) for each in values]
    width = 0 if trim else max(map(len, texts), default=0)
    found = pl.Series([each.rjust(width) for each in texts], dtype=pl.String)
    return found if isinstance(x, pl.Series) else found.item()
