"""Detectors that rebuild each row from what they know of normal rows: by a kernel, or by a network."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, row_blocks
from tidyimb.core.errors import warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads
from tidyimb.models.anomaly.detector import Detector, Reconstructor
from tidyimb.models.engine import Arguments, setting
from tidyimb.models.neural.network import LossHistory, Network
from tidyimb.models.neural.training import TrainingPlan, TrainingSet, check_training, squared_errors, train

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

_LEAST_LOG_WEIGHT = -400  # exp is slow once it underflows


@saved_as("engine.kernel_memory")
@attrs.frozen(eq=False)
class KernelMemory(Reconstructor):
    """A row is rebuilt as the mean of `rows`, weighted by a Gaussian kernel of their distance from it."""

    rows: Floats
    squared_lengths: Floats
    bandwidth: float

    def reconstruct(self, x: Floats) -> Floats:
        offsets = self.squared_lengths / (2 * self.bandwidth**2)

        def reconstruct_block(rows: slice) -> Floats:
            logs = (x[rows] / self.bandwidth**2) @ self.rows.T
            logs -= offsets
            logs -= logs.max(axis=1, keepdims=True)  # so that a row far from all others still has weights
            weights = np.exp(logs.clip(_LEAST_LOG_WEIGHT, 0, out=logs), out=logs)
            return np.asarray(weights @ self.rows / weights.sum(axis=1)[:, None])

        return np.concatenate(in_threads(reconstruct_block, row_blocks(len(x), len(self.rows))))

    def describe(self) -> str:
        return f"A memory of {pluralize(len(self.rows), 'normal row')}, with a bandwidth of {self.bandwidth:.3g}."


class NumpyAakr(Detector):
    name = "numpy"
    library = "NumPy"

    def learn(self, x: Floats, arguments: Arguments, seed: int) -> KernelMemory:
        if len(x) > (most := int(setting(arguments, "sample_size", 10_000))):
            x = x[np.random.default_rng(seed).choice(len(x), most, replace=False)]
        rows = np.ascontiguousarray(x)
        return KernelMemory(rows, np.einsum("ij,ij->i", rows, rows), setting(arguments, "bandwidth", 0.2))


@saved_as("engine.autoencoder")
@attrs.frozen(eq=False)
class Autoencoder(Reconstructor):
    network: Network
    losses: LossHistory

    def reconstruct(self, x: Floats) -> Floats:
        return self.network.outputs(x)

    def history(self) -> pl.DataFrame:
        return self.losses.table()

    def describe(self) -> str:
        return f"{self.network.describe()}\n{self.losses.describe()}"


class TorchAann(Detector):
    name = "torch"
    library = "torch"
    imports = ("torch",)
    arguments = ("batch_size", "device")

    def check(self, arguments: Arguments) -> None:
        check_training(arguments)

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials

        return {"batch_size": dials.batch_size((3, 8))}

    def learn(self, x: Floats, arguments: Arguments, seed: int) -> Autoencoder:
        rows, columns = x.shape
        plan = TrainingPlan.read(
            arguments,
            rows,
            hidden_units=[math.ceil(columns / 3)],
            activation="tanh",
            decay=setting(arguments, "penalty", 0.01) / columns,  # the loss is a mean over the columns
        )
        if min(plan.hidden_units) >= columns and not plan.dropout:
            warn(
                f"No hidden layer is narrower than the {pluralize(columns, 'column')}, so the network may learn to "
                "copy anomalies too. Lower hidden_units, or add predictors."
            )
        examples = TrainingSet(x, x, np.ones(rows))
        return Autoencoder(*train(plan, examples, None, squared_errors, np.zeros(columns), seed))
