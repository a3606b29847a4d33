"""Putting a workflow's probabilities right before they are added up."""

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import warn
from tidyimb.postprocess.adjustment import HeldOut, TailorInputs
from tidyimb.postprocess.calibration import Calibration, FittedCalibration, Method
from tidyimb.postprocess.prior import FittedPrior, Prior, balancing_factors
from tidyimb.postprocess.tailor import FittedTailor, Tailor, tailor
from tidyimb.quantify.simplex import as_shares

_CLEAR_BIAS = 4  # standard errors


def sets_probabilities(own: Tailor | None) -> bool:
    """`adjust_prior` without a prevalence does not count: it undoes a sampler only if the model is right."""
    calibrates = own is not None and any(isinstance(each, Calibration) for each in own.adjustments)
    return calibrates or _names_prevalence(own)


def _names_prevalence(own: Tailor | None) -> bool:
    adjustments = () if own is None else own.adjustments
    return any(isinstance(each, Prior) and each.prevalence is not None for each in adjustments)


def learn_correction(inputs: TailorInputs, method: Method) -> FittedTailor:
    """A calibration under which each class's held-out probabilities add up to its count."""
    if len(inputs.classes.levels) == 2:
        return tailor().adjust_probability_calibration(method)._learn(inputs)
    # Curves for one class against the rest can neither undo a shift between the others, nor keep the totals.
    start = tailor() if inputs.trained_shares is None else tailor().adjust_prior()
    curves = start.adjust_probability_calibration(method)._learn(inputs)
    balance = _balance(adjusted_rows(inputs.rows(), curves))
    return attrs.evolve(curves, adjustments=(*curves.adjustments, balance))


def adjusted_rows(rows: HeldOut, fitted: FittedTailor | None) -> HeldOut:
    return rows if fitted is None else attrs.evolve(rows, probabilities=fitted._apply(rows.probabilities))


def assumed_shares(inputs: TailorInputs, fitted: FittedTailor | None) -> Floats:
    """The class balance for which the probabilities hold, after `fitted`."""
    adjustments = () if fitted is None else fitted.adjustments
    if not any(isinstance(each, FittedCalibration) for each in adjustments):
        for each in adjustments:
            if isinstance(each, FittedPrior):
                return np.array(each.target)
        if inputs.trained_shares is not None:
            return inputs.trained_shares
    return as_shares(inputs.rows().counts)


def warn_if_biased(rows: HeldOut, own: Tailor | None) -> None:
    """For probabilities that are used as they are: the held-out rows may show that they do not add up."""
    if _names_prevalence(own):
        return  # they are meant for other rows than these
    totals, counts = rows.weights @ rows.probabilities, rows.counts
    gaps = np.abs(totals - counts) / np.sqrt(counts * (1 - counts / counts.sum()))
    if gaps.max() > _CLEAR_BIAS:
        code = rows.classes.event_index if len(counts) == 2 else int(gaps.argmax())
        warn(
            f"On held-out rows, the probabilities of {rows.classes.levels[code]!r} add up to {totals[code]:,.0f} "
            f"where the count is {counts[code]:,.0f}, so the estimates will be biased. Leave the calibration to "
            "quantifier(): keep its `calibration`, and let the workflow's tailor set no more than a threshold."
        )


def _balance(rows: HeldOut) -> FittedPrior:
    target, factors = as_shares(rows.counts), balancing_factors(rows)
    return FittedPrior(rows.classes, as_shares(target / factors).tolist(), target.tolist())
