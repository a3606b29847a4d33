"""The report's plots, each as an image that can sit inside the page."""

import base64
import io
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from tidyimb.data.frames import values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.predictions import probability_column
from tidyimb.metrics.curves.decisions import threshold_perf
from tidyimb.metrics.curves.ranking import pr_curve, roc_curve
from tidyimb.metrics.definitions.rates import f_meas, precision, recall
from tidyimb.metrics.metric import metric_set
from tidyimb.plots.calibration import cal_plot_breaks
from tidyimb.report.analysis import Analysis
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import INCOMPLETE
from tidyimb.verbs.functions import autoplot

if TYPE_CHECKING:
    from plotnine import ggplot

_THRESHOLDS = 200


class Figure(NamedTuple):
    description: str
    source: str


def draw_figures(analysis: Analysis) -> dict[str, Figure]:
    """The curves pool the held-out predictions of the winning model, for the event against all other classes."""
    import plotnine as p9

    comparison, (model, strategy) = analysis.comparison, analysis.comparison.winner
    rows = comparison.table.filter(pl.col("model") == model, pl.col("finding") != INCOMPLETE)
    treated = [name for name in rows["strategy"] if name != UNTREATED]
    predictions = pl.concat(
        _held_out(analysis, model, name, [UNTREATED, *treated]) for name in [UNTREATED, *treated]
    )
    wide = p9.theme(figure_size=(9, 3.8))
    square = p9.theme(figure_size=(5.4, 4.2))
    shown = predictions.filter(pl.col("strategy").is_in([UNTREATED, *treated[:1]]))
    pr = pr_curve(predictions, "is_event", "p", by="strategy")
    # Every curve starts at a precision of 1, which would flatten the rest when events are rare.
    top = min(1.25 * pr.filter(pl.col("recall") >= 0.02)["precision"].to_numpy().max(), 1)
    plots = {
        "differences": ("Each strategy's difference from the untreated model", comparison.autoplot()),
        "roc": ("ROC curves", autoplot(roc_curve(predictions, "is_event", "p", by="strategy")) + square),
        "pr": (
            "Precision-recall curves",
            autoplot(pr) + p9.coord_cartesian(ylim=(0, top)) + square,
        ),
        "calibration": (
            "The share of events against the predicted probability",
            cal_plot_breaks(shown, "is_event", "p", binning="count", include_rug=False, by="strategy") + wide,
        ),
    }
    if analysis.threshold is not None:
        own = predictions.filter(strategy=strategy)
        thresholds = np.linspace(0, max(own["p"].quantile(0.999) or 1, analysis.threshold), _THRESHOLDS)
        curves = threshold_perf(own, "is_event", "p", thresholds, metric_set(precision, recall, f_meas))
        chosen = p9.geom_vline(xintercept=analysis.threshold, linetype="dashed")
        plots["threshold"] = "Precision, recall and F1 at each threshold", autoplot(curves) + chosen + wide
    return {name: Figure(description, _image(plot)) for name, (description, plot) in plots.items()}


def _held_out(analysis: Analysis, model: str, strategy: str, strategies: list[str]) -> pl.DataFrame:
    """Under names of our own, so that no plot depends on what the user's columns are called."""
    predicted, classes = analysis.held_out(model, strategy), analysis.classes
    return pl.DataFrame(
        {
            "is_event": codes_of(values_of(predicted, classes.name), [classes.event]) == 0,
            "p": values_of(predicted, probability_column(classes.event)),
        }
    ).with_columns(strategy=pl.lit(strategy, pl.Enum(strategies)))


def _image(plot: "ggplot") -> str:
    file = io.BytesIO()
    plot.save(file, format="png", dpi=160, verbose=False)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode("ascii")
