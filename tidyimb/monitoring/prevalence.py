"""The event's share among new rows, from their mean probabilities."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError, collected_warnings
from tidyimb.data.outcome import Classes
from tidyimb.data.summaries.scores import ClassScores
from tidyimb.quantify.rates import Rates, discount_for_spread

_LEVEL = 0.95
_STANDARD_ERRORS = 3


def estimate_prevalence(
    classes: Classes, known: ClassScores | None, probabilities: Floats
) -> dict[str, object]:
    """Its row of the table, by the adjusted count of a "pacc" quantifier."""
    if known is None:
        return {"change": "no estimate: it needs held-out scores for enough rows of each class"}
    rates = Rates(classes, discount_for_spread(known.counts), known.means, known.covariances)
    event = classes.event_index
    try:
        rates.check_separation("")
    except DataError:
        return {"change": "no estimate: the model hardly tells the classes apart"}
    with collected_warnings() as warned:
        found = rates.solve(probabilities.mean(axis=0), len(probabilities), _LEVEL)
    if warned:
        return {"change": "no estimate: no mix of the classes gives these scores"}
    return {
        "change": f"share of {classes.event!r}, if only the mix of classes has changed",
        "new": found.prevalence[event],
        "conf.low": found.lower[event],
        "conf.high": found.upper[event],
    }


def unless_refuted(
    estimate: Mapping[str, Any], changes: Sequence[Mapping[str, Any]], sizes: tuple[int, int]
) -> Mapping[str, Any]:
    """For two classes. If only their mix has changed, no share of rows can move further than the event's share has.

    `changes` are the predictors' rows of the table, and `sizes` count the reference rows and the new ones.
    """
    if estimate.get("new") is None or (before := estimate["reference"]) is None:
        return estimate
    noise = _STANDARD_ERRORS * 0.5 * math.sqrt(sum(1 / size for size in sizes))
    most = max(abs(estimate[limit] - before) for limit in ("conf.low", "conf.high")) + noise
    for each in changes:
        if each.get("drifted") and abs(each["new"] - each["reference"]) > most:
            reason = f"no estimate: {each['variable']!r} has changed more than a new mix of the classes can explain"
            return {"variable": estimate["variable"], "reference": before, "change": reason}
    return estimate
