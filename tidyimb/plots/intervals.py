"""Plots of metrics with their intervals."""

from typing import TYPE_CHECKING, Any

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.data.frames import pick, require_columns
from tidyimb.metrics.fairness.bands import group_names
from tidyimb.plots.theme import with_theme

if TYPE_CHECKING:
    from plotnine import ggplot

_BLUE, _GREY = "#2f6db0", "#9a9a9a"
_ENOUGH, _TOO_SMALL = "enough rows", "too small to judge"


def plot_intervals(result: pl.DataFrame) -> "ggplot":
    return _interval_plot(result, ".estimate", "Estimate", _group_names(result))


def plot_comparison(result: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    plot = _interval_plot(result, ".difference", "First minus second", _group_names(result))
    return plot + p9.geom_vline(xintercept=0, linetype="dashed", color=_GREY)


def plot_groups(result: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    require_columns(result.columns, [".n", ".events"])
    sizes = [
        f"n = {n:,}" if events is None else f"{events:,} / {n:,}"
        for n, events in result[".n", ".events"].rows()
    ]
    names = [
        f"{name} ({size})"
        for name, size in zip(_group_names(result) or [""] * len(sizes), sizes, strict=True)
    ]
    kind = pl.when(pl.col(".too_small")).then(pl.lit(_TOO_SMALL)).otherwise(pl.lit(_ENOUGH))
    table = result.with_columns(kind.alias(".kind"))
    counts = " (events / rows)" if result[".events"].count() else ""
    return (
        _interval_plot(table, ".estimate", "Estimate", names, marked=True)
        + p9.scale_color_manual({_ENOUGH: _BLUE, _TOO_SMALL: _GREY})
        + p9.scale_shape_manual({_ENOUGH: "o", _TOO_SMALL: "x"})
        + p9.labs(y=", ".join(_keys(result)) + counts, color="", shape="")
        + p9.theme(legend_position="bottom" if result[".too_small"].any() else "none")
    )


def _keys(result: pl.DataFrame) -> list[str]:
    return result.columns[: result.columns.index(".metric")]


def _group_names(result: pl.DataFrame) -> list[str] | None:
    return group_names(pick(result, keys)) if (keys := _keys(result)) else None


def _interval_plot(
    result: pl.DataFrame, value: str, title: str, groups: list[str] | None, marked: bool = False
) -> "ggplot":
    """A line for each metric; or with groups, a panel for each metric and a line for each group."""
    import plotnine as p9

    if not result[value].count():
        raise DataError(f"There is nothing to plot: {value!r} has no values.")
    compared = result[".by"] if ".by" in result else [None] * result.height
    metrics = [f"{name} ({by})" if by else name for name, by in zip(result[".metric"], compared, strict=True)]
    lines = groups or metrics
    table = pl.DataFrame(
        {
            "line": lines,
            "metric": pl.Series(metrics, dtype=pl.Enum(list(dict.fromkeys(metrics)))),
            "value": result[value],
            "lower": result[".lower"],
            "upper": result[".upper"],
            "kind": result[".kind"] if marked else _ENOUGH,
        }
    )
    color, shape = ({name: "kind"} if marked else {} for name in ("color", "shape"))
    fixed: dict[str, Any] = {} if marked else {"color": _BLUE}
    if ".alpha" in result and result[".alpha"].n_unique() == 1:
        title += f", with {100 * (1 - result['.alpha'][0]):g}% interval"
    return with_theme(
        p9.ggplot(table, p9.aes(y="line", **color)),
        p9.geom_segment(p9.aes(x="lower", xend="upper", yend="line"), size=0.9, na_rm=True, **fixed),
        p9.geom_point(p9.aes(x="value", **shape), size=2.5, na_rm=True, **fixed),
        p9.scale_y_discrete(limits=list(dict.fromkeys(lines))[::-1]),
        p9.labs(x=title, y=", ".join(_keys(result))),
        p9.facet_wrap("metric", ncol=2, scales="free_x") if groups else p9.facet_null(),
        panel_spacing_x=0.04,
    )
