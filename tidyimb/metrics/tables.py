"""The two tables on which the metrics are built: the confusion table and the sorted-score table."""

from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints


def confusion_table(truth: Ints, predicted: Ints, classes: int, weights: Floats | None) -> Floats:
    """Rows are predictions and columns are the truth, as in R."""
    cells = np.bincount(predicted * classes + truth, weights, minlength=classes**2)
    return cells.reshape(classes, classes).astype(np.float64)


@attrs.frozen(eq=False)
class Counts:
    """True and false positives and negatives, with one entry per class or per threshold."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @classmethod
    def per_class(cls, table: Floats) -> Self:
        tp, predicted, actual = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
        return cls(tp, predicted - tp, actual - tp, table.sum() - predicted - actual + tp)

    def pooled(self) -> "Counts":
        return Counts(*(cells.sum(keepdims=True) for cells in (self.tp, self.fp, self.fn, self.tn)))


@attrs.frozen(eq=False)
class ScoreTable:
    """Each distinct score, from the highest down, with the weight of the events and the others that have it."""

    scores: Floats
    events: Floats
    others: Floats

    @classmethod
    def of(cls, scores: Floats, is_event: Bools, weights: Floats | None) -> Self:
        if weights is None:
            # Sorting values is several times quicker than sorting positions, and events are few.
            distinct, totals = np.unique(scores, return_counts=True)
            events = np.bincount(distinct.searchsorted(np.sort(scores[is_event])), minlength=len(distinct))
            others = totals - events
        else:
            distinct, position = np.unique(scores, return_inverse=True)
            events = np.bincount(position, weights * is_event, len(distinct))
            others = np.bincount(position, weights * ~is_event, len(distinct))
        return cls(distinct[::-1], events[::-1].astype(np.float64), others[::-1].astype(np.float64))

    def roc_area(self) -> float:
        """The chance that an event outscores another row, with ties counting half."""
        events_above = self.events.cumsum() - self.events / 2
        return float(events_above @ self.others / (self.events.sum() * self.others.sum()))
