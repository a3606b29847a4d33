"""The way back from a fit to its training rows, which profile intervals need."""

from typing import Any, Protocol, Self

import attrs
import polars as pl

from tidyimb.core.saved import saved_as
from tidyimb.data.relations import RelatedBy
from tidyimb.data.training import TrainingData
from tidyimb.models.engine import Problem


class Preprocessor(Protocol):
    @property
    def related_by(self) -> RelatedBy: ...

    def _model_rows(self, spec: Any, frame: pl.DataFrame) -> TrainingData:
        """The rows that this model would be given, after a fit to `frame`."""


@saved_as("training_source")
@attrs.frozen(eq=False)
class TrainingSource:
    preprocessor: Preprocessor  # for rows that the user passes again
    reference: Problem | None = None  # the rows themselves, which are neither saved nor pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.preprocessor,)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # `__reduce__` would drop the rows
