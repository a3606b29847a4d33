"""The numbers that get explained: which classes, and on what scale."""

from typing import Literal, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.data.outcome import Classes, Label, Outcome, find_class
from tidyimb.models.additive import AdditiveForm

Scale = Literal["probability", "log_odds", "log_ratio", "response"]

LEVEL = ".level"
_LEAST_PROBABILITY = 1e-15  # keeps the logarithm of a tree's or a neighbourhood's 0 finite


@attrs.frozen
class Target:
    outcome: Outcome
    scale: Scale
    levels: tuple[str, ...]  # none for an amount

    @classmethod
    def of(
        cls, outcome: Outcome, scale: Scale | None, level: Label | None, *, is_logit: bool = False
    ) -> Self:
        """By default the event, or each class if none is the event; and the scale on which a model `is_logit`."""
        if not isinstance(outcome, Classes):
            OneOf("response", None).check("scale", scale)
            if level is not None:
                raise ArgumentError(
                    f"`level` is for classes, but this fit predicts the amount {outcome.name!r}."
                )
            return cls(outcome, "response", ())
        OneOf("probability", "log_odds", "log_ratio", None).check("scale", scale)
        logarithmic: Scale = "log_odds" if len(outcome.levels) == 2 else "log_ratio"
        scale = scale or (logarithmic if is_logit else "probability")
        if level is not None:
            return cls(outcome, scale, (find_class(level, outcome.levels, "level"),))
        return cls(outcome, scale, (outcome.event,) if outcome.has_event else tuple(outcome.event_first))

    @property
    def width(self) -> int:
        return len(self.levels) or 1

    def values(self, predictions: Floats) -> Floats:
        """A column for each of `levels`, from what a fit's `_scores` gives."""
        if not isinstance(self.outcome, Classes):
            return predictions[:, None]
        codes = [self.outcome.levels.index(level) for level in self.levels]
        if self.scale == "probability":
            return predictions[:, codes]
        p = np.maximum(predictions, _LEAST_PROBABILITY)
        if self.scale == "log_ratio":
            return np.asarray(np.log(p[:, codes]) - np.log(p).mean(axis=1, keepdims=True))
        # The other classes are added up, since 1 - p would lose a small sum.
        odds = [p[:, code] / np.delete(p, code, axis=1).sum(axis=1) for code in codes]
        return np.asarray(np.log(np.column_stack(odds)))

    def form(self, form: AdditiveForm) -> AdditiveForm | None:
        """The form whose scores are `values`, if those are additive too."""
        if not isinstance(self.outcome, Classes):
            return form
        classes = len(self.outcome.levels)
        chosen = np.eye(classes)[:, [self.outcome.levels.index(level) for level in self.levels]]
        if not form.is_logit:
            return form.times(chosen) if self.scale == "probability" else None
        if self.scale == "log_ratio":
            return form.times(chosen - 1 / classes)
        return form.times(2 * chosen - 1) if self.scale == "log_odds" and classes == 2 else None

    def level_column(self, times: int, each: int = 1) -> list[pl.Series]:
        """The levels in turn, `each` times in a row, and all of that so many `times`. Nothing for an amount."""
        positions = np.tile(np.arange(self.width).repeat(each), times)
        return [pl.Series(LEVEL, self.levels, pl.String).gather(positions)] if self.levels else []
