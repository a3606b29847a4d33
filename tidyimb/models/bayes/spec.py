"""Models that learn each class's distribution of the predictors, and then apply Bayes' rule."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Mode
from tidyimb.models.bayes.discriminant import LinearDiscriminant, QuadraticDiscriminant
from tidyimb.models.bayes.naive_bayes import NaiveBayesKlar, NaiveBayesNaivebayes
from tidyimb.models.bayes.regularized import RegularizedDiscriminant
from tidyimb.models.engine import Engine
from tidyimb.models.spec import ModelSpec


@saved_as("model.discrim_linear")
@attrs.frozen(kw_only=True, repr=False)
class DiscrimLinear(ModelSpec):
    name = "discrim_linear"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"MASS": LinearDiscriminant()}

    penalty: float | None = attrs.field(
        validator=Number(at_least=0, optional=True), metadata=searched(-10, 0, log10=True)
    )
    regularization_method: str | None


@saved_as("model.discrim_quad")
@attrs.frozen(kw_only=True, repr=False)
class DiscrimQuad(ModelSpec):
    name = "discrim_quad"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"MASS": QuadraticDiscriminant()}

    regularization_method: str | None


@saved_as("model.discrim_regularized")
@attrs.frozen(kw_only=True, repr=False)
class DiscrimRegularized(ModelSpec):
    name = "discrim_regularized"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"klaR": RegularizedDiscriminant()}

    frac_common_cov: float | None = attrs.field(
        validator=Number(at_least=0, at_most=1, optional=True), metadata=searched(0, 1)
    )
    frac_identity: float | None = attrs.field(
        validator=Number(at_least=0, at_most=1, optional=True), metadata=searched(0, 1)
    )


@saved_as("model.naive_Bayes")
@attrs.frozen(kw_only=True, repr=False)
class NaiveBayes(ModelSpec):
    name = "naive_Bayes"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"klaR": NaiveBayesKlar(), "naivebayes": NaiveBayesNaivebayes()}

    smoothness: float | None = attrs.field(
        validator=Number(at_least=0.001, at_most=1000, optional=True), metadata=searched(0.5, 1.5)
    )
    Laplace: float | None = attrs.field(validator=Number(at_least=0, optional=True), metadata=searched(0, 3))


@public
def discrim_linear(
    mode: Mode = "classification",
    penalty: float | None = None,
    regularization_method: str | None = None,
    engine: str = "MASS",
) -> ModelSpec:
    """Linear discriminant analysis: normal classes that share one covariance.

    The engine "MASS" runs on NumPy and gives the probabilities of R's `lda`. It refuses `penalty`,
    `regularization_method` and importance weights. It takes:

    - `prior`: a mapping from each class to its prior probability, scaled to a sum of 1. The default is the classes'
      shares of the rows, and equal priors correct for imbalance. Only equal priors may be given as a list.
    - `method`: "moment" (the default) for the unbiased covariance, or "mle".

    Nominal predictors become dummies. Rows with missing values, constant columns and collinear directions are
    left out, with a warning.

    Args:
        mode: Always "classification".
        penalty: It is there for R code, and must be left unset.
        regularization_method: It is there for R code, and must be left unset. See :func:`discrim_regularized`.
        engine: Always "MASS".

    >>> spec = ti.discrim_linear().set_engine("MASS", prior={"Died": 0.5, "Survived": 0.5})
    >>> spec.fit("Survival ~ .", data=ti.datasets.haberman()).event
    'Died'
    """
    return DiscrimLinear(
        mode=mode, engine=engine, penalty=penalty, regularization_method=regularization_method
    )


@public
def discrim_quad(
    mode: Mode = "classification", regularization_method: str | None = None, engine: str = "MASS"
) -> ModelSpec:
    """Quadratic discriminant analysis: normal classes, each with its own covariance.

    The engine "MASS" runs on NumPy and gives the probabilities of R's `qda`. It treats its arguments, weights and
    predictors as in :func:`discrim_linear`. Each class needs more rows than there are columns, and every column
    must vary within every class, which the dummy of a rare level often does not.

    Args:
        mode: Always "classification".
        regularization_method: It is there for R code, and must be left unset. See :func:`discrim_regularized`.
        engine: Always "MASS".

    >>> fit = ti.discrim_quad().fit("Class ~ .", data=ti.datasets.two_class_dat())
    >>> fit.predict({"A": 1.0, "B": 3.0}).item()
    'Class2'
    """
    return DiscrimQuad(mode=mode, engine=engine, regularization_method=regularization_method)


@public
def discrim_regularized(
    mode: Mode = "classification",
    frac_common_cov: float | None = None,
    frac_identity: float | None = None,
    engine: str = "klaR",
) -> ModelSpec:
    """Regularised discriminant analysis (Friedman, 1989), which lies between the linear and the quadratic kind.

    Use it when a rare class has too few rows for a covariance of its own. Both fractions are required, and can be
    tuned. Predictors, missing values and weights are treated as in :func:`discrim_linear`.

    Args:
        mode: Always "classification".
        frac_common_cov: How far each class's covariance moves to the pooled one. With no `frac_identity`, 0 is
            :func:`discrim_quad` and 1 is :func:`discrim_linear`.
        frac_identity: How far it then moves to one variance for all columns, without correlations. Normalise the
            predictors first.
        engine: "klaR" runs on NumPy, and gives the probabilities of R's `rda`. It takes `prior`.

    >>> spec = ti.discrim_regularized(frac_common_cov=0.5, frac_identity=0.1)
    >>> spec.fit("Class ~ .", data=ti.datasets.two_class_dat()).predict({"A": 1.0, "B": 3.0}).item()
    'Class2'
    """
    return DiscrimRegularized(
        mode=mode, engine=engine, frac_common_cov=frac_common_cov, frac_identity=frac_identity
    )


@public
def naive_Bayes(
    mode: Mode = "classification",
    smoothness: float | None = None,
    Laplace: float | None = None,
    engine: str = "klaR",
) -> ModelSpec:
    """Naive Bayes, which takes the predictors to be independent within each class.

    A numeric predictor gets a kernel density in each class, kept on a grid of 512 points. A nominal predictor gets its
    levels' shares, so it needs no dummies.

    Both engines run on NumPy. "klaR" reads a density at the nearest point of the grid, and "naivebayes"
    interpolates. They take `usekernel=False` for normal densities, and `prior` as in :func:`discrim_linear`. They
    refuse importance weights, skip a missing value but use the rest of its row, and leave out constant columns with
    a warning.

    Args:
        mode: Always "classification".
        smoothness: What the bandwidth of each density is multiplied by (1). It can be tuned.
        Laplace: What is added to each level's count (0). Without it, a level that a class lacks gets 0.001, as in R. It
            can be tuned.
        engine: "klaR" or "naivebayes".

    >>> fit = ti.naive_Bayes(smoothness=1.2).fit("Survival ~ .", data=ti.datasets.haberman())
    >>> fit.predict(ti.datasets.haberman(), "prob").columns
    ['.pred_Died', '.pred_Survived']
    """
    return NaiveBayes(mode=mode, engine=engine, smoothness=smoothness, Laplace=Laplace)
