"""Plots of curves. Any extra column, such as `model`, gives each of its values a line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.metrics.curves.curve_table import LEVEL
from tidyimb.metrics.curves.smooth import SMOOTH_CURVE
from tidyimb.plots.lines import (
    BLUE,
    GREY,
    as_ordered_enums,
    color_scale,
    fill_scale,
    label_columns,
    label_text,
    split_by,
    step_points,
    visible_points,
)
from tidyimb.plots.theme import with_theme

if TYPE_CHECKING:
    from plotnine import ggplot

ROC = (".threshold", "specificity", "sensitivity")
PR = (".threshold", "recall", "precision")
GAIN = (".n", ".n_events", ".percent_tested", ".percent_found")
LIFT = (".n", ".n_events", ".percent_tested", ".lift")
DECISION = (".threshold", ".net_benefit", ".treat_all", ".treat_none")
THRESHOLD_PERF = (".threshold", ".metric", ".estimate")

_THRESHOLD = pl.col(".threshold")
_LINE = ("line", "panel")


@attrs.frozen
class _Lines:
    """Points with the columns `line`, `panel`, `x` and `y`, and the title of their legend."""

    points: pl.DataFrame
    legend: str

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        standard: Sequence[str],
        *,
        sort_by: pl.Expr,
        panels: str = LEVEL,
        steps: bool = False,
        **axes: pl.Expr,
    ) -> "_Lines":
        """`sort_by` orders each curve's points. `axes` are `x`, `y` and any other columns to keep.

        A line drawn as `steps` keeps only `x` and `y`.
        """
        labels, facets = label_columns(frame, [*standard, panels]), [panels] if panels in frame else []
        lines = []
        for part in split_by(frame, [*labels, *facets]):
            points = part.select(sort_by=sort_by, **axes).sort("sort_by", maintain_order=True)
            _check_labelled(points)
            points = points.drop_nulls(["x", "y"])
            x, y = (points[axis].cast(pl.Float64).to_numpy() for axis in "xy")
            points = (
                pl.DataFrame(step_points(x, y), ["x", "y"], orient="col")
                if steps
                else points[visible_points(x, y)]
            )
            names = {"line": label_text(part, labels), "panel": label_text(part, facets)}
            lines.append(points.with_columns(**{key: pl.lit(text) for key, text in names.items()}))
        if (points := pl.concat(lines)).is_empty():
            raise DataError("There is nothing to plot: every point of the curve is null.")
        return cls(as_ordered_enums(points, *_LINE), ", ".join(labels))

    @property
    def ends(self) -> pl.DataFrame:
        return self.points.unique(_LINE, keep="last", maintain_order=True)

    def reference(self, geom: Any, data: pl.DataFrame, linetype: str = "dashed", **mapping: str) -> Any:
        """A line that depends on the share of events: grey if a panel's curves agree, and otherwise one each."""
        import plotnine as p9

        shares = data.group_by("panel").agg(pl.col("share").round(9).n_unique())["share"]
        if (shares > 1).any():
            return geom(p9.aes(color="line", **mapping), data, linetype=linetype, show_legend=False)
        first = data.filter(pl.col("line") == pl.col("line").first().over("panel"))
        return geom(p9.aes(**mapping), first, color=GREY, linetype=linetype)

    def plot(
        self, x: str, y: str, background: Sequence[Any] = (), *after: Any, scales: str = "fixed"
    ) -> "ggplot":
        import plotnine as p9

        is_point = self.points.height == self.ends.height
        geom, size = (p9.geom_point, 2) if is_point else (p9.geom_path, 0.8)
        layers = [
            *background,
            geom(p9.aes(color="line"), size=size) if self.legend else geom(color=BLUE, size=size),
        ]
        if self.legend:
            layers += color_scale(self.points["line"].n_unique())
        if (self.points["panel"].cast(pl.String) != "").any():
            layers.append(p9.facet_wrap("panel", scales=scales))  # type: ignore[arg-type]
        layers += [p9.labs(x=x, y=y, color=self.legend), *after]
        return with_theme(p9.ggplot(self.points, p9.aes("x", "y")), *layers, panel_spacing=0.025)


def _check_labelled(points: pl.DataFrame) -> None:
    """Two curves under one label start at the same place, and would be drawn as one zigzag."""
    start = points.head(2)
    is_tied = start.height == 2 and start["sort_by"].n_unique() == 1
    if is_tied and (start["sort_by"].is_finite().all() or start.n_unique() == 1):
        raise DataError(
            "The frame holds several curves that no column tells apart. "
            'Label each before stacking them, as in curve.with_columns(model=pl.lit("forest")).'
        )


