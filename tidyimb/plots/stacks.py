"""Plots of a stack's blend."""

from typing import TYPE_CHECKING, Any

import polars as pl

from tidyimb.core.checks import Number, OneOf, public
from tidyimb.core.errors import DataError
from tidyimb.plots.lines import BLUE, color_scale, fill_scale
from tidyimb.plots.theme import with_theme
from tidyimb.stacking.blender import NUM_MEMBERS
from tidyimb.stacking.fitted import Blended, HasBlend, PlotType
from tidyimb.verbs.functions import plot_of

if TYPE_CHECKING:
    from plotnine import ggplot


@plot_of.register(HasBlend)
@public
def plot_stack(stack: HasBlend, type: PlotType = "performance", n: int | None = None) -> "ggplot":
    OneOf("performance", "members", "weights").check("type", type)
    Number(at_least=1, whole=True, optional=True).check("n", n)
    blended = stack._blended()
    if type == "weights":
        return _plot_weights(blended.weights().head(int(n or len(blended.members))))
    if not len(blended.search.estimates):
        raise DataError('The held-out rows were too few to resample the blend. Use type="weights".')
    return _plot_search(blended, type)


def _plot_weights(table: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    return with_theme(
        p9.ggplot(table, p9.aes("member", "weight", fill="type")),
        p9.geom_col(width=0.7),
        *fill_scale(table["type"].n_unique()),
        p9.scale_x_discrete(limits=table["member"].to_list()[::-1]),
        p9.coord_flip(),
        p9.labs(x="", y="Weight in the blend", fill="Model"),
    )


def _plot_search(blended: Blended, type: PlotType) -> "ggplot":
    import plotnine as p9

    search = blended.search
    table = search.table().rename({".metric": "metric"}).drop_nulls("mean")
    table = table.with_columns(pl.col("metric").cast(pl.Enum([*dict.fromkeys(search.metrics)])))
    by_mixture = table["mixture"].n_unique() > 1
    colors = p9.aes(color="factor(mixture)") if by_mixture else p9.aes()
    style: dict[str, Any] = {} if by_mixture else {"color": BLUE}
    parts: list[Any] = [p9.geom_point(colors, **style), p9.facet_wrap("metric", scales="free_y", ncol=1)]
    parts += color_scale(table["mixture"].n_unique()) if by_mixture else []
    if type == "members":
        is_count, keys = pl.col("metric") == NUM_MEMBERS, ["penalty", "mixture"]
        table = table.filter(~is_count).join(table.filter(is_count).select(*keys, x="mean"), keys)
        label = "Mean number of members"
    else:
        table, label = table.with_columns(x="penalty"), "Penalty (the dashed line is the one chosen)"
        parts.append(p9.geom_vline(xintercept=search.penalty, linetype="dashed"))
        parts += [p9.geom_line(colors, **style)] if table["x"].n_unique() > 1 else []
        parts += [p9.scale_x_log10()] if (table["x"] > 0).all() and search.penalty > 0 else []
    return with_theme(p9.ggplot(table, p9.aes("x", "mean")), *parts, p9.labs(x=label, y="", color="Mixture"))
