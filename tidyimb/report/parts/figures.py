"""A page's plots, each as an image that can sit inside the page."""

import base64
import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from tidyimb.data.frames import values_of
from tidyimb.data.predictions import PRED
from tidyimb.data.summaries.columns import MIN_ROWS
from tidyimb.metrics.curves.decisions import threshold_perf
from tidyimb.metrics.curves.ranking import pr_curve, roc_curve
from tidyimb.metrics.definitions.rates import precision, recall
from tidyimb.metrics.metric import Metric, metric_set
from tidyimb.plots.calibration import cal_plot_breaks
from tidyimb.plots.lines import BLUE, GREY
from tidyimb.plots.theme import with_theme
from tidyimb.report.parts.held_out import HeldOutRows, ScoredRows
from tidyimb.tuning.compare.metric_names import readable_name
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


def curve_figures(models: Iterable[tuple[str, HeldOutRows]]) -> Iterator[Figure]:
    """A line for each named model, for the event against all other classes."""
    import plotnine as p9

    events = {name: rows.event_against_rest for name, rows in models}
    names = pl.Enum(list(events))
    predictions = pl.concat(rows.with_columns(model=pl.lit(name, names)) for name, rows in events.items())
    roc = autoplot(roc_curve(predictions, "is_event", "p", by="model"))
    labels = p9.labs(x="Share of other rows that are flagged", y=_RECALL)
    height, columns = (4, 3) if len(events) > 1 else (3.4, 0)
    yield figure(
        f"Events caught against false alarms (ROC curve{'s' * (len(events) > 1)})",
        roc + labels,
        height,
        columns,
    )
    pr = pr_curve(predictions, "is_event", "p", by="model")
    # Every curve starts at a precision of 1, which would flatten the rest when events are rare.
    top = min(1.25 * pr.filter(pl.col("recall") >= 0.02)["precision"].to_numpy().max(), 1)
    plot = autoplot(pr) + p9.coord_cartesian(ylim=(0, top)) + p9.labs(x=_RECALL, y=readable_name(precision))
    yield figure("Precision against recall", plot, height, columns)


def calibration_figure(rows: HeldOutRows, model: str) -> Figure:
    import plotnine as p9

    plot = cal_plot_breaks(rows.event_against_rest, "is_event", "p", binning="count", include_rug=False)
    labels = p9.labs(x="Predicted probability", y="Share that are events")
    return figure(f"Predicted against observed, for {model}", plot + labels, 3.2)


def amounts_figure(rows: ScoredRows) -> Figure:
    """For regression: the mean outcome against the mean prediction, in up to ten bins of equal size."""
    import plotnine as p9

    both = pl.DataFrame({"predicted": rows.frame[PRED], "observed": values_of(rows.frame, rows.truth)})
    bins = min(10, both.height // MIN_ROWS)
    means = (
        both.sort("predicted", maintain_order=True)
        .group_by(bin=pl.int_range(pl.len()) * bins // pl.len())
        .mean()
    )
    plot = with_theme(
        p9.ggplot(means.sort("bin"), p9.aes("predicted", "observed")),
        p9.geom_abline(color=GREY, linetype="dashed"),
        p9.geom_point(color=BLUE),
        p9.labs(x="Mean prediction", y="Mean outcome"),
    )
    return figure("Predicted against observed", plot, 3.2)


def threshold_figures(
    rows: HeldOutRows, threshold: float | None, aimed: Iterable[Metric] = ()
) -> Iterator[Figure]:
    """Precision, recall and whatever the threshold is chosen by. A cost has another scale, and so its own plot."""
    import plotnine as p9

    if threshold is None:
        return
    own = rows.event_against_rest
    thresholds = np.linspace(0, max(own["p"].quantile(0.999) or 1, threshold), _THRESHOLDS)
    used = (precision, recall, *aimed)
    metrics = {metric.name: metric for metric in used}.values()
    for is_share in (True, False):
        if not (shown := [metric for metric in metrics if (metric.range == (0, 1)) == is_share]):
            continue
        names = {metric.name: readable_name(metric) for metric in shown}
        curves = threshold_perf(own, "is_event", "p", thresholds, metric_set(*shown))
        plot = autoplot(curves.with_columns(pl.col(".metric").replace(names)))
        chosen = p9.geom_vline(xintercept=threshold, linetype="dashed")
        description = f"At each threshold: {', '.join(names.values())}"
        yield figure(
            description, plot + chosen + p9.labs(y=""), 3.4, legend_columns=2 if len(names) > 3 else 3
        )


def figure(description: str, plot: "ggplot", height: float, legend_columns: int = 3) -> Figure:
    """With 0 `legend_columns` it has no legend."""
    import plotnine as p9

    text = p9.element_text(size=TEXT_POINTS)
    look = p9.theme(
        figure_size=(WIDTH_INCHES, height),
        axis_text=text,
        axis_title=text,
        strip_text=text,
        legend_text=text,
        legend_title=p9.element_blank(),
        legend_position="bottom" if legend_columns else "none",
        legend_key_size=11,
        plot_margin_right=0.03,
    )
    plot = plot + look + p9.guides(color=p9.guide_legend(ncol=legend_columns or 1))
    file = io.BytesIO()
    plot.save(file, format="png", dpi=DOTS_PER_INCH, verbose=False)
    return Figure(description, "data:image/png;base64," + base64.b64encode(file.getvalue()).decode("ascii"))
