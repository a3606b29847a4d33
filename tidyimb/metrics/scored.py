"""Truth and predictions as arrays. The tables are built on first use, once for a whole metric set."""

from functools import cached_property

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.metrics.tables import ScoreTable, confusion_table


@attrs.frozen(eq=False)
class Scored:
    weights: Floats | None = attrs.field(kw_only=True)

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))


@attrs.frozen(eq=False)
class ScoredNumbers(Scored):
    truth: Floats
    predicted: Floats


@attrs.frozen(eq=False)
class ScoredClasses(Scored):
    levels: tuple[str, ...]  # the event first
    truth: Ints
    predicted: Ints
    probabilities: list[Floats]  # one array per level, or the event's alone
    event_only: bool  # score the event against all the other classes together
    _score_tables: dict[int, ScoreTable] = attrs.field(factory=dict, init=False)

    @cached_property
    def confusion(self) -> Floats:
        return confusion_table(self.truth, self.predicted, len(self.levels), self.weights)

    @cached_property
    def class_totals(self) -> Floats:
        return np.bincount(self.truth, self.weights, minlength=len(self.levels)).astype(np.float64)

    def score_table(self, level: int = 0) -> ScoreTable:
        if level not in self._score_tables:
            self._score_tables[level] = ScoreTable.of(
                self.probabilities[level], self.truth == level, self.weights
            )
        return self._score_tables[level]
