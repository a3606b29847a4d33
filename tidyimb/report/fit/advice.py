"""What the fitted model is worth, in words for both the page and the terminal."""

import math

from tidyimb.core.text import pluralize
from tidyimb.report.fit.analysis import FitAnalysis
from tidyimb.report.fit.contents import member_shares
from tidyimb.report.parts.advice import advise_on_decisions, caution_of_guessing, format_score

# An interval allows for the luck of the scored rows. Folds also learn from each other's rows, and on noise that can
# double the variance of their AUC.
_WIDENING_FOR_FOLDS = math.sqrt(2)
_FINDINGS = {
    "better": "It beats a plain logistic regression by more than chance",
    "worse": "A plain logistic regression does better, so use that (tidyimb compare can save it)",
    "unclear": "It is not shown to beat a plain logistic regression, which is easier to explain",
}


def write_advice(analysis: FitAnalysis) -> list[str]:
    """The threshold, and what the decisions come to on rows that had no part in the fit."""
    return advise_on_decisions(analysis.rows, analysis.threshold, analysis.choices.aim.description)


def write_cautions(analysis: FitAnalysis) -> list[str]:
    """Reasons not to take the advice at its word."""
    area, lower, _ = next(own for metric, own in analysis.scores if metric.name == "roc_auc")
    lines = []
    if area is not None:
        widening = _WIDENING_FOR_FOLDS if analysis.scored_folds > 1 else 1
        if area - (0 if lower is None else widening * (area - lower)) <= 0.5:
            lines.append(caution_of_guessing(area))
    if analysis.contrasts and analysis.contrasts[0].finding == "worse":
        lines.append(f"{_FINDINGS['worse']}.")
    if not analysis.has_intervals:
        lines.append(
            "The groups or times are too few to give the scores a range, so they may be mostly luck."
        )
    if (drift := analysis.drift) is not None:
        lines.append(
            drift.remark("The AUC of boosted trees, which are quick to check,", drift.later + drift.fall)
        )
    return [*lines, *filter(None, [analysis.aim_remark])]


def write_verdict(analysis: FitAnalysis) -> str:
    """Whether the blend was worth it, by average precision."""
    if not analysis.contrasts:
        return (
            "A plain logistic regression could not score the same rows, so there is nothing to compare with."
        )
    first = analysis.contrasts[0]
    if first.other is None or first.difference.value is None:
        return f"{_FINDINGS['unclear']}."
    own, other = format_score(first.other + first.difference.value), format_score(first.other)
    return f"{_FINDINGS[first.finding]}. The blend's average precision is {own}, against {other}."


def describe_scoring(analysis: FitAnalysis) -> str:
    held, fits = analysis.rows.frame.height, analysis.scored_folds
    threshold = " and setting the threshold" if analysis.classes.has_event else ""
    work = f"choosing the members{',' if threshold else ' and'} blending them{threshold}"
    times = "once" if fits == 1 else f"{fits} times"
    others = "other" if analysis.choices.time is None else "earlier"
    averages = " No event is named, so they are averages over the classes. Pass --event to score one against the rest."
    return (
        f"The whole job of {work} was done {times} on {others} rows, and scored on {held:,} rows that took no part "
        f"in it. The saved model then learns from all {analysis.data.height:,} rows. The ranges are 95% intervals for "
        f"the luck of the scored rows.{averages * (not analysis.classes.has_event)}"
    )


def describe_blend(analysis: FitAnalysis) -> str:
    tried, kept = pluralize(analysis.fit.tidy().height, "model"), len(member_shares(analysis.fit))
    if not kept:
        return f"It tried {tried}, but none beat the classes' overall shares, so every row gets those."
    return f"It tried {tried}, and the blend keeps {kept}. Each has a say in proportion to its weight."
