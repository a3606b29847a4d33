"""Splitting stacked curves into labelled lines, and thinning them for drawing."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.data.frames import pick, values_of
from tidyimb.data.levels import label_of

_BINS = 1500  # more than a panel has pixels across
_DECADES, _BINS_PER_DECADE = 9, 100
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]

BLUE, GREY = _COLORS[0], "#8c8c8c"


def label_columns(frame: pl.DataFrame, standard: Collection[str]) -> list[str]:
    """The extra columns that tell curves apart. Numbers that change along a curve, such as an F1, do not."""

    def is_label(values: pl.Series) -> bool:
        if values.dtype.is_nested() or values.dtype == pl.Object:
            return False
        return not (values.dtype.is_numeric() and values.is_unique().any())

    return [name for name in frame.columns if name not in standard and is_label(values_of(frame, name))]


def split_by(frame: pl.DataFrame, keys: Sequence[str]) -> list[pl.DataFrame]:
    """In the order in which they first appear."""
    if frame.is_empty():
        raise DataError("There is nothing to plot: the frame has no rows.")
    return frame.partition_by(keys, maintain_order=True) if keys else [frame]


def label_text(part: pl.DataFrame, keys: Sequence[str]) -> str:
    values = pick(part.head(1), keys).row(0) if keys else ()
    return ", ".join("null" if value is None else label_of(value) for value in values)


def as_ordered_enums(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Make text columns Enums, or plotnine would sort the legend and the panels."""
    return frame.cast({name: pl.Enum(frame[name].unique(maintain_order=True)) for name in names})


def visible_points(x: Floats, y: Floats) -> Ints:
    """The first, last, lowest and highest point in each narrow bin of x, which draw the same line as all points."""
    if not (bins := _thinning_bins(x)):
        return np.arange(len(x))
    return np.unique([(a, a + y[a:b].argmin(), a + y[a:b].argmax(), b - 1) for a, b in bins])


def step_points(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The corners of steps on which each height holds back to the previous x, as in average precision.

    A long curve is thinned without changing its area: each bin of x keeps its extremes and its mean height.
    """
    if bins := _thinning_bins(x):
        points = []
        for a, b in bins:
            widths = np.diff(x[a:b])
            mean = np.average(y[a + 1 : b], weights=widths) if widths.any() else y[b - 1]
            points += [(x[a], height) for height in (y[a], y[a:b].max(), y[a:b].min())]
            points += [(x[b - 1], mean), (x[b - 1], y[b - 1])]
        x, y = np.transpose(points)
    x, y = x.repeat(2)[:-1], y.repeat(2)[1:]
    is_new = (np.diff(x, prepend=np.nan) != 0) | (np.diff(y, prepend=np.nan) != 0)
    return x[is_new], y[is_new]


def _thinning_bins(x: Floats) -> list[tuple[int, int]]:
    """Where each bin of x starts and stops, if the line needs thinning.

    Bins narrow towards the left, so that a log axis is right too.
    """
    if len(x) <= 2 * _BINS or (x[1:] < x[:-1]).any():  # a line that turns back cannot be binned
        return []
    even = np.linspace(0, 1, _BINS + 1)
    narrow = np.logspace(-_DECADES, 0, _DECADES * _BINS_PER_DECADE + 1)
    edges = x[0] + np.append(even, narrow) * (x[-1] - x[0])
    starts = np.unique(np.append(0, x.searchsorted(edges).clip(max=len(x) - 1)))
    return list(itertools.pairwise([*starts.tolist(), len(x)]))


def color_scale(lines: int) -> list[Any]:
    import plotnine as p9

    return [p9.scale_color_manual(_COLORS[:lines])] if lines <= len(_COLORS) else []


def fill_scale(lines: int) -> list[Any]:
    import plotnine as p9

    return [p9.scale_fill_manual(_COLORS[:lines])] if lines <= len(_COLORS) else []
