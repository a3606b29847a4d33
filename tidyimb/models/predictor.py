"""`predict` and `augment`, shared by fitted models and fitted workflows."""

from collections.abc import Mapping
from typing import Literal, overload

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf, public_methods
from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import AnyFrame, EagerFrame, as_frame, frame_of, in_batches
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import PRED, class_predictions, event_columns
from tidyimb.data.records import Records, from_records
from tidyimb.data.schema import Schema
from tidyimb.models.engine import RawPredictions

PredictionType = Literal["class", "prob", "numeric", "score", "votes", "residuals"]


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
    def threshold(self) -> float | None:
        """The probability from which a row is called an event. None if each row just gets its likeliest class."""
        return self.outcome.default_threshold if isinstance(self.outcome, Classes) else None

    @property
    def classes(self) -> tuple[str, ...]:
        """The outcome's classes, in the order of the columns of `scores`; none for regression."""
        return self.outcome.levels if isinstance(self.outcome, Classes) else ()

    @property
    def _extra_types(self) -> list[str]:
        raise NotImplementedError

    def _scores(self, frame: pl.DataFrame) -> RawPredictions:
        """Probabilities in the order of the outcome's levels, or numbers. NaN for a row that cannot be scored."""
        raise NotImplementedError

    @property
    def predictors(self) -> list[str]:
        """The raw columns on which predictions depend."""
        raise NotImplementedError

    @property
    def _input_types(self) -> Schema:
        """The raw columns that it reads to predict, with their types in training; for known labels, an Enum."""
        raise NotImplementedError

    def _truth(self, frame: pl.DataFrame) -> pl.Series | None:
        """The outcome on the scale of the predictions, if `frame` has it."""
        raise NotImplementedError

    def _describe_null_causes(self, frame: pl.DataFrame) -> list[str]:
        """Why these rows cannot be scored."""
        raise NotImplementedError

    @overload
    def predict(self, new_data: pl.LazyFrame, type: PredictionType | None = None) -> pl.LazyFrame: ...
    @overload
    def predict(
        self, new_data: "EagerFrame | Records", type: PredictionType | None = None
    ) -> pl.DataFrame: ...
    def predict(
        self, new_data: "AnyFrame | Records", type: PredictionType | None = None
    ) -> pl.DataFrame | pl.LazyFrame:
        """Predict one row for each row of `new_data`, in order.

        `new_data` is a frame, a dict for one row, or a list of dicts, with dates as ISO text and None for gaps.
        `type` is "class" (the default: `.pred_class`), "prob" (`.pred_<level>` for each class) or, for
        regression, "numeric" (`.pred`). Ensembles add "votes", and anomaly detectors "score" and perhaps
        "residuals". A row that cannot be scored gets nulls, and one warning says why.
        """
        usual = ["class", "prob"] if self.classes else ["numeric"]
        OneOf(*usual, *self._extra_types).check("type", type or usual[0])

        def chosen(batch: "EagerFrame | Records") -> pl.DataFrame:
            frame = self._new_rows(batch, copy=False)
            return frame_of(self._predictions(frame)[type or usual[0]], frame.height)

        return in_batches(new_data, chosen) if isinstance(new_data, pl.LazyFrame) else chosen(new_data)

    @overload
    def augment(self, new_data: pl.LazyFrame) -> pl.LazyFrame: ...
    @overload
    def augment(self, new_data: "EagerFrame | Records") -> pl.DataFrame: ...
    def augment(self, new_data: "AnyFrame | Records") -> pl.DataFrame | pl.LazyFrame:
        """`new_data` with the class and the probabilities in front, ready for metrics.

        An event that was named among three or more classes is noted in `.event`, so that metrics score it against
        the rest. Regression gives `.pred`, and `.resid` if the outcome is there. A `LazyFrame` stays lazy.
        """
        if isinstance(new_data, pl.LazyFrame):
            return in_batches(new_data, self.augment)
        frame = self._new_rows(new_data)
        by_type = self._predictions(frame)
        added = pl.DataFrame(
            [column for type, columns in by_type.items() if type != "residuals" for column in columns]
        ).hstack(event_columns(self.outcome, frame.height))
        if not self.classes and (truth := self._truth(frame)) is not None and truth.dtype.is_numeric():
            added = added.with_columns((truth.cast(pl.Float64) - added[PRED]).alias(".resid"))
        if clashes := [name for name in added.columns if name in frame]:
            raise DataError(
                f"The data already have {format_list(clashes)}. Drop or rename the earlier predictions."
            )
        return added.hstack(frame)

    def _new_rows(self, data: "EagerFrame | Records", *, copy: bool = True) -> pl.DataFrame:
        rows = from_records(data, self._input_types) if isinstance(data, Mapping | list | tuple) else data
        return as_frame(rows, "new_data", copy=copy)

    def _predictions(self, frame: pl.DataFrame) -> dict[str, list[pl.Series]]:
        """The columns of each type of prediction."""
        return self._columns_of(self._scores(frame), frame)

    def _columns_of(self, scores: RawPredictions, frame: pl.DataFrame) -> dict[str, list[pl.Series]]:
        unscored = np.isnan(scores.values[:, 0] if self.classes else scores.values)
        if unscored.any():
            causes = (
                "; ".join(self._describe_null_causes(frame.filter(unscored)))
                or "values too large to compute with"
            )
            warn(f"{unscored.sum():,} of {pluralize(frame.height, 'row')} got null predictions: {causes}.")
        extras = {
            type: [_column(name, values, is_count=type == "votes") for name, values in columns.items()]
            for type, columns in scores.extras.items()
        }
        if not isinstance(self.outcome, Classes):
            return {"numeric": [_column(PRED, scores.values)], **extras}
        predicted, *probabilities = class_predictions(self.outcome, scores.values, self.threshold)
        return {"class": [predicted], "prob": probabilities, **extras}


def _column(name: str, values: Floats, *, is_count: bool = False) -> pl.Series:
    column = pl.Series(name, values, nan_to_null=True)
    return column.cast(pl.Int64) if is_count else column
