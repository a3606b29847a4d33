"""Plots of how often the event happens against its predicted probability."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, OPEN_PROPORTION, public
from tidyimb.core.errors import warn
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.metrics.curves.curve_table import Tabulate, curve_table
from tidyimb.metrics.curves.reliability import Binning, CalibrationBins, reliability_table
from tidyimb.metrics.curves.risks import Risks
from tidyimb.metrics.curves.smooth import SMOOTH_CURVE, smooth_table
from tidyimb.metrics.request import MetricArguments
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.plots.lines import BLUE, GREY, as_ordered_enums, label_text, split_by
from tidyimb.plots.theme import with_theme
from tidyimb.postprocess.calibrators import regression_on
from tidyimb.selectors import Columns
from tidyimb.tuning.calibration.predictions import PredictionData, Predictions
from tidyimb.tuning.results.predictions import Values

if TYPE_CHECKING:
    from plotnine import ggplot

_MARGIN = 1.08
_TICKS = 400  # the most in one rug


@public
def cal_plot_breaks(
    data: PredictionData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    num_breaks: int = 10,
    binning: Binning = "auto",
    conf_level: float = 0.9,
    include_ribbon: bool = True,
    include_rug: bool = True,
    include_points: bool = True,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | Literal["auto"] | None = None,
    by: "Columns | None" = None,
    parameters: Values = None,
) -> "ggplot":
    """Plot the event rate in each of several bins against the bin's mean predicted probability.

    Calibrated probabilities follow the diagonal. Below it they are too high, as they are after a sampler. Each
    group, and each of more than two classes, has a panel whose axes end where its points do.
    :func:`cal_plot_windowed`, :func:`cal_plot_logistic` and :func:`cal_curve` give smoother lines.

    Args:
        data: A frame of predictions, or resampling results with saved predictions. Each candidate has a panel.
        truth: The column of true outcomes. Resampling results need none.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        num_breaks: The number of bins. Empty ones are left out.
        binning: "width" cuts 0 to 1 into equal parts, as in R. "count" gives each bin about as many rows, and keeps
            tied probabilities together. "auto" is "count" in a panel where over half of the rows lie in one tenth of
            the range, as they do with rare events, and otherwise "width".
        conf_level: The confidence level of the ribbon, which is the interval of R's `prop.test`. Case weights count
            as rows in it only if they are `frequency_weights`; others give an effective number of rows.
        include_ribbon: Draw the confidence limits.
        include_rug: Mark the probabilities of events along the top, and of other rows along the bottom.
        include_points: Draw a point for each bin.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a panel.
        parameters: The candidates to take from tuning results, as from `select_best`.

    Returns:
        A plotnine plot. Its `data` has each bin's `predicted_mean` and `event_rate`, with the limits `lower` and
        `upper`.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0, 1, 1, 1, 0], ".pred_1": [0.25] * 4 + [0.75] * 4})
    >>> ti.cal_plot_breaks(rows, "y").data.select("predicted_mean", "event_rate").rows()
    [(0.25, 0.25), (0.75, 0.75)]
    """
    given = Predictions.of(data, truth, case_weights, by, parameters)
    request = _request(given, columns, estimate, event, event_level, na_rm)
    style = _Style(conf_level, include_ribbon, include_rug, include_points)
    return _plot_bins(given, request, CalibrationBins.breaks(num_breaks, binning), style)


@public
def cal_plot_windowed(
    data: PredictionData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    window_size: float = 0.1,
    step_size: float | None = None,
    binning: Binning = "auto",
    conf_level: float = 0.9,
    include_ribbon: bool = True,
    include_rug: bool = True,
    include_points: bool = True,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | Literal["auto"] | None = None,
    by: "Columns | None" = None,
    parameters: Values = None,
) -> "ggplot":
    """Plot the event rate against the mean predicted probability, in windows that overlap.

    It is read like :func:`cal_plot_breaks`. The overlap gives a smoother line when there are few rows or events.

    Args:
        data: A frame of predictions, or resampling results with saved predictions. Each candidate has a panel.
        truth: The column of true outcomes. Resampling results need none.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        window_size: The width of a window, as a range of probability or as a share of the rows.
        step_size: The distance between windows, in the same units. By default half a window.
        binning: "width" measures windows in probability, as in R, and "count" in shares of the rows. "auto" is
            "count" in a panel where over half of the rows lie in one tenth of the range, as they do with rare
            events.
        conf_level: The confidence level of the ribbon, which is the interval of R's `prop.test`. Case weights count
            as rows in it only if they are `frequency_weights`; others give an effective number of rows.
        include_ribbon: Draw the confidence limits.
        include_rug: Mark the probabilities of events along the top, and of other rows along the bottom.
        include_points: Draw a point for each bin.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a panel.
        parameters: The candidates to take from tuning results, as from `select_best`.

    Returns:
        A plotnine plot. Its `data` has each bin's `predicted_mean` and `event_rate`, with the limits `lower` and
        `upper`.

    >>> rows = pl.DataFrame({"y": [1, 0, 0, 0, 1, 1, 1, 0], ".pred_1": [0.25] * 4 + [0.75] * 4})
    >>> ti.cal_plot_windowed(rows, "y", window_size=0.6, step_size=0.5).data["event_rate"].to_list()
    [0.25, 0.5, 0.75]
    """
    given = Predictions.of(data, truth, case_weights, by, parameters)
    request = _request(given, columns, estimate, event, event_level, na_rm)
    style = _Style(conf_level, include_ribbon, include_rug, include_points)
    return _plot_bins(given, request, CalibrationBins.windows(window_size, step_size, binning), style)


@public
def cal_plot_logistic(
    data: PredictionData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    conf_level: float = 0.9,
    smooth: bool = True,
    include_rug: bool = True,
    include_ribbon: bool = True,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | Literal["auto"] | None = None,
    by: "Columns | None" = None,
    parameters: Values = None,
) -> "ggplot":
    """Plot the curve of :func:`cal_estimate_logistic`: the event rate as a function of the predicted probability.

    It is read like :func:`cal_plot_breaks`, and needs no bins. It covers the same probabilities as
    :func:`cal_curve`, whose curve in the log-odds follows small probabilities more closely.

    Args:
        data: A frame of predictions, or resampling results with saved predictions. Each candidate has a panel.
        truth: The column of true outcomes. Resampling results need none.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        conf_level: The confidence level of the ribbon.
        smooth: Fit a penalised spline. With False, fit a logistic line.
        include_rug: Mark the probabilities of events along the top, and of other rows along the bottom.
        include_ribbon: Draw the confidence limits.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a panel.
        parameters: The candidates to take from tuning results, as from `select_best`.

    Returns:
        A plotnine plot. Its `data` has the event rate `prob` at each predicted `estimate`, with the limits `lower`
        and `upper`.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", data=ti.datasets.haberman())
    >>> ti.cal_plot_logistic(fit.augment(ti.datasets.haberman()), "Survival").data.height
    101
    """
    FLAG.check("smooth", smooth)
    given = Predictions.of(data, truth, case_weights, by, parameters)
    request = _request(given, columns, estimate, event, event_level, na_rm)
    style = _Style(conf_level, include_ribbon, include_rug, include_points=False)

    def smoother(risks: Risks, grid: Floats) -> tuple[Floats, Floats]:
        curve = regression_on(risks.p, risks.is_event * 1.0, risks.weights, is_binary=True, smooth=smooth)
        return curve.at(grid), curve.errors_at(grid)

    def tabulate(scored: ScoredClasses, level: int) -> pl.DataFrame:
        table = smooth_table(
            Risks.of(scored, level, is_frequency=request.has_frequencies), smoother, conf_level
        )
        return table.rename(
            dict(zip(SMOOTH_CURVE, (_CURVE.x, _CURVE.y, "lower", "upper"), strict=True))
        ).drop_nans()

    return _plot(given, request, tabulate, _CURVE, style)


def _request(
    given: Predictions,
    columns: tuple[Columns, ...],
    estimate: str | None,
    event: Label | None,
    event_level: EventLevel | Literal["auto"] | None,
    na_rm: bool,
) -> MetricArguments:
    choice = EventChoice(event, None if event_level == "auto" else event_level)
    return MetricArguments(given.truth, columns, estimate, given.case_weights, choice, na_rm)


class _Axes(NamedTuple):
    """The columns of a table that are plotted, and its first column after those of the groups."""

    x: str
    y: str
    first: str
    x_label: str


_BINS = _Axes("predicted_mean", "event_rate", "predicted_midpoint", "mean predicted probability")
_CURVE = _Axes("estimate", "prob", "estimate", "predicted probability")


@attrs.frozen
class _Style:
    conf_level: float = attrs.field(validator=OPEN_PROPORTION)
    include_ribbon: bool = attrs.field(validator=FLAG)
    include_rug: bool = attrs.field(validator=FLAG)
    include_points: bool = attrs.field(validator=FLAG)


def _plot_bins(
    given: Predictions, request: MetricArguments, bins: CalibrationBins, style: _Style
) -> "ggplot":
    def tabulate(scored: ScoredClasses, level: int) -> pl.DataFrame:
        own = bins.suited_to(scored.probabilities[level], scored.weights)
        table = reliability_table(scored, level, own, style.conf_level, is_frequency=request.has_frequencies)
        fills_one_bin = own.binning == "width" and table.height == 1 < len(own.lower)
        if fills_one_bin and np.ptp(scored.probabilities[level]):
            warn('All the probabilities fall in one bin. Pass binning="count" to spread them out.')
        return table

    return _plot(given, request, tabulate, _BINS, style)


def _plot(
    given: Predictions, request: MetricArguments, tabulate: Tabulate, axes: _Axes, style: _Style
) -> "ggplot":
    import plotnine as p9

    rugs: list[pl.DataFrame] = []  # one for each panel, in order

    def with_rug(scored: ScoredClasses, level: int) -> pl.DataFrame:
        table = tabulate(scored, level)
        if style.include_rug and table.height:
            rugs.append(_rug(scored, level, _axis_limits(table, axes)[0]))
        return table

    table = curve_table(given.frame, request, given.keys or None, with_rug, probabilities=True)
    keys = table.columns[: table.columns.index(axes.first)]
    panels, corners = [], []
    for part in split_by(table, keys):
        name, (right, top) = pl.lit(label_text(part, keys)).alias("panel"), _axis_limits(part, axes)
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
    labels = p9.labs(x=axes.x_label, y="event rate")
    return with_theme(p9.ggplot(table, p9.aes(axes.x, axes.y)), *layers, labels, panel_spacing=0.025)


def _axis_limits(table: pl.DataFrame, axes: _Axes) -> tuple[float, float]:
    """Where a panel's axes end. The wide interval of a nearly empty bin is cut off, or it would set the scale."""
    x, y, upper = (table[name].to_numpy() for name in (axes.x, axes.y, "upper"))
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
