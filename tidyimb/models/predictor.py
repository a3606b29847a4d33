"""`predict` and `augment`, shared by fitted models and fitted workflows."""

from collections.abc import Mapping
from typing import Literal, overload

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import FLAG, OPEN_PROPORTION, OneOf, public_methods
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import AnyFrame, EagerFrame, as_frame, frame_of, in_batches
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import PRED, class_predictions, event_columns
from tidyimb.data.records import Records, from_records
from tidyimb.data.schema import Schema
from tidyimb.models.engine import EngineFit, RawPredictions
from tidyimb.models.xy import Array, new_rows_of_array
from tidyimb.verbs.habits import HintsAtMethods

PredictionType = Literal[
    "class", "prob", "numeric", "set", "score", "votes", "residuals", "raw", "conf_int", "pred_int"
]
_LINEAR_TYPES = ("raw", "conf_int", "pred_int")


@public_methods
class Predictor(HintsAtMethods):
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

    @property
    def _decision_types(self) -> Schema:
        """The raw columns that a tailor reads to choose a class, such as a cost. Probabilities do not need them."""
        return {}

    @property
    def _compares_rows(self) -> bool:
        """Whether a row's class depends on the other rows, so that they cannot be predicted in batches."""
        return False

    @property
    def _follows_threshold(self) -> bool:
        """Whether a row's class follows from its probabilities and `threshold` alone."""
        return True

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
    def predict(
        self,
        new_data: pl.LazyFrame,
        type: PredictionType | None = None,
        *,
        level: float = 0.95,
        std_error: bool = False,
    ) -> pl.LazyFrame: ...
    @overload
    def predict(
        self,
        new_data: "EagerFrame | Records | Array",
        type: PredictionType | None = None,
        *,
        level: float = 0.95,
        std_error: bool = False,
    ) -> pl.DataFrame: ...
    def predict(
        self,
        new_data: "AnyFrame | Records | Array",
        type: PredictionType | None = None,
        *,
        level: float = 0.95,
        std_error: bool = False,
    ) -> pl.DataFrame | pl.LazyFrame:
        """Predict one row for each row of `new_data`, in order.

        A row that cannot be scored gets nulls, and one warning says why. :meth:`augment` gives the classes and the
        probabilities together, beside the data.

        The engines "lm" and "glm" have three more types, which `augment` leaves out:

        - "raw": `.pred_raw`, the linear predictor, such as the log-odds. A tailor does not change it.
        - "conf_int": `.pred_lower` and `.pred_upper` for the mean, or `.pred_lower_<level>` and
          `.pred_upper_<level>` for each class's probability.
        - "pred_int": the same limits for a new value, in linear regression.

        Args:
            new_data: A Polars or pandas frame, a dict for one row, or a list of dicts, with dates as ISO text and None
                for missing values. A `LazyFrame` stays lazy. A model that was fitted to an array also takes an array.
            type: "class" (the default) gives `.pred_class`, and "prob" gives `.pred_<level>` for each class. Regression
                has "numeric", which gives `.pred`. Ensembles add "votes", and anomaly detectors "score" and perhaps
                "residuals". A tailor's equivocal zone adds `.equivocal` to "class", and its conformal sets add "set".
            level: The confidence level of the intervals. They take the training rows to be independent, which a
                sampler's copies are not.
            std_error: With an interval, add the linear predictor's `.std_error`.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> fit.predict({"Age": 45, "OpYear": 62, "AxNodes": 30}).item()
        'Died'
        >>> fit.predict(ti.datasets.haberman(), type="prob").columns
        ['.pred_Died', '.pred_Survived']
        >>> fit = ti.linear_reg().fit("AxNodes ~ Age", data=ti.datasets.haberman())
        >>> fit.predict({"Age": 50}, "pred_int", level=0.9).columns
        ['.pred_lower', '.pred_upper']
        """
        OPEN_PROPORTION.check("level", level)
        FLAG.check("std_error", std_error)
        usual = ["class", "prob"] if self.classes else ["numeric"]
        if type not in _LINEAR_TYPES:
            OneOf(*usual, *self._extra_types).check("type", type or usual[0])

        with_class = type in (None, "class")

        def chosen(batch: "EagerFrame | Records | Array") -> pl.DataFrame:
            frame = self._new_rows(batch, copy=False)
            if type in _LINEAR_TYPES:
                return self._linear_predictions(frame, str(type), level, std_error)
            return frame_of(self._predictions(frame, with_class)[type or usual[0]], frame.height)

        if isinstance(new_data, pl.LazyFrame):
            return in_batches(new_data, chosen, whole=self._compares_rows and with_class)
        return chosen(new_data)

    @overload
    def augment(self, new_data: pl.LazyFrame) -> pl.LazyFrame: ...
    @overload
    def augment(self, new_data: "EagerFrame | Records | Array") -> pl.DataFrame: ...
    def augment(self, new_data: "AnyFrame | Records | Array") -> pl.DataFrame | pl.LazyFrame:
        """`new_data` with the class and the probabilities in front, ready for metrics.

        An event that was named among three or more classes is noted in `.event`, so that metrics score it against the
        rest. Regression gives `.pred`, and `.resid` if the outcome is there.

        Args:
            new_data: The rows to predict, in any form that :meth:`predict` takes.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> fit.augment(ti.datasets.haberman()).columns
        ['.pred_class', '.pred_Died', '.pred_Survived', 'Age', 'OpYear', 'AxNodes', 'Survival']
        """
        if isinstance(new_data, pl.LazyFrame):
            return in_batches(new_data, self.augment, whole=self._compares_rows)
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

    def _linear_model(self, frame: pl.DataFrame, type: str) -> tuple[EngineFit, Floats, Bools]:
        """The engine's fit, its `x` for the rows that can be scored, and which rows cannot."""
        raise ArgumentError(f"Only a single linear model has type={type!r}.")

    def _linear_predictions(
        self, frame: pl.DataFrame, type: str, level: float, std_error: bool
    ) -> pl.DataFrame:
        fit, x, flawed = self._linear_model(frame, type)
        if type == "raw":
            columns = {".pred_raw": fit.linear_scores(x)}
        else:
            lower, upper, errors = fit.limits(x, level, of_new_values=type == "pred_int")
            columns = {} if self.classes else {".pred_lower": lower, ".pred_upper": upper}
            for code, name in enumerate(self.classes):
                columns |= {f".pred_lower_{name}": lower[:, code], f".pred_upper_{name}": upper[:, code]}
            columns |= {".std_error": errors} if std_error else {}
        self._warn_of_nulls(frame, flawed)
        values = np.full((len(columns), frame.height), np.nan)
        values[:, ~flawed] = list(columns.values())
        return pl.DataFrame([_column(name, row) for name, row in zip(columns, values, strict=True)])

    def _warn_of_nulls(self, frame: pl.DataFrame, unscored: Bools) -> None:
        if unscored.any():
            causes = (
                "; ".join(self._describe_null_causes(frame.filter(unscored)))
                or "values too large to compute with"
            )
            warn(f"{unscored.sum():,} of {pluralize(frame.height, 'row')} got null predictions: {causes}.")

    def _new_rows(self, data: "EagerFrame | Records | Array", *, copy: bool = True) -> pl.DataFrame:
        if isinstance(data, Mapping | list | tuple):
            data = from_records(data, {**self._decision_types, **self._input_types})
        elif isinstance(data, np.ndarray):
            data = new_rows_of_array(data, list(self._input_types))
        return as_frame(data, "new_data", copy=copy)

    def _predictions(self, frame: pl.DataFrame, with_class: bool = True) -> dict[str, list[pl.Series]]:
        """The columns of each type of prediction."""
        return self._columns_of(self._scores(frame), frame, with_class)

    def _columns_of(
        self, scores: RawPredictions, frame: pl.DataFrame, with_class: bool = True
    ) -> dict[str, list[pl.Series]]:
        self._warn_of_nulls(frame, np.isnan(scores.values[:, 0] if self.classes else scores.values))
        extras = {
            type: [_column(name, values, is_count=type == "votes") for name, values in columns.items()]
            for type, columns in scores.extras.items()
        }
        if not isinstance(self.outcome, Classes):
            return {"numeric": [_column(PRED, scores.values)], **extras}
        return self._class_columns(scores.values, frame if with_class else None) | extras

    def _class_columns(self, probabilities: Floats, frame: pl.DataFrame | None) -> dict[str, list[pl.Series]]:
        """Without the rows, the class itself may be left out."""
        assert isinstance(self.outcome, Classes)
        predicted, *columns = class_predictions(self.outcome, probabilities, self.threshold)
        return {"class": [predicted], "prob": columns}


def _column(name: str, values: Floats, *, is_count: bool = False) -> pl.Series:
    column = pl.Series(name, values, nan_to_null=True)
    return column.cast(pl.Int64) if is_count else column
