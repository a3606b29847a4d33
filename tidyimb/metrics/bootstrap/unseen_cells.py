"""For class metrics: the confusion table with one more row, in the cell that lowers or raises a metric most.

With Dirichlet resamples, this gives any proportion its Clopper-Pearson interval.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.bootstrap.sample import ScoredSample
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ConfusionTables, ScoredClasses


class Cell(NamedTuple):
    truth: int
    predicted: int


class UnseenDraws(NamedTuple):
    """Uniform draws that set the unseen row's weight in each resample. A smaller draw gives more weight."""

    class_share: Floats  # sets its share of its class
    class_growth: Floats  # sets how much its class grows


@attrs.frozen(eq=False)
class UnseenCells:
    """Where there are groups, each gets a row of its own."""

    classes: Sequence[int]
    sizes: Floats  # effective, by group and class
    weights: Floats  # of one row, by group and class
    rows: float
    stratify: bool

    @classmethod
    def of(cls, sample: ScoredSample, stratify: bool) -> Self:
        scored = sample.models[0]
        assert isinstance(scored, ScoredClasses)
        shape = scored.confusion.counts.shape[:-1]
        codes = sample.classes if scored.groups is None else scored.groups * shape[-1] + sample.classes
        weights, sizes = sample.effective_weights(codes, int(np.prod(shape)))
        if sample.units is not None:
            together = sample.units.design_effects(codes, len(sizes))
            weights, sizes = weights * together, sizes / together
        rows = float(sample.class_sizes.sum())
        return cls(sample.rare_classes, sizes.reshape(shape), weights.reshape(shape), rows, stratify)

    def add(self, tables: ConfusionTables, cell: Cell, draws: UnseenDraws) -> ConfusionTables:
        # The row takes a Beta(1, n) share both of its class and of all rows, with their own n.
        share = -np.expm1(np.log(draws.class_share) / self.sizes[..., cell.truth])
        added = np.expm1(-np.log(draws.class_growth) / self.rows) * (not self.stratify)
        counts = tables.counts.copy()
        column = counts[..., cell.truth]
        before = column.sum(axis=-1)
        after = before + added * self.rows * self.weights[..., cell.truth]
        share = np.where(before > 0, share, 1)
        column *= np.where(before > 0, (1 - share) * after / before, 0)[..., None]
        column[..., cell.predicted] += share * after
        return attrs.evolve(tables, counts=counts / (1 + added)[..., None, None])

    def extremes(
        self, observed: Sequence[ConfusionTables], metric: Metric, estimator: str, tail: float
    ) -> tuple[list[Cell], list[Cell]]:
        """Each model's cell for the lowest value of the metric, or of its difference; and for the highest."""
        large = UnseenDraws(np.array(tail), np.array(tail))

        def value(tables: ConfusionTables, cell: Cell) -> float:
            return float(metric._compute(self.add(tables, cell, large), estimator).sum())

        cells = [[Cell(truth, predicted) for predicted in self.classes] for truth in self.classes]
        values = np.array([[[value(tables, cell) for cell in row] for row in cells] for tables in observed])
        values[1:] *= -1

        def highest(values: Floats) -> list[Cell]:
            """The row has one true class, but each model makes its own prediction."""
            values = np.where(np.isnan(values), -np.inf, values)
            truth = np.nan_to_num(values.max(axis=2).sum(axis=0), nan=-np.inf).argmax()
            return [cells[truth][own[truth].argmax()] for own in values]

        return highest(-values), highest(values)
