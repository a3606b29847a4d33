"""The "numpy" engine: a ReLU network that trains without torch, by AdamW with averaged weights."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG, OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import check_size
from tidyimb.core.threads import one_blas_thread, stop_if_asked
from tidyimb.models.engine import Arguments, Engine, Problem, setting
from tidyimb.models.neural.mlp import MlpFit
from tidyimb.models.neural.network import LossHistory, Network, Scaling
from tidyimb.models.neural.training import count_weights
from tidyimb.numerics.ridge_path import Targets, from_scores

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

BATCH_SIZE = 128
_EPOCHS, _HIDDEN_UNITS, _LEARN_RATE, _DECAY, _DROPOUT = 30, (128, 64), 0.002, 0.5, 0.25
_AVERAGED = 5  # step t has this over t of the average, which so covers about the last fifth of the steps
_COPIES_OF_A_WEIGHT = 8
_MASKS = 8  # batches of dropout masks are drawn at once, and each step takes a random window of them


class NumpyMlp(Engine):
    name = "numpy"
    library = "NumPy"
    arguments = ("batch_size", "standardize")
    takes_weights = True
    fits_single_rows = True
    is_random = True

    def check(self, arguments: Arguments) -> None:
        OneOf("relu").check("activation", setting(arguments, "activation", "relu"))
        COUNT.check("batch_size", setting(arguments, "batch_size", 1))
        FLAG.check("standardize", setting(arguments, "standardize", True))
        if setting(arguments, "penalty", _DECAY) * setting(arguments, "learn_rate", _LEARN_RATE) >= 1:
            raise ArgumentError(
                "Each step shrinks the weights by penalty * learn_rate, which must be under 1."
            )

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials

        return {
            "batch_size": dials.batch_size((5, 8)),
            "hidden_units": dials.hidden_units((16, 256)),
            "activation": dials.activation(("relu",)),
            "penalty": dials.penalty((-2, 0.5)),
            "epochs": dials.epochs((3, 100)),
            "learn_rate": dials.learn_rate((-3.3, -2)),
        }

    def fit(self, problem: Problem, arguments: Arguments) -> MlpFit:
        return self.fit_path(problem, arguments, [setting(arguments, "epochs", _EPOCHS)])[0]

    @one_blas_thread()
    def fit_path(self, problem: Problem, arguments: Arguments, epochs: Sequence[float]) -> list[MlpFit]:
        """A fit for each of these rising numbers of epochs. The step size is constant, so one run gives them all."""
        inputs, classes = Scaling.learn(problem.x), len(problem.classes)
        if not setting(arguments, "standardize", True):
            inputs = attrs.evolve(inputs, factor=np.sign(inputs.factor))
        targets = Targets.of(problem.y, classes, problem.weights)
        outcome = None if classes else Scaling(np.array([targets.centre]), np.array([1 / targets.unit]))
        x = np.ascontiguousarray(inputs.apply(problem.x), np.float32)
        y = problem.y[:, None] if outcome is None else outcome.apply(problem.y[:, None])
        y = np.asarray(y == np.arange(classes) if classes else y, np.float32)
        weights = (targets.likelihood.shares * len(x)).astype(np.float32)[:, None]
        size, rng = int(setting(arguments, "batch_size", BATCH_SIZE)), np.random.default_rng(problem.seed)
        learner = _Learner(x.shape[1], targets, min(size, len(x)), arguments, rng)
        fits, losses = [], []
        for epoch in range(1, int(epochs[-1]) + 1):
            stop_if_asked()
            batches = np.array_split(rng.permutation(len(x)), math.ceil(len(x) / size))
            with np.errstate(all="ignore"):
                losses.append(sum(learner.step(x[rows], y[rows], weights[rows]) for rows in batches) / len(x))
            if not (math.isfinite(losses[-1]) and np.isfinite(learner.average).all()):
                raise ArgumentError(f"The network diverged in epoch {epoch}. Lower learn_rate.")
            if epoch in epochs:
                history = LossHistory(np.array(losses), None, epoch)
                fits.append(MlpFit(learner.network(), inputs, outcome, history))
        return fits


class _Learner:
    """All weights are in one array, so that Adam's step is a few operations however many layers there are."""

    def __init__(
        self, columns: int, targets: Targets, batch_size: int, arguments: Arguments, rng: np.random.Generator
    ) -> None:
        hidden = np.atleast_1d(setting(arguments, "hidden_units", _HIDDEN_UNITS))
        baseline = targets.likelihood.null_scores()
        self.widths = [columns, *map(int, hidden), len(baseline)]
        check_size(count_weights(self.widths), _COPIES_OF_A_WEIGHT, "Ask for fewer hidden_units.")
        check_size(
            _MASKS * batch_size, sum(self.widths), "Ask for fewer hidden_units, or a smaller batch_size."
        )
        arrays = np.zeros((6, count_weights(self.widths)), np.float32)
        self.values, self.gradient, self.mean, self.square, self.average, self.decay = arrays
        self.layers, self.gradients = self._layers(self.values), self._layers(self.gradient)
        for (weights, _), (decay, _) in zip(self.layers, self._layers(self.decay), strict=True):
            weights[:] = rng.normal(0, 0.6 / math.sqrt(len(weights)), weights.shape)
            decay[:] = setting(arguments, "penalty", _DECAY)
        self.layers[-1][1][:] = baseline
        kept = 1 - setting(arguments, "dropout", _DROPOUT)
        self.masks = ((rng.random((_MASKS * batch_size, max(self.widths[1:]))) < kept) / kept).astype(
            np.float32
        )
        self.rate, self.steps = float(setting(arguments, "learn_rate", _LEARN_RATE)), 0
        self.classes, self.rng = targets.classes, rng

    def network(self) -> Network:
        weights, biases = zip(*self._layers(self.average.astype(np.float64)), strict=True)
        return Network(list(weights), list(biases), "relu")

    def step(self, x: Floats, y: Floats, row_weights: Floats) -> float:
        """Learn from a batch, and give its summed loss. `y` has a column for each class, or one of amounts."""
        activations, gates = [x], []
        for weights, biases in self.layers[:-1]:
            sums, start = activations[-1] @ weights + biases, self.rng.integers(len(self.masks) - len(x))
            gates.append((sums > 0) * self.masks[start : start + len(x), : len(biases)])
            activations.append(sums * gates[-1])
        scores = activations[-1] @ self.layers[-1][0] + self.layers[-1][1]
        predicted = from_scores(scores, self.classes).reshape(y.shape)
        losses = -y * np.log(predicted + 1e-30) if self.classes else (predicted - y) ** 2
        slopes = ((predicted - y)[:, -scores.shape[1] :] * row_weights / len(x)).astype(np.float32)
        for layer in reversed(range(len(self.layers))):
            np.matmul(activations[layer].T, slopes, out=self.gradients[layer][0])
            slopes.sum(axis=0, out=self.gradients[layer][1])
            if layer:
                slopes = (slopes @ self.layers[layer][0].T) * gates[layer - 1]
        self._update()
        return float((losses * row_weights).sum())

    def _update(self) -> None:
        """AdamW (Loshchilov and Hutter, 2019)."""
        self.steps += 1
        self.mean += 0.1 * (self.gradient - self.mean)
        self.square += 0.01 * (self.gradient**2 - self.square)
        unbiased = math.sqrt(1 - 0.99**self.steps) / (1 - 0.9**self.steps)
        self.values -= self.rate * (
            unbiased * self.mean / (np.sqrt(self.square) + 1e-7) + self.decay * self.values
        )
        self.average += min(1, _AVERAGED / self.steps) * (self.values - self.average)
        if not self.steps % 100:  # a dead unit's numbers fade until they are subnormal, and very slow
            for each in (self.mean, self.square, self.values, self.average):
                each[np.abs(each) < 1e-25] = 0

    def _layers(self, flat: Floats) -> list[tuple[Floats, Floats]]:
        """Each layer's weights and biases, as views."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(self.widths)]
        parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        tables = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
        return [(table[:-1], table[-1]) for table in tables]
