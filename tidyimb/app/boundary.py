"""The plot of the training rows and the region in which the model predicts an event."""

import numpy as np
import polars as pl
from contourpy import contour_generator

from tidyimb.app.fitting import IS_EVENT, ExperimentFit, count_events
from tidyimb.app.svg import Axes, circle, legend_key, path
from tidyimb.core.arrays import Floats
from tidyimb.core.text import pluralize

_SQUARE = "M-5-5h10v10h-10z"
# Each kind of row's name and mark, in drawing order. Shapes differ as well as colours.
_KINDS = {
    "dropped-other": ("dropped other", "m-2-2l4 4m0-4l-4 4"),
    "other": ("other", circle(2)),
    "synthetic": ("synthetic event", "m-2.5 0h5m-2.5-2.5v5"),
    "repeated": ("repeated event", circle(5)),
    "event": ("event", "m0-3.6l3.2 5.6h-6.4z"),
    "dropped-event": ("dropped event", "m0 4.5l4-7h-8z"),
}


def boundary_plot(fitted: ExperimentFit, threshold: float) -> str:
    ticks = [tick for tick in range(-2, 3) if abs(tick) < fitted.axis_limit]
    axes = Axes(260, 260, -fitted.axis_limit, fitted.axis_limit, ticks, "x1", "x2")
    description = (
        f"Scatter plot of {fitted.training.height:,} training rows, with "
        f"{pluralize(count_events(fitted.training), 'event')}. At a threshold of {threshold}, the model predicts "
        f"an event in {np.mean(fitted.surface >= threshold):.0%} of the plot, which is shaded."
    )
    marks = [
        path(kind, axes.marks(rows["x1"], rows["x2"], _KINDS[kind][1]))
        for kind, rows in _layers(fitted).items()
    ]
    region = _region(axes, fitted, threshold)
    return axes.draw(
        description, [axes.clipped(path("region", region)), *marks, axes.clipped(path("boundary", region))]
    )


def boundary_legend(fitted: ExperimentFit) -> list[tuple[str, str]]:
    """The symbol and the text of each entry."""
    layers = _layers(fitted)
    entries = []
    for kind in ("event", "other", "synthetic", "repeated", "dropped-event", "dropped-other"):
        name, mark = _KINDS[kind]
        if count := layers[kind].height:
            entries.append((legend_key(path(kind, f"M0 0{mark}")), pluralize(count, name)))
    return [*entries, (legend_key(path("region", _SQUARE), path("boundary", _SQUARE)), "predicted event")]


def rows_seen(fitted: ExperimentFit) -> str:
    """A sentence on what the model was given after the sampler, with each copy counted."""
    rows = fitted.training
    events = rows.filter(IS_EVENT)["uses"].sum()
    others = rows.filter(~IS_EVENT)["uses"].sum()
    originals = count_events(rows.filter(pl.col("uses") > 0))
    origin = ""
    if events > originals:
        origin = f" (copies of {originals:,})"
    elif fitted.synthetic.height:
        origin = f" ({originals:,} real)"
    seen = pluralize(int(events) + fitted.synthetic.height, "event")
    return f"The model saw {seen}{origin} and {pluralize(int(others), 'other')}."


def _layers(fitted: ExperimentFit) -> dict[str, pl.DataFrame]:
    rows, uses = fitted.training, pl.col("uses")
    return {
        "dropped-other": rows.filter(uses == 0, ~IS_EVENT),
        "other": rows.filter(uses > 0, ~IS_EVENT),
        "synthetic": fitted.synthetic,
        "repeated": rows.filter(uses > 1),
        "event": rows.filter(uses > 0, IS_EVENT),
        "dropped-event": rows.filter(uses == 0, IS_EVENT),
    }


def _region(axes: Axes, fitted: ExperimentFit, threshold: float) -> str:
    # Interpolating log-odds keeps a steep boundary straight. A probability equal to the threshold is an event.
    contours = contour_generator(fitted.grid, fitted.grid, _log_odds(fitted.surface), fill_type="OuterOffset")
    polygons, offsets = contours.filled(float(_log_odds(threshold)) - 1e-9, np.inf)[:2]
    return "".join(
        axes.line(*ring.T) + "z"
        for points, starts in zip(polygons, offsets, strict=True)
        for ring in np.split(np.asarray(points), np.asarray(starts)[1:-1])
    )


def _log_odds(probability: Floats | float) -> Floats:
    inside = np.clip(probability, 1e-12, 1 - 1e-12)
    return np.asarray(np.log(inside / (1 - inside)))
