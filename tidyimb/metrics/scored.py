"""Truth and predictions as arrays. The tables are built on first use, once for a whole metric set."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.outcome import count_classes
from tidyimb.data.predictions import EQUIVOCAL
from tidyimb.metrics.tables import ScoreTable


@attrs.frozen(eq=False)
class Scored:
    weights: Floats | None = attrs.field(kw_only=True)
    # Any other columns that metrics read.
    columns: Mapping[str, NDArray[Any]] = attrs.field(factory=dict, kw_only=True)

    def column(self, name: str) -> NDArray[Any]:
        if name not in self.columns:
            raise _unavailable(name)
        return self.columns[name]

    def numbers(self, name: str) -> Floats:
        values = self.column(name)
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise DataError(f"Column {name!r} must hold finite numbers for this metric.")
        return values.astype(np.float64, copy=False)

    def columns_at(self, rows: Ints) -> dict[str, NDArray[Any]]:
        return {name: values[rows] for name, values in self.columns.items()}

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))


def _unavailable(name: str) -> ArgumentError:
    return ArgumentError(
        f"The metric reads the column {name!r}, which it does not get here. Call it on a frame of predictions."
    )


@attrs.frozen(eq=False)
class ScoredNumbers(Scored):
    truth: Floats
    predicted: Floats

    @cached_property
    def mean_errors(self) -> tuple[float, float]:
        """The mean absolute error and the mean squared error."""
        total = len(self.truth) if self.weights is None else self.weights.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            errors = np.abs(self.truth - self.predicted)
            weighted = errors if self.weights is None else errors * self.weights
            return np.einsum("i->", weighted) / total, np.einsum("i,i->", weighted, errors) / total

    def take(self, rows: Ints, weights: Floats | None) -> Self:
        return attrs.evolve(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            weights=weights,
            columns=self.columns_at(rows),
        )


@attrs.frozen(eq=False)
class ConfusionTables:
    """Confusion tables on the last two axes. There are more axes for many thresholds or resamples."""

    counts: Floats
    levels: tuple[str, ...]  # the event first
    order: tuple[str, ...]  # as the outcome has them
    has_groups: bool = False  # whether the axis before the last two is of groups
    sums: Mapping[str, Floats] = attrs.field(factory=dict)  # like `counts`, with each row counted by a column
    equivocal: "ConfusionTables | None" = None  # of those rows alone

    def sum_of(self, name: str) -> Floats:
        if name not in self.sums:
            raise _unavailable(name)
        return self.sums[name]

    def map(self, change: Callable[[Floats], Floats], **labels: Any) -> Self:
        """With the same change to the counts and to all the sums."""
        return attrs.evolve(
            self,
            counts=change(self.counts),
            sums={name: change(each) for name, each in self.sums.items()},
            equivocal=self.equivocal and self.equivocal.map(change, **labels),
            **labels,
        )

    @property
    def one_vs_rest(self) -> Self:
        """Merge all the classes but the event into one."""
        levels, order = one_vs_rest_levels(self.levels, self.order)
        return self.map(
            lambda cells: np.add.reduceat(np.add.reduceat(cells, [0, 1], axis=-1), [0, 1], axis=-2),
            levels=levels,
            order=order,
        )


def one_vs_rest_levels(
    levels: tuple[str, ...], order: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The `levels` and the `order` of the event against the rest."""
    sides = levels[0], f"not {levels[0]}"
    return (levels, order) if len(levels) == 2 else (sides, sides)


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
            columns=self.columns_at(rows),
        )

    @cached_property
    def one_vs_rest(self) -> Self:
        """Merge all the classes but the event into one."""
        levels, order = one_vs_rest_levels(self.levels, self.order)
        truth, predicted = np.minimum(self.truth, 1), np.minimum(self.predicted, 1)
        return attrs.evolve(
            self,
            levels=levels,
            order=order,
            truth=truth,
            predicted=predicted,
            probabilities=self.probabilities[:1],
        )

    def all_probabilities(self) -> list[Floats]:
        """An array for each level."""
        if len(self.probabilities) == len(self.levels):
            return self.probabilities
        if len(self.levels) > 2:
            raise ArgumentError("This needs the probabilities of every class, so it cannot score one event.")
        return [self.probabilities[0], 1 - self.probabilities[0]]

    @cached_property
    def confusion(self) -> ConfusionTables:
        """Rows are predictions and columns are the truth, as in R."""
        group_axis = () if self.groups is None else (int(self.groups.max()) + 1,)
        shape = (*group_axis, len(self.levels), len(self.levels))
        counts = np.bincount(self.confusion_cells(), self.weights, minlength=int(np.prod(shape)))
        return ConfusionTables(
            counts.reshape(shape).astype(np.float64), self.levels, self.order, bool(group_axis)
        )

    def confusion_with(self, names: Sequence[str]) -> ConfusionTables:
        """With the sum of each of these columns in each cell."""
        if not names:
            return self.confusion
        cells, shape = self.confusion_cells(), self.confusion.counts.shape

        def tables(weights: Floats) -> ConfusionTables:
            counts, *sums = (
                np.bincount(cells, values, self.confusion.counts.size).reshape(shape).astype(np.float64)
                for values in (weights, *(weights * self.numbers(name) for name in names))
            )
            return attrs.evolve(self.confusion, counts=counts, sums=dict(zip(names, sums, strict=True)))

        weights = np.ones(len(cells)) if self.weights is None else self.weights
        equivocal = tables(weights * self.numbers(EQUIVOCAL)) if EQUIVOCAL in names else None
        return attrs.evolve(tables(weights), equivocal=equivocal)

    def sums_at(self, thresholds: Floats) -> dict[str, Floats]:
        """For each column, its sums in the 2 by 2 table at each threshold on the event's probability."""
        if not self.columns:
            return {}
        order = thresholds.argsort()
        reached = thresholds[order].searchsorted(self.probabilities[0], "right")
        slots, found = 2 * reached + (self.truth != 0), {}
        for name in self.columns:
            values = self.numbers(name) * (1 if self.weights is None else self.weights)
            below = np.bincount(slots, values, 2 * len(order) + 2).reshape(-1, 2).cumsum(axis=0)
            found[name] = np.stack([below[-1] - below[:-1], below[:-1]], axis=1)[order.argsort()]
        return found

    def confusion_cells(self) -> Ints:
        """Each row's position in the flattened `confusion`."""
        classes = len(self.levels)
        cells = self.predicted * classes + self.truth
        return cells if self.groups is None else cells + self.groups * classes**2

    @cached_property
    def class_totals(self) -> Floats:
        return count_classes(self.truth, len(self.levels), self.weights)

    @cached_property
    def true_class_probability(self) -> Floats:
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
