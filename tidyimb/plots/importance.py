"""The plot of variable importance."""

from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from tidyimb.core.checks import COUNT, OneOf, public
from tidyimb.data.frames import require_columns
from tidyimb.models.fitted import ModelFit
from tidyimb.plots.theme import plain_theme
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.importance import vi

if TYPE_CHECKING:
    from plotnine import ggplot


@public
def vip(
    fit: ModelFit | WorkflowFit | pl.DataFrame,
    num_features: int = 10,
    geom: Literal["col", "point"] = "col",
    **options: Any,
) -> "ggplot":
    """Plot the `num_features` most important variables of a fit, or of a table from :func:`vi`.

    `options` are those of :func:`vi`. A line marks one standard deviation each way, where shuffles give one.
    """
    import plotnine as p9

    COUNT.check("num_features", num_features)
    OneOf("col", "point").check("geom", geom)
    table = fit if isinstance(fit, pl.DataFrame) else vi(fit, **options)
    require_columns(table.columns, ["Variable", "Importance"])
    table = (
        table.drop_nulls("Importance")
        .sort("Importance", descending=True, maintain_order=True)
        .head(int(num_features))
    )
    layers: list[Any] = [p9.geom_col(fill="#6b9fd0", width=0.7) if geom == "col" else p9.geom_point(size=2.5)]
    if "StDev" in table and table["StDev"].count():
        table = table.with_columns(
            low=pl.col("Importance") - pl.col("StDev"), high=pl.col("Importance") + pl.col("StDev")
        )
        layers.append(p9.geom_linerange(p9.aes(ymin="low", ymax="high")))
    return (
        p9.ggplot(table, p9.aes("Variable", "Importance"))
        + layers
        + p9.scale_x_discrete(limits=table["Variable"].reverse().to_list())
        + p9.coord_flip()
        + p9.labs(x="")
        + plain_theme()
    )
