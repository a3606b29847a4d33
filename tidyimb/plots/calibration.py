"""Plots of how often the event happens against its predicted probability."""

from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, OPEN_PROPORTION, public
from tidyimb.core.errors import warn
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.metrics.curves.curve_table import curve_table
from tidyimb.metrics.curves.reliability import Binning, CalibrationBins, reliability_table
from tidyimb.metrics.groups import MetricData
from tidyimb.metrics.request import MetricArguments
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.plots.lines import BLUE, GREY, as_ordered_enums, label_text, split_by
from tidyimb.plots.theme import with_theme
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from plotnine import ggplot

_MARGIN = 1.08
_TICKS = 400  # the most in one rug


@public
def cal_plot_breaks(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    num_breaks: int = 10,
    binning: Binning = "width",
    conf_level: float = 0.9,
    include_ribbon: bool = True,
    include_rug: bool = True,
    include_points: bool = True,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | Literal["auto"] | None = None,
    by: "Columns | None" = None,
) -> "ggplot":
    """Plot the event rate in each of `num_breaks` bins against the bin's mean predicted probability.

    Calibrated probabilities follow the diagonal. Each group, and each of more than two classes, has a panel
    whose axes end where its points do. The plot's `data` holds the table. Other arguments are as for
    :func:`roc_curve`.

    Args:
        binning: "width" cuts 0 to 1 into equal parts, as in R. "count" gives each bin about as many rows, which
            suits rare events. Tied probabilities stay together.
        conf_level: Of the ribbon, which is the interval of R's `prop.test`. Case weights count as rows in it only
            if they are `frequency_weights`; others give an effective number of rows.
        include_rug: Mark the probabilities of events along the top, and of other rows along the bottom.
    """
    choice = EventChoice(event, None if event_level == "auto" else event_level)
    request = MetricArguments(truth, columns, estimate, case_weights, choice, na_rm)
    style = _Style(conf_level, include_ribbon, include_rug, include_points)
    return _plot(data, request, by, CalibrationBins.breaks(num_breaks, binning), style)


@public
def cal_plot_windowed(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    window_size: float = 0.1,
    step_size: float | None = None,
    binning: Binning = "width",
    conf_level: float = 0.9,
    include_ribbon: bool = True,
    include_rug: bool = True,
    include_points: bool = True,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | Literal["auto"] | None = None,
    by: "Columns | None" = None,
) -> "ggplot":
    """Like :func:`cal_plot_breaks`, with windows that overlap.

    They are `window_size` wide and `step_size` apart, by default half a window. With `binning="count"`, both are
    shares of the rows.
    """
    choice = EventChoice(event, None if event_level == "auto" else event_level)
    request = MetricArguments(truth, columns, estimate, case_weights, choice, na_rm)
    style = _Style(conf_level, include_ribbon, include_rug, include_points)
    return _plot(data, request, by, CalibrationBins.windows(window_size, step_size, binning), style)


@attrs.frozen
class _Style:
    conf_level: float = attrs.field(validator=OPEN_PROPORTION)
    include_ribbon: bool = attrs.field(validator=FLAG)
    include_rug: bool = attrs.field(validator=FLAG)
    include_points: bool = attrs.field(validator=FLAG)


def _plot(
    data: MetricData, request: MetricArguments, by: "Columns | None", bins: CalibrationBins, style: _Style
) -> "ggplot":
    import plotnine as p9

    rugs: list[pl.DataFrame] = []  # one for each panel, in order

    def tabulate(scored: ScoredClasses, level: int) -> pl.DataFrame:
        table = reliability_table(scored, level, bins, style.conf_level, is_frequency=request.has_frequencies)
        fills_one_bin = bins.binning == "width" and table.height == 1 < len(bins.lower)
        if fills_one_bin and np.ptp(scored.probabilities[level]):
            warn('All the probabilities fall in one bin. Pass binning="count" to spread them out.')
        if style.include_rug:
            rugs.append(_rug(scored, level, _axis_limits(table)[0]))
        return table

    table = curve_table(data, request, by, tabulate, probabilities=True)
    keys = table.columns[: table.columns.index("predicted_midpoint")]
    panels, corners = [], []
    for part in split_by(table, keys):
        name, (right, top) = pl.lit(label_text(part, keys)).alias("panel"), _axis_limits(part)
        panels.append(part.with_columns(name, pl.col("upper").clip(upper_bound=top).alias("ceiling")))
        corners.append(pl.DataFrame({"x": [0.0, right], "y": [0.0, top]}).with_columns(name))
    table = as_ordered_enums(pl.concat(panels), "panel")
    limits = pl.concat(corners).cast({"panel": table["panel"].dtype})

    layers: list[Any] = [
        p9.geom_blank(p9.aes("x", "y"), limits, inherit_aes=False),
        p9.geom_abline(color=GREY, linetype="dashed"),
    ]
    if style.include_ribbon:
        layers.append(p9.geom_ribbon(p9.aes(ymin="lower", ymax="ceiling"), fill=BLUE, alpha=0.15))
    if table.height > len(panels):
        layers.append(p9.geom_line(color=BLUE, size=0.8))
    if style.include_points:
        layers.append(p9.geom_point(color=BLUE))
    if style.include_rug:
        ticks = pl.concat(
            rug.with_columns(panel=pl.lit(panel["panel"][0], table["panel"].dtype))
            for rug, panel in zip(rugs, panels, strict=True)
        )
        rug_style: dict[str, Any] = {"inherit_aes": False, "color": GREY, "alpha": 0.5, "length": 0.02}
        for (side,), rug in ticks.group_by("side", maintain_order=True):
            layers.append(p9.geom_rug(p9.aes("x"), rug, sides=side, **rug_style))
    if keys:
        layers.append(p9.facet_wrap("panel", scales="free"))
    labels = p9.labs(x="mean predicted probability", y="event rate")
    return with_theme(
        p9.ggplot(table, p9.aes("predicted_mean", "event_rate")), *layers, labels, panel_spacing=0.025
    )


def _axis_limits(table: pl.DataFrame) -> tuple[float, float]:
    """Where a panel's axes end. The wide interval of a nearly empty bin is cut off, or it would set the scale."""
    x, y, upper = (table[name].to_numpy() for name in ("predicted_mean", "event_rate", "upper"))
    right = min(float(x.max()) * _MARGIN, 1.0) or 1.0
    highest = max(right, float(y.max()) * _MARGIN)
    return right, min(max(highest, min(float(upper.max()), 1.5 * highest)), 1.0)


def _rug(scored: ScoredClasses, level: int, right: float) -> pl.DataFrame:
    """The rug's marks: each probability that occurs, rounded to the nearest tick."""
    ticks = np.rint(scored.probabilities[level] / right * _TICKS).clip(max=_TICKS + 1).astype(np.intp)
    weights = np.bincount(2 * ticks + (scored.truth != level), scored.weights, 2 * (_TICKS + 2))
    return pl.concat(
        pl.DataFrame({"x": np.flatnonzero(found) / _TICKS * right}).with_columns(side=pl.lit(side))
        for side, found in zip("tb", weights.reshape(-1, 2)[: _TICKS + 1].T, strict=True)
    )
