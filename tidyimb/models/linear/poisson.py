"""The engines of Poisson regression: "glm" with R's inference, and "glmnet" with a penalty."""

import math
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import one_blas_thread
from tidyimb.models.coefficients import (
    coefficient_lines,
    collinearity_note,
    convergence_note,
    deviance_row,
    expand_with_nan,
    wald_table,
    warn_and_keep,
)
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem
from tidyimb.models.linear.glm_parts import glm_control, likelihood_limits, mean_limits
from tidyimb.models.linear.glmnet import Glmnet, PenalisedFit
from tidyimb.models.problem_checks import (
    count_cases,
    refuse_penalty,
    require_moderate_values,
    weights_or_ones,
)
from tidyimb.numerics import irls
from tidyimb.numerics.least_squares import inverse_triangle, linear_predictor
from tidyimb.numerics.likelihoods import Likelihood, Poisson


@saved_as("engine.poisson")
@attrs.frozen(eq=False)
class PoissonFit(EngineFit):
    """Coefficients of the log of the mean. A collinear term has NaN."""

    terms: list[str]
    intercept: bool
    coefficients: Floats
    errors: Floats
    covariance_root: Floats
    deviance: float
    null_deviance: float
    log_likelihood: float
    cases: int
    control: dict[str, Any]
    notes: list[str]

    def predict(self, x: Floats) -> Floats:
        return _mean(self.linear_scores(x))

    def linear_scores(self, x: Floats) -> Floats:
        return linear_predictor(x, np.nan_to_num(self.coefficients))

    def limits(self, x: Floats, level: float, *, of_new_values: bool) -> tuple[Floats, Floats, Floats]:
        low, high, errors = mean_limits(self, x, level, of_new_values)
        return _mean(low), _mean(high), errors

    def tidy(self) -> pl.DataFrame:
        return wald_table(self.terms, self.coefficients, self.errors)

    def glance(self) -> pl.DataFrame:
        rank = len(self.covariance_root)
        return deviance_row(
            deviance=self.deviance,
            null_deviance=self.null_deviance,
            log_likelihood=self.log_likelihood,
            rank=rank,
            parameters=rank,
            cases=self.cases,
            intercept=self.intercept,
        )

    def importance(self) -> Floats:
        return np.nan_to_num(np.abs(self.coefficients / self.errors))

    @property
    def profiles(self) -> bool:
        return True

    def intervals(self, level: float, problem: Problem | None) -> tuple[Floats, Floats]:
        return likelihood_limits(self, irls.solve_poisson, level, problem)

    def describe(self) -> str:
        return coefficient_lines(
            "Coefficients of the log of the mean:", self.terms, self.coefficients, self.notes
        )


class PoissonGlm(Engine):
    name = "glm"
    library = "NumPy"
    modes = ("regression",)
    arguments = ("maxit", "epsilon")
    missing = "drop"
    takes_weights = True
    counts_frequencies = True
    intercept_column = True

    def check(self, arguments: Arguments) -> None:
        refuse_penalty(self, arguments)

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> PoissonFit:
        from scipy.special import gammaln, xlogy

        require_moderate_values(problem)
        _require_counts(problem)
        control = glm_control(arguments)

        y, weights = problem.y, weights_or_ones(problem.weights, problem)
        found = irls.solve_poisson(problem.x, y, weights, **control)
        null_score = math.log(np.average(y, weights=weights)) if problem.intercept else 0
        notes = [
            collinearity_note(problem.names, found.kept),
            convergence_note(self, found.converged, control["maxit"]),
        ]
        return PoissonFit(
            terms=problem.names,
            intercept=problem.intercept,
            coefficients=expand_with_nan(found.coefficients, found.kept),
            errors=expand_with_nan(found.errors, found.kept),
            covariance_root=inverse_triangle(found.upper),
            deviance=found.deviance,
            null_deviance=irls.poisson_deviance(y, weights, np.full(len(y), null_score)),
            log_likelihood=float(weights @ (xlogy(y, y) - y - gammaln(y + 1))) - found.deviance / 2,
            cases=count_cases(problem),
            control=control,
            notes=warn_and_keep(notes),
        )


@saved_as("engine.penalised_poisson")
class PenalisedPoissonFit(PenalisedFit):
    def predict(self, x: Floats) -> Floats:
        return _mean(super().predict(x))

    def additive_form(self) -> None:  # type: ignore[override]
        """Only the log of its prediction is a sum of terms."""


class PoissonGlmnet(Glmnet):
    modes = ("regression",)
    result = PenalisedPoissonFit

    def likelihood(self, problem: Problem, shares: Floats, intercept: bool) -> tuple[Likelihood, float]:
        _require_counts(problem)
        return Poisson(problem.y, shares), 1


def _require_counts(problem: Problem) -> None:
    name = problem.outcome.name
    if problem.y.min() < 0:
        raise DataError(
            f"A count cannot be negative, but {name!r} has {problem.y.min():g}. Use linear_reg()."
        )
    if not problem.y.any():
        raise DataError(f"The outcome {name!r} is always 0, so there is nothing to fit.")


def _mean(scores: Floats) -> Floats:
    """NaN where it overflows, so that the prediction is null."""
    with np.errstate(over="ignore"):
        means = np.exp(scores)
    return np.where(np.isinf(means), np.nan, means)
