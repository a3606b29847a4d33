"""The plot of `bootstrap_optimism`."""

from typing import TYPE_CHECKING

import polars as pl

from tidyimb.plots.lines import BLUE, GREY, as_ordered_enums
from tidyimb.plots.theme import with_theme

if TYPE_CHECKING:
    from plotnine import ggplot

OPTIMISM = (".metric", ".apparent", ".optimism", ".estimate")

_KINDS = {".estimate": "corrected", ".apparent": "apparent"}


def plot_optimism(result: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    values = result.rename(_KINDS).unpivot(list(_KINDS.values()), index=".metric").drop_nulls()
    table = as_ordered_enums(values.rename({".metric": "metric"}), "metric", "variable")
    return with_theme(
        p9.ggplot(table, p9.aes("value", "variable", color="variable")),
        p9.geom_point(size=3, show_legend=False),
        p9.scale_color_manual({"corrected": BLUE, "apparent": GREY}),
        p9.scale_x_continuous(expand=(0.2, 0)),
        p9.facet_wrap("metric", ncol=1, scales="free_x"),
        p9.labs(x="", y=""),
        figure_size=(6.4, 0.5 + 1.1 * result.height),
    )
