"""Plots of a confusion matrix."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tidyimb.core.checks import OneOf, public
from tidyimb.metrics.confusion import ConfusionMatrix, count_text
from tidyimb.plots.theme import with_theme
from tidyimb.verbs.functions import plot_of

if TYPE_CHECKING:
    from plotnine import ggplot

_GAP = 0.01  # between the tiles of a mosaic


@plot_of.register(ConfusionMatrix)
@public
def autoplot_confusion(matrix: ConfusionMatrix, type: str = "mosaic") -> "ggplot":
    OneOf("mosaic", "heatmap").check("type", type)
    cells = matrix.cells
    cells = cells.with_columns(label=pl.Series([count_text(n) for n in cells["n"]]))
    return _heatmap(matrix, cells) if type == "heatmap" else _mosaic(matrix, cells)


def _heatmap(matrix: ConfusionMatrix, cells: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    return with_theme(
        p9.ggplot(cells, p9.aes("Truth", "Prediction")),
        p9.geom_tile(p9.aes(fill="n"), color="white", size=1, show_legend=False),
        p9.geom_text(p9.aes(label="label"), size=13),
        p9.scale_fill_gradient(low="#eff3f8", high="#6b9fd0"),
        p9.scale_x_discrete(limits=matrix.levels),
        p9.scale_y_discrete(limits=matrix.levels[::-1]),
        panel_grid=p9.element_blank(),
    )


def _mosaic(matrix: ConfusionMatrix, cells: pl.DataFrame) -> "ggplot":
    """A column per true class, as wide as its share of the rows, divided by predicted class."""
    import plotnine as p9

    truth, prediction = (pl.col(name).to_physical().cast(pl.Int64) for name in ("Truth", "Prediction"))
    totals = matrix.counts.sum(axis=0) / matrix.counts.sum()
    lefts = np.cumsum(totals + _GAP) - totals - _GAP
    height = (pl.col("n") / pl.col("n").sum().over("Truth")).fill_nan(0)
    tiles = (
        cells.with_columns(
            left=pl.lit(pl.Series(lefts)).gather(truth),
            width=pl.lit(pl.Series(totals)).gather(truth),
            height=height,
        )
        .with_columns(
            right=pl.col("left") + pl.col("width"),
            bottom=-pl.col("height").cum_sum().over("Truth") - _GAP * prediction,
            result=pl.when(truth == prediction).then(pl.lit("right")).otherwise(pl.lit("wrong")),
        )
        .with_columns(
            top=pl.col("bottom") + pl.col("height"),
            x=pl.col("left") + pl.col("width") / 2,
            y=pl.col("bottom") + pl.col("height") / 2,
        )
    )
    first_column = tiles.filter(truth == int(np.argmax(totals > 0)))
    return with_theme(
        p9.ggplot(tiles),
        p9.geom_rect(
            p9.aes(xmin="left", xmax="right", ymin="bottom", ymax="top", fill="result"), show_legend=False
        ),
        p9.geom_text(p9.aes("x", "y", label="label"), data=tiles.filter(pl.col("n") > 0)),
        p9.scale_fill_manual({"right": "#8fb8de", "wrong": "#f0b67f"}),
        p9.scale_x_continuous(breaks=list(lefts + totals / 2), labels=list(matrix.levels)),
        p9.scale_y_continuous(breaks=first_column["y"].to_list(), labels=list(matrix.levels)),
        p9.labs(x="Truth", y="Prediction"),
        panel_grid=p9.element_blank(),
    )
