"""Anomaly detectors: models that learn what normal rows look like, and flag the rest."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Mode
from tidyimb.models.anomaly.autoassociative import NumpyAakr, TorchAann
from tidyimb.models.anomaly.isolation import SklearnIsolation
from tidyimb.models.engine import Engine
from tidyimb.models.neural.spec import NetworkSpec
from tidyimb.models.spec import ModelSpec

_SAMPLE_SIZE = Number(at_least=2, whole=True, optional=True)


def _false_alarm_rate() -> Any:
    return attrs.field(
        validator=Number(above=0, below=0.5, optional=True), metadata=searched(-3, -0.5, log10=True)
    )


@saved_as("model.isolation_forest")
@attrs.frozen(kw_only=True, repr=False)
class IsolationForest(ModelSpec):
    name = "isolation_forest"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"sklearn": SklearnIsolation()}

    trees: int | None = attrs.field(
        validator=Number(at_least=1, whole=True, optional=True), metadata=searched(1, 2000, whole=True)
    )
    sample_size: int | None = attrs.field(validator=_SAMPLE_SIZE, metadata=searched(32, 2048, whole=True))
    false_alarm_rate: float | None = _false_alarm_rate()


@saved_as("model.aakr")
@attrs.frozen(kw_only=True, repr=False)
class Aakr(ModelSpec):
    name = "aakr"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"numpy": NumpyAakr()}

    bandwidth: float | None = attrs.field(
        validator=Number(at_least=1e-6, at_most=1e6, optional=True), metadata=searched(-1.5, 0.5, log10=True)
    )
    sample_size: int | None = attrs.field(validator=_SAMPLE_SIZE, metadata=searched(500, 20_000, whole=True))
    false_alarm_rate: float | None = _false_alarm_rate()


@saved_as("model.aann")
@attrs.frozen(kw_only=True, repr=False)
class Aann(NetworkSpec):
    name = "aann"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"torch": TorchAann()}

    false_alarm_rate: float | None = _false_alarm_rate()


@public
def isolation_forest(
    mode: Mode = "classification",
    engine: str = "sklearn",
    trees: int | None = None,
    sample_size: int | None = None,
    false_alarm_rate: float | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """An anomaly detector that flags the rows that a few random splits set apart (Liu, Ting and Zhou, 2008).

    scikit-learn grows the trees. The score lies between 0 and 1. The forest finds extreme values well, but
    often misses an odd combination of ordinary ones, and cannot see a change in a column that never varied.

    **Every detector** learns only from the normal rows: those whose outcome is not the event. The training
    data need no events at all, if the event is known from `event=`, an Enum's first level, or 0/1 or Boolean
    labels. Predictors are standardised by the normal rows, and nominal ones get a column for each level. Case
    weights and missing predictors are refused. A level that training lacked gets a null prediction, as in any
    model, rather than a flag.

    `.pred_score` is higher for a more unusual row. To turn it into a class, a quarter of the rows (but no more
    than 250 / `false_alarm_rate`) is held out before any recipe runs. The event's probability is 0.5 at the
    score that `false_alarm_rate` of the normal ones among them exceed, and 0.1 at their median. It rises with
    the score, so both rank rows alike, but it is not calibrated: it does not say how likely the event is.

    Args:
        mode: Always "classification".
        engine: "sklearn".
        trees: The number of trees. The default is 100.
        sample_size: The rows that each tree is grown from. The default is 256.
        false_alarm_rate: The share of new normal rows that should be flagged. The default is 0.05.
        seed: Fixes the trees and the holdout.

    >>> data = ti.simulate_imbalanced(400, boundary="moons")
    >>> ti.isolation_forest().fit("class ~ .", data).augment(data).columns[:4]
    ['.pred_class', '.pred_event', '.pred_other', '.pred_score']
    """
    return IsolationForest(
        mode=mode,
        engine=engine,
        trees=trees,
        sample_size=sample_size,
        false_alarm_rate=false_alarm_rate,
        seed=seed,
    )


@public
def aakr(
    mode: Mode = "classification",
    engine: str = "numpy",
    bandwidth: float | None = None,
    sample_size: int | None = None,
    false_alarm_rate: float | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """An anomaly detector by auto-associative kernel regression, which compares a row with similar normal ones.

    A row is rebuilt as the mean of the remembered normal rows, each weighted by `exp(-d² / (2 * bandwidth²))`,
    where `d` is its distance in standardised columns. `predict(type="residuals")` gives `.resid_<column>`: the
    value less the rebuilt one, in standard deviations of the normal rows. The score is their root mean square.

    The fit keeps the remembered rows. NumPy compares a few rows at a time with them, so memory stays small.
    See :func:`isolation_forest` for what all detectors share.

    Args:
        mode: Always "classification".
        engine: "numpy".
        bandwidth: How far a similar row may be, in standard deviations. The default is 0.2.
        sample_size: The most normal rows to remember, drawn at random. The default is 10,000. The time to
            predict grows in proportion.
        false_alarm_rate: The share of new normal rows that should be flagged. The default is 0.05.
        seed: Fixes the remembered rows and the holdout.

    >>> data = ti.simulate_imbalanced(400, boundary="moons")
    >>> ti.aakr().fit("class ~ .", data).predict(data, type="residuals").columns
    ['.resid_x1', '.resid_x2']
    """
    return Aakr(
        mode=mode,
        engine=engine,
        bandwidth=bandwidth,
        sample_size=sample_size,
        false_alarm_rate=false_alarm_rate,
        seed=seed,
    )


@public
def aann(
    mode: Mode = "classification",
    engine: str = "torch",
    hidden_units: int | Sequence[int] | None = None,
    penalty: float | None = None,
    dropout: float | None = None,
    epochs: int | None = None,
    activation: str | None = None,
    learn_rate: float | None = None,
    false_alarm_rate: float | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """An anomaly detector by an auto-associative network, which rebuilds a row through a narrow layer.

    It has the residuals and the score of :func:`aakr`, but keeps no rows. It is trained as :func:`mlp` is, for
    all of its `epochs`, and so needs `pip install ".[torch]"`. `set_engine` takes `batch_size` and
    `device`. See :func:`isolation_forest` for what all detectors share.

    Args:
        mode: Always "classification".
        engine: "torch".
        hidden_units: The width of the hidden layer, or a list such as `[16, 3, 16]`. The narrowest should be about the
            number of things that vary freely in normal rows. The default is a third of the columns.
        penalty: Half of it, times the sum of the squared weights, is added to the mean over the rows of their summed
            squared residuals. The default is 0.01.
        dropout: The share of hidden units that are silenced for each training row. The default is 0.
        epochs: The passes through the rows. The default is 100.
        activation: One of those of :func:`mlp`. The default, "tanh", is bounded, so that it cannot rebuild a row far
            outside the normal range.
        learn_rate: Adam's first step size. The default is 0.03.
        false_alarm_rate: The share of new normal rows that should be flagged. The default is 0.05.
        seed: Fixes the starting weights, the batches and the holdout.

    >>> ti.aann(hidden_units=[8, 2, 8], false_alarm_rate=0.01).set_engine("torch", batch_size=64)
    aann(hidden_units=(8, 2, 8), false_alarm_rate=0.01).set_engine('torch', batch_size=64)  # ...
    """
    return Aann(
        mode=mode,
        engine=engine,
        hidden_units=hidden_units,
        penalty=penalty,
        dropout=dropout,
        epochs=epochs,
        activation=activation,
        learn_rate=learn_rate,
        false_alarm_rate=false_alarm_rate,
        seed=seed,
    )
