"""What a model predicts, and which class is the event."""

from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, suggestion
from tidyimb.data.frames import kind_of
from tidyimb.data.levels import (
    codes_of,
    distinct_values,
    has_at_most,
    in_level_order,
    label_of,
    levels_of,
)

Mode = Literal["classification", "regression"]
EventLevel = Literal["first", "second"]
WorkflowEventLevel = Literal[EventLevel, "sorted"]
Label = str | int | float | bool

MAX_CLASSES = 1_000
_CLEAR_MAJORITY = 0.6
_MAX_CLASS_LIKE_NUMBERS = 10
_BINARY_LABELS = (["0", "1"], ["False", "True"], ["false", "true"], ["FALSE", "TRUE"])


@saved_as("outcome.event_choice")
@attrs.frozen
class EventChoice:
    """What the user said about the event, if anything."""

    event: Label | None = None
    event_level: WorkflowEventLevel | None = attrs.field(
        default=None, validator=OneOf("first", "second", "sorted", None)
    )

    def __attrs_post_init__(self) -> None:
        if self.event is not None and self.event_level is not None:
            raise ArgumentError("Pass `event` or `event_level`, not both.")

    def __bool__(self) -> bool:
        """The level "sorted" chooses no class. It only has text read as R's factor, so a run can still choose one."""
        return self.event is not None or self.event_level in ("first", "second")

    def among(self, levels: Sequence[str]) -> str | None:
        if self.event_level is not None:
            return levels[1] if self.event_level == "second" else levels[0]
        return None if self.event is None else find_class(self.event, levels, "event")

    def names(self, event: str) -> bool:
        """Whether the user named this class. As in R, `event_level` names none among three or more."""
        return self.event is not None


@saved_as("outcome.event_of_run")
@attrs.frozen
class EventOfRun(EventChoice):
    """The event for all resamples of three or more classes. One that lacks it can still be fitted."""

    is_named: bool = False

    def names(self, event: str) -> bool:
        return self.is_named and event == self.event

    def among(self, levels: Sequence[str]) -> str | None:
        return str(self.event) if self.event in levels else levels[0]


@saved_as("outcome.quantity")
@attrs.frozen
class NumericOutcome:
    """A numeric outcome."""

    name: str


@saved_as("outcome.classes")
@attrs.frozen
class Classes:
    """A nominal outcome. Linear models take the first of `levels` as their reference."""

    name: str
    levels: tuple[str, ...]
    event: str
    is_named: bool = False  # whether the user named the event among three or more classes

    @property
    def has_event(self) -> bool:
        """Otherwise metrics average over the classes, and `event` only comes first and wins ties."""
        return len(self.levels) == 2 or self.is_named

    @property
    def default_threshold(self) -> float | None:
        return 0.5 if len(self.levels) == 2 else None

    def describe_event(self) -> str:
        if not self.has_event:
            return f"No event is named, so metrics are averages over the {len(self.levels):,} classes."
        return f"The event is {self.event!r}{', scored against the rest' if self.is_named else ''}."

    @property
    def event_index(self) -> int:
        return self.levels.index(self.event)

    @property
    def event_first(self) -> tuple[str, ...]:
        return with_first(self.event, self.levels)


Outcome = Classes | NumericOutcome


def with_first(first: str, levels: Sequence[str]) -> tuple[str, ...]:
    return (first, *(level for level in levels if level != first))


def find_class(value: object, levels: Sequence[str], argument: str) -> str:
    if (label := label_of(value)) not in levels:
        raise DataError(
            f"`{argument}` names the class {value!r}, which has no rows. {suggestion(label, levels)}"
        )
    return label


def classes_in(name: str, values: pl.Series) -> list[str]:
    """The classes that have rows, after checking their number and spelling."""
    distinct = distinct_values(values)
    if not isinstance(values.dtype, pl.Enum) and (count := len(distinct)) > MAX_CLASSES:
        raise DataError(
            f"Column {name!r} has {count:,} different values, and the limit for classes is {MAX_CLASSES:,}. "
            "Is it the right column?"
        )
    levels = in_level_order(distinct, values.dtype)
    if not isinstance(values.dtype, pl.Enum):
        check_spellings(name, levels)
    return levels


