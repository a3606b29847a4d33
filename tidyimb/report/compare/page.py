"""The page of `tidyimb compare`."""

from collections.abc import Callable, Iterator

import polars as pl

from tidyimb.core.errors import without_warnings
from tidyimb.report.compare import terms
from tidyimb.report.compare.advice import write_advice, write_cautions
from tidyimb.report.compare.analysis import CompareAnalysis
from tidyimb.report.parts.figures import Figure, calibration_figure, curve_figures, figure, threshold_figures
from tidyimb.report.parts.render import count_notes, render_page
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.metric_names import readable_name
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import INCOMPLETE, write_verdict


def write_page(analysis: CompareAnalysis, reword: Callable[[str], str] = str) -> str:
    """`reword` is given each note from the fits."""
    comparison = analysis.comparison
    with without_warnings():  # the run has given them
        figures = _draw_figures(analysis)
    return render_page(
        "compare.html",
        analysis=analysis,
        comparison=comparison,
        rows=analysis.winner_rows,
        advice=write_advice(analysis),
        cautions=write_cautions(analysis),
        verdict=write_verdict(comparison, "The notes below say why.").splitlines(),
        metrics=comparison._shown_metrics,
        terms=terms,
        folds=len(comparison.results_of()._table.resamples),
        figures=figures,
        notes=count_notes(comparison.collect_notes(), "wflow_id", reword),
    )


def _draw_figures(analysis: CompareAnalysis) -> dict[str, list[Figure]]:
    """By section. The curves pool the winning model's held-out predictions."""
    comparison, (model, _) = analysis.comparison, analysis.comparison.winner
    rows = comparison.table.filter(pl.col("model") == model, pl.col("finding") != INCOMPLETE)
    strategies = [UNTREATED, *(name for name in rows["strategy"] if name != UNTREATED)]
    names = {UNTREATED: "the model alone"} | {name: f"the model with {name}" for name in strategies[1:2]}
    sections = {
        "differences": _differences(comparison),
        "curves": curve_figures((name, analysis.held_out(model, name)) for name in strategies),
        "calibration": (calibration_figure(analysis.held_out(model, name), names[name]) for name in names),
        "threshold": threshold_figures(analysis.winner_rows, analysis.threshold, analysis.threshold_metrics),
    }
    return {name: list(figures) for name, figures in sections.items()}


def _differences(comparison: StrategyComparison) -> Iterator[Figure]:
    import plotnine as p9

    models, strategies = (comparison.table[name].n_unique() for name in ("model", "strategy"))
    for metric in comparison._plotted_metrics:
        plot = comparison.autoplot(metric.label) + p9.labs(x="Change from the model alone")
        description = f"Change in {readable_name(metric)}"
        yield figure(description, plot, 1.6 + models * max(0.2 * strategies, 0.8), legend_columns=2)
