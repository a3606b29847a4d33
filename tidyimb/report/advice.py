"""What to do, in words: the opening of both the page and the terminal's summary."""

import numpy as np
import polars as pl

from tidyimb.metrics.metric import Metric
from tidyimb.postprocess.threshold import Search
from tidyimb.report.analysis import Analysis, format_threshold
from tidyimb.report.glossary import MODELS, STRATEGIES
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.strategies import UNTREATED

_ROWS = 1000
_STANDARD_ERRORS = 2


def write_advice(analysis: Analysis) -> list[str]:
    """The model, its threshold, and what its decisions come to on rows that it did not learn from."""
    model, strategy = analysis.comparison.winner
    remedy = "alone, with no remedy for imbalance"
    if strategy != UNTREATED:
        remedy = f"with {strategy}, which {STRATEGIES[strategy]}"
    counts, event = analysis.confusion.counts, analysis.classes.event
    counts = counts * _ROWS / counts.sum()
    lines = [f"Use {MODELS.get(model, model)} {remedy}."]
    if analysis.threshold is None:
        return [
            *lines,
            "Give each row its likeliest class: without a named event there is no threshold.",
            f"In {_ROWS:,} rows, expect it to get {format_count(counts.trace())} right. "
            f"Always naming the commonest class would get {format_count(counts.sum(axis=0).max())}.",
        ]
    caught, events, flagged = counts[0, 0], counts[:, 0].sum(), counts[0].sum()
    alarms = format_count(flagged - caught)
    return [
        *lines,
        f"Flag a row as {analysis.classes.name!r} = {event!r} when its probability is "
        f"{format_threshold(analysis.threshold)} or more. That threshold is chosen for {analysis.aim_description}.",
        f"In {_ROWS:,} rows, expect the model to catch {format_count(caught)} of the {format_count(events)} "
        f"that are {event!r}, and to raise {alarms} false alarm{'s' * (alarms != '1')}.",
    ]


def write_cautions(analysis: Analysis) -> list[str]:
    """Reasons not to take the advice at its word. Some model wins even on noise."""
    model, strategy = analysis.comparison.winner
    area = analysis.comparison.collect_metrics().filter(
        pl.col(".metric") == "roc_auc",
        pl.col("mean") - _STANDARD_ERRORS * pl.col("std_err") <= 0.5,
        model=model,
        strategy=strategy,
    )
    guessing = [
        f"This model is not shown to do better than guessing: its AUC is {mean:.3f}, and guessing gives 0.5."
        for mean in area["mean"]
    ]
    return [*guessing, *filter(None, [analysis.aim_remark, analysis.drift_remark])]


def format_count(count: float) -> str:
    """A rare event can come less than once in 1,000 rows, which must not read as never."""
    if count >= 10:
        return f"{count:,.0f}"
    return np.format_float_positional(count, precision=2, fractional=False, trim="-")


def threshold_metrics(comparison: StrategyComparison) -> list[Metric]:
    """The metric that the threshold serves, and then those that it keeps within limits."""
    tailor = comparison._first_results.extract_workflow().postprocessor
    searches = (each for each in (tailor.adjustments if tailor else ()) if isinstance(each, Search))
    return [metric for each in searches for metric in (each.goal, *each.at_least, *each.at_most)]
