"""What to do, in words: the opening of both a page and the terminal's summary."""

import numpy as np

from tidyimb.report.parts.held_out import HeldOutRows

_ROWS = 1000


def advise_on_decisions(rows: HeldOutRows, threshold: float | None, aim: str | None = None) -> list[str]:
    """The threshold, and what the decisions in `rows` come to. `aim` is a phrase such as "the highest F1"."""
    counts, event = rows.confusion.counts, rows.classes.event
    counts = counts * _ROWS / counts.sum()
    if threshold is None:
        return [
            "Give each row its likeliest class: without a named event there is no threshold.",
            f"In {_ROWS:,} rows, expect it to get {format_count(counts.trace())} right. "
            f"Always naming the commonest class would get {format_count(counts.sum(axis=0).max())}.",
        ]
    caught, events, flagged = counts[0, 0], counts[:, 0].sum(), counts[0].sum()
    chosen = "" if aim is None else f" That threshold is chosen for {aim}."
    alarms = format_count(flagged - caught)
    return [
        f"Flag a row as {rows.classes.name!r} = {event!r} when its probability is "
        f"{format_threshold(threshold)} or more.{chosen}",
        f"In {_ROWS:,} rows, expect the model to catch {format_count(caught)} of the {format_count(events)} "
        f"that are {event!r}, and to raise {alarms} false alarm{'s' * (alarms != '1')}.",
    ]


def caution_of_guessing(area: float) -> str:
    return (
        f"This model is not shown to do better than guessing: its AUC is {area:.3f}, and guessing gives 0.5."
    )


def format_threshold(threshold: float | None) -> str:
    """One spelling for the page and the terminal. A rare event's threshold needs more than three decimals."""
    return "" if threshold is None else f"{threshold:#.3g}"


def format_count(count: float) -> str:
    """A rare event can come less than once in 1,000 rows, which must not read as never."""
    if count >= 10:
        return f"{count:,.0f}"
    return np.format_float_positional(count, precision=2, fractional=False, trim="-")


def format_score(value: float | None, sign: str = "") -> str:
    """Three decimals, but none for a large amount, and two digits of one that they would show as 0."""
    if value is None:
        return ""
    if abs(value) <= 1e-12:  # only rounding error, whose sign means nothing
        return "0.000"
    if abs(value) >= 1000:
        return f"{value:{sign},.0f}"
    return f"{value:{sign}.2g}" if abs(value) < 0.0005 else f"{value:{sign}.3f}"


def format_amount(value: float | None) -> str:
    """Three digits, or all those of a large number."""
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def format_share(share: float) -> str:
    """Only none reads as 0%, and only all as 100%."""
    rest = min(share, 1 - share)
    decimals = 0 if rest <= 0 else int(np.clip(-np.floor(np.log10(rest) + 1e-9) - 1, 0, 4))
    return f"{share:.{decimals}%}"
