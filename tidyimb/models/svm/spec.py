"""Support vector machines."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import Engine
from tidyimb.models.spec import AnyMode, ModelSpec
from tidyimb.models.svm.engine import Kernlab, Liblinear

_POSITIVE = Number(above=0, optional=True)
_MARGIN = Number(at_least=0, optional=True)
_COSTS = searched(-10, 5, log2=True)
_MARGINS = searched(0, 0.2)


@saved_as("model.svm_rbf")
@attrs.frozen(kw_only=True, repr=False)
class SvmRbf(ModelSpec):
    name = "svm_rbf"
    engines: ClassVar[Mapping[str, Engine]] = {"kernlab": Kernlab("rbf")}

    cost: float | None = attrs.field(validator=_POSITIVE, metadata=_COSTS)
    rbf_sigma: float | None = attrs.field(validator=_POSITIVE, metadata=searched(-10, 0, log10=True))
    margin: float | None = attrs.field(validator=_MARGIN, metadata=_MARGINS)


@saved_as("model.svm_poly")
@attrs.frozen(kw_only=True, repr=False)
class SvmPoly(ModelSpec):
    name = "svm_poly"
    engines: ClassVar[Mapping[str, Engine]] = {"kernlab": Kernlab("poly")}

    cost: float | None = attrs.field(validator=_POSITIVE, metadata=_COSTS)
    degree: int | None = attrs.field(
        validator=Number(at_least=1, at_most=25, whole=True, optional=True),
        metadata=searched(1, 3, whole=True),
    )
    scale_factor: float | None = attrs.field(validator=_POSITIVE, metadata=searched(-10, -1, log10=True))
    margin: float | None = attrs.field(validator=_MARGIN, metadata=_MARGINS)


@saved_as("model.svm_linear")
@attrs.frozen(kw_only=True, repr=False)
class SvmLinear(ModelSpec):
    name = "svm_linear"
    engines: ClassVar[Mapping[str, Engine]] = {"LiblineaR": Liblinear(), "kernlab": Kernlab("linear")}

    cost: float | None = attrs.field(validator=_POSITIVE, metadata=_COSTS)
    margin: float | None = attrs.field(validator=_MARGIN, metadata=_MARGINS)


@public
def svm_rbf(
    mode: AnyMode = "unknown",
    engine: str = "kernlab",
    cost: float | None = None,
    rbf_sigma: float | None = None,
    margin: float | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """A support vector machine with the kernel `exp(-rbf_sigma * |u - v| ** 2)`.

    It draws a smooth, curved boundary, and suits up to some tens of thousands of rows. For more, see
    :func:`svm_linear`.

    The engine "kernlab" runs scikit-learn's libsvm, whose time grows at least with the square of the rows. It
    standardises numeric predictors and a numeric outcome, and makes unscaled dummies of nominal predictors.
    It refuses missing values. Case weights multiply `cost`. Its own arguments are `scaled` (True), `tol`
    (0.001), `cache` (200 MB), `shrinking` (True), `prob_model` (always True) and `class_weights`, a mapping
    such as `{"Died": 4}` that acts like case weights but is not scaled to a mean of 1.

    Probabilities come from a sigmoid (Platt scaling) of decision values that were held out in three folds, with
    one machine for each pair of classes. The sigmoid uses the weights too, and the class follows from the
    probability. Copies of a row stay in one fold. SMOTE's rows cannot be told from real ones, so after SMOTE
    the probabilities may be overconfident, though they rank rows as the decision values do.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: Always "kernlab".
        cost: How heavily a row on the wrong side of the margin is penalised (1). A larger value fits the training rows
            more closely. It can be tuned.
        rbf_sigma: How fast a row's influence falls with distance. By default it is kernlab's estimate from random pairs
            of rows. It can be tuned.
        margin: For regression, errors within so many standard deviations of the outcome cost nothing (0.1). It can be
            tuned.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> fit = ti.svm_rbf(cost=2).fit("Class ~ .", data=ti.datasets.two_class_dat())
    >>> fit.predict(ti.datasets.two_class_dat(), "prob").columns
    ['.pred_Class1', '.pred_Class2']
    """
    return SvmRbf(mode=mode, engine=engine, cost=cost, rbf_sigma=rbf_sigma, margin=margin, seed=seed)


@public
def svm_poly(
    mode: AnyMode = "unknown",
    engine: str = "kernlab",
    cost: float | None = None,
    degree: int | None = None,
    scale_factor: float | None = None,
    margin: float | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """A support vector machine with the kernel `(scale_factor * u·v + offset) ** degree`.

    The engine "kernlab" runs scikit-learn's libsvm, and takes `offset` (1). Its other arguments, its probabilities, and
    what it does with weights and predictors are as for :func:`svm_rbf`.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: Always "kernlab".
        cost: How heavily a row on the wrong side of the margin is penalised (1). A larger value fits the training rows
            more closely. It can be tuned.
        degree: The degree of the polynomial (1), so the boundary is linear until you raise it. It can be tuned.
        scale_factor: What the product of two rows is multiplied by (1). It can be tuned.
        margin: For regression, errors within so many standard deviations of the outcome cost nothing (0.1). It can be
            tuned.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> ti.svm_poly(degree=2).set_engine("kernlab", offset=0)
    svm_poly(degree=2).set_engine('kernlab', offset=0)  # any mode, by scikit-learn (libsvm)
    """
    return SvmPoly(
        mode=mode,
        engine=engine,
        cost=cost,
        degree=degree,
        scale_factor=scale_factor,
        margin=margin,
        seed=seed,
    )


@public
def svm_linear(
    mode: AnyMode = "unknown",
    engine: str = "LiblineaR",
    cost: float | None = None,
    margin: float | None = None,
    *,
    seed: int | None = None,
) -> ModelSpec:
    """A support vector machine with a linear boundary.

    The engine "LiblineaR" runs scikit-learn's liblinear, which suits many rows. Its loss is squared, and its
    intercept is penalised. It takes `scaled` (True; R's does not scale), `wi` (class weights), `epsilon` (the
    tolerance, 0.0001), `bias` (1; 0 for no intercept) and `type`: 1 (the default) or 2, 3 for the plain hinge
    loss, or 5 for a lasso penalty; in regression 11 (the default) or 12, or 13 for absolute errors.

    The engine "kernlab" runs scikit-learn's libsvm, with the plain hinge loss and the arguments of
    :func:`svm_rbf`. Both engines treat probabilities, weights and predictors as described there.

    `tidy` gives the boundary in the predictors' own units, with the intercept as "Bias". `work[2]` is the dummy
    of the second level of `work`. Over two classes, there is a boundary for each `class` and `against`.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: "LiblineaR" or "kernlab".
        cost: How heavily a row on the wrong side of the margin is penalised (1). A larger value fits the training rows
            more closely. It can be tuned.
        margin: For regression, errors within so many standard deviations of the outcome cost nothing (0.1). It can be
            tuned.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> ti.svm_linear().fit("Class ~ .", data=ti.datasets.two_class_dat()).tidy()["term"].to_list()
    ['A', 'B', 'Bias']
    """
    return SvmLinear(mode=mode, engine=engine, cost=cost, margin=margin, seed=seed)
