"""The scores on a card, and what they come to in words."""

from collections.abc import Iterator, Sequence

import polars as pl

from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import values_of
from tidyimb.data.predictions import EQUIVOCAL, probability_column
from tidyimb.metrics.definitions.calibration_metrics import cal_slope, oe_ratio
from tidyimb.metrics.definitions.class_metrics import accuracy, decision_cost
from tidyimb.metrics.definitions.decision_metrics import (
    min_class_coverage,
    money_saved,
    reportable_rate,
    set_coverage,
    set_size,
)
from tidyimb.metrics.definitions.numeric_metrics import mae, rmse, rsq
from tidyimb.metrics.definitions.probability_metrics import average_precision, brier_class, roc_auc
from tidyimb.metrics.definitions.rates import detection_prevalence, precision, recall, spec
from tidyimb.metrics.metric import Metric
from tidyimb.models.predictor import Predictor
from tidyimb.postprocess.conformal import FittedSets
from tidyimb.postprocess.costs import FittedLeastCost
from tidyimb.postprocess.equivocal import FittedZone
from tidyimb.postprocess.tailor import FittedTailor
from tidyimb.report.card.rows import CardRows
from tidyimb.report.parts.advice import caution_of_guessing, format_amount, format_threshold
from tidyimb.report.parts.held_out import HeldOutRows, ScoredRows
from tidyimb.report.parts.scores import Score, score_rows, threshold_metrics
from tidyimb.workflows.fitted import WorkflowFit

_FEW_EVENTS = 30
_FEWEST_SLOPES, _ROWS_FOR_SLOPES = 200, 2_000_000  # each resample of a slope fits a regression
_MISCALIBRATED = 1.25  # a ratio that matters, if it is also beyond chance


def choose_metrics(fit: Predictor, rows: CardRows, added: Sequence[Metric]) -> list[Metric]:
    """The usual ones, those that the fit's tailor serves, and the user's, which replace any of the same name."""
    if rows.held_out is None:
        usual = [rmse, mae, rsq]
    elif rows.has_event:
        usual = [average_precision, roc_auc, brier_class, recall, precision, spec, detection_prevalence]
    else:
        usual = [average_precision, roc_auc, brier_class, accuracy, recall, precision]
    searched = threshold_metrics(fit.workflow.postprocessor) if isinstance(fit, WorkflowFit) else []
    searched = [each for each in searched if all(name in rows.scored.frame for name in each._columns)]
    return list({each.label: each for each in (*usual, *searched, *_tailor_metrics(fit), *added)}.values())


