"""Truth and predictions as arrays. The tables are built on first use, once for a whole metric set."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import ArgumentError
from tidyimb.core.threads import map_in_threads, thread_count
from tidyimb.data.outcome import count_classes
from tidyimb.metrics.tables import ScoreTable, confusion_table

_ROWS_IN_CACHE = 1 << 16


@attrs.frozen(eq=False)
class Scored:
    weights: Floats | None = attrs.field(kw_only=True)

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))


@attrs.frozen(eq=False)
class ScoredNumbers(Scored):
    truth: Floats
    predicted: Floats

    @cached_property
    def mean_errors(self) -> tuple[float, float]:
        """The mean absolute error and the mean squared error, from one pass through memory."""

        def totals(start: int) -> tuple[float, float]:
            block = slice(start, start + _ROWS_IN_CACHE)
            errors = self.truth[block] - self.predicted[block]
            np.abs(errors, out=errors)
            weighted = errors if self.weights is None else errors * self.weights[block]
            return np.einsum("i->", weighted), np.einsum("i,i->", weighted, errors)

        rows = len(self.truth)
        threads = thread_count() if rows > 8 * _ROWS_IN_CACHE else 1
        with np.errstate(over="ignore", invalid="ignore"):
            sums = map_in_threads(totals, range(0, rows, _ROWS_IN_CACHE), threads)
            absolute, squared = np.sum(sums, axis=0) / (rows if self.weights is None else self.weights.sum())
        return float(absolute), float(squared)

    def take(self, rows: Ints, weights: Floats | None) -> Self:
        return attrs.evolve(self, truth=self.truth[rows], predicted=self.predicted[rows], weights=weights)


@attrs.frozen(eq=False)
class Tables:
    """Confusion tables on the last two axes. There are more axes for many thresholds or resamples."""

    counts: Floats
    levels: tuple[str, ...]  # the event first
    order: tuple[str, ...]  # as the outcome has them

    @property
    def against_rest(self) -> Self:
        """With all the classes but the event as one."""
        if self.counts.shape[-1] == 2:
            return self
        counts = np.add.reduceat(np.add.reduceat(self.counts, [0, 1], axis=-1), [0, 1], axis=-2)
        return type(self)(counts, *two_sides(self.levels, self.order))


def two_sides(levels: tuple[str, ...], order: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The `levels` and the `order` once the event is set against the rest."""
    sides = levels[0], f"not {levels[0]}"
    return (levels, order) if len(levels) == 2 else (sides, sides)


@attrs.frozen(eq=False)
class GroupTables(Tables):
    """Confusion tables with an axis of groups before the last two."""


@attrs.frozen(eq=False)
class ScoredClasses(Scored):
    levels: tuple[str, ...]  # the event first
    order: tuple[str, ...]  # as the outcome has them
    truth: Ints
    predicted: Ints
    probabilities: list[Floats]  # one array per level, or the event's alone
    event_only: bool  # score the event against all the other classes together
    groups: Ints | None = None  # each row's group, for a fairness metric
    _score_tables: dict[int, ScoreTable] = attrs.field(factory=dict, init=False)

    def take(self, rows: Ints, weights: Floats | None) -> Self:
        return attrs.evolve(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows] if len(self.predicted) else self.predicted,
            probabilities=[column[rows] for column in self.probabilities],
            groups=None if self.groups is None else self.groups[rows],
            weights=weights,
        )

    @cached_property
    def against_rest(self) -> Self:
        """With all the classes but the event as one."""
        levels, order = two_sides(self.levels, self.order)
        truth, predicted = np.minimum(self.truth, 1), np.minimum(self.predicted, 1)
        return attrs.evolve(
            self,
            levels=levels,
            order=order,
            truth=truth,
            predicted=predicted,
            probabilities=self.probabilities[:1],
        )

    def every_probability(self) -> list[Floats]:
        """An array for each level."""
        if len(self.probabilities) == len(self.levels):
            return self.probabilities
        if len(self.levels) > 2:
            raise ArgumentError("This needs the probabilities of every class, so it cannot score one event.")
        return [self.probabilities[0], 1 - self.probabilities[0]]

    @cached_property
    def confusion(self) -> Tables:
        classes = len(self.levels)
        if self.groups is None:
            return Tables(
                confusion_table(self.truth, self.predicted, classes, self.weights), self.levels, self.order
            )
        shape = (int(self.groups.max()) + 1, classes, classes)
        counts = np.bincount(self.confusion_cells(), self.weights, minlength=int(np.prod(shape)))
        return GroupTables(counts.reshape(shape).astype(np.float64), self.levels, self.order)

    def confusion_cells(self) -> Ints:
        """Each row's position in the flattened `confusion`."""
        classes = len(self.levels)
        cells = self.predicted * classes
        cells += self.truth
        if self.groups is not None:
            cells += self.groups * classes**2
        return cells

    @cached_property
    def class_totals(self) -> Floats:
        return count_classes(self.truth, len(self.levels), self.weights)

    @cached_property
    def of_truth(self) -> Floats:
        """The probability given to each row's true class."""
        found = 1 - self.probabilities[0]
        for level, probabilities in enumerate(self.probabilities):
            rows = np.flatnonzero(self.truth == level)
            found[rows] = probabilities[rows]
        return found

    def score_table(self, level: int = 0) -> ScoreTable:
        if level not in self._score_tables:
            self._score_tables[level] = ScoreTable.of(
                self.probabilities[level], self.truth == level, self.weights
            )
        return self._score_tables[level]

    def every_threshold(self, level: int = 0) -> ScoreTable:
        return ScoreTable.of(self.probabilities[level], self.truth == level, self.weights, every_score=True)
