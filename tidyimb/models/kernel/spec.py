"""Kernel ridge regression, and its logistic form."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import Engine
from tidyimb.models.kernel.nystrom import Nystrom
from tidyimb.models.spec import AnyMode, ModelSpec


@saved_as("model.kernel_ridge")
@attrs.frozen(kw_only=True, repr=False)
class KernelRidge(ModelSpec):
    name = "kernel_ridge"
    engines: ClassVar[Mapping[str, Engine]] = {"nystrom": Nystrom()}

    penalty: float | None = attrs.field(
        validator=Number(above=0, at_most=1e6, optional=True), metadata=searched(-7, -2, log10=True)
    )
    length_scale: float | None = attrs.field(
        validator=Number(at_least=1e-3, at_most=1e3, optional=True), metadata=searched(-0.5, 0.7, log10=True)
    )
    landmarks: int | None = attrs.field(
        validator=Number(at_least=2, at_most=10_000, whole=True, optional=True),
        metadata=searched(100, 1000, whole=True),
    )


@public
def kernel_ridge(
    mode: AnyMode = "unknown",
    engine: str = "nystrom",
    penalty: float | None = None,
    length_scale: float | None = None,
    landmarks: int | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """A smooth function of all the predictors: ridge or logistic regression on a Matérn kernel.

    It does the job of :func:`svm_rbf`, but gives probabilities directly, and its time grows only in proportion to the
    rows. Each row is described by its likeness to some training rows, the landmarks (Nyström's method), which are
    drawn evenly from the classes and kept in the fit. A pilot fit first stretches the predictors along which it
    changes most, so that useless ones hardly count in the distances (Radhakrishnan and others, 2024). `vi` gives
    those stretches.

    Nominal predictors become dummies, case weights multiply each row's loss, and missing predictors are refused.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: "nystrom". `set_engine` takes `pilots`, the number of pilot fits (1; with 0, all predictors count
            alike), and `standardize=False`, for predictors that are on one scale already.
        penalty: Half of this times the function's squared norm is added to the mean loss. The default is 0.1 over
            the number of rows. A numeric outcome is standardised first.
        length_scale: How far a row's influence reaches, in typical distances between two rows. The default is 1.5.
        landmarks: Their number, 300 by default. More can follow finer detail, and the time grows with the square.
        seed: Fixes the landmarks.

    >>> data = ti.datasets.two_class_dat()
    >>> fit = ti.kernel_ridge(seed=1).fit("Class ~ .", data)
    >>> ti.roc_auc(fit.augment(data), "Class")[".estimate"].round(1).item()
    0.9
    """
    return KernelRidge(
        mode=mode, engine=engine, penalty=penalty, length_scale=length_scale, landmarks=landmarks, seed=seed
    )