def score_calibration(rows: HeldOutRows | None, times: int, seed: int) -> list[Score]:
    """Of one class against the rest, since in an average one class's excess cancels another's lack."""
    if rows is None:
        return []
    own = rows.event_against_rest.rename({"p": probability_column("True")})
    related = {role: name for role, name in (("group", rows.group), ("time", rows.time)) if name is not None}
    own = own.with_columns(values_of(rows.frame, name).alias(role) for role, name in related.items())
    scored = ScoredRows(own, "is_event", **{role: role for role in related})
    fewer = min(times, max(_FEWEST_SLOPES, _ROWS_FOR_SLOPES // own.height))
    return [*score_rows(scored, [oe_ratio], seed, times), *score_rows(scored, [cal_slope], seed, fewer)]


def expected_counts(rows: CardRows) -> dict[str, float]:
    frame = rows.scored.frame
    return {level: float(values_of(frame, probability_column(level)).sum()) for level in rows.class_counts}


def write_summary(fit: Predictor, rows: CardRows, scores: Sequence[Score]) -> list[str]:
    """The counts are those of the test rows. Under a budget they would not scale to other numbers of rows."""
    total, frame = pluralize(rows.raw.height, "test row"), rows.scored.frame
    if rows.held_out is None:
        error = next(own.value for metric, own in scores if metric.name == "mae")
        truth = values_of(frame, fit.outcome.name).cast(pl.Float64).to_numpy()
        return [
            f"The model predicts the amount {fit.outcome.name!r}.",
            f"On {total}, it is off by {format_amount(error)} on average. Always predicting their mean would be off "
            f"by {format_amount(abs(truth - truth.mean()).mean())}.",
        ]
    counts, classes = rows.held_out.confusion.counts, rows.held_out.classes
    if rows.has_event:
        caught, events, flagged = counts[0, 0], counts[:, 0].sum(), counts[0].sum()
        result = (
            f"On {total}, it catches {caught:,.0f} of the {events:,.0f} that are {classes.event!r}, and raises "
            f"{pluralize(flagged - caught, 'false alarm')}."
        )
    else:
        result = (
            f"On {total}, it gets {counts.trace():,.0f} right. Always naming the commonest class would get "
            f"{counts.sum(axis=0).max():,.0f}."
        )
    if EQUIVOCAL in frame:
        result += f" Of all those rows, it marks {frame[EQUIVOCAL].sum():,} as too close to call."
    return [_describe_rule(fit, rows.held_out), result]


def write_cautions(rows: CardRows, scores: Sequence[Score], calibration: Sequence[Score]) -> Iterator[str]:
    """Reasons not to take the model, or the card, at its word."""
    if rows.held_out is not None:
        event = rows.held_out.classes.event
        found = {metric.name: own for metric, own in (*scores, *calibration)}
        area, lower, _ = found["roc_auc"]
        if absent := [level for level, count in rows.class_counts.items() if not count]:
            yield f"The test rows have no {format_list(absent)}, so the card cannot say how those are scored."
        if area is not None and (area if lower is None or absent else lower) <= 0.5:
            yield caution_of_guessing(area)
        if rows.has_event and not rows.held_out.confusion.counts[0].sum():
            yield "The model flags no test row at all. It needs a lower threshold, which a tailor can set."
        ratio, lower, upper = found["oe_ratio"]
        is_chance = lower is not None and upper is not None and lower <= 1 <= upper
        if ratio is not None and not is_chance and not 1 / _MISCALIBRATED <= ratio <= _MISCALIBRATED:
            yield (
                f"The probabilities of {event!r} are too {'high' if ratio < 1 else 'low'}: they add up to "
                f"{expected_counts(rows)[event]:,.0f} rows, but there are {rows.class_counts[event]:,}. "
                "Do not read them as risks."
            )
        if (events := rows.class_counts[event]) < _FEW_EVENTS:
            yield f"The test rows have only {events} of {event!r}, so the scores are rough. Read their ranges."
    if all(own.lower is None for _, own in scores):
        yield "The groups or times are too few to give the scores a range, so they may be mostly luck."
    if rows.lacking:
        yield (
            f"The training rows were related by {format_list(rows.lacking)}, which the test rows lack. "
            "So the ranges may be too narrow."
        )
    if rows.left_out:
        yield (
            f"This card leaves out {pluralize(rows.left_out, 'test row')}, of {rows.left_out + rows.raw.height:,}, "
            "for lack of an outcome or a prediction."
        )


def tailor_of(fit: Predictor) -> FittedTailor | None:
    return getattr(fit, "tailor", None)


def _tailor_metrics(fit: Predictor) -> Iterator[Metric]:
    for each in tailor.adjustments if (tailor := tailor_of(fit)) else ():
        if isinstance(each, FittedLeastCost):
            yield from (
                metric._with_options({"costs": each.costs}) for metric in (decision_cost, money_saved)
            )
        elif isinstance(each, FittedZone):
            yield reportable_rate
        elif isinstance(each, FittedSets):
            yield from (set_coverage, min_class_coverage, set_size)


def _describe_rule(fit: Predictor, rows: HeldOutRows) -> str:
    name, tailor = rows.classes.name, tailor_of(fit)
    adjustments = {each.name for each in tailor.adjustments} if tailor else set()
    flag = f"The model flags a row as {name!r} = {rows.classes.event!r}"
    if "costs" in adjustments:
        rule = f"The model gives a row the class of {name!r} that is expected to cost least"
        rule = f"{flag} when that is expected to cost least" if rows.classes.has_event else rule
    elif fit.threshold is not None:
        rule = f"{flag} when its probability is {format_threshold(fit.threshold)} or more"
    elif "class_thresholds" in adjustments:
        rule = f"The model gives a row the class of {name!r} that most exceeds its own threshold"
    elif "budget" in adjustments:
        rule = f"{flag} when its probability is among the highest"
    else:
        rule = f"The model gives a row its likeliest class of {name!r}"
    return rule + ", as far as its budget goes" * ("budget" in adjustments) + "."
