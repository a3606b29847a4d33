"""Where a model's training rows come from, and the way back to them for profile intervals."""

from typing import Any, Protocol, Self, TypeVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.cache import Stages
from tidyimb.core.saved import saved_as
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.training import TrainingData
from tidyimb.formula import Formula
from tidyimb.models.inputs import rows_for_formula
from tidyimb.splits.split import Split
from tidyimb.weights.schemes import WeightScheme

Trained = TypeVar("Trained")


class Preprocessor(Protocol[Trained]):
    """The stages before the model."""

    @property
    def frequency_weights(self) -> WeightColumn | None: ...

    def outcome_column(self, frame: pl.DataFrame) -> str | None:
        """The raw column by which a holdout is stratified."""

    def preprocess(
        self, frame: pl.DataFrame, stages: Stages, families: Ints | None = None
    ) -> tuple[Trained, TrainingData]: ...

    def follow_rows(self, trained: Trained, frame: pl.DataFrame) -> tuple[Ints, Ints, pl.DataFrame]:
        """As `FittedRecipe.follow_rows`."""

    def holdout(self, trained: Trained, frame: pl.DataFrame) -> TrainingData:
        """Other raw rows in the same form, with nothing learned from them and nothing sampled."""


@saved_as("formula_preprocessor")
@attrs.frozen
class FromFormula:
    formula: Formula
    weights: WeightColumn | WeightScheme | None

    @property
    def frequency_weights(self) -> WeightColumn | None:
        return self.weights if isinstance(self.weights, WeightColumn) and self.weights.is_frequency else None

    def outcome_column(self, frame: pl.DataFrame) -> str | None:
        return next(iter(self.formula.outcome_columns), None)

    def preprocess(
        self, frame: pl.DataFrame, stages: Stages, families: Ints | None = None
    ) -> tuple[None, TrainingData]:
        rows = self.holdout(None, frame)
        return None, self.weights.add_to(rows) if isinstance(self.weights, WeightScheme) else rows

    def follow_rows(self, trained: None, frame: pl.DataFrame) -> tuple[Ints, Ints, pl.DataFrame]:
        return np.arange(frame.height), np.arange(frame.height), frame

    def holdout(self, trained: None, frame: pl.DataFrame) -> TrainingData:
        return rows_for_formula(
            frame, self.formula, self.weights if isinstance(self.weights, WeightColumn) else None
        )


@saved_as("training_source")
@attrs.frozen(eq=False)
class TrainingSource:
    """Profile intervals refit the model, so they need its rows. These are neither saved nor pickled."""

    preprocessor: Preprocessor[Any]
    reference: pl.DataFrame | Split | None = None  # a resample's fit keeps the split, which copies no rows

    @classmethod
    def of(cls, rows: pl.DataFrame | Split | None, preprocessor: Preprocessor[Any]) -> Self:
        return cls(preprocessor, rows)

    @property
    def frame(self) -> pl.DataFrame | None:
        return self.reference.analysis() if isinstance(self.reference, Split) else self.reference

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.preprocessor,)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # `__reduce__` would drop the rows
