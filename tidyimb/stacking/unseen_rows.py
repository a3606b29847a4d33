"""A whole stack's predictions for rows that it has not seen, from which a tailor or a quantifier learns."""

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import error_context, without_warnings
from tidyimb.core.text import pluralize
from tidyimb.data.predictions import for_classes
from tidyimb.postprocess.adjustment import HeldOut, TailorInputs
from tidyimb.postprocess.tailor import Tailor
from tidyimb.quantify.untailored import OnFold, Untailored
from tidyimb.recipes.checking import without_checks
from tidyimb.splits.raw import RawRows
from tidyimb.stacking.fitted import StackFit
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.held_out import check_unseen, splits_for_tailor, true_codes, usable_rows


def calibration_rows(fit: StackFit, rows: RawRows, frame: pl.DataFrame) -> HeldOut:
    with error_context("data_calibration"):
        check_unseen(fit.predictors, rows.relations.related_by, rows.frame, frame)
        truth, values = true_codes(fit._first_member, frame), fit._scores(frame).values
        return usable_rows(fit._first_member, frame, truth, {None: values}, "of data_calibration")[None]


@attrs.frozen(eq=False)
class UntailoredStack(Untailored):
    stack: Estimator  # with the event of all the rows
    rows: RawRows
    stack_fit: StackFit
    shares: Floats  # of the classes

    @property
    def fit(self) -> StackFit:
        return self.stack_fit

    @without_checks()
    def tailor_inputs(
        self, calibration: pl.DataFrame | None, folds: int, seed: int | None, on_fold: OnFold | None
    ) -> TailorInputs:
        if calibration is not None:
            unseen = calibration_rows(self.fit, self.rows, calibration)
        else:
            with error_context("the held-out folds"):
                unseen = self._out_of_fold(folds, seed, on_fold)
        return TailorInputs(unseen.classes, self.shares, self.shares, unseen)

    def with_tailor(self, tailor: Tailor, inputs: TailorInputs) -> StackFit:
        return attrs.evolve(self.fit, tailor=tailor._learn(inputs))

    def _out_of_fold(self, folds: int, seed: int | None, on_fold: OnFold | None) -> HeldOut:
        """Each fold makes the whole stack anew, since a quantifier's limits rest on how such fits differ."""
        first, classes = self.fit._first_member, self.fit.classes
        cases = self.rows.repeated(first.workflow._frequency_weights)
        truth = true_codes(first, cases.frame)
        splits = splits_for_tailor(first, cases, truth, folds, seed)
        values = np.full((len(truth), len(classes)), np.nan)
        for number, (training, held) in enumerate(splits, 1):
            # The fit to all the rows has given any warnings.
            with without_warnings(), error_context(f"fold {number} of {len(splits)}"):
                inner = self.stack._fit_rows(trained_on := cases.where(training))
                assert isinstance(inner, StackFit)
                if on_fold is not None:
                    on_fold(inner, trained_on.frame)
                values[held] = for_classes(
                    inner._scores(cases.frame.filter(held)).values, inner.classes, classes
                )
        source = f"in {pluralize(len(splits), 'fold')}, held out {cases.relations.describe()}"
        return usable_rows(
            first, cases.frame, np.where(splits.is_held_out, truth, -1), {None: values}, source
        )[None]
