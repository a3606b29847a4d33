"""What a tailor decides about each row, once its probabilities are final."""

from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import EQUIVOCAL, chosen_classes, set_column, with_classes


@attrs.frozen(eq=False)
class Decisions:
    """Each adjustment gets these from the last. Columns and codes follow `classes.levels`."""

    classes: Classes
    probabilities: Floats
    chosen: Ints  # -1 for a row that gets no class
    expected_costs: Floats | None = None  # of giving a row each class
    equivocal: Bools | None = None
    sets: Bools | None = None

    @classmethod
    def at_threshold(cls, classes: Classes, probabilities: Floats, threshold: float | None) -> Self:
        chosen = chosen_classes(probabilities, classes.event_index, threshold)
        return cls(classes, probabilities, np.where(np.isnan(probabilities[:, 0]), -1, chosen))

    @property
    def of_event(self) -> Floats:
        return self.probabilities[:, self.classes.event_index]

    def columns(self) -> dict[str, list[pl.Series]]:
        """By the `type` under which `predict` gives them."""
        predicted, *probabilities = with_classes(self.classes, self.probabilities, self.chosen)
        found = {"class": [predicted], "prob": probabilities}
        if self.equivocal is not None:
            found["class"].append(self._flags(EQUIVOCAL, self.equivocal))
        if self.sets is not None:
            by_level = dict(zip(self.classes.levels, self.sets.T, strict=True))
            found["set"] = [
                self._flags(set_column(each), by_level[each]) for each in self.classes.event_first
            ]
        return found

    def _flags(self, name: str, values: Bools) -> pl.Series:
        return pl.Series(name, values).scatter(np.flatnonzero(np.isnan(self.of_event)), None)


def best_classes(merits: Floats, event: int) -> Ints:
    """The column in which each row is highest, or -1 if it has NaN. The event wins a tie."""
    best = merits.max(axis=1)
    return np.where(np.isnan(best), -1, np.where(merits[:, event] == best, event, merits.argmax(axis=1)))
