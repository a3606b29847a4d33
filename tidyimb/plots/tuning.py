"""Plots of tuning results, workflow sets and comparisons of strategies."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, DataError, without_warnings
from tidyimb.core.text import pluralize
from tidyimb.data.frames import values_of
from tidyimb.metrics.metric import Metric, MetricSet
from tidyimb.plots.lines import BLUE, GREY, as_ordered_enums, color_scale
from tidyimb.plots.theme import plain_theme
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.metric_names import readable_name
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import BETTER, NO_GAIN, UNCLEAR, WORSE
from tidyimb.tuning.execution.parameters import CONFIG, ITERATION
from tidyimb.tuning.results.partial import comparable
from tidyimb.tuning.results.race_results import RaceResults
from tidyimb.tuning.results.selection import MetricName, metric_column
from tidyimb.tuning.results.standings import complete_candidates
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.ranking import ranking_of
from tidyimb.tuning.sets.workflow_set import WorkflowSet
from tidyimb.verbs.functions import plot_of

if TYPE_CHECKING:
    from plotnine import ggplot

MetricNames = MetricName | Sequence[str | Metric]

_MOST_COLORS, _MOST_PANELS = 7, 8
_MOST_INCHES = 24  # plotnine refuses to save more than 25
_STANDARD_ERRORS = 1.645  # a 90% interval, as in R
_FINDINGS = {BETTER: "#009e73", NO_GAIN: BLUE, UNCLEAR: GREY, WORSE: "#d55e00"}
_LABEL_WIDTH, _PANEL_LABEL_WIDTH = 24, 14  # in letters


@plot_of.register(TuneResults)
@public
def plot_results(
    results: TuneResults,
    type: Literal["marginals", "parameters", "performance"] = "marginals",
    metric: MetricNames = None,
) -> "ggplot":
    OneOf("marginals", "parameters", "performance").check("type", type)
    study, grid = results._table.study, results._table.study.grid
    if not study.space:
        raise ArgumentError("Nothing was tuned, so there is nothing to plot the metrics against.")
    if type != "marginals" and ITERATION not in grid:
        raise ArgumentError(f'type="{type}" shows the iterations of tune_bayes().')
    if type == "parameters":
        return _parameters_over_iterations(results)
    columns = _columns(study.scoring.metrics, metric)
    results = TuneResults(*comparable([results._table]))
    measured = pl.concat(
        pl.DataFrame(
            {"candidate": np.arange(grid.height), "mean": results._table.mean[:, column]}
        ).with_columns(
            metric=pl.lit(study.scoring.metrics._members[column].label),
            margin=results._table.std_err[:, column],
            complete=complete_candidates(results._table.held_out[:, :, column], results._table.skipped),
        )
        for column in columns
    )
    table, caption = _drawable(measured, ["candidate"])
    if type == "performance":
        return _over_iterations(table.with_columns(x=grid[ITERATION].gather(table["candidate"]))) + caption
    return _against_parameters(results, table) + caption


def _drawable(measured: pl.DataFrame, candidate: list[str]) -> tuple[pl.DataFrame, list[Any]]:
    """A mean over fewer resamples or rows is not comparable, so it is left out, with a caption that says so."""
    import plotnine as p9

    table = measured.filter("complete", pl.col("mean").is_finite())
    if table.is_empty():
        raise DataError("No candidate is complete, so there is nothing to plot. See collect_notes().")
    count = measured.filter(~pl.col("complete")).n_unique(candidate)
    caption = f"Not shown, for lack of a resample or of some rows: {pluralize(count, 'candidate')}."
    return as_ordered_enums(table, "metric"), [p9.labs(caption=caption)] if count else []


def _against_parameters(results: TuneResults, table: pl.DataFrame) -> "ggplot":
    study, grid = results._table.study, results._table.study.grid
    levels = {id: values_of(grid, id).n_unique() for id in study.space}
    # The parameter with most values goes along the axis. Colours and panels take the rest, if they are few.
    along, *others = sorted(levels, key=lambda id: (levels[id] == 1, not _is_number(grid, id), -levels[id]))
    others = [id for id in others if levels[id] > 1]
    is_regular = np.prod(list(levels.values()), dtype=float) <= 2 * grid.height
    fits = not others or (
        levels[others[0]] <= _MOST_COLORS and np.prod([levels[id] for id in others[1:]]) <= _MOST_PANELS
    )
    return _regular(results, table, along, others) if is_regular and fits else _marginals(results, table)


def _regular(results: TuneResults, table: pl.DataFrame, along: str, others: list[str]) -> "ggplot":
    import plotnine as p9

    grid = results._table.study.grid[table["candidate"]]
    x, base = values_of(grid, along), _log_base(results, along)
    is_number = _is_number(results._table.study.grid, along)
    panels = [f"{id} = " + _labels(values_of(grid, id)).cast(pl.String) for id in others[1:]]
    table = table.with_columns(
        x=x if is_number else _labels(x),
        line=_labels(values_of(grid, others[0])) if others else pl.lit(""),
        panel=pl.concat_str(panels, separator="\n") if panels else pl.lit(""),
    )
    color: dict[str, Any] = {} if others else {"color": BLUE}
    plot = (
        p9.ggplot(
            as_ordered_enums(table, "panel"),
            p9.aes("x", "mean", group="line", **({"color": "line"} if others else {})),
        )
        + ([p9.geom_line(**color)] if is_number and x.n_unique() > 1 else [])
        + p9.geom_point(**color)
        + p9.facet_grid("metric", "panel" if panels else None, scales="free_y")
        + ([] if base is None else [p9.scale_x_continuous(trans="log2" if base == 2 else "log10")])
        + p9.labs(x=along, y="Mean over the resamples", color=others[0] if others else "")
        + color_scale(table["line"].n_unique())
    )
    size = _figure_size(table, table["panel"].n_unique())
    slanted: list[Any] = [] if is_number else [p9.theme(axis_text_x=p9.element_text(rotation=30, ha="right"))]
    return plot + _theme() + size + slanted


def _marginals(results: TuneResults, table: pl.DataFrame) -> "ggplot":
    """A panel for each numeric parameter. The first of the others gives the colour."""
    import plotnine as p9

    grid, parts = results._table.study.grid[table["candidate"]], []
    numeric = [id for id in results._table.study.space if _is_number(results._table.study.grid, id)]
    others = [id for id in results._table.study.space if id not in numeric]
    if not numeric:
        return _regular(results, table, others[0], others[1:2])
    table = table.with_columns(kind=_labels(values_of(grid, others[0]))) if others else table
    for id in numeric:
        x, title = _on_its_scale(results, id, values_of(grid, id))
        parts.append(table.with_columns(x=x, parameter=pl.lit(title)))
    return (
        p9.ggplot(as_ordered_enums(pl.concat(parts), "parameter"), p9.aes("x", "mean"))
        + (
            p9.geom_point(p9.aes(color="kind"), na_rm=True)
            if others
            else p9.geom_point(color=BLUE, na_rm=True)
        )
        + p9.facet_grid("metric", "parameter", scales="free")
        + p9.labs(x="", y="Mean over the resamples", color=others[0] if others else "")
        + (color_scale(table["kind"].n_unique()) if others else [])
        + _theme()
        + _figure_size(table, len(numeric))
    )


def _over_iterations(table: pl.DataFrame) -> "ggplot":
    import plotnine as p9

    return _with_margins(table, {}) + p9.labs(x="Iteration (0 is the initial grid)")


def _parameters_over_iterations(results: TuneResults) -> "ggplot":
    import plotnine as p9

    grid, parts = results._table.study.grid, []
    for id in results._table.study.space:
        if _is_number(grid, id):
            values, title = _on_its_scale(results, id, values_of(grid, id))
            parts.append(grid.select(x=ITERATION, value=values, parameter=pl.lit(title)))
    if not parts:
        raise ArgumentError('type="parameters" shows numeric parameters, and none was tuned.')
    return (
        p9.ggplot(as_ordered_enums(pl.concat(parts), "parameter"), p9.aes("x", "value"))
        + p9.geom_point(color=BLUE)
        + p9.facet_wrap("parameter", ncol=1, scales="free_y")
        + p9.labs(x="Iteration (0 is the initial grid)", y="")
        + _theme()
    )


def _on_its_scale(results: TuneResults, id: str, values: pl.Series) -> tuple[pl.Series, str]:
    """A parameter's values on the scale that it is searched on, and the title of their axis."""
    values, base = values.cast(pl.Float64), _log_base(results, id)
    return (values, id) if base is None else (values.log(base), f"log{base:g}({id})")


