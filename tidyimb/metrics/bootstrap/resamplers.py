"""Ways to compute a metric on resamples: from confusion tables, from sorted scores, from rows, or from losses.

Rows that agree in all of a resampler's `keys` are interchangeable. `width` is the number of values that one resample
needs, and `prepare` returns a function that turns a batch of counts into resamples.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.metrics.bootstrap.cells import Cells, bincount_rows
from tidyimb.metrics.bootstrap.sample import ScoredRows
from tidyimb.metrics.definitions.probability_metrics import Area, MeanLoss
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ConfusionTables, ScoredClasses
from tidyimb.metrics.tables import ScoreTable

_TINY_WEIGHT = 1e-9  # of a row's weight

Resampler: TypeAlias = "ConfusionResampler | ScoreResampler | RowResampler"


def resampler_type(metric: Metric, estimator: str, is_related: bool) -> type[Resampler]:
    if metric._reads_rows:
        return RowResampler
    if metric.needs.classes:
        return ConfusionResampler
    if is_related and isinstance(metric.scorer, MeanLoss):
        return LossResampler
    return ScoreResampler if isinstance(metric.scorer, Area) and estimator == "binary" else RowResampler


@attrs.frozen(eq=False)
class ConfusionResampler:
    scored: ScoredClasses

    @property
    def keys(self) -> list[Ints | Floats]:
        return [self.scored.confusion_cells()]

    @property
    def width(self) -> int:
        return self.scored.confusion.counts.size

    def prepare(self, cells: Cells) -> Callable[[Floats], ConfusionTables]:
        observed, slots = self.scored.confusion, self.scored.confusion_cells()[cells.rows]

        def tables(counts: Floats) -> ConfusionTables:
            totals = bincount_rows(np.broadcast_to(slots, counts.shape), self.width, cells.weighted(counts))
            return attrs.evolve(
                observed, counts=totals.astype(np.float64).reshape(-1, *observed.counts.shape)
            )

        return tables


@attrs.frozen(eq=False)
class ScoreResampler:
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

    def prepare(self, cells: Cells) -> Callable[[Ints], ScoreTable]:
        thresholds, steps = self.scored.score_table().thresholds, self._steps[cells.rows]
        is_event, order = self.scored.truth[cells.rows] == 0, steps.argsort(kind="stable")
        sides = [order[is_event[order]], order[~is_event[order]]]
        reached = [steps[side].searchsorted(np.arange(len(thresholds)), "right") for side in sides]

        def running_total(weights: Ints | Floats, side: Ints, ends: Ints) -> Floats:
            totals = np.zeros((len(weights), len(side) + 1), weights.dtype)
            weights.take(side, axis=1).cumsum(axis=1, out=totals[:, 1:])
            return totals.astype(np.float64, copy=False).take(ends, axis=1)

        def table(counts: Ints) -> ScoreTable:
            weights = cells.weighted(counts)
            return ScoreTable(thresholds, *map(running_total, [weights] * 2, sides, reached))

        return table

    def measure(self, metric: Metric, estimator: str, resamples: ScoreTable) -> Floats:
        assert isinstance(metric.scorer, Area)
        return metric.scorer.of_table(resamples, **metric.options)


@attrs.frozen(eq=False)
class RowResampler:
    """Any other metric is computed from the rows of each resample."""

    scored: ScoredRows

    @property
    def keys(self) -> list[Ints | Floats]:
        scored = self.scored
        return [
            scored.truth,
            *(scored.probabilities if isinstance(scored, ScoredClasses) else [scored.predicted]),
            *([scored.predicted] if scored.columns and len(scored.predicted) else []),
            *scored.columns.values(),
        ]

    @property
    def width(self) -> int:
        return len(self.scored.truth) * len(self.keys)

    def prepare(self, cells: Cells) -> Callable[[Ints], list[ScoredRows]]:
        distinct = self.scored.take(cells.rows, None)

        classes = (
            distinct.truth if isinstance(distinct, ScoredClasses) else np.zeros(len(cells.rows), np.int64)
        )
        starts = np.flatnonzero(np.diff(classes, prepend=-1))  # the cells are sorted by class
        middles = (starts + np.append(starts[1:], len(classes))) // 2

        def resample(counts: Ints) -> ScoredRows:
            # A user's metric may fail without a class, so one that was not drawn keeps a row of almost no weight.
            absent = middles[np.add.reduceat(counts, starts) == 0]
            if self.scored.weights is None:  # real rows, since a user's own metric may ignore weights
                rows = np.repeat(np.arange(len(counts)), counts)
                weights = np.append(np.ones(len(rows)), [_TINY_WEIGHT] * len(absent)) if len(absent) else None
                return distinct.take(np.append(rows, absent), weights)
            amounts = counts.astype(np.float64)
            amounts[absent] = _TINY_WEIGHT
            drawn = np.flatnonzero(amounts)
            return distinct.take(drawn, cells.weighted(amounts)[drawn].astype(np.float64))

        return lambda batch: [resample(counts) for counts in batch]

    def measure(self, metric: Metric, estimator: str, resamples: list[ScoredRows]) -> Floats:
        return np.array([metric._compute(rows, estimator) for rows in resamples])


@attrs.frozen(eq=False)
class LossResampler(RowResampler):
    """For related rows, a mean loss needs only the total of each group or block."""

    def losses(self, metric: Metric, estimator: str) -> Floats:
        assert isinstance(metric.scorer, MeanLoss)
        return attrs.evolve(metric, scorer=metric.scorer.of_rows)._compute(self.scored, estimator)
