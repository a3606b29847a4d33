"""What an engine is given, what it declares, and what it gives back."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import attrs
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError
from tidyimb.data.outcome import Classes, Mode, Outcome


@attrs.frozen(eq=False)
class Problem:
    """One fit's training rows. For classes, `y` holds positions in `outcome.levels`."""

    x: Floats
    y: Floats
    names: list[str]
    outcome: Outcome
    intercept: bool = True
    importance: Floats | None = None
    frequencies: Floats | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.levels if isinstance(self.outcome, Classes) else ()

    @property
    def weights(self) -> Floats | None:
        """Both kinds of case weight together."""
        if self.importance is None or self.frequencies is None:
            return self.frequencies if self.importance is None else self.importance
        return self.importance * self.frequencies


class EngineFit:
    def predict(self, x: Floats) -> Floats:
        """A column of probabilities per class, or one number per row."""
        raise NotImplementedError

    def tidy(self) -> pl.DataFrame:
        raise ArgumentError("This engine has no coefficients to tidy.")

    def glance(self) -> pl.DataFrame:
        raise ArgumentError("This engine has no summary to glance at.")

    def intervals(self, level: float, problem: Problem | None) -> tuple[Floats, Floats]:
        """Confidence limits for the rows of `tidy`: by profiling if given the training rows, else Wald's."""
        raise ArgumentError("This engine gives no confidence intervals.")

    def describe(self) -> str:
        return ""


class Engine:
    """A way to fit a kind of model."""

    name: ClassVar[str]
    library: ClassVar[str]  # what does the work, for reprs
    modes: ClassVar[tuple[Mode, ...]]
    arguments: ClassVar[tuple[str, ...]] = ()  # what set_engine() may pass
    missing: ClassVar[Literal["drop", "allow", "refuse"]] = "refuse"  # rows with missing predictors
    takes_weights: ClassVar[bool] = True
    intercept_column: ClassVar[bool] = False  # whether `x` should start with a column of ones

    def fit(self, problem: Problem, arguments: Mapping[str, Any]) -> EngineFit:
        """`arguments` holds the model's own arguments and those from `set_engine`."""
        raise NotImplementedError
