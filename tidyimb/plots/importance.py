"""The plots of variable importance."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from tidyimb.core.checks import COUNT, FLAG, OneOf, check_type, public
from tidyimb.core.errors import DataError
from tidyimb.data.frames import require_columns
from tidyimb.models.fitted import ModelFit
from tidyimb.plots.lines import BLUE, GREY
from tidyimb.plots.theme import with_theme
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.importance import vi

if TYPE_CHECKING:
    from plotnine import ggplot

PERMUTED = ("variable", ".metric", "importance", ".lower", ".upper", ".alpha")


@public
def vip(
    fit: ModelFit | WorkflowFit | pl.DataFrame,
    num_features: int = 10,
    geom: Literal["col", "point"] = "col",
    *,
    horizontal: bool = True,
    aesthetics: Mapping[str, Any] | None = None,
    **options: Any,
) -> "ggplot":
    """Plot the most important variables of a fit, as :func:`vi` measures them.

    A line marks one standard deviation each way, where shuffles give one. To see in which direction a variable acts,
    use :func:`explain` or :func:`partial_dependence`.

    Args:
        fit: A fitted model or workflow, or a table from :func:`vi`.
        num_features: The number of variables to show.
        geom: "col" for bars, or "point" for points.
        horizontal: List the variables from top to bottom. With False they go from left to right.
        aesthetics: Settings for the bars or points, such as `{"fill": "navy"}`.
        options: Arguments of :func:`vi`, such as `method`.

    Returns:
        A plotnine plot, whose `data` has the rows of :func:`vi` that it shows.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
    >>> ti.vip(fit, num_features=1).data["Variable"].to_list()
    ['AxNodes']
    """
    import plotnine as p9

    COUNT.check("num_features", num_features)
    OneOf("col", "point").check("geom", geom)
    FLAG.check("horizontal", horizontal)
    check_type("aesthetics", aesthetics, (Mapping, type(None)), "a dict")
    table = fit if isinstance(fit, pl.DataFrame) else vi(fit, **options)
    require_columns(table.columns, ["Variable", "Importance"])
    table = (
        table.drop_nulls("Importance")
        .sort("Importance", descending=True, maintain_order=True)
        .head(int(num_features))
    )
    style: dict[str, Any] = {"fill": "#6b9fd0", "width": 0.7} if geom == "col" else {"size": 2.5}
    layers: list[Any] = [(p9.geom_col if geom == "col" else p9.geom_point)(**{**style, **(aesthetics or {})})]
    if "StDev" in table and table["StDev"].count():
        table = table.with_columns(
            low=pl.col("Importance") - pl.col("StDev"), high=pl.col("Importance") + pl.col("StDev")
        )
        layers.append(p9.geom_linerange(p9.aes(ymin="low", ymax="high")))
    if horizontal:
        layers.append(p9.coord_flip())
    order = p9.scale_x_discrete(limits=table["Variable"].to_list()[:: -1 if horizontal else 1])
    return with_theme(p9.ggplot(table, p9.aes("Variable", "Importance")), *layers, order, p9.labs(x=""))


def plot_permuted(result: pl.DataFrame, num_features: int = 20) -> "ggplot":
    """The result of `permutation_importance`."""
    import plotnine as p9

    COUNT.check("num_features", num_features)
    table = result.drop_nulls("importance").sort("importance", descending=True, maintain_order=True)
    if table.is_empty():
        raise DataError("There is nothing to plot: 'importance' has no values.")
    table = table.head(int(num_features)).rename({".lower": "lower", ".upper": "upper"})
    level = 100 * (1 - table[".alpha"][0])
    return with_theme(
        p9.ggplot(table, p9.aes(y="variable")),
        p9.geom_vline(xintercept=0, linetype="dashed", color=GREY),
        p9.geom_segment(p9.aes(x="lower", xend="upper", yend="variable"), size=0.9, color=BLUE, na_rm=True),
        p9.geom_point(p9.aes(x="importance"), size=2.5, color=BLUE),
        p9.scale_y_discrete(limits=table["variable"].to_list()[::-1]),
        p9.labs(x=f"Worsening of {table['.metric'][0]} when shuffled, with {level:g}% interval", y=""),
    )
