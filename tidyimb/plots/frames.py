"""`autoplot` of a result that is a plain frame, recognised by its columns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.core.verbs import autoplot

if TYPE_CHECKING:
    from plotnine import ggplot

# The first entry whose columns the frame has all of wins.
_PLOTS: list[tuple[tuple[str, ...], Callable[..., "ggplot"]]] = []


@autoplot.register(pl.DataFrame)
def autoplot_frame(frame: pl.DataFrame, *args: Any, **options: Any) -> "ggplot":
    for columns, plot in _PLOTS:
        if all(name in frame for name in columns):
            return plot(frame, *args, **options)
    raise ArgumentError(
        "autoplot() has no plot for a DataFrame with these columns. It takes curves and the like."
    )
