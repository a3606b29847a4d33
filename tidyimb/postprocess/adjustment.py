"""What an adjustment learns from, and what it gives back."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import call_text, format_list, pluralize
from tidyimb.data.frames import pick, require_columns
from tidyimb.data.outcome import Classes, count_classes, find_class
from tidyimb.data.schema import Schema
from tidyimb.postprocess.decisions import Decisions


@attrs.frozen(eq=False)
class SourceRows:
    """Some rows of a frame, whose columns are copied only when they are read."""

    frame: pl.DataFrame
    positions: Ints

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        return cls(frame, np.arange(frame.height))

    def where(self, chosen: Bools) -> Self:
        return type(self)(self.frame, self.positions[chosen])

    def read(self, names: list[str]) -> pl.DataFrame:
        require_columns(self.frame.columns, names)
        return pick(self.frame, names)[self.positions]


@attrs.frozen(eq=False)
class HeldOut:
    """Probabilities for rows that the model did not see. Columns and codes follow `classes.levels`."""

    classes: Classes
    truth: Ints
    probabilities: Floats
    frequencies: Floats | None = None
    source: str | None = None  # how the rows were chosen, such as "of data_calibration"
    raw: SourceRows | None = None  # for a metric that reads other columns
    cases: Floats | None = None  # the true frequencies, which stay when `frequencies` are reweighted

    @classmethod
    def of(
        cls,
        classes: Classes,
        truth: Ints,
        probabilities: Floats,
        frequencies: Floats | None,
        source: str | None = None,
        raw: SourceRows | None = None,
    ) -> Self:
        """From the rows that have a class, a prediction and some weight."""
        usable = (truth >= 0) & ~np.isnan(probabilities[:, 0])
        if frequencies is not None:
            usable &= frequencies > 0
        if not usable.all():
            truth, probabilities = truth[usable], probabilities[usable]
            frequencies = None if frequencies is None else frequencies[usable]
            raw = raw and raw.where(usable)
        # NumPy is far quicker across a few long columns than along many short rows.
        return cls(classes, truth, np.asfortranarray(probabilities), frequencies, source, raw, frequencies)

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
    threshold: float | None = None  # as the adjustments so far have left it
    has_rule: bool = False  # whether one of them chooses the class

    def rows(self) -> HeldOut:
        assert self.held_out is not None  # a tailor fetches them for any adjustment that learns
        return self.held_out


class FittedAdjustment:
    name: ClassVar[str]
    has_threshold: ClassVar[bool] = True  # whether one threshold can still say which rows are events
    compares_rows: ClassVar[bool] = False  # whether a row's decision depends on the other rows

    @property
    def columns(self) -> Schema:
        """Those that `decide` reads, with the types that it needs; `pl.Null` for any."""
        return {}

    def decide(self, decisions: Decisions, frame: pl.DataFrame) -> Decisions:
        return decisions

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
    has_threshold: ClassVar[bool] = True

    @property
    def held_out_columns(self) -> list[str]:
        """Those that `fit` reads."""
        return []

    def check(self, classes: Classes) -> None:
        """Refuse an outcome that it does not suit, before any model is fitted."""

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


def require_event(classes: Classes, subject: str) -> None:
    if not classes.has_event:
        raise ArgumentError(
            f"{subject} needs two classes or a named event, but {classes.name!r} has "
            f"{format_list(classes.levels)}. Name one of them with event=."
        )


def for_each_class(argument: str, given: float | Mapping[Any, float], classes: Classes) -> list[float]:
    if not isinstance(given, Mapping):
        return [given] * len(classes.levels)
    found = {find_class(level, classes.levels, argument): value for level, value in given.items()}
    if missing := [level for level in classes.levels if level not in found]:
        raise ArgumentError(f"`{argument}` needs a value for every class, but lacks {format_list(missing)}.")
    return [found[level] for level in classes.levels]
