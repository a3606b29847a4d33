"""Putting a comparison of strategies into words."""

from typing import TYPE_CHECKING

import polars as pl

from tidyimb.core.text import pluralize
from tidyimb.tuning.compare.metric_names import readable_name
from tidyimb.tuning.compare.strategies import UNTREATED

if TYPE_CHECKING:
    from tidyimb.tuning.compare.comparison import StrategyComparison

BASELINE = "untreated"
BETTER = "better"
WORSE = "worse"
MIXED = "mixed"
NO_GAIN = "no gain worth having"
UNCLEAR = "unclear"
INCOMPLETE = "incomplete"

_MOST_NAMED = 4
_CALIBRATION = ("brier_class", "mn_log_loss")


def write_verdict(comparison: "StrategyComparison", see_notes: str = "See collect_notes().") -> str:
    """A sentence or two on each line. `see_notes` tells the reader where to find out why fits failed."""
    table, first = comparison.table, comparison._first_results
    compared = table.filter(~pl.col("finding").is_in([BASELINE, INCOMPLETE]))
    lines = [_headline(comparison, compared)]
    if not (better := table.filter(finding=BETTER)).is_empty():
        lines.append(_clear_changes(comparison, better, 1))
    if not (worse := table.filter(finding=WORSE)).is_empty():
        lines.append(f"Clearly worse: {_names(worse)}. {_clear_changes(comparison, worse.tail(1), -1)}")
    if not (mixed := table.filter(finding=MIXED)).is_empty():
        lines.append(f"Better by one score and worse by the other: {_names(mixed)}.")
    if not (small := table.filter(finding=NO_GAIN)).is_empty():
        ranking = readable_name(comparison.judged[0])
        lines.append(
            f"No gain worth having: {_names(small)}. "
            f"The data rule out improving {ranking} by {100 * comparison.smallest_gain:g}% of its value."
        )
    if not (unclear := table.filter(finding=UNCLEAR)).is_empty():
        lines.append(f"Too few data to tell: {_names(unclear)}.{_room_left(comparison, unclear)}")
    lines.append(_harm_to_probabilities(comparison, compared))
    if not (incomplete := table.filter(finding=INCOMPLETE)).is_empty():
        lack = "for some rows that others score" if comparison._skipped.any() else "in some resample"
        lines.append(f"Not compared, for lack of a result {lack}: {_names(incomplete)}. {see_notes}")
    if not table.filter(finding=BASELINE).is_empty():
        lines.append(f"The winner is {_name(*comparison.winner)}{_winner_remark(comparison)}.")
    lines.append(
        f"{comparison.classes.describe_event()} The findings allow for chance, with {100 * comparison.level:g}% "
        f"confidence in all of them together. They come from {first._table.resamples.title}{_repeats(comparison)}."
    )
    return "\n".join(filter(None, lines))


def _repeats(comparison: "StrategyComparison") -> str:
    if not (count := comparison._repeated_count):
        return ""
    return f", repeated {comparison._looks[-1]} times for {pluralize(count, 'close comparison')}"


def _headline(comparison: "StrategyComparison", compared: pl.DataFrame) -> str:
    first = comparison._first_results
    tailor = first.extract_workflow().postprocessor
    has_threshold = tailor and tailor._needs_rows(follows_shares=True)
    baseline = "moving the threshold" if has_threshold else "the untreated model"
    if compared.is_empty():
        return "No strategy could be compared with its untreated model."
    if len(first._table.held_out) < 2:
        return f"One resample cannot show whether a strategy beats {baseline}. Use vfold_cv()."
    if compared[".lower"].is_null().all() and comparison._ranked_events == 0:
        return (
            f"No resample holds out more than one class, so none can show whether a strategy beats {baseline}. "
            "Use fewer and larger folds."
        )
    if comparison.helps:
        return f"A strategy beats {baseline}: {_names(compared.filter(finding=BETTER))}."
    return f"No strategy is shown to beat {baseline}."


def _clear_changes(comparison: "StrategyComparison", rows: pl.DataFrame, sign: int) -> str:
    """The gains of the first row, or with a `sign` of -1 its losses."""
    model, strategy = rows.select("model", "strategy").row(0)
    changes = (
        (metric, comparison._changes(metric).filter(model=model, strategy=strategy).row(0, named=True))
        for metric in comparison.judged
    )
    clear = [
        f"{readable_name(metric)} from {row['untreated']:.3g} to {row['untreated'] + row['.difference']:.3g} "
        f"(a change of between {row['.lower']:+.2g} and {row['.upper']:+.2g})"
        for metric, row in changes
        if row["sign"] == sign
    ]
    return f"For {model}, {strategy} takes {' and '.join(clear)}."


def _room_left(comparison: "StrategyComparison", unclear: pl.DataFrame) -> str:
    """Finding no gain says little if the intervals are wide, so say how wide they are."""
    if comparison._has_few_events:
        return " So few rows of the rarest class cannot rule out a gain." * bool(comparison._ranked_events)
    metric = comparison.judged[0]
    rows = comparison._changes(metric).join(unclear, ["model", "strategy"], "semi")
    if (most := rows["most_gain"].drop_nulls().to_numpy().max(initial=0)) <= 0:
        return ""
    return f" The data leave room for a gain of at most {most:.2g} in {readable_name(metric)}."


def _harm_to_probabilities(comparison: "StrategyComparison", compared: pl.DataFrame) -> str:
    metric = next((each for each in comparison._shown_metrics if each.name in _CALIBRATION), None)
    if metric is None:
        return ""
    harmed = comparison._changes(metric).join(compared, ["model", "strategy"], "semi").filter(sign=-1).height
    return (
        f"The predicted probabilities get less accurate, by the {readable_name(metric)}, "
        f"in {harmed} of {pluralize(compared.height, 'comparison')}."
    ) * bool(harmed)


def _winner_remark(comparison: "StrategyComparison") -> str:
    leader = comparison.table.select("model", "strategy").row(0)
    if leader == comparison.winner:
        return ""
    return f"; {_name(*leader)} ranks first, but is not shown to beat {leader[0]} alone"


def _name(model: str, strategy: str) -> str:
    return f"{model} alone" if strategy == UNTREATED else f"{model} with {strategy}"


def _names(rows: pl.DataFrame) -> str:
    """As in "glm with smote or weights; tree with smote"."""
    models = rows.group_by("model", maintain_order=True).agg("strategy").rows()
    names = []
    for model, strategies in models[:_MOST_NAMED]:
        names += [_name(model, UNTREATED)] * (UNTREATED in strategies)
        if treated := [each for each in strategies if each != UNTREATED]:
            names.append(_name(model, " or ".join(filter(None, [", ".join(treated[:-1]), treated[-1]]))))
    rest = sum(len(strategies) for _, strategies in models[_MOST_NAMED:])
    return "; ".join(names) + f"; and {rest} more" * bool(rest)
