"""The statistics that infer's calculate() offers."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError
from tidyimb.port.runtime.display.writing import text
from tidyimb.port.runtime.vectors.factors import levels

_OF_ONE: dict[str, Callable[[Floats], Any]] = {
    **dict.fromkeys(("mean", "prop"), np.mean),
    **dict.fromkeys(("sum", "count"), np.sum),
    "median": np.median,
    "sd": lambda y: y.std(ddof=1),
}
_OF_TWO_GROUPS: dict[str, Callable[[Floats, Floats], Any]] = {
    **dict.fromkeys(("diff in means", "diff in props"), lambda a, b: a.mean() - b.mean()),
    **dict.fromkeys(("ratio of means", "ratio of props"), lambda a, b: a.mean() / b.mean()),
    "diff in medians": lambda a, b: np.median(a) - np.median(b),
    "t": lambda a, b: (a.mean() - b.mean()) / np.sqrt(a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b)),
}
STATISTICS = (*_OF_ONE, *_OF_TWO_GROUPS, "slope", "correlation", "Chisq", "F")


def statistic(
    rows: pl.DataFrame, name: str, order: list[Any] | None, success: str | None, point: Mapping[str, float]
) -> float:
    """The first column of `rows` is the response, and any second explains it."""
    response, *others = rows.get_columns()
    y = (
        (response if response.dtype.is_numeric() else response.cast(str) == text(success))
        .cast(float)
        .to_numpy()
    )
    if not others and name == "t":
        return float((y.mean() - point.get("mu", 0)) / y.std(ddof=1) * np.sqrt(len(y)))
    if name not in STATISTICS or len(others) != (name not in _OF_ONE):
        raise ArgumentError(f"The statistic {name!r} is not available for these {rows.width} variables.")
    if name in _OF_ONE:
        return float(_OF_ONE[name](y))
    [x] = others
    if name in _OF_TWO_GROUPS:
        return float(_OF_TWO_GROUPS[name](*(y[x.cast(str) == text(each)] for each in order or levels(x))))
    if name in ("slope", "correlation"):
        [[of_x, both], [_, of_y]] = np.cov(x.to_numpy(), y)
        return float(both / (of_x if name == "slope" else np.sqrt(of_x * of_y)))
    groups = x.rank("dense").to_numpy().astype(int) - 1
    return (
        _f(y, groups)
        if name == "F"
        else _chi_squared(response.rank("dense").to_numpy().astype(int) - 1, groups)
    )


def _f(y: Floats, groups: Any) -> float:
    sizes = np.bincount(groups)
    fitted = (np.bincount(groups, y) / sizes)[groups]
    between, within = ((fitted - y.mean()) ** 2).sum(), ((y - fitted) ** 2).sum()
    return float(between / (len(sizes) - 1) / (within / (len(y) - len(sizes))))


def _chi_squared(first: Any, second: Any) -> float:
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first, second), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(first)
    gaps = abs(counts - expected)
    if counts.shape == (2, 2):  # Yates' correction
        gaps -= min(0.5, gaps.min())
    return float((gaps**2 / expected).sum())
