"""Training a network with torch, by Adam on shuffled batches."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import COUNT
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import check_size
from tidyimb.core.threads import stop_if_asked
from tidyimb.models.engine import Arguments, setting
from tidyimb.models.neural.network import LossHistory, Network
from tidyimb.models.neural.torch_runtime import check_device, training_mode

if TYPE_CHECKING:
    from torch import Tensor

RowLosses = Callable[["Tensor", "Tensor"], "Tensor"]

_BATCHES_PER_EPOCH, _SMALLEST_BATCH, _LARGEST_BATCH = 32, 64, 2048
_COPIES_OF_A_WEIGHT = 8  # its gradient, Adam's two averages, the best so far, and so on


@attrs.frozen(eq=False)
class TrainingSet:
    """Scaled inputs, what the network should give for them, and weights with a mean of 1."""

    x: Floats
    targets: Floats
    weights: Floats


@attrs.frozen(kw_only=True)
class TrainingPlan:
    """A network's shape, and how to train it."""

    hidden_units: tuple[int, ...]
    activation: str
    decay: float  # times half the sum of the squared weights, it is added to the mean loss
    dropout: float
    epochs: int
    learn_rate: float
    batch_size: int
    stop_iter: int
    device: str

    @classmethod
    def read(
        cls, arguments: Arguments, rows: int, *, hidden_units: Sequence[int], activation: str, decay: float
    ) -> Self:
        """The keywords give the defaults that differ between models."""
        batch_size = min(max(rows // _BATCHES_PER_EPOCH, _SMALLEST_BATCH), _LARGEST_BATCH)
        return cls(
            hidden_units=tuple(map(int, np.atleast_1d(setting(arguments, "hidden_units", hidden_units)))),
            activation=setting(arguments, "activation", activation),
            decay=decay,
            dropout=setting(arguments, "dropout", 0),
            epochs=int(setting(arguments, "epochs", 100)),
            learn_rate=setting(arguments, "learn_rate", 0.03),
            batch_size=min(int(setting(arguments, "batch_size", batch_size)), rows),
            stop_iter=int(setting(arguments, "stop_iter", 10)),
            device=setting(arguments, "device", "cpu"),
        )


def check_training(arguments: Arguments) -> None:
    for name in ("batch_size", "stop_iter"):
        COUNT.check(name, setting(arguments, name, 1))
    check_device(setting(arguments, "device", "cpu"))


def squared_errors(outputs: "Tensor", targets: "Tensor") -> "Tensor":
    return (outputs - targets).square().mean(dim=1)


def class_losses(outputs: "Tensor", codes: "Tensor", focus: float = 0) -> "Tensor":
    """Each row's `-(1 - p) ** focus * log(p)`. A single output is the log-odds of the second class."""
    from torch.nn import functional

    if outputs.shape[1] == 1:
        losses = functional.binary_cross_entropy_with_logits(outputs.view(-1), codes, reduction="none")
    else:
        losses = -outputs.log_softmax(dim=1).gather(1, codes.long()[:, None])[:, 0]
    if not focus:
        return losses
    # At 0, a power below 1 has an infinite slope.
    return losses * (-(-losses).expm1()).clamp_min(1e-12).pow(focus)


def train(
    plan: TrainingPlan,
    examples: TrainingSet,
    holdout: TrainingSet | None,
    losses: RowLosses,
    baseline: Floats,
    seed: int,
) -> tuple[Network, LossHistory]:
    """The network starts by giving `baseline` for every row, and so has only the differences to learn."""
    widths = [examples.x.shape[1], *plan.hidden_units, len(baseline)]
    check_size(count_weights(widths), _COPIES_OF_A_WEIGHT, "Ask for fewer hidden_units.")
    check_size(plan.batch_size, sum(widths), "Ask for fewer hidden_units, or a smaller batch_size.")
    rng = np.random.default_rng(seed)
    training, validation = [], []
    with training_mode():
        learner = _Learner(plan, _initial_layers(widths, baseline, rng), losses, seed)
        rows, held = learner.load(examples), None if holdout is None else learner.load(holdout)
        kept, kept_epoch = learner.network(), 0
        for epoch in range(1, plan.epochs + 1):
            stop_if_asked()
            rate = plan.learn_rate * (1 + math.cos(math.pi * (epoch - 1) / plan.epochs)) / 2
            training.append(learner.run_epoch(rows, rng.permutation(len(examples.x)), rate))
            if not (math.isfinite(training[-1]) and learner.parameters.isfinite().all()):
                raise ArgumentError(
                    f"The network diverged in epoch {epoch}. Lower learn_rate={plan.learn_rate!r}."
                )
            if held is None:
                continue
            validation.append(learner.mean_loss(held))
            if epoch == 1 or validation[-1] < validation[kept_epoch - 1]:
                kept, kept_epoch = learner.network(), epoch
            elif epoch - kept_epoch >= plan.stop_iter:
                break
        if held is None:
            return learner.network(), LossHistory(np.array(training), None, plan.epochs)
    return kept, LossHistory(np.array(training), np.array(validation), kept_epoch)


def count_weights(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def _initial_layers(widths: list[int], baseline: Floats, rng: np.random.Generator) -> list[Floats]:
    """The weights and the biases of each layer in turn."""
    parts: list[Floats] = []
    for inputs, outputs in pairwise(widths[:-1]):
        parts += [rng.normal(0, inputs**-0.5, (inputs, outputs)), rng.normal(0, 0.5, outputs)]
    return [*parts, np.zeros(widths[-2:]), baseline]


class _Learner:
    """Holds all weights in one tensor, so that a step is a few operations however many layers there are."""

    def __init__(self, plan: TrainingPlan, parts: list[Floats], losses: RowLosses, seed: int) -> None:
        import torch

        self.plan, self.losses = plan, losses
        sizes = [part.size for part in parts]
        self.activate = _torch_activation(plan.activation)
        self.generator = torch.Generator(plan.device).manual_seed(seed)
        self.parameters = self._tensor(np.concatenate([part.ravel() for part in parts]))
        self.gradient = torch.zeros_like(self.parameters)
        self.parts: list[Tensor] = []  # views of the parameters, whose gradients are views of the gradient
        pieces = torch.split(self.parameters, sizes), torch.split(self.gradient, sizes)
        for part, values, gradient in zip(parts, *pieces, strict=True):
            self.parts.append(values.view(part.shape).detach().requires_grad_())
            self.parts[-1].grad = gradient.view(part.shape)
        # Biases are not penalised: shrinking the last one would pull a rare class's probability towards 0.5.
        self.decay = self._tensor(np.repeat([plan.decay, 0] * (len(parts) // 2), sizes))
        self.mean, self.square, self.steps = torch.zeros_like(self.decay), torch.zeros_like(self.decay), 0

    def load(self, examples: TrainingSet) -> list["Tensor"]:
        return [self._tensor(values) for values in (examples.x, examples.targets, examples.weights)]

    def run_epoch(self, rows: list["Tensor"], order: Ints, rate: float) -> float:
        import torch

        batches = -(-len(order) // self.plan.batch_size)
        total = self.decay.new_zeros(())
        for batch in torch.as_tensor(order, device=self.plan.device).tensor_split(batches):
            x, targets, weights = (values.index_select(0, batch) for values in rows)
            loss = self.losses(self._forward(x, self.plan.dropout), targets).dot(weights)
            loss.backward()  # type: ignore[no-untyped-call]
            self._step(batch.numel(), rate)
            total.add_(loss.detach())
        return float(total) / len(order)

    def mean_loss(self, rows: list["Tensor"]) -> float:
        import torch

        batches = zip(*(torch.split(values, self.plan.batch_size) for values in rows), strict=True)
        with torch.no_grad():
            totals = [self.losses(self._forward(x, 0), targets).dot(w) for x, targets, w in batches]
        return float(sum(totals)) / len(rows[0])

    def network(self) -> Network:
        parts: list[Floats] = [part.detach().cpu().numpy().astype(np.float64) for part in self.parts]
        return Network(parts[::2], parts[1::2], self.plan.activation)

    def _forward(self, x: "Tensor", dropout: float) -> "Tensor":
        *hidden, last_weights, last_biases = self.parts
        for weights, biases in zip(hidden[::2], hidden[1::2], strict=True):
            x = self.activate(biases.addmm(x, weights))
            if dropout:
                x = x * x.new_empty(x.shape).bernoulli_(1 - dropout, generator=self.generator) / (1 - dropout)
        return last_biases.addmm(x, last_weights)

    def _step(self, rows: int, rate: float) -> None:
        """Adam (Kingma and Ba, 2015). `torch.optim` imports torch's compiler, which outlasts a small fit."""
        gradient = self.gradient.div_(rows).addcmul_(self.decay, self.parameters)
        self.steps += 1
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.square(), 0.001)
        size = (self.square / (1 - 0.999**self.steps)).sqrt_().add_(1e-8)
        self.parameters.sub_((self.mean / size).mul_(rate / (1 - 0.9**self.steps)))
        gradient.zero_()

    def _tensor(self, values: Floats) -> "Tensor":
        import torch

        return torch.as_tensor(np.array(values, np.float32, order="C"), device=self.plan.device)


def _torch_activation(name: str) -> Callable[["Tensor"], "Tensor"]:
    from torch.nn import functional

    if name == "linear":
        return lambda z: z
    function: Callable[[Tensor], Tensor] = getattr(functional, name.replace("log_", "log"))
    return function
