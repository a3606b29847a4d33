"""A feed-forward network as plain arrays, which NumPy alone can evaluate."""

from collections.abc import Callable, Mapping
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, row_blocks
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize


def sigmoid(z: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -z))


def _elu(z: Floats, alpha: float = 1) -> Floats:
    return np.where(z > 0, z, alpha * np.expm1(np.minimum(z, 0)))


def _gelu(z: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(z * ndtr(z))


ACTIVATIONS: Mapping[str, Callable[[Floats], Floats]] = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "elu": _elu,
    "gelu": _gelu,
    "leaky_relu": lambda z: np.maximum(z, 0.01 * z),
    "linear": lambda z: z,
    "log_sigmoid": lambda z: -np.logaddexp(0, -z),
    "selu": lambda z: 1.0507009873554805 * _elu(z, 1.6732632423543772),
    "silu": lambda z: z * sigmoid(z),
    "softplus": lambda z: np.logaddexp(0, z),
    "softsign": lambda z: z / (1 + np.abs(z)),
    "tanhshrink": lambda z: z - np.tanh(z),
}


@saved_as("engine.scaling")
@attrs.frozen(eq=False)
class Scaling:
    """Brings each column to a mean of 0 and a standard deviation of 1."""

    centre: Floats
    factor: Floats

    @classmethod
    def learn(cls, x: Floats, *, constant_factor: float = 0) -> Self:
        """A column that never varies is multiplied by `constant_factor`, so by default it is ignored."""
        low, high = x.min(axis=0), x.max(axis=0)
        varies = high > low
        size = np.where(varies, np.maximum(-low, high), 1)
        unit = x / size  # so that squares neither overflow nor vanish
        unit[:, ~varies] = 0
        mean = unit.mean(axis=0)
        unit -= mean
        spread = np.where(varies, np.sqrt(np.einsum("ij,ij->j", unit, unit) / len(x)) * size, 1)
        return cls(np.where(varies, mean * size, low), np.where(varies, 1 / spread, constant_factor))

    def apply(self, x: Floats) -> Floats:
        """Absurd values are capped at a size that float32 holds."""
        with np.errstate(over="ignore"):
            scaled = x - self.centre
            scaled *= self.factor
        return np.clip(scaled, -1e30, 1e30, out=scaled)

    def undo(self, scaled: Floats) -> Floats:
        return self.centre + scaled / np.where(self.factor > 0, self.factor, np.inf)


@saved_as("engine.network")
@attrs.frozen(eq=False)
class Network:
    """Each layer's weights have a row per input. The last layer has no activation."""

    weights: list[Floats]
    biases: list[Floats]
    activation: str

    def outputs(self, x: Floats) -> Floats:
        blocks = row_blocks(len(x), max(map(len, self.biases)))
        return np.concatenate([self._forward(x[rows]) for rows in blocks])

    def _forward(self, x: Floats) -> Floats:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = ACTIVATIONS[self.activation](x @ weights + biases)
        return x @ self.weights[-1] + self.biases[-1]

    def describe(self) -> str:
        widths = "-".join(map(str, [len(self.weights[0]), *map(len, self.biases)]))
        count = sum(part.size for part in [*self.weights, *self.biases])
        return f"A {widths} network of {self.activation} units, with {pluralize(count, 'weight')}."


@saved_as("engine.loss_history")
@attrs.frozen(eq=False)
class LossHistory:
    """The mean loss in each epoch, without the penalty."""

    training: Floats
    validation: Floats | None
    kept_epoch: int

    def table(self) -> pl.DataFrame:
        columns = {"iteration": np.arange(len(self.training)) + 1, "training": self.training}
        validation = {} if self.validation is None else {"validation": self.validation}
        return pl.DataFrame(columns | validation, nan_to_null=True)

    def describe(self) -> str:
        trained = f"Trained for {pluralize(len(self.training), 'epoch')}"
        if self.validation is None:
            return f"{trained}."
        return (
            f"{trained}, and kept as it was after epoch {self.kept_epoch}, when the holdout's loss was least."
        )
