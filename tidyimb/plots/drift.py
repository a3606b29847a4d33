"""The plot of `drift`."""

from typing import TYPE_CHECKING

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.monitoring.drift import PREVALENCE
from tidyimb.plots.theme import with_theme

if TYPE_CHECKING:
    from plotnine import ggplot

DRIFT = ("variable", "statistic", "drifted", "change", "reference", "new", "conf.low", "conf.high")

_MAX_SHOWN, _MAX_LETTERS = 25, 45
_COLOURS = {"Drifted": "#d0603f", "No clear drift": "#a9b8c6"}


def plot_drift(table: pl.DataFrame) -> "ggplot":
    """A bar for each variable, those that drifted first, each of them with the share that moved."""
    import plotnine as p9

    tested = table.drop_nulls("statistic").sort("drifted", "statistic", descending=True, maintain_order=True)
    if tested.is_empty():
        raise DataError("No variable was compared, so there is nothing to plot.")
    shown = tested.head(_MAX_SHOWN)
    notes = [
        f"{change[:_MAX_LETTERS]}: {_percent(before)} to {_percent(now)}" if drifted else ""
        for drifted, change, before, now in shown.select("drifted", "change", "reference", "new").rows()
    ]
    verdict = pl.when("drifted").then(pl.lit("Drifted")).otherwise(pl.lit("No clear drift"))
    longest = max(shown["statistic"].to_list())
    shown = shown.with_columns(verdict=verdict, note=pl.Series(notes), end=pl.col("statistic") + longest / 50)
    caption = (
        f"{len(tested) - len(shown):,} more variables are not shown." if len(tested) > len(shown) else ""
    )
    return with_theme(
        p9.ggplot(shown, p9.aes("variable", "statistic")),
        p9.geom_col(p9.aes(fill="verdict"), width=0.7),
        p9.geom_text(p9.aes(y="end", label="note"), ha="left", size=8),
        p9.scale_x_discrete(limits=shown["variable"].to_list()[::-1]),
        p9.scale_y_continuous(limits=(0, max(longest * (2.2 if any(notes) else 1.05), 0.5))),
        p9.scale_fill_manual(_COLOURS),
        p9.coord_flip(),
        p9.labs(
            x="",
            y="Largest change in a share of rows (Cohen's h)",
            fill="",
            subtitle=_prevalence(table),
            caption=caption,
        ),
        legend_position="bottom",
    )


def _prevalence(table: pl.DataFrame) -> str:
    rows = table.filter(pl.col("variable") == PREVALENCE).select("new", "conf.low", "conf.high").drop_nulls()
    return "".join(
        f"Estimated prevalence: {_percent(now)} ({_percent(low)} to {_percent(high)})"
        for now, low, high in rows.rows()
    )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"
