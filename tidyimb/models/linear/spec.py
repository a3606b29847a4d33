"""Linear models."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Mode
from tidyimb.models.engine import Engine
from tidyimb.models.linear.glm import LogisticGlm
from tidyimb.models.linear.glmnet import LinearGlmnet, LogisticGlmnet, MultinomialGlmnet
from tidyimb.models.linear.lm import GaussianGlm, LeastSquares
from tidyimb.models.linear.multinom import MultinomialNnet
from tidyimb.models.linear.poisson import PoissonGlm, PoissonGlmnet
from tidyimb.models.spec import ModelSpec


@attrs.frozen(kw_only=True, repr=False)
class LinearModel(ModelSpec):
    penalty: float | None = attrs.field(
        validator=Number(at_least=0, optional=True), metadata=searched(-10, 0, log10=True)
    )
    mixture: float | None = attrs.field(
        validator=Number(at_least=0, at_most=1, optional=True), metadata=searched(0.05, 1)
    )


@saved_as("model.logistic_reg")
@attrs.frozen(kw_only=True, repr=False)
class LogisticReg(LinearModel):
    name = "logistic_reg"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"glm": LogisticGlm(), "glmnet": LogisticGlmnet()}


@saved_as("model.multinom_reg")
@attrs.frozen(kw_only=True, repr=False)
class MultinomReg(LinearModel):
    name = "multinom_reg"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"nnet": MultinomialNnet(), "glmnet": MultinomialGlmnet()}


@saved_as("model.linear_reg")
@attrs.frozen(kw_only=True, repr=False)
class LinearReg(LinearModel):
    name = "linear_reg"
    modes = ("regression",)
    engines: ClassVar[Mapping[str, Engine]] = {
        "lm": LeastSquares(),
        "glm": GaussianGlm(),
        "glmnet": LinearGlmnet(),
    }


@saved_as("model.poisson_reg")
@attrs.frozen(kw_only=True, repr=False)
class PoissonReg(LinearModel):
    name = "poisson_reg"
    modes = ("regression",)
    engines: ClassVar[Mapping[str, Engine]] = {"glm": PoissonGlm(), "glmnet": PoissonGlmnet()}


@public
def logistic_reg(
    mode: Mode = "classification",
    engine: str = "glm",
    penalty: float | None = None,
    mixture: float | None = None,
) -> ModelSpec:
    """Logistic regression for two classes. Both engines run on NumPy, use case weights and make their own dummies.

    The engine "glm" is unpenalised, and gives R's coefficients, standard errors and p-values. It takes
    `maxit` and `epsilon`. It leaves out collinear columns and rows with missing values, and warns of both
    and of perfect separation.

    The engine "glmnet" minimises the mean loss plus `penalty * (mixture * |b| + (1 - mixture) * b ** 2 / 2)`, summed
    over the coefficients `b` of the standardised columns. `penalty` is required. `mixture` is 1 by default, the
    lasso, and 0 is ridge regression. `tidy` gives coefficients in the columns' own units, with exact zeros for those
    that the lasso drops and for constant columns. Missing values are refused. It takes:

    - `standardize=False`, to penalise the coefficients in their own units.
    - `intercept=False`, which is the same as `- 1` in the formula.
    - `penalty_factor`: a multiplier for each term, as a list or as a mapping such as `{"Age": 0}`, in which the
      other terms get 1. They are scaled to a mean of 1.
    - `maxit` (default 200): the most Newton steps.
    - `use_path=True`, for R's numbers. The fit is then not solved at `penalty` itself, but interpolated between the
      nearest of glmnet's up to 100 penalties. A `penalty` below that path, such as 0 for a ridge, acts as its end.
      Except in :func:`multinom_reg`, each fit also stops where glmnet's coordinate descent does.
    - `path_values`: other penalties for that path.

    Args:
        mode: Always "classification".
        engine: "glm" or "glmnet".
        penalty: For "glmnet", which needs it, the strength of the penalty. It can be tuned.
        mixture: For "glmnet", the lasso's share of the penalty: 1 by default, and 0 for a ridge. It can be tuned.

    Returns:
        A specification. Its fit's `tidy` gives each `term` and its `estimate`, and for "glm" also `std.error`,
        `statistic` and `p.value`. For more classes, see :func:`multinom_reg`.

    >>> fit = ti.logistic_reg().fit("Survival ~ AxNodes", data=ti.datasets.haberman())
    >>> fit.tidy()["term"].to_list()
    ['(Intercept)', 'AxNodes']
    >>> lasso = ti.logistic_reg(penalty=0.05).set_engine("glmnet").fit("Survival ~ .", data=ti.datasets.haberman())
    >>> lasso.tidy().filter(estimate=0).height
    2
    """
    return LogisticReg(mode=mode, engine=engine, penalty=penalty, mixture=mixture)


@public
def multinom_reg(
    mode: Mode = "classification",
    engine: str = "nnet",
    penalty: float | None = None,
    mixture: float | None = None,
) -> ModelSpec:
    """Logistic regression for any number of classes. Both engines run on NumPy, use case weights and make dummies.

    The engine "nnet" gives each class's log-odds against the first, with Wald tests and intervals. It is unpenalised
    unless `penalty` gives a weight decay: `penalty` times the sum of the squared coefficients, intercepts included,
    is added to the summed loss, so normalise the predictors first. It leaves out rows with missing values and,
    without a penalty, collinear columns, and warns of both and of perfect separation. It takes `maxit` (default 100),
    and accepts R's `trace` and `MaxNWts`, which change nothing.

    The engine "glmnet" gives coefficients for every class, and is otherwise as in :func:`logistic_reg`.

    Args:
        mode: Always "classification".
        engine: "nnet" or "glmnet".
        penalty: The weight decay of "nnet" (0), or the strength of the penalty for "glmnet", which needs it. It can be
            tuned.
        mixture: For "glmnet", the lasso's share of the penalty: 1 by default, and 0 for a ridge. It can be tuned.

    >>> fit = ti.multinom_reg().fit("class ~ log(compounds)", data=ti.datasets.hpc_data(), event="L")
    >>> fit.tidy()["y.level"].to_list()
    ['F', 'F', 'M', 'M', 'L', 'L']
    """
    return MultinomReg(mode=mode, engine=engine, penalty=penalty, mixture=mixture)


@public
def linear_reg(
    mode: Mode = "regression",
    engine: str = "lm",
    penalty: float | None = None,
    mixture: float | None = None,
) -> ModelSpec:
    """Linear regression. All engines run on NumPy, use case weights and make their own dummies.

    The engine "lm" is least squares, with R's standard errors, t tests and intervals, and with R² and the F test in
    `glance`. It leaves out collinear columns and rows with missing values, and warns of both. "glm" is the same fit,
    but as in R, its intervals are normal and its `glance` gives deviances.

    The engine "glmnet" is as in :func:`logistic_reg`, with half the squared error as its loss. As in R, the ridge
    part of the penalty is divided by the outcome's standard deviation.

    Args:
        mode: Always "regression".
        engine: "lm", "glm" or "glmnet".
        penalty: For "glmnet", which needs it, the strength of the penalty. It can be tuned.
        mixture: For "glmnet", the lasso's share of the penalty: 1 by default, and 0 for a ridge. It can be tuned.

    >>> fit = ti.linear_reg().fit("AxNodes ~ Age", data=ti.datasets.haberman())
    >>> fit.glance().columns[:3]
    ['r.squared', 'adj.r.squared', 'sigma']
    """
    return LinearReg(mode=mode, engine=engine, penalty=penalty, mixture=mixture)


@public
def poisson_reg(
    mode: Mode = "regression",
    penalty: float | None = None,
    mixture: float | None = None,
    engine: str = "glm",
) -> ModelSpec:
    """Regression for counts: the log of the mean is linear in the predictors.

    `predict` gives the mean, and `tidy(exponentiate=True)` gives ratios of means. The outcome cannot be negative. The
    standard errors take the variance to equal the mean, so they are too small if `glance` shows a `deviance` well
    above `df.residual`. Both engines run on NumPy, use case weights and make their own dummies.

    Args:
        mode: Always "regression".
        penalty: For "glmnet", which needs it, the strength of the penalty. It can be tuned.
        mixture: For "glmnet", the lasso's share of the penalty: 1 by default, and 0 for a ridge. It can be tuned.
        engine: "glm" for R's unpenalised fit with its tests and intervals, or "glmnet". They take the arguments, and
            treat missing values, as in :func:`logistic_reg`.

    >>> fit = ti.poisson_reg().fit("AxNodes ~ Survival", data=ti.datasets.haberman())
    >>> fit.predict({"Survival": "Died"})[".pred"].round(2).item()
    7.46
    """
    return PoissonReg(mode=mode, engine=engine, penalty=penalty, mixture=mixture)
