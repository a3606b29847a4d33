"""What the anomaly detectors share: learning from normal rows, and turning a score into a probability."""

import math
from collections.abc import Mapping
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.predictions import PRED_SCORE, probability_column
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, RawPredictions, setting
from tidyimb.models.neural.network import Scaling

_DEFAULT_RATE = 0.05
_LARGEST_SHARE = 0.25
_ENOUGH_FALSE_ALARMS = 250  # so many in the holdout fix their rate to about 6% of itself
_FEWEST_ROWS = 3
_DECIMALS = 9  # scores that differ only by rounding must tie, as their probabilities would


class NormalModel:
    """What normal rows look like. It takes scaled rows."""

    def scores(self, x: Floats) -> Floats:
        """How unusual each row is. A `Reconstructor` is scored by its residuals instead."""
        raise NotImplementedError

    def history(self) -> pl.DataFrame:
        return EngineFit().history()

    def describe(self) -> str:
        raise NotImplementedError


class Reconstructor(NormalModel):
    """A model that says what each row would be if it were normal."""

    def reconstruct(self, x: Floats) -> Floats:
        raise NotImplementedError


@saved_as("engine.alarm")
@attrs.frozen
class Alarm:
    """A curve from score to probability, which passes 0.5 at `threshold` and 0.1 at the typical normal score."""

    threshold: float
    width: float

    @classmethod
    def learn(cls, normal_scores: Floats, rate: float) -> Self:
        # A new row exceeds the k-th largest of n scores with probability k / (n + 1), as "weibull" assumes.
        quantile = float(np.quantile(normal_scores, 1 - rate, method="weibull"))
        gap = quantile - float(np.median(normal_scores))
        threshold = quantile + 1.5 * 10**-_DECIMALS  # or many tied rows might all be flagged
        return cls(threshold, (gap or quantile or 1) / 4)

    def probability(self, scores: Floats) -> Floats:
        """The tails are long, because a logistic curve would round every large score to 1."""
        excess = scores - self.threshold
        tail = 0.5 * self.width / (self.width + np.abs(excess))
        return np.asarray(np.where(excess >= 0, 1 - tail, tail))


@saved_as("engine.detector")
@attrs.frozen(eq=False)
class DetectorFit(EngineFit):
    normal: NormalModel
    inputs: Scaling
    alarm: Alarm
    names: list[str]
    event: int

    def predict(self, x: Floats) -> Floats:
        return self.evaluate(x).values

    def extra_columns(self) -> Mapping[str, list[str]]:
        if not isinstance(self.normal, Reconstructor):
            return {"score": [PRED_SCORE]}
        return {"score": [PRED_SCORE], "residuals": [f".resid_{name}" for name in self.names]}

    def evaluate(self, x: Floats) -> RawPredictions:
        found = _score_rows(self.normal, self.inputs.apply(x))
        p = self.alarm.probability(found["score"][0])
        extras = {
            type: dict(zip(names, found[type], strict=True)) for type, names in self.extra_columns().items()
        }
        return RawPredictions(np.array([1 - p, p] if self.event else [p, 1 - p]).T, extras)

    def history(self) -> pl.DataFrame:
        return self.normal.history()

    def describe(self) -> str:
        return f"{self.normal.describe()}\nScores above {self.alarm.threshold:.4g} are flagged."


class Detector(Engine):
    """Learns from the rows that are not events. Those of the holdout set the threshold."""

    modes = ("classification",)
    nominal = "one_hot"
    is_random = True
    needs_events = False

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return None

    def learn(self, x: Floats, arguments: Arguments, seed: int) -> NormalModel:
        """`x` holds normal rows, scaled."""
        raise NotImplementedError

    def holdout_share(self, arguments: Arguments, rows: int) -> float:
        return min(_LARGEST_SHARE, _ENOUGH_FALSE_ALARMS / _rate(arguments) / max(rows, 1))

    def fit(self, problem: Problem, arguments: Arguments) -> DetectorFit:
        _check_classes(problem)
        x, held_out = self._normal_rows(problem, arguments)
        # Any change in a column that never varied is as surprising as one odd row among all of these.
        inputs = Scaling.learn(x, constant_factor=math.sqrt(len(x)))
        normal = self.learn(inputs.apply(x), arguments, problem.seed)
        if (rate := _rate(arguments)) * (len(held_out) + 1) < 1:
            warn(
                f"The alarm is set by only {pluralize(len(held_out), 'normal row')}, so expect a false_alarm_rate "
                f"near {1 / (len(held_out) + 1):.2g} rather than {rate!r}. Raise the rate, or add rows."
            )
        alarm = Alarm.learn(_score_rows(normal, inputs.apply(held_out))["score"][0], rate)
        return DetectorFit(normal, inputs, alarm, problem.names, problem.event)

    def _normal_rows(self, problem: Problem, arguments: Arguments) -> tuple[Floats, Floats]:
        """Those to learn from, and those to set the threshold by."""
        x = problem.x.T.compress(problem.y != problem.event, axis=1).T  # still in column order
        if problem.holdout is not None:
            held_out = problem.holdout.x[problem.holdout.y != problem.event]
        else:  # a caller that starts from preprocessed rows has no holdout
            held = math.ceil(self.holdout_share(arguments, len(x)) * len(x))
            held_out, x = np.split(np.random.default_rng(problem.seed).permutation(x), [held])
        if len(x) < _FEWEST_ROWS or not len(held_out):
            raise DataError(
                f"The normal class {problem.classes[1 - problem.event]!r} has {pluralize(len(x), 'usable row')} to "
                f"learn from and {len(held_out):,} to set the alarm by. It needs at least {_FEWEST_ROWS} and 1."
            )
        return x, held_out


def _rate(arguments: Arguments) -> float:
    return float(setting(arguments, "false_alarm_rate", _DEFAULT_RATE))


def _score_rows(normal: NormalModel, x: Floats) -> dict[str, Floats]:
    """By type of prediction, an array with a row for each of its columns."""
    if not isinstance(normal, Reconstructor):
        return {"score": normal.scores(x).round(_DECIMALS)[None]}
    residuals = x - normal.reconstruct(x)
    scores = np.sqrt(np.mean(residuals**2, axis=1))
    return {"score": scores.round(_DECIMALS)[None], "residuals": residuals.T}


def _check_classes(problem: Problem) -> None:
    if len(problem.classes) != 2:
        raise DataError(
            f"The outcome has {len(problem.classes)} classes, {format_list(problem.classes)}, not two. "
            "Merge them into a normal class and an event."
        )
    if PRED_SCORE in map(probability_column, problem.classes):
        raise DataError(
            f"The class 'score' of {problem.outcome.name!r} would clash with {PRED_SCORE!r}. "
            "Relabel it with factor()."
        )
