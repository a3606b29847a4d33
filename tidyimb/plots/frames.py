"""`autoplot` of a result that is a plain frame, recognised by its columns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.core.verbs import plot_of
from tidyimb.plots.intervals import plot_comparison, plot_groups, plot_intervals

if TYPE_CHECKING:
    from plotnine import ggplot

# The first entry whose columns the frame has all of wins.
_PLOTS: list[tuple[tuple[str, ...], Callable[..., "ggplot"]]] = [
    ((".metric", ".lower", ".estimate", ".upper", ".too_small"), plot_groups),
    ((".metric", ".lower", ".estimate", ".upper"), plot_intervals),
    ((".metric", ".lower", ".difference", ".upper"), plot_comparison),
]


@plot_of.register(pl.DataFrame)
def autoplot_frame(frame: pl.DataFrame, *args: Any, **options: Any) -> "ggplot":
    for columns, plot in _PLOTS:
        if all(name in frame for name in columns):
            return plot(frame, *args, **options)
    raise ArgumentError(
        "autoplot() has no plot for a DataFrame with these columns. It takes curves and the like."
    )
