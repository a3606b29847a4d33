"""The two tables on which the metrics are built: the confusion table and the sorted-score table."""

from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints


@attrs.frozen(eq=False)
class Counts:
    """The confusion table of one class against the rest, which the function of :func:`new_class_metric` gets.

    Each field is an array, with an entry for each class, threshold or resample. With case weights, they are sums of
    weights.

    >>> def alarms_per_catch(counts):
    ...     return counts.fp / counts.tp
    >>> ti.new_class_metric(alarms_per_catch, "minimize").vec([1, 0, 0, 0], [1, 1, 1, 0])
    2.0
    """

    tp: Floats
    """True positives: events that are predicted to be events."""
    fp: Floats
    """False positives."""
    fn: Floats
    """False negatives."""
    tn: Floats
    """True negatives."""

    @classmethod
    def per_class(cls, tables: Floats) -> Self:
        """The counts of each class against the rest, with the classes on the last axis.

        Args:
            tables: An array whose last two axes are the predicted and the true class.

        >>> import numpy as np
        >>> ti.Counts.per_class(np.array([[3, 2], [1, 14]])).fp.tolist()
        [2, 1]
        """
        tp, predicted, actual = tables.diagonal(axis1=-2, axis2=-1), tables.sum(axis=-1), tables.sum(axis=-2)
        fp = predicted - tp
        return cls(tp, fp, actual - tp, actual.sum(axis=-1, keepdims=True) - actual - fp)

    @classmethod
    def of_event(cls, tables: Floats) -> Self:
        """The counts of the first of two classes.

        Args:
            tables: An array whose last two axes are the predicted and the true class, each of length 2.

        >>> import numpy as np
        >>> int(ti.Counts.of_event(np.array([[3, 2], [1, 14]])).fn)
        1
        """
        return cls(tables[..., 0, 0], tables[..., 0, 1], tables[..., 1, 0], tables[..., 1, 1])

    def pooled(self) -> "Counts":
        """The counts added up over the classes, from which a micro average is computed.

        >>> import numpy as np
        >>> int(ti.Counts.per_class(np.array([[3, 2], [1, 14]])).pooled().tp)
        17
        """
        return Counts(*(cells.sum(axis=-1) for cells in attrs.astuple(self)))


@attrs.frozen(eq=False)
class ScoreTable:
    """Thresholds from the highest down, with the weight of the events and the other rows that reach each.

    `tp` and `fp` may have leading axes, for resamples that share the thresholds.
    """

    thresholds: Floats
    tp: Floats
    fp: Floats

    @classmethod
    def of(
        cls, scores: Floats, is_event: Bools, weights: Floats | None, *, every_score: bool = False
    ) -> Self:
        """By default only the corners of the curves: the scores of events, those just above, and the lowest.

        That is all that an area needs, and with rare events it is far shorter.
        """
        events, others = (_SortedScores.of(scores, rows, weights) for rows in (is_event, ~is_event))
        chosen = None if every_score or not len(others.scores) else _corners(events.scores, others.scores)
        thresholds, lower_events, lower_chosen = _merge_sorted(
            events.scores, others.scores if chosen is None else others.scores[chosen]
        )
        lower_others = lower_chosen if chosen is None else others.scores.searchsorted(thresholds)
        return cls(
            thresholds[::-1], events.weight_above(lower_events)[::-1], others.weight_above(lower_others)[::-1]
        )

    def with_origin(self) -> "ScoreTable":
        """Prepend a threshold above every score, at which no row is flagged."""
        above = np.nextafter(self.thresholds[0], np.inf)
        return ScoreTable(np.append(above, self.thresholds), np.append(0, self.tp), np.append(0, self.fp))

    def counts_by_score(self) -> tuple[Floats, Floats, Floats]:
        """The thresholds in ascending order, with the weight of the events and of all the rows at each."""
        events, others = (np.diff(counts, prepend=0)[::-1] for counts in (self.tp, self.fp))
        return self.thresholds[::-1], events, events + others

    def confusion_tables(self) -> Floats:
        """The 2 by 2 table at each threshold."""
        cells = np.array([[self.tp, self.fp], [self.tp[..., -1:] - self.tp, self.fp[..., -1:] - self.fp]])
        return np.moveaxis(cells, (0, 1), (-2, -1))

    @property
    def recall(self) -> Floats:
        return self.tp / self.tp[..., -1:]

    @property
    def false_positive_rate(self) -> Floats:
        return self.fp / self.fp[..., -1:]

    @property
    def precision(self) -> Floats:
        """1 where no row is flagged, as in R's curve."""
        flagged = self.tp + self.fp
        precision: Floats = np.divide(self.tp, flagged, out=np.ones(flagged.shape), where=flagged > 0)
        return precision

    def roc_area(self) -> Floats:
        return _trapezoids(self.false_positive_rate, self.recall, start=0)

    def pr_area(self) -> Floats:
        return _trapezoids(self.recall, self.precision, start=1)

    def average_precision(self) -> Floats:
        area: Floats = (np.diff(self.recall, prepend=0) * self.precision).sum(axis=-1)
        return area


def _corners(events: Floats, others: Floats) -> Ints:
    """The positions of the lowest non-event score, and of the next one above each event's score."""
    next_higher = others.searchsorted(events, "right")
    return np.append(0, next_higher[next_higher < len(others)])


def _merge_sorted(first: Floats, second: Floats) -> tuple[Floats, Ints, Ints]:
    """The distinct values of two ascending arrays, and how many of each array lie below every one."""
    both = np.concatenate([first, second])
    order = both.argsort(kind="stable")  # this only merges the two runs
    both = both[order]
    starts = np.flatnonzero(np.append(True, both[1:] != both[:-1])[: len(both)])
    of_first = np.append(0, (order < len(first)).cumsum())[starts]
    return both[starts], of_first, starts - of_first


def _trapezoids(x: Floats, y: Floats, start: float) -> Floats:
    """The area under a curve that begins at (0, start)."""
    area: Floats = (np.diff(x, prepend=0) * (y - np.diff(y, prepend=start) / 2)).sum(axis=-1)
    return area


@attrs.frozen(eq=False)
class _SortedScores:
    """The events' or the other rows' scores in ascending order."""

    scores: Floats
    weights: Floats | None

    @classmethod
    def of(cls, scores: Floats, rows: Bools, weights: Floats | None) -> Self:
        if weights is None:
            own = scores[rows]
            own.sort()  # several times quicker than sorting positions
            return cls(own, None)
        rows = rows & (weights > 0)
        order = (own := scores[rows]).argsort()
        return cls(own[order], weights[rows][order])

    def weight_above(self, lowest: Ints) -> Floats:
        """The total weight of the rows, leaving out this number of the `lowest`."""
        count = len(self.scores) - lowest
        if self.weights is None:
            return count.astype(np.float64)
        totals: Floats = np.append(0, self.weights[::-1].cumsum())[count]
        return totals
