"""Putting a comparison of strategies into words."""

from typing import TYPE_CHECKING

import polars as pl

from tidyimb.core.text import pluralize
from tidyimb.metrics.metric import Metric
from tidyimb.tuning.compare.strategies import UNTREATED

if TYPE_CHECKING:
    from tidyimb.tuning.compare.comparison import StrategyComparison

BASELINE, BETTER, WORSE, MIXED, UNCLEAR, INCOMPLETE = (
    "untreated",
    "better",
    "worse",
    "mixed",
    "unclear",
    "incomplete",
)
_MOST_NAMED = 4
_CALIBRATION = ("brier_class", "mn_log_loss")


def write_verdict(comparison: "StrategyComparison") -> str:
    table, first = comparison.table, comparison._first_results
    tailor = first.extract_workflow().postprocessor
    baseline = (
        "moving the threshold"
        if tailor and tailor._needs_rows(follows_shares=True)
        else "the untreated model"
    )
    compared = table.filter(pl.col("finding").is_in([BETTER, WORSE, MIXED, UNCLEAR]))
    if compared.is_empty():
        lines = ["No strategy could be compared with its untreated model."]
    elif len(first._table.held_out) < 2:
        lines = [f"One resample cannot show whether a strategy beats {baseline}. Use vfold_cv()."]
    elif comparison.helps:
        better = table.filter(finding=BETTER)
        lines = [f"A strategy beats {baseline}: {_names(better)}.", _largest_gain(comparison, better)]
    else:
        lines = [f"No strategy is shown to beat {baseline}.", _room_left(comparison, compared)]

    if not (worse := table.filter(finding=WORSE)).is_empty():
        lines.append(f"Clearly worse than untreated: {_names(worse)}.")
    if not (mixed := table.filter(finding=MIXED)).is_empty():
        lines.append(f"Better by one metric and worse by the other: {_names(mixed)}.")
    for metric in [each for each in first._table.study.scoring.metrics.metrics if each.name in _CALIBRATION][
        :1
    ]:
        if (
            harmed := comparison._changes(metric)
            .join(compared, ["model", "strategy"], "semi")
            .filter(sign=-1)
            .height
        ):
            lines.append(
                f"The probabilities get worse, by {metric}, in {harmed} of {pluralize(compared.height, 'comparison')}."
            )
    if not (incomplete := table.filter(finding=INCOMPLETE)).is_empty():
        lack = "for some rows that others score" if comparison._skipped.any() else "in some resample"
        lines.append(f"Not compared, for lack of a result {lack}: {_names(incomplete)}. See collect_notes().")
    if not table.filter(finding=BASELINE).is_empty():
        lines.append(f"The winner is {_name(*comparison.winner)}{_winner_remark(comparison)}.")
    lines.append(
        f"{comparison.classes.describe_event()} Intervals hold at {100 * comparison.level:g}% for "
        f"{pluralize(comparison._comparisons, 'comparison')} together, on {first._table.resamples.title}."
    )
    return "\n".join(filter(None, lines))


def _largest_gain(comparison: "StrategyComparison", better: pl.DataFrame) -> str:
    model, strategy = better.select("model", "strategy").row(0)
    changes = (
        (metric, comparison._changes(metric).filter(model=model, strategy=strategy).row(0, named=True))
        for metric in comparison.judged
    )
    gains = [
        f"{metric} by {row['.difference']:+.3g} ({row['.lower']:+.3g} to {row['.upper']:+.3g})"
        for metric, row in changes
        if row["sign"] > 0
    ]
    return f"For {model}, {strategy} changes {' and '.join(gains)}."


def _room_left(comparison: "StrategyComparison", compared: pl.DataFrame) -> str:
    """Finding no gain says little if the intervals are wide, so say how wide they are."""

    def most(metric: Metric) -> str | None:
        rows = comparison._changes(metric).join(compared, ["model", "strategy"], "semi")
        gains = (
            (rows[".upper"] if metric.direction == "maximize" else -rows[".lower"]).drop_nulls().to_numpy()
        )
        return f"{gains.max():.2g} in {metric}" if len(gains) and gains.max() > 0 else None

    limits = [limit for metric in comparison.judged if (limit := most(metric))]
    return f"The data leave room for a gain of at most {' or '.join(limits)}." if limits else ""


def _winner_remark(comparison: "StrategyComparison") -> str:
    leader = comparison.table.select("model", "strategy").row(0)
    return (
        ""
        if leader == comparison.winner
        else f"; {_name(*leader)} ranks first, but is not shown to be better than untreated"
    )


def _name(model: str, strategy: str) -> str:
    return f"{model}, untreated" if strategy == UNTREATED else f"{model} with {strategy}"


def _names(rows: pl.DataFrame) -> str:
    names = [_name(*row) for row in rows.select("model", "strategy").rows()]
    rest = f"; and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return "; ".join(names[:_MOST_NAMED]) + rest
