"""The columns in which predictions come back, and the rule that picks a class."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.data.levels import labelled
from tidyimb.data.matrices import columns_from
from tidyimb.data.outcome import Classes, Outcome

EQUIVOCAL = ".equivocal"
EVENT = ".event"
PRED = ".pred"
PRED_CLASS = ".pred_class"
PRED_SCORE = ".pred_score"
PROBABILITY_PREFIX = ".pred_"


def probability_column(level: str) -> str:
    return PROBABILITY_PREFIX + level


def set_column(level: str) -> str:
    """The column that says whether a row's conformal set holds this class."""
    return f".set_{level}"


def chosen_classes(probabilities: Floats, event: int, threshold: float | Floats | None = None) -> Ints:
    """The event if it reaches the threshold, and otherwise the likeliest other class.

    Without a threshold, the event must be at least as likely as any other class.
    """
    of_event = probabilities[:, event]
    if probabilities.shape[1] == 2:
        return np.asarray((of_event >= (0.5 if threshold is None else threshold)) == bool(event), np.int64)
    others = np.where(np.arange(probabilities.shape[1]) == event, -np.inf, probabilities)
    is_event = of_event >= (others.max(axis=1) if threshold is None else threshold)
    return np.where(is_event, event, others.argmax(axis=1))


def for_classes(probabilities: Floats, known: Sequence[str], wanted: Sequence[str]) -> Floats:
    """The columns of the classes `wanted`. One that a fold's fit has never seen gets no probability."""
    if tuple(known) == tuple(wanted):
        return probabilities
    columns = dict(zip(known, probabilities.T, strict=True))
    return np.column_stack([columns.get(level, 0 * probabilities[:, 0]) for level in wanted])


def event_columns(outcome: Outcome, rows: int) -> list[pl.Series]:
    """`.event`, which tells metrics that one of several classes is to be scored against the rest."""
    if not (isinstance(outcome, Classes) and outcome.is_named):
        return []
    return [labelled(EVENT, np.zeros(rows, np.int32), outcome.event_first)]


def class_predictions(
    classes: Classes, probabilities: Floats, threshold: float | Floats | None = None
) -> list[pl.Series]:
    """`.pred_class` and a column of probabilities per class, the event first. NaN rows become null.

    The columns of `probabilities` follow `classes.levels`.
    """
    return with_classes(classes, probabilities, chosen_classes(probabilities, classes.event_index, threshold))


def with_classes(classes: Classes, probabilities: Floats, chosen: Ints) -> list[pl.Series]:
    """`class_predictions` for classes that are already chosen, as positions in `classes.levels` or -1 for none."""
    levels = classes.event_first
    columns = columns_from(probabilities, [probability_column(level) for level in classes.levels])
    if columns[0].null_count():
        chosen = np.where(np.isnan(probabilities[:, 0]), -1, chosen)
    predicted = labelled(
        PRED_CLASS, np.array([*map(levels.index, classes.levels), -1], np.int32).take(chosen), levels
    )
    return [predicted, *(columns[classes.levels.index(level)] for level in levels)]
