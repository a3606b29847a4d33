"""A way back to a fit's training rows that does not keep them."""

import weakref
from collections.abc import Callable
from typing import Any, Self

import attrs
import polars as pl

from tidyimb.data.training import TrainingData


@attrs.frozen(eq=False)
class TrainingSource:
    """Profile intervals refit the model, so they need its rows. These are reachable while the user has them."""

    prepare: Callable[[pl.DataFrame], TrainingData]
    reference: "weakref.ref[Any] | None" = None

    @classmethod
    def of(cls, data: object, prepare: Callable[[pl.DataFrame], TrainingData]) -> Self:
        return cls(prepare, weakref.ref(data))

    @property
    def frame(self) -> Any:
        return self.reference and self.reference()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.prepare,)
