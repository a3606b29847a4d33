"""What an adjustment learns from, and what it gives back."""

from typing import ClassVar, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.text import call_text, format_list, pluralize
from tidyimb.data.outcome import Classes, count_classes


@attrs.frozen(eq=False)
class HeldOut:
    """Probabilities for rows that the model did not see. Columns and codes follow `classes.levels`."""

    classes: Classes
    truth: Ints
    probabilities: Floats
    frequencies: Floats | None = None
    source: str | None = None  # how the rows were chosen, such as "of data_calibration"

    @classmethod
    def of(
        cls,
        classes: Classes,
        truth: Ints,
        probabilities: Floats,
        frequencies: Floats | None,
        source: str | None = None,
    ) -> Self:
        """From the rows that have a class, a prediction and some weight."""
        usable = (truth >= 0) & ~np.isnan(probabilities[:, 0])
        if frequencies is not None:
            usable &= frequencies > 0
        if not usable.all():
            truth, probabilities = truth[usable], probabilities[usable]
            frequencies = None if frequencies is None else frequencies[usable]
        # NumPy is far quicker across a few long columns than along many short rows.
        return cls(classes, truth, np.asfortranarray(probabilities), frequencies, source)

    def __attrs_post_init__(self) -> None:
        if absent := [
            level for level, count in zip(self.classes.levels, self.counts, strict=True) if not count
        ]:
            raise DataError(f"The held-out rows have no {format_list(absent)} to learn from. Use more rows.")

    @property
    def counts(self) -> Floats:
        return count_classes(self.truth, len(self.classes.levels), self.frequencies)

    def describe(self) -> str | None:
        return self.source and f"{pluralize(self.counts.sum(), 'row')} {self.source}"

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.truth)) if self.frequencies is None else self.frequencies


@attrs.frozen(eq=False)
class TailorInputs:
    classes: Classes
    natural_shares: Floats | None = None  # of the classes, before samplers and weights
    trained_shares: Floats | None = None  # as the model saw them
    held_out: HeldOut | None = None
    follows_shares: bool = True  # whether the model's probabilities moved by the whole gap between the shares

    def rows(self) -> HeldOut:
        assert self.held_out is not None  # a tailor fetches them for any adjustment that learns
        return self.held_out


class FittedAdjustment:
    name: ClassVar[str]

    def apply(self, probabilities: Floats) -> Floats:
        """Rows of NaN stay so."""
        return probabilities

    def for_next(self, rows: HeldOut) -> HeldOut:
        """The held-out rows as the next adjustment must see them."""
        return attrs.evolve(rows, probabilities=self.apply(rows.probabilities))

    def describe(self) -> str:
        raise NotImplementedError


@attrs.frozen(kw_only=True, repr=False)
class Adjustment:
    name: ClassVar[str]
    stage: ClassVar[int]  # each must be of a later stage than the last

    def needs_rows(self, follows_shares: bool) -> bool:
        """Whether it learns from held-out rows, for a model with this `TailorInputs.follows_shares`."""
        return False

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        raise NotImplementedError

    def __repr__(self) -> str:
        values = attrs.asdict(self, recurse=False)
        return call_text(
            self.name, **{name: value for name, value in values.items() if value not in (None, {})}
        )
