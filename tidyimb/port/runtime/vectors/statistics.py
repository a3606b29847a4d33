"""Summaries and ranks whose rules for missing values or ties are R's own."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from tidyimb.port.runtime.display.writing import text


def quantiles(
    values: pl.Series, probs: Sequence[float] = (0, 0.25, 0.5, 0.75, 1), na_rm: bool = False
) -> dict[str, Any]:
    """R's quantile(), with its names.

    >>> quantiles(pl.Series([1, 2, 5]), [0.25, 0.5])
    {'25%': 1.5, '50%': 2.0}
    """
    if values.has_nulls() and not na_rm:
        raise ValueError("quantile() needs `na_rm=True`, since some values are missing.")
    if len(set(probs)) < len(probs):
        raise ValueError("quantile() is given a probability twice.")
    return {f"{text(100 * share, 7)}%": values.quantile(share, "linear") for share in probs}


def weighted_mean(values: pl.Expr, weights: pl.Expr, na_rm: bool = False) -> pl.Expr:
    """A missing value gives a missing mean, unless it is removed or has the weight 0."""
    used = weights.ne_missing(0) & (values.is_not_null() | (not na_rm))
    products = (values.cast(float) * weights).filter(used)
    return pl.when(~products.has_nulls()).then(products.sum() / weights.filter(used).sum()).fill_nan(None)


def ntile(values: pl.Expr, n: int, descending: bool = False) -> pl.Expr:
    """dplyr's ntile(): ties are split, and the larger groups come first."""
    place, count = values.rank("ordinal", descending=descending).cast(int) - 1, values.count().cast(int)
    size, larger = count // n, count % n
    in_larger = place < larger * (size + 1)
    return pl.when(in_larger).then(place // (size + 1)).otherwise((place - larger) // size) + 1


def cor(x: Any, y: Any = None, use: str = "everything", method: str = "pearson") -> Any:
    """R's cor() of two expressions or Series. For a frame, it is a frame whose first column labels the rows."""
    return _between_columns(pl.corr, x, y, use, method)


def cov(x: Any, y: Any = None, use: str = "everything", method: str = "pearson") -> Any:
    """R's cov(), for the same arguments as `cor`."""
    return _between_columns(pl.cov, x, y, use, method)


def _between_columns(measure: Callable[..., pl.Expr], x: Any, y: Any, use: str, method: str) -> Any:
    def of_pair(first: pl.Expr, second: pl.Expr) -> pl.Expr:
        present = first.is_not_null() & second.is_not_null()
        pair = [each.cast(float).filter(present) for each in (first, second)]
        result = measure(*(each.rank() if method == "spearman" else each for each in pair)).fill_nan(None)
        return pl.when(present.all()).then(result) if use == "everything" else result

    if isinstance(x, pl.Expr):
        return of_pair(x, y)
    left, right = (
        each.to_frame() if isinstance(each, pl.Series) else each for each in (x, x if y is None else y)
    )
    if others := [
        each.name for each in (*left, *right) if not (each.dtype.is_numeric() or each.dtype == pl.Boolean)
    ]:
        raise TypeError(f"The columns must be numeric, and {others[0]!r} is not.")
    both = pl.DataFrame(values.alias(str(i)) for i, values in enumerate((*left, *right)))
    both = both.drop_nulls() if use in ("complete.obs", "na.or.complete") else both
    has_ones = measure is pl.corr and y is None and use != "pairwise.complete.obs"  # whatever the values

    def column(j: int) -> list[float | None]:
        pairs = (of_pair(pl.nth(i), pl.nth(left.width + j)).alias(str(i)) for i in range(left.width))
        return [1.0 if has_ones and i == j else each for i, each in enumerate(both.select(pairs).row(0))]

    if isinstance(x, pl.Series) and isinstance(y, pl.Series):
        return column(0)[0]
    cells = (pl.Series(name, column(j), pl.Float64) for j, name in enumerate(right.columns))
    return pl.DataFrame([pl.Series(" ", left.columns), *cells])
