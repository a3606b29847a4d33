"""The maps that probably's `cal_estimate_*` functions learn. Each turns a matrix of predictions into another."""

from collections.abc import Callable
from typing import Protocol

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.metrics.curves.risks import are_separated, probability_bounds
from tidyimb.numerics import irls
from tidyimb.numerics.likelihoods import Multinomial, softmax, with_reference
from tidyimb.numerics.newton import Expansion, Penalty, minimise
from tidyimb.numerics.smoothing import RANK, Smooth, fit_smooth
from tidyimb.postprocess.calibration import Curve, FittedCalibration, Steps, isotonic_curve

_RIDGE = 1e-10  # keeps the coefficients finite where the probabilities separate the classes


class CalibrationMap(Protocol):
    def apply(self, predictions: Floats, /) -> Floats: ...


@attrs.frozen(eq=False)
class CalibrationRows:
    """Rows with some weight. `predictions` has a column for each class, the event first, or one of numbers."""

    truth: Ints | Floats
    predictions: Floats
    counts: Floats

    @property
    def classes(self) -> int:
        return int(self.predictions.shape[1])


def for_each_class(rows: CalibrationRows, fit: Callable[[Floats, Bools, Floats], Curve]) -> CalibrationMap:
    """A curve for the event, or for each of several classes against the rest."""
    codes = range(1 if rows.classes == 2 else rows.classes)
    curves = {code: fit(rows.predictions[:, code], rows.truth == code, rows.counts) for code in codes}
    return FittedCalibration("", [], curves, len(rows.truth))


def bagged_isotonic_curve(
    p: Floats, is_event: Bools, counts: Floats, *, times: int, stream: Stream, is_frequency: bool
) -> Steps:
    """The mean of the curves of bootstrap samples."""
    rng, cases = np.random.default_rng(stream.library_seed()), counts if is_frequency else np.ones(len(p))
    draws = (rng.multinomial(int(cases.sum()), cases / cases.sum()) for _ in range(times))
    curves = [isotonic_curve(p, is_event, drawn * counts / cases) for drawn in draws]
    scores = np.unique(np.concatenate([curve.scores for curve in curves]))
    return Steps(scores.tolist(), np.divide(sum(curve.at(scores) for curve in curves), times).tolist())


def regression_on(x: Floats, y: Floats, counts: Floats, *, is_binary: bool, smooth: bool) -> Smooth:
    if is_binary and np.ptp(x) and are_separated(x, y == 1):
        warn(
            "The probabilities separate the classes, so the curve jumps from 0 to 1. "
            "Use more rows, or cal_estimate_beta()."
        )
    fitted = fit_smooth(x, y, counts, is_binary=is_binary, is_curved=smooth)
    if smooth and not fitted.is_curved:
        warn(f"A smooth curve needs {RANK} different predictions, so this one is as with smooth=False.")
    return fitted


@saved_as("calibrator.logistic")
@attrs.frozen(eq=False)
class LogisticMap:
    curve: Smooth

    @classmethod
    def of(cls, rows: CalibrationRows, *, smooth: bool) -> "LogisticMap":
        if rows.classes > 2:
            raise ArgumentError(
                f"This is for two classes, not {rows.classes}. Use cal_estimate_multinomial()."
            )
        is_event = (rows.truth == 0).astype(np.float64)
        return cls(
            regression_on(rows.predictions[:, 0], is_event, rows.counts, is_binary=True, smooth=smooth)
        )

    def apply(self, predictions: Floats) -> Floats:
        p = irls.probability(self.curve.at(predictions[:, 0]))
        return np.column_stack([p, 1 - p])


@saved_as("calibrator.linear")
@attrs.frozen(eq=False)
class LinearMap:
    curve: Smooth

    @classmethod
    def of(cls, rows: CalibrationRows, *, smooth: bool) -> "LinearMap":
        truth = rows.truth.astype(np.float64)
        return cls(regression_on(rows.predictions[:, 0], truth, rows.counts, is_binary=False, smooth=smooth))

    def apply(self, predictions: Floats) -> Floats:
        return self.curve.at(predictions[:, 0])[:, None]


@saved_as("calibrator.multinomial")
@attrs.frozen(eq=False)
class MultinomialMap:
    least: float | None  # what a probability of 0 stands for, if the predictors are logarithms
    coefficients: Floats

    @classmethod
    def of(cls, rows: CalibrationRows, *, smooth: bool) -> "MultinomialMap":
        if rows.classes == 2:
            raise ArgumentError("This is for more than two classes. Use cal_estimate_logistic().")
        least = probability_bounds(rows.predictions.ravel())[0] if smooth else None
        x, shares = cls._predictors(rows.predictions, least), rows.counts / rows.counts.sum()
        likelihood = Multinomial(rows.truth.astype(np.int64), shares, rows.classes, reference=True)
        start = Expansion.of(x, likelihood, np.zeros((rows.classes - 1, x.shape[1])))
        penalty = Penalty(np.zeros(x.shape[1]), _RIDGE * np.eye(x.shape[1]))
        return cls(least, minimise(x, likelihood, penalty, start, 100).coefficients)

    @staticmethod
    def _predictors(p: Floats, least: float | None) -> Floats:
        return np.column_stack([np.ones(len(p)), p[:, :-1] if least is None else np.log(p.clip(least))])

    def apply(self, predictions: Floats) -> Floats:
        return softmax(with_reference(self._predictors(predictions, self.least) @ self.coefficients.T))


@saved_as("calibrator.none")
@attrs.frozen
class IdentityMap:
    def apply(self, predictions: Floats) -> Floats:
        return predictions
