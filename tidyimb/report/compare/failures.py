"""Why a comparison has no winner."""

from collections.abc import Sequence

from tidyimb.core.errors import DataError
from tidyimb.core.text import pluralize
from tidyimb.report.aims import Aim, closest_precision
from tidyimb.tuning.compare.comparison import StrategyComparison

_MOST_LISTED = 10


def require_winner(comparison: StrategyComparison, aim: Aim) -> None:
    """A fold in which every row fails is held against none, but to skip one that misses the aim would flatter."""
    notes = comparison.collect_notes()
    errors = notes.filter(type="error")
    failures = (notes if errors.is_empty() else errors).select("wflow_id", "note").rows()
    unmet = {name for name, message in failures if closest_precision(message) is not None}
    try:
        winner = comparison.winner
    except DataError:
        winner = None
    if winner is None or winner in map(comparison.cells.get, unmet):
        failed = set(errors["wflow_id"])
        raise no_winner(failures, aim, [name for name in comparison.cells if name not in failed])


def no_winner(failures: Sequence[tuple[str, str]], aim: Aim, worked: Sequence[str] = ()) -> DataError:
    """`failures` has the workflow and the message of each fit that went wrong."""
    closest: dict[str, float] = {}
    others: dict[str, list[str]] = {}
    for name, message in failures:
        if (reached := closest_precision(message)) is not None:
            closest[name] = min(reached, closest.get(name, 1))
        else:
            others.setdefault(message, []).append(name)
    lines = ["No untreated model could be scored in every fold, so there is no winner."]
    if closest:
        lines = [
            f"No threshold gives an untreated model a precision of {100 * aim.value:g}% in every fold. "
            "Ask for less with `aim`, or for a number of alerts. In its worst fold, each reached at most:"
        ]
        lines += [f"  {name}: {100 * value:.3g}%" for name, value in closest.items()]
        lines += [f"  {name}: met the aim, but has no untreated model to be set against" for name in worked]
    for message, names in list(others.items())[:_MOST_LISTED]:
        more = f" and {pluralize(len(names) - 1, 'more fit')}" * (len(names) > 1)
        lines.append(f"  {names[0]}{more}: {message}")
    if len(others) > _MOST_LISTED:
        lines.append(f"  There were {len(others) - _MOST_LISTED:,} other messages.")
    return DataError("\n".join(lines))
