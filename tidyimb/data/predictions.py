"""The columns in which predictions come back, and the rule that picks a class."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.data.levels import labelled
from tidyimb.data.outcome import Classes

PRED = ".pred"
PRED_CLASS = ".pred_class"
PRED_SCORE = ".pred_score"
PROBABILITY_PREFIX = ".pred_"


def probability_column(level: str) -> str:
    return PROBABILITY_PREFIX + level


def class_predictions(classes: Classes, probabilities: Floats, threshold: float = 0.5) -> list[pl.Series]:
    """`.pred_class` and a column of probabilities per class, the event first. NaN rows become null.

    The columns of `probabilities` follow `classes.levels`.
    """
    levels = classes.event_first
    ordered = probabilities[:, [classes.levels.index(level) for level in levels]]
    chosen = np.where(ordered[:, 0] >= threshold, 0, 1) if len(levels) == 2 else ordered.argmax(axis=1)
    chosen[np.isnan(ordered[:, 0])] = -1
    columns = [
        pl.Series(probability_column(level), column, nan_to_null=True)
        for level, column in zip(levels, ordered.T, strict=True)
    ]
    return [labelled(PRED_CLASS, chosen, levels), *columns]
