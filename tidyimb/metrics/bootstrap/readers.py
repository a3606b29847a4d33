"""The three ways in which a metric is read off a resample: from either of the two tables, or from rows.

Rows that agree in all of a reader's `keys` are interchangeable, `width` is how many numbers a resample takes, and
`resampler` gives a function of a batch of counts.
"""

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.metrics.bootstrap.cells import Cells, tally
from tidyimb.metrics.bootstrap.sample import Rows
from tidyimb.metrics.definitions.probability_metrics import Area
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ScoredClasses, Tables
from tidyimb.metrics.tables import ScoreTable

_TRACE = 1e-9  # of a row's weight


def reader_type(metric: Metric, estimator: str) -> type["OfConfusion | OfScores | OfRows"]:
    if metric.needs.classes:
        return OfConfusion
    return OfScores if isinstance(metric.scorer, Area) and estimator == "binary" else OfRows


@attrs.frozen(eq=False)
class OfConfusion:
    scored: ScoredClasses

    @property
    def keys(self) -> list[Ints | Floats]:
        return [self.scored.confusion_cells()]

    @property
    def width(self) -> int:
        return self.scored.confusion.counts.size

    def resampler(self, cells: Cells) -> Callable[[Floats], Tables]:
        observed, slots = self.scored.confusion, self.scored.confusion_cells()[cells.rows]

        def tables(counts: Floats) -> Tables:
            totals = tally(np.broadcast_to(slots, counts.shape), self.width, cells.weigh(counts))
            return attrs.evolve(
                observed, counts=totals.astype(np.float64).reshape(-1, *observed.counts.shape)
            )

        return tables


@attrs.frozen(eq=False)
class OfScores:
    """The scores are sorted once. A run of other rows between two events is one cell."""

    scored: ScoredClasses

    @cached_property
    def _steps(self) -> Ints:
        """The first threshold that each row reaches."""
        thresholds = self.scored.score_table().thresholds
        return len(thresholds) - thresholds[::-1].searchsorted(self.scored.probabilities[0], "right")

    @property
    def keys(self) -> list[Ints | Floats]:
        return [self.scored.truth, self._steps]

    @property
    def width(self) -> int:
        return 2 * len(self.scored.score_table().thresholds)

    def resampler(self, cells: Cells) -> Callable[[Ints], ScoreTable]:
        thresholds, steps = self.scored.score_table().thresholds, self._steps[cells.rows]
        is_event, order = self.scored.truth[cells.rows] == 0, steps.argsort(kind="stable")
        sides = [order[is_event[order]], order[~is_event[order]]]
        reached = [steps[side].searchsorted(np.arange(len(thresholds)), "right") for side in sides]

        def running_total(weights: Ints | Floats, side: Ints, ends: Ints) -> Floats:
            totals = np.zeros((len(weights), len(side) + 1), weights.dtype)
            weights.take(side, axis=1).cumsum(axis=1, out=totals[:, 1:])
            return totals.astype(np.float64, copy=False).take(ends, axis=1)

        def table(counts: Ints) -> ScoreTable:
            weights = cells.weigh(counts)
            return ScoreTable(thresholds, *map(running_total, [weights] * 2, sides, reached))

        return table

    def measure(self, metric: Metric, estimator: str, resamples: ScoreTable) -> Floats:
        assert isinstance(metric.scorer, Area)
        return metric.scorer.of_table(resamples)


@attrs.frozen(eq=False)
class OfRows:
    """Any other metric is computed afresh for each resample."""

    scored: Rows

    @property
    def keys(self) -> list[Ints | Floats]:
        scored = self.scored
        return [
            scored.truth,
            *(scored.probabilities if isinstance(scored, ScoredClasses) else [scored.predicted]),
        ]

    @property
    def width(self) -> int:
        return len(self.scored.truth) * len(self.keys)

    def resampler(self, cells: Cells) -> Callable[[Ints], list[Rows]]:
        distinct = self.scored.take(cells.rows, None)

        classes = (
            distinct.truth if isinstance(distinct, ScoredClasses) else np.zeros(len(cells.rows), np.int64)
        )
        starts = np.flatnonzero(np.diff(classes, prepend=-1))  # the cells are sorted by class
        middles = (starts + np.append(starts[1:], len(classes))) // 2

        def resample(counts: Ints) -> Rows:
            # A user's metric may fail without a class, so one that was not drawn keeps a row of almost no weight.
            spare = middles[np.add.reduceat(counts, starts) == 0]
            if self.scored.weights is None:  # real rows, since a user's own metric may ignore weights
                rows = np.repeat(np.arange(len(counts)), counts)
                if not len(spare):
                    return distinct.take(rows, None)
                return distinct.take(
                    np.append(rows, spare), np.append(np.ones(len(rows)), [_TRACE] * len(spare))
                )
            amounts = counts.astype(np.float64)
            amounts[spare] = _TRACE
            drawn = np.flatnonzero(amounts)
            return distinct.take(drawn, cells.weigh(amounts)[drawn].astype(np.float64))

        return lambda batch: [resample(counts) for counts in batch]

    def measure(self, metric: Metric, estimator: str, resamples: list[Rows]) -> Floats:
        return np.array([metric.compute(rows, estimator) for rows in resamples])
