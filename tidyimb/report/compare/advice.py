"""Which model and strategy to use, and why that may be wrong."""

import polars as pl

from tidyimb.report.compare.analysis import CompareAnalysis
from tidyimb.report.compare.terms import MODELS, STRATEGIES
from tidyimb.report.parts.advice import advise_on_decisions, caution_of_guessing
from tidyimb.tuning.compare.strategies import UNTREATED

_STANDARD_ERRORS = 2


def write_advice(analysis: CompareAnalysis) -> list[str]:
    """The model, its threshold, and what its decisions come to on rows that it did not learn from."""
    model, strategy = analysis.comparison.winner
    remedy = "alone, with no remedy for imbalance"
    if strategy != UNTREATED:
        remedy = f"with {strategy}, which {STRATEGIES[strategy]}"
    decisions = advise_on_decisions(
        analysis.winner_rows, analysis.threshold, analysis.choices.aim.description
    )
    return [f"Use {MODELS.get(model, model)} {remedy}.", *decisions]


def write_cautions(analysis: CompareAnalysis) -> list[str]:
    """Reasons not to take the advice at its word. Some model wins even on noise."""
    model, strategy = analysis.comparison.winner
    area = analysis.comparison.collect_metrics().filter(
        pl.col(".metric") == "roc_auc",
        pl.col("mean") - _STANDARD_ERRORS * pl.col("std_err") <= 0.5,
        model=model,
        strategy=strategy,
    )
    guessing = map(caution_of_guessing, area["mean"])
    return [*guessing, *filter(None, [analysis.aim_remark, analysis.drift_remark])]
