"""The report's plots, each as an image that can sit inside the page."""

import base64
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from tidyimb.data.frames import values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.predictions import probability_column
from tidyimb.metrics.curves.decisions import threshold_perf
from tidyimb.metrics.curves.ranking import pr_curve, roc_curve
from tidyimb.metrics.definitions.rates import precision, recall
from tidyimb.metrics.metric import metric_set
from tidyimb.plots.calibration import cal_plot_breaks
from tidyimb.report.advice import threshold_metrics
from tidyimb.report.analysis import Analysis
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.metric_names import readable_name
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import INCOMPLETE
from tidyimb.verbs.functions import autoplot

if TYPE_CHECKING:
    from plotnine import ggplot

# Each plot is as narrow as a phone, so that its text is not shrunk there. Wider pages set several side by side.
WIDTH_INCHES, TEXT_POINTS, DOTS_PER_INCH = 3.6, 10, 200
_THRESHOLDS = 200
_RECALL = f"{readable_name(recall)} (share of events caught)"


class Figure(NamedTuple):
    description: str
    source: str


def draw_figures(analysis: Analysis) -> dict[str, list[Figure]]:
    """By section. The curves pool the winning model's held-out predictions, for the event against all other classes."""
    comparison, (model, strategy) = analysis.comparison, analysis.comparison.winner
    rows = comparison.table.filter(pl.col("model") == model, pl.col("finding") != INCOMPLETE)
    strategies = [UNTREATED, *(name for name in rows["strategy"] if name != UNTREATED)]
    predictions = pl.concat(_held_out(analysis, model, name, strategies) for name in strategies)
    sections = {
        "differences": _differences(comparison),
        "curves": _curves(predictions),
        "calibration": _calibration(predictions, strategies[:2]),
        "threshold": _thresholds(analysis, predictions.filter(strategy=strategy)),
    }
    return {name: list(figures) for name, figures in sections.items()}


def _differences(comparison: StrategyComparison) -> Iterator[Figure]:
    import plotnine as p9

    models, strategies = (comparison.table[name].n_unique() for name in ("model", "strategy"))
    for metric in comparison._plotted_metrics:
        plot = comparison.autoplot(metric.label) + p9.labs(x="Change from the model alone")
        description = f"Change in {readable_name(metric)}"
        yield _figure(description, plot, 1.6 + models * max(0.2 * strategies, 0.8), legend_columns=2)


def _curves(predictions: pl.DataFrame) -> Iterator[Figure]:
    import plotnine as p9

    roc = autoplot(roc_curve(predictions, "is_event", "p", by="strategy"))
    labels = p9.labs(x="Share of other rows that are flagged", y=_RECALL)
    yield _figure("Events caught against false alarms (ROC curves)", roc + labels, 4)
    pr = pr_curve(predictions, "is_event", "p", by="strategy")
    # Every curve starts at a precision of 1, which would flatten the rest when events are rare.
    top = min(1.25 * pr.filter(pl.col("recall") >= 0.02)["precision"].to_numpy().max(), 1)
    plot = autoplot(pr) + p9.coord_cartesian(ylim=(0, top)) + p9.labs(x=_RECALL, y=readable_name(precision))
    yield _figure("Precision against recall", plot, 4)


def _calibration(predictions: pl.DataFrame, strategies: list[str]) -> Iterator[Figure]:
    import plotnine as p9

    for name in strategies:
        plot = cal_plot_breaks(
            predictions.filter(strategy=name), "is_event", "p", binning="count", include_rug=False
        )
        labels = p9.labs(x="Predicted probability", y="Share that are events")
        which = "the model alone" if name == UNTREATED else f"the model with {name}"
        yield _figure(f"Predicted against observed, for {which}", plot + labels, 3.2)


def _thresholds(analysis: Analysis, own: pl.DataFrame) -> Iterator[Figure]:
    """Precision, recall and whatever the threshold is chosen by. A cost has another scale, and so its own plot."""
    import plotnine as p9

    if analysis.threshold is None:
        return
    thresholds = np.linspace(0, max(own["p"].quantile(0.999) or 1, analysis.threshold), _THRESHOLDS)
    used = (precision, recall, *threshold_metrics(analysis.comparison))
    metrics = {metric.name: metric for metric in used}.values()
    for is_share in (True, False):
        if not (shown := [metric for metric in metrics if (metric.range == (0, 1)) == is_share]):
            continue
        names = {metric.name: readable_name(metric) for metric in shown}
        curves = threshold_perf(own, "is_event", "p", thresholds, metric_set(*shown))
        plot = autoplot(curves.with_columns(pl.col(".metric").replace(names)))
        chosen = p9.geom_vline(xintercept=analysis.threshold, linetype="dashed")
        description = f"At each threshold: {', '.join(names.values())}"
        yield _figure(
            description, plot + chosen + p9.labs(y=""), 3.4, legend_columns=2 if len(names) > 3 else 3
        )


def _held_out(analysis: Analysis, model: str, strategy: str, strategies: list[str]) -> pl.DataFrame:
    """Under names of our own, so that no plot depends on what the user's columns are called."""
    predicted, classes = analysis.held_out(model, strategy), analysis.classes
    return pl.DataFrame(
        {
            "is_event": codes_of(values_of(predicted, classes.name), [classes.event]) == 0,
            "p": values_of(predicted, probability_column(classes.event)),
        }
    ).with_columns(strategy=pl.lit(strategy, pl.Enum(strategies)))


def _figure(description: str, plot: "ggplot", height: float, legend_columns: int = 3) -> Figure:
    import plotnine as p9

    text = p9.element_text(size=TEXT_POINTS)
    look = p9.theme(
        figure_size=(WIDTH_INCHES, height),
        axis_text=text,
        axis_title=text,
        strip_text=text,
        legend_text=text,
        legend_title=p9.element_blank(),
        legend_position="bottom",
        legend_key_size=11,
        plot_margin_right=0.03,
    )
    plot = plot + look + p9.guides(color=p9.guide_legend(ncol=legend_columns))
    file = io.BytesIO()
    plot.save(file, format="png", dpi=DOTS_PER_INCH, verbose=False)
    return Figure(description, "data:image/png;base64," + base64.b64encode(file.getvalue()).decode("ascii"))
