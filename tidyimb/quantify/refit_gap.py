"""How far the final model may be from the folds' models, whose held-out rates stand in for its own.

Nothing unseen is left to score the final model on. So both are scored on rows that both were trained on, where
they flatter themselves about equally.
"""

from collections.abc import Callable
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import for_classes
from tidyimb.postprocess.tailor import FittedTailor
from tidyimb.quantify.estimate import Batch
from tidyimb.quantify.untailored import first_workflow
from tidyimb.workflows.held_out import true_codes
from tidyimb.workflows.tailored import Tailored

_MOST_ROWS = 5_000  # of one class in one fold


@attrs.frozen(eq=False)
class RefitGap:
    fit: Tailored  # without a tailor
    classes: Classes
    folds: list[tuple[Ints, Floats, Floats]] = attrs.field(factory=list)  # truth, and the two models' scores
    tailor: FittedTailor | None = None
    correction: FittedTailor | None = None

    def record(self, partial: Tailored, trained_on: pl.DataFrame) -> None:
        truth = true_codes(first_workflow(self.fit), trained_on)
        members = (np.flatnonzero(truth == code) for code in range(len(self.classes.levels)))
        rows = np.concatenate([own[:: len(own) // _MOST_ROWS + 1] for own in members])
        final = self.fit._scores(frame := trained_on[rows]).values
        of_fold = for_classes(partial._scores(frame).values, partial.classes, self.fit.classes)
        scored = ~np.isnan(final[:, 0] + of_fold[:, 0])
        self.folds.append((truth[rows][scored], final[scored], of_fold[scored]))

    def after(self, tailor: FittedTailor | None, correction: FittedTailor | None) -> Self:
        return attrs.evolve(self, tailor=tailor, correction=correction)

    def squares(self, respond: Callable[[Batch], Floats]) -> Floats:
        """For each true class, the squared distance between the final model's mean response and the folds'."""
        classes = len(self.classes.levels)
        totals, rows = np.zeros((classes, classes)), np.zeros(classes)
        for truth, final, of_fold in self.folds:
            np.add.at(totals, truth, respond(self._batch(final)) - respond(self._batch(of_fold)))
            rows += np.bincount(truth, minlength=classes)
        squares: Floats = np.square(totals / rows.clip(1)[:, None]).sum(axis=1)
        return squares

    def _batch(self, scores: Floats) -> Batch:
        own = scores if self.tailor is None else self.tailor._apply(scores)
        return Batch(own, own if self.correction is None else self.correction._apply(own), np.ones(len(own)))