def check_spellings(name: str, levels: Sequence[str]) -> None:
    first_spelling: dict[str, str] = {}
    for level in levels:
        if (other := first_spelling.setdefault(level.strip().casefold(), level)) != level:
            raise DataError(
                f"The classes {other!r} and {level!r} of {name!r} differ only in case or padding. "
                "Spell them alike, or declare both with factor()."
            )


def count_classes(codes: Ints, classes: int, frequencies: Floats | None = None) -> Floats:
    """The rows of each class, leaving out those without one."""
    return np.bincount(codes + 1, frequencies, minlength=classes + 1)[1:].astype(np.float64)


def default_event(levels: Sequence[str], counts: Floats, declared: bool) -> str:
    """The first level of a declared order; otherwise true or 1; otherwise the rarest class."""
    return levels[0] if declared else _positive_label(levels) or levels[int(np.argmin(counts))]


def _positive_label(levels: Sequence[str]) -> str | None:
    for false, true in (("0", "1"), ("false", "true")):
        if sorted(level.lower() for level in levels) == [false, true]:
            return next(level for level in levels if level.lower() == true)
    return None


def warn_if_majority(name: str, levels: Sequence[str], counts: Floats) -> None:
    """A declared order that starts with the common class is usually an accident of the alphabet."""
    if len(levels) == 2 and counts[0] > _CLEAR_MAJORITY * counts.sum():
        warn(
            f"The event is {levels[0]!r}, the first level of {name!r}, but {counts[0] / counts.sum():.0%} of "
            f"rows have it. Pass event={levels[1]!r} for the rare class, or event={levels[0]!r} to confirm."
        )


def resolve_classes(
    name: str,
    values: pl.Series,
    frequencies: Floats | None,
    choice: EventChoice,
    *,
    needs_events: bool = True,
) -> Classes:
    """The classes of an outcome, and its event."""
    levels = classes_in(name, values)
    if len(levels) == 1 and not needs_events:
        return _with_absent_event(name, values, levels[0], choice)
    if len(levels) < 2:
        found = f"only {levels[0]!r}" if levels else "no values"
        raise DataError(f"The outcome {name!r} needs at least two classes, but has {found}.")
    declared = choice.event_level == "sorted" or isinstance(values.dtype, pl.Enum)
    event = choice.among(levels) if choice or declared else _positive_label(levels)
    if event is None:
        counts = count_classes(codes_of(values, levels), len(levels), frequencies)
        event = default_event(levels, counts, declared)
        if declared:
            warn_if_majority(name, levels, counts)
    if not declared and len(levels) == 2:
        levels.sort(key=lambda level: level == event)  # so that coefficients are log-odds of the event
    return Classes(name, tuple(levels), event, len(levels) > 2 and choice.names(event))


def _with_absent_event(name: str, values: pl.Series, normal: str, choice: EventChoice) -> Classes:
    """The classes when every row is normal. The usual rules name the event, from the labels that could occur."""
    declared = isinstance(values.dtype, pl.Enum)
    possible = levels_of(values) if declared else next((p for p in _BINARY_LABELS if normal in p), [normal])
    if choice.event is not None and not declared and values.dtype != pl.Boolean:
        event = label_of(choice.event)
        check_spellings(name, [normal, event])
    elif len(possible) > 1:
        event = choice.among(possible) or possible[0 if declared else 1]
    else:
        raise DataError(f"Every row of {name!r} is {normal!r}. Name the class to flag with event=.")
    if event == normal:
        raise DataError(
            f"Every row of {name!r} is the event {event!r}, so none is normal. Name the class to flag with event=."
        )
    levels = [level for level in possible if level in (normal, event)] if declared else [normal, event]
    return Classes(name, tuple(levels), event)


def infer_mode(name: str, values: pl.Series) -> Mode:
    if kind_of(values.dtype) != "numeric":
        return "classification"
    if not has_at_most(values, _MAX_CLASS_LIKE_NUMBERS):
        return "regression"
    distinct = values.unique().drop_nulls().cast(pl.Float64).sort()
    if len(distinct) <= 2:
        return "classification"
    if (distinct == distinct.round()).all():
        raise DataError(
            f"The outcome {name!r} holds {format_list(map(int, distinct))}, which could be classes or amounts. "
            'Say which with set_mode("classification") or set_mode("regression").'
        )
    return "regression"
