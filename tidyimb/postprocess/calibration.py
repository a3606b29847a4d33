"""Making probabilities mean what they say."""

from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import warn
from tidyimb.core.saved import saved_as
from tidyimb.metrics.curves.risks import probability_bounds
from tidyimb.metrics.tables import ScoreTable
from tidyimb.numerics import irls
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, TailorInputs
from tidyimb.postprocess.prior import balancing_factors, shift_prior

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor

Method = Literal["logistic", "isotonic", "beta"]


def adjust_probability_calibration(self: "Tailor", method: Method = "logistic") -> "Tailor":
    """Learn from held-out rows how often an event follows each probability, and report that instead.

    Use it when probabilities will be read as risks or multiplied by costs. It never reverses the ranking. With more
    than two classes, their overall shares are put right first. Each is then calibrated against the rest, and the
    results are scaled to add up to 1. :func:`tailor` says where the held-out rows come from. To undo only a
    sampler, :meth:`adjust_prior` often needs none.

    Args:
        method: "logistic" fits a line to the log-odds, and needs the fewest events. "beta" (Kull et al., 2017)
            bends the two ends separately. "isotonic" fits any rising shape, in flat steps joined by lines. It ties
            scores, can give exactly 0 or 1, and needs hundreds of events.

    Returns:
        The tailor with the adjustment added.

    >>> scores = pl.DataFrame({"y": [1] * 10 + [0] * 40 + [1, 0] * 25, ".pred_1": [0.5] * 50 + [0.9] * 50})
    >>> calibrated = ti.tailor().adjust_probability_calibration().fit(scores, "y")
    >>> calibrated.predict(pl.DataFrame({".pred_1": [0.5, 0.9]}))[".pred_1"].round(1).to_list()
    [0.2, 0.5]
    """
    return self._add(Calibration(method=method))


@saved_as("adjustment.calibration")
@attrs.frozen(kw_only=True, repr=False)
class Calibration(Adjustment):
    name = "adjust_probability_calibration"
    stage = 2

    method: Method = attrs.field(validator=OneOf("logistic", "isotonic", "beta"))

    def needs_rows(self, follows_shares: bool) -> bool:
        return True

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        rows, classes = inputs.rows(), inputs.classes
        curves: dict[int, Curve] = {}
        # One curve for each class cannot undo a shift among three or more.
        factors = balancing_factors(rows) if len(classes.levels) > 2 else np.ones(2)
        probabilities = shift_prior(rows.probabilities, factors) if len(factors) > 2 else rows.probabilities
        for code in [classes.event_index] if len(classes.levels) == 2 else range(len(classes.levels)):
            p, is_event = probabilities[:, code], rows.truth == code
            if self.method == "isotonic":
                curves[code] = isotonic_curve(p, is_event, rows.frequencies)
            else:
                curves[code] = sigmoid_curve(p, is_event, rows.frequencies, self.method)
            ends = np.array([p.min(), p.max()])  # no curve falls
            if np.ptp(ends) and not np.ptp(curves[code].at(ends)):
                warn(
                    f"On held-out rows, a higher probability of {classes.levels[code]!r} does not make it likelier, "
                    "so calibration gives every row the same."
                )
        return FittedCalibration(self.method, factors.tolist(), curves, len(rows.truth))


@saved_as("adjusted.isotonic_curve")
@attrs.frozen
class Steps:
    scores: list[float]
    values: list[float]

    def at(self, p: Floats) -> Floats:
        return np.interp(p, self.scores, self.values)


@saved_as("adjusted.sigmoid_curve")
@attrs.frozen
class Sigmoid:
    """The log-odds are `intercept + low * log(p) - high * log(1 - p)`."""

    intercept: float
    low: float
    high: float
    bounds: tuple[float, float]

    def at(self, p: Floats) -> Floats:
        p = p.clip(*self.bounds)
        return irls.probability(self.intercept + self.low * np.log(p) - self.high * np.log1p(-p))


Curve = Steps | Sigmoid


@saved_as("adjusted.calibration")
@attrs.frozen
class FittedCalibration(FittedAdjustment):
    name = "probability_calibration"

    method: str
    factors: list[float]  # on each class's odds, before the curves; for more than two classes
    curves: dict[int, Curve]  # by class; of two, only the event
    rows: int

    def apply(self, probabilities: Floats) -> Floats:
        if len(self.factors) > 2:
            probabilities = shift_prior(probabilities, np.array(self.factors))
        columns = {code: curve.at(probabilities[:, code]) for code, curve in self.curves.items()}
        if len(columns) == 1:
            ((code, p),) = columns.items()
            result = np.array([1 - p, p] if code else [p, 1 - p]).T
        else:
            result = np.array(list(columns.values())).T
            result = np.where(result.any(axis=1, keepdims=True), result, probabilities)  # steps can all be 0
            result /= result.sum(axis=1, keepdims=True)
        np.copyto(result, np.nan, where=np.isnan(probabilities))
        return result

    def describe(self) -> str:
        return f"Calibration: {self.method}, from {self.rows:,} held-out rows"


def isotonic_curve(p: Floats, is_event: Bools, weights: Floats | None) -> Steps:
    from scipy.optimize import isotonic_regression

    scores, events, totals = ScoreTable.of(p, is_event, weights, every_score=True).counts_by_score()
    fitted = isotonic_regression(events / totals, weights=totals)
    ends = np.unique(np.concatenate([fitted.blocks[:-1], fitted.blocks[1:] - 1]))
    return Steps(scores[ends].tolist(), fitted.x[ends].clip(0, 1).tolist())


def sigmoid_curve(
    p: Floats, is_event: Bools, weights: Floats | None, method: Method, *, has_intercept: bool = True
) -> Sigmoid:
    """Without an intercept, the curve passes through (0.5, 0.5)."""
    bounds = probability_bounds(p)
    p = p.clip(*bounds)
    if not ((p > p.compress(is_event).min()) & ~is_event).any():
        # The best slope would be infinite, so each row also counts a little for the other class (Platt, 1999).
        weights = np.ones(len(p)) if weights is None else weights
        doubt = 1 / (np.where(is_event, weights[is_event].sum(), weights[~is_event].sum()) + 2)
        p, is_event = np.tile(p, 2), np.append(is_event, ~is_event)
        weights = np.append(weights * (1 - doubt), weights * doubt)
    shift = 0 if has_intercept else float(np.log(2))
    low_end, high_end = np.log(p) + shift, -np.log1p(-p) - shift
    # Each row says which of `low` and `high` a coefficient stands for. A falling end is flattened.
    terms = np.eye(2) if method == "beta" else np.ones((1, 2))
    while has_intercept or len(terms):
        x = np.full((len(p), 1 + len(terms)), float(has_intercept), order="F")  # a column of 0 is left out
        for column, (of_low, of_high) in zip(x.T[1:], terms, strict=True):
            np.add(low_end if of_low else 0, high_end if of_high else 0, out=column)
        solution = irls.solve(x, is_event, weights, maxit=100, epsilon=1e-10)
        coefficients = np.zeros(x.shape[1])
        coefficients[solution.kept] = solution.coefficients
        if (coefficients[1:] >= 0).all():
            low, high = coefficients[1:] @ terms
            return Sigmoid(float(coefficients[0] + (low - high) * shift), float(low), float(high), bounds)
        terms = np.delete(terms, coefficients[1:].argmin(), axis=0)
    return Sigmoid(0.0, 0.0, 0.0, bounds)
