"""Neural networks."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs

from tidyimb.core.checks import COUNT, Number, OneOf, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import Engine
from tidyimb.models.neural.mlp import Brulee, Nnet
from tidyimb.models.neural.network import ACTIVATIONS
from tidyimb.models.neural.numpy_mlp import NumpyMlp
from tidyimb.models.spec import AnyMode, ModelSpec


class _LayerWidths:
    """Validates one width, or one for each layer."""

    optional = True

    def __call__(self, instance: object, attribute: Any, value: Any) -> None:
        if isinstance(value, tuple) and not value:
            raise ArgumentError("`hidden_units` needs at least one layer.")
        if value is not None:
            for width in value if isinstance(value, tuple) else [value]:
                COUNT(instance, attribute, width)


class _Activation(OneOf):
    optional = True


def _frozen(widths: Any) -> Any:
    return tuple(widths) if isinstance(widths, list | range) else widths


@attrs.frozen(kw_only=True, repr=False)
class NetworkSpec(ModelSpec):
    """The arguments that all networks have."""

    hidden_units: int | Sequence[int] | None = attrs.field(
        converter=_frozen, validator=_LayerWidths(), metadata=searched(1, 10, whole=True)
    )
    penalty: float | None = attrs.field(
        validator=Number(at_least=0, at_most=1e6, optional=True), metadata=searched(-10, 0, log10=True)
    )
    dropout: float | None = attrs.field(
        validator=Number(at_least=0, below=1, optional=True), metadata=searched(0, 0.9)
    )
    epochs: int | None = attrs.field(
        validator=attrs.evolve(COUNT, optional=True), metadata=searched(10, 1000, whole=True)
    )
    activation: str | None = attrs.field(validator=_Activation(*ACTIVATIONS, None))
    learn_rate: float | None = attrs.field(
        validator=Number(above=0, optional=True), metadata=searched(-3, -1, log10=True)
    )


@saved_as("model.mlp")
@attrs.frozen(kw_only=True, repr=False)
class Mlp(NetworkSpec):
    name = "mlp"
    engines: ClassVar[Mapping[str, Engine]] = {"nnet": Nnet(), "brulee": Brulee(), "numpy": NumpyMlp()}


@public
def mlp(
    mode: AnyMode = "unknown",
    engine: str = "nnet",
    hidden_units: int | Sequence[int] | None = None,
    penalty: float | None = None,
    dropout: float | None = None,
    epochs: int | None = None,
    activation: str | None = None,
    learn_rate: float | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """A feed-forward neural network, for two or more classes or for regression.

    The engines "nnet" and "brulee" train with torch, by Adam on shuffled batches. They differ only in the
    scale of `penalty`. Fitting needs `pip install ".[torch]"`; the fit holds plain arrays and predicts
    without torch. Its `history()` gives each epoch's mean loss, without the penalty.

    The network standardises its predictors and a numeric outcome, and starts from the class shares, so
    unscaled columns and a rare event need no preparation. Nominal predictors become dummies, case weights
    multiply each row's loss, and missing predictors are refused.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: "nnet", "brulee" or "numpy".
        hidden_units: The width of the hidden layer, or a list with one for each layer. The default is 16.
        penalty: Shrinks the weights, but not the biases. "nnet" adds `penalty` times their sum of squares to
            the summed loss, and "brulee" adds half of that to the mean loss, which is far stronger. Unset,
            both use what "nnet" calls 0.5.
        dropout: The share of hidden units that are silenced for each training row. The default is 0.
        epochs: The most passes through the rows. The default is 100.
        activation: "tanh" (the default), "relu", "sigmoid", "elu", "gelu", "leaky_relu", "linear",
            "log_sigmoid", "selu", "silu", "softplus", "softsign" or "tanhshrink".
        learn_rate: Adam's first step size, which falls towards 0 over `epochs`. The default is 0.03.
        seed: Fixes the starting weights, the batches and the holdout.

    `set_engine` takes these:

    - `loss`: :func:`focal_loss` or :func:`weighted_cross_entropy`.
    - `validation`: the share of rows held out, before any recipe runs, to stop early by. The epoch with the
      least loss on them is kept. The default is 0.1 from 2,000 rows or when `stop_iter` is given, and else 0.
    - `stop_iter`: how many epochs without improvement end the training. The default is 10.
    - `batch_size`: by default a 32nd of the rows, but from 64 to 2,048.
    - `device`: where to train, such as "cuda" or "mps". The default, "cpu", uses one core, so that a seed gives
      the same network on any number of them.
    - For R's code, nnet's `MaxNWts` and `trace=False`, and brulee's `verbose=False`.

    The engine **"numpy"** needs no torch, and is the network of :func:`auto_ml`. It trains "relu" units by AdamW at a
    constant step size, and keeps the mean of the later weights. Its defaults are `hidden_units=[128, 64]`,
    `dropout=0.25`, `epochs=30`, `learn_rate=0.002` and `penalty=0.5`, which times `learn_rate` is the share by which
    each step shrinks the weights. It has no holdout, and takes only `batch_size` (128) and `standardize=False`.

    >>> fit = ti.mlp(hidden_units=[8, 4], epochs=20).fit("Class ~ .", ti.datasets.two_class_dat())
    >>> fit.history().columns
    ['iteration', 'training']
    """
    return Mlp(
        mode=mode,
        engine=engine,
        hidden_units=hidden_units,
        penalty=penalty,
        dropout=dropout,
        epochs=epochs,
        activation=activation,
        learn_rate=learn_rate,
        seed=seed,
    )
