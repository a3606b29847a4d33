"""`autoplot` of a result that is a plain frame, recognised by its columns."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list
from tidyimb.metrics.curves.smooth import SMOOTH_CURVE
from tidyimb.plots import curves, explanations, importance
from tidyimb.plots.drift import DRIFT, plot_drift
from tidyimb.plots.intervals import plot_comparison, plot_groups, plot_intervals
from tidyimb.plots.optimism import OPTIMISM, plot_optimism
from tidyimb.verbs.functions import plot_of

if TYPE_CHECKING:
    from plotnine import ggplot

# The first entry whose columns the frame has all of wins.
_PLOTS: list[tuple[tuple[str, ...], Callable[..., "ggplot"]]] = [
    ((".metric", ".lower", ".estimate", ".upper", ".too_small"), plot_groups),
    ((".metric", ".lower", ".estimate", ".upper"), plot_intervals),
    ((".metric", ".lower", ".difference", ".upper"), plot_comparison),
    (explanations.SHAPLEY, explanations.plot_shapley),
    (explanations.DEPENDENCE, explanations.plot_dependence),
    (importance.PERMUTED, importance.plot_permuted),
    (DRIFT, plot_drift),
    (curves.ROC, curves.plot_roc),
    (curves.PR, curves.plot_pr),
    (curves.GAIN, curves.plot_gain),
    (curves.LIFT, curves.plot_lift),
    (curves.DECISION, curves.plot_decision),
    (SMOOTH_CURVE, curves.plot_smooth_calibration),
    (OPTIMISM, plot_optimism),
    (curves.THRESHOLD_PERF, curves.plot_threshold_perf),
]


@plot_of.register(pl.DataFrame)
def autoplot_frame(frame: pl.DataFrame, *args: Any, **options: Any) -> "ggplot":
    for columns, plot in _PLOTS:
        if all(name in frame for name in columns):
            try:
                inspect.signature(plot).bind(frame, *args, **options)
            except TypeError as error:
                message = f"autoplot() of this frame: {error}. To change a plot, add to it with +."
                raise ArgumentError(message) from None
            return plot(frame, *args, **options)
    raise ArgumentError(
        f"autoplot() has no plot for a DataFrame with the columns {format_list(frame.columns)}. "
        "It takes results such as those of roc_curve() and threshold_perf()."
    )
