"""Undoing the shift that samplers and weights give to probabilities."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, check_each
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.outcome import Classes, find_class
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, HeldOut, TailorInputs

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor

_MOST_ROUNDS = 200
_SHARES = check_each(attrs.evolve(OPEN_PROPORTION, optional=True))

Shares: TypeAlias = float | Mapping[Any, float] | None


def adjust_prior(self: "Tailor", prevalence: Shares = None, *, trained_at: Shares = None) -> "Tailor":
    """Rescale the odds from the class balance that the model was trained at to the true one.

    By default that undoes samplers, case weights and an engine's own class weights, which all inflate the
    probabilities of a rare class. With two classes, the ranking of the rows stays as it is.

    The starting balance is known, and no held-out rows are needed, after random downsampling, and for a simple
    model after upsampling, SMOTE or weights. A flexible model such as a forest follows those only part of the way,
    and other samplers move the classes apart or together. There the start is measured on held-out rows. No
    rescaling moves a probability of exactly 0 or 1, so for a single tree or a few neighbours, use
    :meth:`adjust_probability_calibration` instead.

    Args:
        prevalence: The balance to move to, as the event's share or a mapping from each class to its share. By
            default, that of the training rows before any sampler. Later adjustments learn from held-out rows that
            are weighted to it. It can be tuned.
        trained_at: The balance to move from, in the same form. By default it is worked out as above.

    Returns:
        The tailor with the adjustment added.

    >>> patients = ti.datasets.haberman()
    >>> balanced = ti.workflow(ti.recipe("Survival ~ .").add_case_weights(), ti.logistic_reg())
    >>> round(balanced.fit(patients).augment(patients)[".pred_Died"].mean(), 2)
    0.47
    >>> corrected = balanced.add_tailor(ti.tailor().adjust_prior())
    >>> round(corrected.fit(patients).augment(patients)[".pred_Died"].mean(), 2)  # 26% died
    0.26
    """
    return self._add(Prior(prevalence=prevalence, trained_at=trained_at))


@saved_as("adjustment.prior")
@attrs.frozen(kw_only=True, repr=False)
class Prior(Adjustment):
    name = "adjust_prior"
    stage = 1

    prevalence: Shares = attrs.field(validator=_SHARES, metadata=searched(0.01, 0.5))
    trained_at: Shares = attrs.field(validator=_SHARES)

    def needs_rows(self, follows_shares: bool) -> bool:
        return self.trained_at is None and not follows_shares

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        trained = inputs.trained_shares
        if self.needs_rows(inputs.follows_shares):
            trained = inputs.rows().counts / balancing_factors(inputs.rows())
            trained /= trained.sum()
        target = _read("prevalence", self.prevalence, inputs.classes, inputs.natural_shares)
        start = _read("trained_at", self.trained_at, inputs.classes, trained)
        return FittedPrior(inputs.classes, start.tolist(), target.tolist(), self.prevalence is not None)


@saved_as("adjusted.prior")
@attrs.frozen
class FittedPrior(FittedAdjustment):
    name = "prior"

    classes: Classes
    start: list[float]
    target: list[float]
    is_other_population: bool = False

    def for_next(self, rows: HeldOut) -> HeldOut:
        """Weighted to a prevalence that was asked for, or calibration would just bring back their own."""
        rows = super().for_next(rows)
        if not self.is_other_population:
            return rows
        factors = np.array(self.target) * rows.counts.sum() / rows.counts
        return attrs.evolve(rows, frequencies=rows.weights * factors[rows.truth])

    def apply(self, probabilities: Floats) -> Floats:
        return shift_prior(probabilities, np.divide(self.target, self.start))

    def describe(self) -> str:
        event = self.classes.event_index
        move = f"from {self.start[event]:.4g} to {self.target[event]:.4g}"
        return f"Prior: the share of {self.classes.event!r} moves {move}"


def shift_prior(probabilities: Floats, factors: Floats) -> Floats:
    shifted: Floats = probabilities * factors
    shifted /= shifted.sum(axis=1, keepdims=True)
    return shifted


def balancing_factors(rows: HeldOut) -> Floats:
    """The shift after which each class's mean probability is its share of the rows."""
    factors: Floats = np.ones(len(rows.classes.levels))
    for _ in range(_MOST_ROUNDS):
        expected = rows.weights @ shift_prior(rows.probabilities, factors)
        change = np.divide(rows.counts, expected, out=np.ones(len(factors)), where=expected > 0)
        if np.abs(change - 1).max() < 1e-8:
            break
        factors = (factors * change).clip(1e-9, 1e9)
    return factors


def _read(argument: str, given: Shares, classes: Classes, known: Floats | None) -> Floats:
    if given is None:
        if known is None:
            raise ArgumentError(
                f"The class balance is not known here. Pass `{argument}`, or calibrate instead."
            )
        return known
    if not isinstance(given, Mapping):
        if len(classes.levels) > 2:
            raise ArgumentError(
                f"With {len(classes.levels)} classes, `{argument}` must map each to its share."
            )
        return np.where(np.arange(2) == classes.event_index, given, 1 - given)
    shares = {find_class(level, classes.levels, argument): share for level, share in given.items()}
    if len(shares) < len(classes.levels) or abs(sum(shares.values()) - 1) > 0.011:
        raise ArgumentError(
            f"`{argument}` needs shares for {format_list(classes.levels)} that add up to 1, not {given!r}."
        )
    return np.array([shares[level] / sum(shares.values()) for level in classes.levels])
