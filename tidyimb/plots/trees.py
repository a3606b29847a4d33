"""The drawing of a decision tree."""

import textwrap
from itertools import cycle
from typing import TYPE_CHECKING, Any

import polars as pl

from tidyimb.core.checks import COUNT, public
from tidyimb.core.errors import ArgumentError
from tidyimb.data.outcome import Classes
from tidyimb.models.engine import EngineFit
from tidyimb.models.fitted import ModelFit
from tidyimb.models.trees.rpart_fits import DecisionTreeFit
from tidyimb.models.trees.rules import Node, number_text
from tidyimb.plots.theme import with_theme
from tidyimb.verbs.functions import plot_of
from tidyimb.workflows.fitted import WorkflowFit

if TYPE_CHECKING:
    from plotnine import ggplot

_USUAL_TIPS, _MOST_TIPS = 16, 64
_INCHES_FOR_A_TIP, _INCHES_FOR_A_LAYER, _MOST_INCHES = 1.05, 1.25, 24
_LETTERS_IN_A_LINE = 15
_CLASS_COLORS = ("#8fb8de", "#f0b67f", "#a8d5a2", "#e8a9c0", "#c9b8e8", "#f2e394", "#9adbd6", "#d0d0d0")


@plot_of.register(ModelFit)
@plot_of.register(WorkflowFit)
@plot_of.register(DecisionTreeFit)
@public
def autoplot_tree(fit: ModelFit | WorkflowFit | EngineFit, depth: int | None = None) -> "ggplot":
    import plotnine as p9

    tree = fit if isinstance(fit, EngineFit) else fit.extract_fit_engine()
    if not isinstance(tree, DecisionTreeFit):
        raise ArgumentError("autoplot() draws a fitted decision_tree. For other models, try vip().")
    if depth is not None:
        COUNT.check("depth", depth)
    nodes = tree.top_nodes(_USUAL_TIPS) if depth is None else tree.nodes(int(depth))
    if (tips := (len(nodes) + 1) // 2) > _MOST_TIPS:
        raise ArgumentError(
            f"depth={depth} would draw {tips:,} branches, and at most {_MOST_TIPS} can be read. "
            "Lower it, or list the rules with tidy()."
        )
    table, layers = _layout(nodes).hstack(_boxes(tree, nodes)), max(node.depth for node in nodes) + 1
    wanted = max(tips * _INCHES_FOR_A_TIP, 5), layers * _INCHES_FOR_A_LAYER + 0.6
    shrink = min(_MOST_INCHES / max(wanted), 1)
    below_root, line = table.slice(1), {"color": "#8c8c8c", "size": 0.5}
    branches = [
        p9.geom_segment(p9.aes(xend="parent_x", y="y + 0.72", yend="y + 0.72"), below_root, **line),
        p9.geom_segment(p9.aes(xend="x", yend="y + 0.72"), below_root, **line),
        p9.geom_segment(
            p9.aes(x="parent_x", xend="parent_x", y="y + 0.72", yend="y + 1"), below_root, **line
        ),
        p9.geom_label(p9.aes(y="y + 0.47", label="split"), below_root, size=8 * shrink, label_size=0),
    ]
    return with_theme(
        p9.ggplot(table, p9.aes("x", "y")),
        *(branches if layers > 1 else []),
        p9.geom_label(
            p9.aes(label="label", fill="shade"), size=8 * shrink, label_size=0.4, show_legend=False
        ),
        _shades(tree, table),
        p9.scale_x_continuous(limits=(-0.6, tips - 0.4), expand=(0, 0)),
        p9.scale_y_continuous(limits=(0.65 - layers, 0.3), expand=(0, 0)),
        p9.labs(caption=_caption(tree)),
        figure_size=(wanted[0] * shrink, wanted[1] * shrink),
        panel_grid=p9.element_blank(),
        axis_text=p9.element_blank(),
        axis_title=p9.element_blank(),
        plot_caption=p9.element_text(size=8, color="#595959", ha="center"),
    )


def _layout(nodes: list[Node]) -> pl.DataFrame:
    """The tips stand side by side, and each split midway between its children."""
    tips = [node for node in nodes if node.is_leaf or node.hidden_leaves]
    x = {node.number: float(place) for place, node in enumerate(tips)}
    for node in reversed(nodes):
        if node.number not in x:
            x[node.number] = (x[2 * node.number] + x[2 * node.number + 1]) / 2
    return pl.DataFrame(
        {
            "node": [node.number for node in nodes],
            "x": [x[node.number] for node in nodes],
            "y": [-node.depth for node in nodes],
            "parent_x": [x.get(node.number // 2) for node in nodes],
            "split": [_branch_text(node) for node in nodes],
        }
    )


def _branch_text(node: Node) -> str:
    if node.condition is None:
        return ""
    name, test = _shortened(node.condition.name), node.condition.test(digits=4, most_levels=4)
    if len(name) + len(test) < _LETTERS_IN_A_LINE:
        return f"{name} {test}"
    return f"{name}\n{textwrap.fill(test, _LETTERS_IN_A_LINE, max_lines=2, placeholder='…')}"


def _shortened(name: str) -> str:
    """From the middle, since related columns differ at their ends."""
    half = _LETTERS_IN_A_LINE // 2
    return name if len(name) <= _LETTERS_IN_A_LINE else f"{name[:half]}…{name[-half:]}"


def _boxes(tree: DecisionTreeFit, nodes: list[Node]) -> pl.DataFrame:
    labels, shades = [], []
    for node, (predicted, *shares) in zip(nodes, tree.predictions(nodes).iter_rows(), strict=True):
        if shares:
            share = shares[0] if len(shares) == 2 else max(shares)
            text = f"{_shortened(predicted)}\n{share:.2f}"
        else:
            text = number_text(predicted, 4)
        rest = f"\n({node.hidden_leaves:,} leaves)" if node.hidden_leaves else ""
        labels.append(f"{text}\nn = {node.size:,}{rest}")
        shades.append(shares[0] if len(shares) == 2 else predicted)
    return pl.DataFrame({"label": labels, "shade": shades})


def _shades(tree: DecisionTreeFit, table: pl.DataFrame) -> Any:
    import plotnine as p9

    if table["shade"].dtype == pl.String:
        return p9.scale_fill_manual(dict(zip(table["shade"].unique().sort(), cycle(_CLASS_COLORS))))
    if isinstance(tree.outcome, Classes):
        return p9.scale_fill_gradientn(colors=["#8fb8de", "#f7f7f7", "#f0b67f"], limits=(0, 1))
    return p9.scale_fill_gradient(low="#eff3f8", high="#6b9fd0")


def _caption(tree: DecisionTreeFit) -> str:
    if not isinstance(outcome := tree.outcome, Classes):
        return f"Each box: the mean of {outcome.name}, and the training rows"
    share = f"the share of {outcome.event}" if len(outcome.levels) == 2 else "its share"
    return f"Each box: the predicted class, {share}, and the training rows"
