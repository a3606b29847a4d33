"""`predict` and `augment`, shared by fitted models and fitted workflows."""

from typing import Literal, overload

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf, public_methods
from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import counted, listing
from tidyimb.data.frames import AnyFrame, EagerFrame, as_frame, in_batches, number
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import PRED, PRED_CLASS, class_predictions

PredictionType = Literal["class", "prob", "numeric"]


@public_methods
class Predictor:
    @property
    def outcome(self) -> Outcome:
        raise NotImplementedError

    @property
    def event(self) -> str | None:
        """The class that counts as the event, or None for regression."""
        return self.outcome.event if isinstance(self.outcome, Classes) else None

    @property
    def classes(self) -> tuple[str, ...]:
        """The outcome's classes, in the order of the columns of `scores`; none for regression."""
        return self.outcome.levels if isinstance(self.outcome, Classes) else ()

    def scores(self, frame: pl.DataFrame) -> Floats:
        """Probabilities in the order of the outcome's levels, or numbers. NaN for a row that cannot be scored."""
        raise NotImplementedError

    def describe_faults(self, frame: pl.DataFrame) -> list[str]:
        """Why these rows cannot be scored."""
        raise NotImplementedError

    @overload
    def predict(self, new_data: pl.LazyFrame, type: PredictionType | None = None) -> pl.LazyFrame: ...
    @overload
    def predict(self, new_data: EagerFrame, type: PredictionType | None = None) -> pl.DataFrame: ...
    def predict(self, new_data: AnyFrame, type: PredictionType | None = None) -> pl.DataFrame | pl.LazyFrame:
        """Predict one row for each row of `new_data`, in order.

        `type` is "class" (the default: `.pred_class`), "prob" (`.pred_<level>` for each class) or, for
        regression, "numeric" (`.pred`). A row that cannot be scored gets nulls, and one warning says why.
        """
        is_classifier = isinstance(self.outcome, Classes)
        if type is not None:
            OneOf(*(("class", "prob") if is_classifier else ("numeric",))).check("type", type)

        def chosen(batch: EagerFrame) -> pl.DataFrame:
            columns = self._predictions(as_frame(batch, "new_data")).get_columns()
            return pl.DataFrame(columns[1:] if type == "prob" else columns[:1])

        return in_batches(new_data, chosen) if isinstance(new_data, pl.LazyFrame) else chosen(new_data)

    @overload
    def augment(self, new_data: pl.LazyFrame) -> pl.LazyFrame: ...
    @overload
    def augment(self, new_data: EagerFrame) -> pl.DataFrame: ...
    def augment(self, new_data: AnyFrame) -> pl.DataFrame | pl.LazyFrame:
        """`new_data` with the class and the probabilities in front, ready for metrics.

        Regression gives `.pred`, and `.resid` if the outcome is there. A `LazyFrame` stays lazy and streams.
        """
        if isinstance(new_data, pl.LazyFrame):
            return in_batches(new_data, self.augment)
        frame = as_frame(new_data, "new_data")
        added = self._predictions(frame)
        if PRED_CLASS not in added and self.outcome.name in frame:
            added = added.with_columns(
                (frame.select(number(self.outcome.name)).to_series().alias("") - added[PRED]).alias(".resid")
            )
        if clashes := [name for name in added.columns if name in frame]:
            raise DataError(
                f"The data already have {listing(clashes)}. Drop or rename the earlier predictions."
            )
        return added.hstack(frame)

    def _predictions(self, frame: pl.DataFrame) -> pl.DataFrame:
        scores = self.scores(frame)
        unscored = np.isnan(scores if scores.ndim == 1 else scores[:, 0])
        if unscored.any():
            causes = (
                "; ".join(self.describe_faults(frame.filter(unscored))) or "values too large to compute with"
            )
            warn(f"{unscored.sum():,} of {counted(frame.height, 'row')} got null predictions: {causes}.")
        if isinstance(self.outcome, Classes):
            return class_predictions(self.outcome, scores)
        return pl.DataFrame({PRED: scores}, nan_to_null=True)