@public
def plot_race(x: RaceResults) -> "ggplot":
    """Each candidate's mean over the resamples so far, as a line that ends where the race dropped it.

    Args:
        x: What :func:`tune_race_anova` or :func:`tune_race_win_loss` returned. For a workflow set, take one
            workflow's with `extract_workflow_set_result`.

    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> plot = ti.plot_race(wf.tune_race_anova(ti.vfold_cv(ti.datasets.haberman()), grid=5))
    """
    import plotnine as p9

    check_type("x", x, RaceResults, "the results of tune_race_anova() or tune_race_win_loss()")
    everyone = x._everyone
    scores = everyone.estimates[x._order][:, :, metric_column(everyone.study.scoring.metrics, x._metric)]
    was_run = np.logical_and.accumulate(everyone.was_run[x._order])
    stage, candidate = (was_run & np.isfinite(scores)).nonzero()
    if not len(stage):
        raise DataError(
            f"No candidate has a value for {x._metric} on the race's first resample, or after it."
        )
    table = pl.DataFrame(
        {
            "stage": stage + 1,
            "mean": scores[stage, candidate],
            CONFIG: everyone.study.grid[CONFIG][candidate],
            "fate": np.where(everyone.is_dropped[candidate], "dropped", "kept"),
        }
    ).with_columns((pl.col("mean").cum_sum() / pl.col("mean").cum_count()).over(CONFIG))
    lines = table.filter(pl.len().over(CONFIG) > 1)
    return (
        p9.ggplot(table, p9.aes("stage", "mean", group=CONFIG, color="fate"))
        + [p9.geom_line(data=part, alpha=0.7) for part in lines.sort("fate", "stage").partition_by("fate")]
        + p9.geom_point(data=table.unique(CONFIG, keep="last", maintain_order=True), size=1.2)
        + p9.scale_color_manual({"dropped": GREY, "kept": BLUE})
        + p9.scale_x_continuous(breaks=range(0, len(x._order) + 1, -(-len(x._order) // 10)), minor_breaks=[])
        + p9.labs(x="Resamples so far", y=f"Mean {x._metric.label}", color="")
        + _theme()
    )


@plot_of.register(WorkflowSet)
@public
def plot_set(
    workflows: WorkflowSet,
    rank_metric: MetricName = None,
    metric: MetricNames = None,
    id: str | None = None,
    select_best: bool = False,
) -> "ggplot":
    import plotnine as p9

    FLAG.check("select_best", select_best)
    if id is not None:
        return plot_results(workflows.extract_workflow_set_result(id), metric=metric)
    metrics = workflows.extract_workflow_set_result(workflows.wflow_id[0])._table.study.scoring.metrics
    labels = [metrics._members[column].label for column in _columns(metrics, metric)]
    rank_metric = rank_metric or (None if metric is None else labels[0])
    ranked = workflows.rank_results(rank_metric, select_best=select_best)
    label = pl.col(".metric")
    if ".by" in ranked:
        label = pl.coalesce(pl.format("{} ({})", ".metric", ".by"), label)
    with without_warnings():  # rank_results has given them
        ranking = ranking_of(workflows.results, rank_metric)
    measured = (
        ranked.join(ranking, ["wflow_id", CONFIG], maintain_order="left")
        .with_columns(metric=label.cast(pl.Enum(labels), strict=False), margin="std_err", x="rank")
        .drop_nulls("metric")
        .sort("metric", maintain_order=True)
    )
    table, caption = _drawable(measured.cast({"metric": pl.String}), ["wflow_id", CONFIG])
    by = "wflow_id" if len(workflows) <= _MOST_COLORS else "model"
    plot = (
        _with_margins(as_ordered_enums(table, by), {"color": by})
        + color_scale(table[by].n_unique())
        + caption
    )
    if table["rank"].n_unique() > table["wflow_id"].n_unique():
        return plot + p9.labs(x="Rank", color="")
    ranks, ids = zip(*table.select("rank", "wflow_id").unique(maintain_order=True).rows(), strict=True)
    return (
        plot
        + p9.scale_x_reverse(breaks=ranks, labels=ids, minor_breaks=[])
        + p9.coord_flip()
        + p9.facet_wrap("metric", nrow=1, scales="free_x")
        + p9.labs(x="")
        + p9.theme(legend_position="none", figure_size=(7.5, np.clip(1.2 + 0.2 * len(ids), 3, _MOST_INCHES)))
    )


@plot_of.register(StrategyComparison)
@public
def plot_strategies(comparison: StrategyComparison, metric: MetricNames = None) -> "ggplot":
    import plotnine as p9
    from mizani.breaks import breaks_extended

    metrics = comparison._first_results._table.study.scoring.metrics
    usual = comparison._plotted_metrics
    shown = dict.fromkeys(
        metrics._members[column] for column in _columns(metrics, usual if metric is None else metric)
    )
    table = pl.concat(
        comparison._changes(each).with_columns(
            metric=pl.lit(f"{textwrap.fill(readable_name(each), _LABEL_WIDTH)}\n({each._better} is better)")
        )
        for each in shown
    ).filter(pl.col("strategy") != UNTREATED)
    undecided = pl.when("is_small").then(pl.lit(NO_GAIN)).otherwise(pl.lit(UNCLEAR))
    finding = pl.col("sign").replace_strict({1: BETTER, -1: WORSE}, default=undecided)
    table = as_ordered_enums(table, "metric", "model").with_columns(
        finding=finding.cast(pl.Enum(list(_FINDINGS)))
    )
    models = {name: textwrap.fill(name, _PANEL_LABEL_WIDTH) for name in table["model"].unique()}
    strategies = table["strategy"].unique(maintain_order=True).to_list()
    labels = [textwrap.fill(name, _LABEL_WIDTH) for name in strategies]
    row_height = 0.17 * max(label.count("\n") + 1 for label in labels)
    height = 1.6 + len(models) * (0.5 + row_height * len(strategies))
    return (
        p9.ggplot(table, p9.aes(y="strategy", color="finding"))
        + p9.geom_vline(xintercept=0, linetype="dashed", color=GREY)
        + p9.geom_segment(p9.aes(x=".lower", xend=".upper", yend="strategy"), size=0.9, na_rm=True)
        + p9.geom_point(p9.aes(x=".difference"), size=2, na_rm=True)
        + p9.facet_grid("model", "metric", scales="free_x", labeller=p9.labeller(rows=models.__getitem__))  # type: ignore[arg-type]
        + p9.scale_y_discrete(limits=strategies[::-1], labels=labels[::-1])
        + p9.scale_x_continuous(breaks=breaks_extended(3))  # type: ignore[arg-type]
        + p9.scale_color_manual(_FINDINGS)
        + p9.labs(
            x=f"Change from the model alone, with its range at {100 * comparison.level:g}% confidence",
            y="",
            color="",
        )
        + _theme()
        + p9.theme(
            legend_position="bottom",
            figure_size=(7.5, min(height, _MOST_INCHES)),
        )
    )


def _with_margins(table: pl.DataFrame, color: dict[str, str]) -> "ggplot":
    import plotnine as p9

    margin = _STANDARD_ERRORS * pl.col("margin").fill_nan(None)
    fixed: dict[str, Any] = {} if color else {"color": BLUE}
    has_margins = table.select(margin.count()).item() > 0
    return (
        p9.ggplot(
            table.with_columns(low=pl.col("mean") - margin, high=pl.col("mean") + margin),
            p9.aes("x", "mean", **color),
        )
        + ([p9.geom_linerange(p9.aes(ymin="low", ymax="high"), na_rm=True, **fixed)] if has_margins else [])
        + p9.geom_point(**fixed)
        + p9.facet_wrap("metric", ncol=1, scales="free_y")
        + p9.labs(y=f"Mean, with {_STANDARD_ERRORS} standard errors" if has_margins else "Estimate")
        + _theme()
    )


def _columns(metrics: MetricSet, chosen: MetricNames) -> list[int]:
    names = metrics.metrics if chosen is None else [chosen] if isinstance(chosen, str | Metric) else chosen
    check_type("metric", names, Sequence, "a metric, its name, or a list of those")
    if not names:
        raise ArgumentError("`metric` is empty.")
    return list(dict.fromkeys(metric_column(metrics, name) for name in names))


def _is_number(grid: pl.DataFrame, id: str) -> bool:
    """A null stands for the engine's default, which has no place on an axis."""
    return grid.schema[id].is_numeric() and not values_of(grid, id).null_count()


def _log_base(results: TuneResults, id: str) -> float | None:
    grid, parameter = results._table.study.grid, results._table.study.space[id]
    return (
        parameter.log_base if parameter and _is_number(grid, id) and (values_of(grid, id) > 0).all() else None
    )


def _figure_size(table: pl.DataFrame, columns: int) -> list[Any]:
    import plotnine as p9

    width, height = 1 + 1.8 * columns, 1 + 1.3 * table["metric"].n_unique()
    return [p9.theme(figure_size=(np.clip(width, 6.4, _MOST_INCHES), np.clip(height, 4.8, _MOST_INCHES)))]


def _labels(values: pl.Series) -> pl.Series:
    """As text, in the order of the values."""
    texts = {
        str(value): f"{value:.4g}" if isinstance(value, float) else str(value)
        for value in values.sort().to_list()
    }
    return pl.Series(
        [texts[str(value)] for value in values.to_list()], dtype=pl.Enum(list(dict.fromkeys(texts.values())))
    )


def _theme() -> list[Any]:
    import plotnine as p9

    return [plain_theme(), p9.theme(panel_spacing_x=0.03, panel_spacing_y=0.03)]
