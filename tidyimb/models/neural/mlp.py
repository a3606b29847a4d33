"""The "nnet" and "brulee" engines: one trainer, with the penalty on each R package's scale."""

from collections.abc import Mapping
from functools import partial, reduce
from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, Number, check_type
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import (
    Arguments,
    Engine,
    EngineFit,
    Problem,
    refuse_arguments,
    setting,
    with_event_weight,
)
from tidyimb.models.losses import Loss
from tidyimb.models.neural.network import LossHistory, Network, Scaling
from tidyimb.models.neural.training import (
    RowLosses,
    TrainingPlan,
    TrainingSet,
    check_training,
    class_losses,
    count_weights,
    squared_errors,
    train,
)
from tidyimb.numerics.likelihoods import softmax, with_reference

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

_ROWS_WORTH_A_HOLDOUT = 2_000  # fewer leave it so few events that the stop would be a matter of luck
_DEFAULT_PENALTY = 0.5  # on nnet's scale, so that it fades as rows are added
_SHARED_ARGUMENTS = ("loss", "validation", "stop_iter", "batch_size", "device")


@saved_as("engine.mlp")
@attrs.frozen(eq=False)
class MlpFit(EngineFit):
    """`network` takes the columns as `inputs` scales them. For regression, `outcome` undoes its scaling."""

    network: Network
    inputs: Scaling
    outcome: Scaling | None
    losses: LossHistory

    def predict(self, x: Floats) -> Floats:
        outputs = self.network.outputs(self.inputs.apply(x))
        if self.outcome is not None:
            return self.outcome.undo(outputs)[:, 0]
        return softmax(with_reference(outputs) if outputs.shape[1] == 1 else outputs)

    def importance(self) -> Floats:
        """The size of Olden's measure: the product of the weights along each path, summed over the paths."""
        effects = reduce(np.matmul, self.network.weights)
        return np.where(self.inputs.factor > 0, np.abs(effects).mean(axis=1), 0)

    def history(self) -> pl.DataFrame:
        return self.losses.table()

    def describe(self) -> str:
        return f"{self.network.describe()}\n{self.losses.describe()}"


class TorchMlp(Engine):
    library = "torch"
    imports = ("torch",)
    takes_weights = True
    fits_single_rows = True
    is_random = True

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return with_event_weight(problem, setting(arguments, "loss", Loss()).event_weight)

    def decay(self, penalty: float, rows: int) -> float:
        """`penalty` as `TrainingPlan.decay`."""
        raise NotImplementedError

    def check(self, arguments: Arguments) -> None:
        check_type("loss", setting(arguments, "loss", Loss()), Loss, "a loss such as focal_loss()")
        Number(at_least=0, below=1, optional=True).check("validation", arguments.get("validation"))
        COUNT.check("MaxNWts", setting(arguments, "MaxNWts", 1))
        refuse_arguments(self, arguments, "trace", "verbose")
        if arguments.get("validation") == 0 and arguments.get("stop_iter") is not None:
            raise ArgumentError("`stop_iter` needs a holdout, so `validation` cannot be 0.")
        check_training(arguments)

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials

        return {"batch_size": dials.batch_size((3, 8)), "stop_iter": dials.stop_iter()}

    def holdout_share(self, arguments: Arguments, rows: int) -> float:
        stops = rows >= _ROWS_WORTH_A_HOLDOUT or arguments.get("stop_iter") is not None
        return float(setting(arguments, "validation", 0.1 if stops else 0))

    def fit(self, problem: Problem, arguments: Arguments) -> MlpFit:
        if not problem.classes and arguments.get("loss") is not None:
            raise ArgumentError(f"loss={arguments['loss']!r} is for classification. Leave it out.")
        loss: Loss = setting(arguments, "loss", Loss())
        inputs = Scaling.learn(problem.x)
        outcome = None if problem.classes else Scaling.learn(problem.y[:, None])
        examples = _examples(problem, inputs, outcome, loss)
        holdout = None if problem.holdout is None else _examples(problem.holdout, inputs, outcome, loss)
        baseline = _baseline(examples, len(problem.classes))

        plan = self._plan(arguments, len(problem.y))
        count = count_weights([len(problem.names), *plan.hidden_units, len(baseline)])
        if count > setting(arguments, "MaxNWts", count):
            raise ArgumentError(f"The network has {count:,} weights. Raise MaxNWts, or leave it out.")
        losses: RowLosses = partial(class_losses, focus=loss.focus) if problem.classes else squared_errors
        network, history = train(plan, examples, holdout, losses, baseline, problem.seed)
        _warn_if_constant(network, examples)
        return MlpFit(network, inputs, outcome, history)

    def _plan(self, arguments: Arguments, rows: int) -> TrainingPlan:
        penalty = arguments["penalty"]
        decay = Nnet().decay(_DEFAULT_PENALTY, rows) if penalty is None else self.decay(penalty, rows)
        return TrainingPlan.read(arguments, rows, hidden_units=[16], activation="tanh", decay=decay)


class Nnet(TorchMlp):
    name = "nnet"
    arguments = (*_SHARED_ARGUMENTS, "MaxNWts", "trace")

    def decay(self, penalty: float, rows: int) -> float:
        return 2 * penalty / rows


class Brulee(TorchMlp):
    name = "brulee"
    arguments = (*_SHARED_ARGUMENTS, "verbose")

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials

        return {
            **super().parameters(arguments, mode),
            "hidden_units": dials.hidden_units((2, 50)),
            "activation": dials.activation(("relu", "tanh", "elu", "log_sigmoid", "tanhshrink")),
            "epochs": dials.epochs((5, 500)),
            "learn_rate": dials.learn_rate((-3, -0.2)),
        }

    def decay(self, penalty: float, rows: int) -> float:
        return penalty


def _examples(problem: Problem, inputs: Scaling, outcome: Scaling | None, loss: Loss) -> TrainingSet:
    weights = np.where(problem.y == problem.event, *map(float, loss.class_factors))
    if (case_weights := problem.scaled_weights) is not None:
        weights *= case_weights
    targets = problem.y if outcome is None else outcome.apply(problem.y[:, None])
    return TrainingSet(inputs.apply(problem.x), targets, weights / weights.mean())


def _baseline(examples: TrainingSet, classes: int) -> Floats:
    """The best outputs without predictors: the mean, or the log-odds of the classes."""
    if not classes:
        return np.asarray(np.average(examples.targets, axis=0, weights=examples.weights))
    logs = np.log(np.bincount(examples.targets.astype(np.int64), examples.weights))
    return np.diff(logs) if classes == 2 else logs - logs.mean()


def _warn_if_constant(network: Network, examples: TrainingSet) -> None:
    spaced = examples.x[:: max(len(examples.x) // 1_000, 1)]
    if np.ptp(network.outputs(spaced), axis=0).max() < 1e-4:
        warn(
            "The network gives every row the same prediction. Unless the predictors say nothing about the "
            "outcome, lower `penalty` or try another `learn_rate`."
        )
