"""Predictions for rows that a model did not learn from."""

from functools import cached_property
from typing import Self

import attrs
import polars as pl

from tidyimb.data.frames import pick, values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import PRED_CLASS, class_predictions, probability_column
from tidyimb.metrics.confusion import ConfusionMatrix, conf_mat


@attrs.frozen(eq=False)
class ScoredRows:
    """All that an interval needs, for classes or amounts."""

    frame: pl.DataFrame
    truth: str
    group: str | None = None
    time: str | None = None


@attrs.frozen(eq=False, slots=False)
class HeldOutRows:
    frame: pl.DataFrame  # the outcome and its predictions
    classes: Classes
    group: str | None = None  # this column and the next say how the rows are related, for intervals
    time: str | None = None

    @classmethod
    def of(
        cls, frame: pl.DataFrame, classes: Classes, group: str | None = None, time: str | None = None
    ) -> Self:
        """`frame` is from `augment` or `collect_predictions`. Rows without an outcome or a prediction are left out."""
        truth, predicted = (
            values_of(frame, name) for name in (classes.name, probability_column(classes.levels[0]))
        )
        return cls(frame.filter(truth.is_not_null() & predicted.is_not_null()), classes, group, time)

    @property
    def truth(self) -> str:
        return self.classes.name

    def at(self, threshold: float | None) -> Self:
        """With the classes that this threshold gives."""
        probabilities = pick(self.frame, map(probability_column, self.classes.levels)).to_numpy()
        called, *_ = class_predictions(self.classes, probabilities, threshold)
        return attrs.evolve(self, frame=self.frame.with_columns(called))

    @cached_property
    def confusion(self) -> ConfusionMatrix:
        """The event comes first."""
        return conf_mat(pick(self.frame, [self.classes.name, PRED_CLASS]), self.classes.name)

    @property
    def event_against_rest(self) -> pl.DataFrame:
        """`is_event` and `p`: names of our own, so that no plot depends on what the user's columns are called."""
        classes = self.classes
        return pl.DataFrame(
            {
                "is_event": codes_of(values_of(self.frame, classes.name), [classes.event]) == 0,
                "p": values_of(self.frame, probability_column(classes.event)),
            }
        )
