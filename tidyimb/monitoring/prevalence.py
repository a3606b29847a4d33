"""The event's share among new rows, from their mean probabilities."""

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError, collected_warnings
from tidyimb.data.outcome import Classes
from tidyimb.data.summaries.scores import ClassScores
from tidyimb.quantify.rates import Rates, discount_for_spread

_LEVEL = 0.95


def estimate_prevalence(
    classes: Classes, known: ClassScores | None, probabilities: Floats
) -> dict[str, object]:
    """Its row of the table, by the adjusted count of a "pacc" quantifier."""
    if known is None:
        return {"change": "no estimate: it needs held-out scores for enough rows of each class"}
    rates, event = (
        Rates(classes, discount_for_spread(known.counts), known.means, known.covariances),
        classes.event_index,
    )
    try:
        rates.check_separation("")
    except DataError:
        return {"change": "no estimate: the model hardly tells the classes apart"}
    with collected_warnings() as doubts:
        found = rates.solve(probabilities.mean(axis=0), len(probabilities), _LEVEL)
    if doubts:
        return {"change": "no estimate: no mix of the classes gives these scores"}
    return {
        "change": f"estimated share of {classes.event!r}",
        "new": found.prevalence[event],
        "conf.low": found.lower[event],
        "conf.high": found.upper[event],
    }