def _diagonal() -> Any:
    import plotnine as p9

    return p9.geom_abline(color=GREY, linetype="dashed")


def plot_roc(curve: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    lines = _Lines.of(curve, ROC, sort_by=-_THRESHOLD, x=1 - pl.col("specificity"), y=pl.col("sensitivity"))
    return lines.plot("1 - specificity", "sensitivity", [_diagonal()], p9.coord_equal())


def plot_pr(curve: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    lines = _Lines.of(curve, PR, sort_by=-_THRESHOLD, steps=True, x=pl.col("recall"), y=pl.col("precision"))
    # The lowest threshold flags every row, so its precision is the prevalence, unless the curve was cut short.
    ends = lines.ends.filter(pl.col("x") == 1).with_columns(share="y")
    chance = [lines.reference(p9.geom_hline, ends, yintercept="share")] if ends.height else []
    return lines.plot("recall", "precision", chance, p9.expand_limits(y=0))


def plot_gain(curve: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    tested, found = pl.col(".percent_tested"), pl.col(".percent_found")
    share = pl.col(".n_events") / found * tested / pl.col(".n")
    lines = _Lines.of(curve, GAIN, sort_by=pl.col(".n"), x=tested, y=found, share=share)
    ends = lines.ends.filter(pl.col("share").is_finite())
    corners = [(pl.lit(0.0), 0.0), (100 * pl.col("share"), 100.0), (pl.lit(100.0), 100.0)]
    perfect = pl.concat(ends.with_columns(x=x, y=y) for x, y in corners)
    best = [lines.reference(p9.geom_path, perfect, "dotted")] if ends.height else []
    return lines.plot("% tested", "% found", [_diagonal(), *best], p9.coord_equal())


def plot_lift(curve: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    lines = _Lines.of(curve, LIFT, sort_by=pl.col(".n"), x=pl.col(".percent_tested"), y=pl.col(".lift"))
    return lines.plot("% tested", "lift", [p9.geom_hline(yintercept=1, color=GREY, linetype="dashed")])


def plot_decision(curve: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    everyone = pl.col(".treat_all")
    share = (everyone * (1 - _THRESHOLD) + _THRESHOLD).first()
    lines = _Lines.of(
        curve, DECISION, sort_by=_THRESHOLD, x=_THRESHOLD, y=pl.col(".net_benefit"), all=everyone, share=share
    )
    references = [
        p9.geom_hline(yintercept=0, color=GREY),
        lines.reference(p9.geom_path, lines.points.with_columns(y="all")),
    ]
    # Treating all falls without bound, so show only the heights at which something is gained.
    top = max(lines.points.select(pl.max_horizontal("y", "all").max()).item(), 0)
    heights = p9.coord_cartesian(ylim=(-top / 4, top) if top else None)
    caption = p9.labs(caption="Dashed: treat all. Flat at 0: treat none.")
    return lines.plot("threshold", "net benefit", references, heights, caption)


def plot_smooth_calibration(curve: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    predicted, observed, lower, upper = map(pl.col, SMOOTH_CURVE)
    lines = _Lines.of(
        curve, SMOOTH_CURVE, sort_by=predicted, x=predicted, y=observed, lower=lower, upper=upper
    )
    # A wide interval is cut off, or it would set the scale.
    ceiling = 1.5 * pl.max_horizontal("x", "y").max().over("panel")
    band = lines.points.with_columns(pl.col("upper").clip(upper_bound=ceiling))
    mapping, fixed = ({"fill": "line"}, {}) if lines.legend else ({}, {"fill": BLUE})
    ribbon = p9.geom_ribbon(
        p9.aes(ymin="lower", ymax="upper", **mapping), band, alpha=0.15, show_legend=False, **fixed
    )
    fills = fill_scale(band["line"].n_unique()) if lines.legend else []
    origin = p9.expand_limits(x=0, y=0)
    return lines.plot(
        "predicted probability", "event rate", [_diagonal(), ribbon], origin, *fills, scales="free"
    )


def plot_threshold_perf(results: pl.DataFrame) -> "ggplot":
    """A line per metric; or a panel per metric, if there are several models or a metric is no proportion."""
    standard = (".threshold", ".estimator", ".estimate")
    has_models = label_columns(results, standard) != [".metric"]
    panels = ".metric" if has_models or (results[".estimate"].abs() > 2).any() else LEVEL
    lines = _Lines.of(
        results, standard, sort_by=_THRESHOLD, panels=panels, x=_THRESHOLD, y=pl.col(".estimate")
    )
    lines = attrs.evolve(lines, legend=lines.legend.replace(".metric", "metric"))
    return lines.plot("threshold", "estimate", scales="free_y")
