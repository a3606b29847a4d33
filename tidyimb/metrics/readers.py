"""The three ways in which a metric is read off a resample: from either of the two tables, or from rows."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.metrics.cells import Cells, tally
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.probability_metrics import Area
from tidyimb.metrics.scored import ScoredClasses, ScoredNumbers, Tables
from tidyimb.metrics.tables import ScoreTable

Rows: TypeAlias = ScoredClasses | ScoredNumbers
# From some rows, to the share of their kind that they may have missed.
Unseen: TypeAlias = Callable[[Ints], float]


class Reader(Protocol):
    """One model's rows, as one family of metrics sees them."""

    @property
    def keys(self) -> list[Ints | Floats]:
        """Rows that agree in all of these are interchangeable."""

    @property
    def width(self) -> int:
        """How many numbers a resample takes."""

    def resampler(self, cells: Cells) -> Callable[[Ints], Any]:
        """A function from a batch of counts to what `measure` takes."""

    def measure(self, metric: Metric, estimator: str, resamples: Any) -> Floats: ...

    def alternatives(self, unseen: Unseen) -> Iterator[Any]:
        """For each class, what `measure` would take if the unseen share of it were predicted well or badly."""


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

    def resampler(self, cells: Cells) -> Callable[[Ints], Tables]:
        observed, slots = self.scored.confusion, self.scored.confusion_cells()[cells.rows]

        def tables(counts: Ints) -> Tables:
            totals = tally(np.broadcast_to(slots, counts.shape), self.width, cells.weigh(counts))
            return attrs.evolve(
                observed, counts=totals.astype(np.float64).reshape(-1, *observed.counts.shape)
            )

        return tables

    def measure(self, metric: Metric, estimator: str, resamples: Tables) -> Floats:
        return metric.compute(resamples, estimator)

    def alternatives(self, unseen: Unseen) -> Iterator[Tables]:
        scored, observed, classes = self.scored, self.scored.confusion, len(self.scored.levels)
        kinds = scored.truth if scored.groups is None else scored.groups * classes + scored.truth
        for kind in np.unique(kinds):
            group, level = divmod(kind, classes)
            share, guesses = (
                unseen(np.flatnonzero(kinds == kind)),
                [level, (level + 1) % classes, 0, classes - 1],
            )
            counts = np.stack([observed.counts] * len(guesses))
            column = counts.reshape(len(guesses), -1, classes, classes)[:, group, :, level]
            moved = share * column[0].sum()
            column *= 1 - share
            column[np.arange(len(guesses)), guesses] += moved
            yield attrs.evolve(observed, counts=counts)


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

    def alternatives(self, unseen: Unseen) -> Iterator[ScoreTable]:
        table, is_event = self.scored.score_table(), self.scored.truth == 0
        thresholds = np.concatenate([[np.inf], table.thresholds, [-np.inf]])
        tp, fp = (np.tile(np.concatenate([[0], side, side[-1:]]), (2, 1)) for side in (table.tp, table.fp))
        at_either_end = np.array([thresholds <= np.inf, thresholds == -np.inf])

        def mixed(totals: Floats, rows: Ints) -> Floats:
            share = unseen(rows) if len(rows) else 0
            mixture: Floats = (1 - share) * totals + share * totals[:, -1:] * at_either_end
            return mixture

        yield ScoreTable(thresholds, mixed(tp, np.flatnonzero(is_event)), fp)
        yield ScoreTable(thresholds, tp, mixed(fp, np.flatnonzero(~is_event)))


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

        def resample(counts: Ints) -> Rows:
            if self.scored.weights is None:  # real rows, since a user's own metric may ignore weights
                return distinct.take(np.repeat(np.arange(len(counts)), counts), None)
            drawn = np.flatnonzero(counts)
            return distinct.take(drawn, cells.weigh(counts)[drawn].astype(np.float64))

        return lambda batch: [resample(counts) for counts in batch]

    def measure(self, metric: Metric, estimator: str, resamples: list[Rows]) -> Floats:
        return np.array([metric.compute(rows, estimator) for rows in resamples])

    def alternatives(self, unseen: Unseen) -> Iterator[Any]:
        return iter(())  # there is no worst row: an error can be of any size
