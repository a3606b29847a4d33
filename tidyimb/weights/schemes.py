"""Weights that depend on a row's class."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import POSITIVE, Number, check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import Tune, searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.levels import label_of
from tidyimb.data.outcome import count_classes, find_class
from tidyimb.data.training import CASE_WEIGHTS, TrainingData

SCHEME_COLUMN = ".case_weights"

Weights: TypeAlias = "str | WeightColumn | Mapping[Any, float] | WeightScheme | None"


class WeightScheme:
    """A rule that gives each training row an importance weight."""

    def row_weights(self, data: TrainingData) -> Floats:
        raise NotImplementedError

    def summarised(self, data: TrainingData) -> tuple[Floats, list[str], Floats]:
        """The weights of the rows, the classes, and the mean weight in each."""
        weights = self.row_weights(data)
        levels, codes = data.classes(data.outcome)
        return weights, levels, count_classes(codes, len(levels), weights) / count_classes(codes, len(levels))

    def add_to(self, data: TrainingData, weights: Floats | None = None) -> TrainingData:
        """Pass the rows' `weights` if they are known already."""
        if SCHEME_COLUMN in data.frame:
            raise DataError(
                f"The data already have a column {SCHEME_COLUMN!r}. Use one weighting scheme only."
            )
        column = pl.Series(SCHEME_COLUMN, self.row_weights(data) if weights is None else weights)
        return data.with_frame(data.frame.hstack([column]), CASE_WEIGHTS)


class ClassScheme(WeightScheme):
    def class_weights(self, levels: list[str], counts: Floats) -> Floats:
        raise NotImplementedError

    def add_to(self, data: TrainingData, weights: Floats | None = None) -> TrainingData:
        return attrs.evolve(super().add_to(data, weights), weigh_classes=self.class_weights)

    def row_weights(self, data: TrainingData) -> Floats:
        return self.summarised(data)[0]

    def summarised(self, data: TrainingData) -> tuple[Floats, list[str], Floats]:
        levels, codes = data.classes(data.outcome)
        weights = self.class_weights(levels, count_classes(codes, len(levels), data.frequencies))
        return weights.take(codes), levels, weights


@saved_as("weights.balanced")
@attrs.frozen(repr=False)
class Balanced(ClassScheme):
    r: float | None = attrs.field(validator=attrs.evolve(POSITIVE, optional=True), metadata=searched(0.5, 3))

    def class_weights(self, levels: list[str], counts: Floats) -> Floats:
        weights: Floats = counts.sum() / ((self.r or len(levels)) * counts)
        return weights

    def __repr__(self) -> str:
        return "balanced_weights()" if self.r is None else call_text("balanced_weights", r=self.r)


@public
def balanced_weights(r: float | None = None) -> WeightScheme:
    """Weigh each row by `n / (r * n_class)`, so that every class has the same total weight.

    Here `n` is the number of training rows, and `n_class` the number in the row's class. This is scikit-learn's
    `class_weight="balanced"`, and the default of :meth:`Recipe.add_case_weights`. Like a sampler, it inflates the
    probabilities of the rare class, which :meth:`Tailor.adjust_prior` undoes. :func:`effective_number_weights` is
    milder.

    Args:
        r: By default the number of classes, which makes the mean weight 1. It scales all weights alike, so it
            changes the standard errors of a logistic regression but not its predictions. It can be tuned.

    Returns:
        A scheme for the `add_case_weights` of a recipe or a workflow.

    >>> rows = pl.DataFrame({"x": range(5), "y": ["yes", "no", "no", "no", "no"]})
    >>> ti.recipe("y ~ x", rows).add_case_weights(ti.balanced_weights()).prep().juice()[".case_weights"].to_list()
    [2.5, 0.625, 0.625, 0.625, 0.625]
    """
    return Balanced(r)


@saved_as("weights.inverse_frequency")
@attrs.frozen(repr=False)
class InverseFrequency(ClassScheme):
    def class_weights(self, levels: list[str], counts: Floats) -> Floats:
        return 1 / counts

    def __repr__(self) -> str:
        return "inverse_frequency_weights()"


def inverse_frequency_weights() -> WeightScheme:
    """Weigh each row by 1 over the number of training rows in its class.

    These are :func:`balanced_weights` on a smaller scale, so a logistic regression has the same predictions but
    other standard errors.

    Returns:
        A scheme for the `add_case_weights` of a recipe or a workflow.

    >>> rows = pl.DataFrame({"x": range(5), "y": ["yes", "no", "no", "no", "no"]})
    >>> rec = ti.recipe("y ~ x", rows).add_case_weights(ti.inverse_frequency_weights())
    >>> rec.prep().juice()[".case_weights"].to_list()
    [1.0, 0.25, 0.25, 0.25, 0.25]
    """
    return InverseFrequency()


@saved_as("weights.effective_number")
@attrs.frozen(repr=False)
class EffectiveNumber(ClassScheme):
    beta: float = attrs.field(validator=Number(at_least=0, below=1), metadata=searched(0.9, 0.9999))

    def class_weights(self, levels: list[str], counts: Floats) -> Floats:
        weights: Floats = (1 - self.beta) / (1 - self.beta**counts)
        scale: float = counts.sum() / (weights @ counts)
        return weights * scale

    def __repr__(self) -> str:
        return call_text("effective_number_weights", self.beta)


@public
def effective_number_weights(beta: float = 0.999) -> WeightScheme:
    """Weigh each row by `(1 - beta) / (1 - beta ** n_class)`, scaled to a mean of 1 (Cui et al., 2019).

    Here `n_class` is the number of training rows in the row's class. Each further row of a class is taken to add
    less than the last, so the rare class gains less weight than under :func:`balanced_weights`.

    Args:
        beta: From 0, which gives equal weights, to below 1, near which they approach balanced ones. It can be
            tuned.

    Returns:
        A scheme for the `add_case_weights` of a recipe or a workflow.

    >>> rows = pl.DataFrame({"x": range(3), "y": ["yes", "no", "no"]})
    >>> rec = ti.recipe("y ~ x", rows).add_case_weights(ti.effective_number_weights(0.5))
    >>> rec.prep().juice()[".case_weights"].round(2).to_list()
    [1.29, 0.86, 0.86]
    """
    return EffectiveNumber(beta)


@saved_as("weights.by_class")
@attrs.frozen(repr=False)
class ByClass(ClassScheme):
    weights: dict[str, float] = attrs.field(metadata=searched(1, 10))

    @weights.validator
    def _check(self, _attribute: object, weights: dict[str, float]) -> None:
        for level, weight in weights.items():
            if not isinstance(weight, Tune):
                POSITIVE.check(f"weights[{level!r}]", weight)

    def class_weights(self, levels: list[str], counts: Floats) -> Floats:
        for level in self.weights:
            find_class(level, levels, "weights")
        return np.array([self.weights.get(level, 1) for level in levels], np.float64)

    def __repr__(self) -> str:
        return repr(self.weights)


def as_weights(weights: Weights) -> WeightColumn | WeightScheme:
    """Read the argument of `add_case_weights`."""
    if weights is None:
        return balanced_weights()
    if isinstance(weights, str):
        return WeightColumn(weights)
    if isinstance(weights, Mapping):
        return ByClass({label_of(level): weight for level, weight in weights.items()})
    wanted = "a column name, a {class: weight} mapping or a scheme such as balanced_weights()"
    check_type("weights", weights, (WeightColumn, WeightScheme), wanted)
    return weights


def refuse_second(existing: object | None, added: WeightColumn | WeightScheme) -> None:
    """A weight column and a scheme may be combined, but two columns or two schemes would weigh rows twice."""
    if existing is not None:
        raise ArgumentError(f"Cannot add {added!r}, because the case weights {existing!r} are already there.")
