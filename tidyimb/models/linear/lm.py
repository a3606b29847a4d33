"""The "lm" and "glm" engines of linear regression: least squares with R's inference."""

import math

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import one_blas_thread
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.coefficients import (
    coefficient_lines,
    collinearity_note,
    deviance_row,
    expand_with_nan,
    information_criteria,
    score_errors,
    wald_limits,
    wald_statistics,
    wald_table,
    warn_and_keep,
)
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem
from tidyimb.models.problem_checks import (
    count_cases,
    refuse_penalty,
    require_moderate_values,
    weights_or_ones,
)
from tidyimb.numerics.least_squares import (
    independent_columns,
    inverse_triangle,
    linear_predictor,
    triangular_system,
)

_EXACT = 1e-26  # a share of the outcome's sum of squares that rounding alone can leave


@saved_as("engine.least_squares")
@attrs.frozen(eq=False)
class LeastSquaresFit(EngineFit):
    """A collinear term has NaN for its coefficient."""

    terms: list[str]
    intercept: bool
    coefficients: Floats
    errors: Floats
    deviance: float
    null_deviance: float
    log_likelihood: float
    cases: int
    notes: list[str]
    covariance_root: Floats | None = None

    @property
    def rank(self) -> int:
        return int(np.isfinite(self.coefficients).sum())

    @property
    def residual_df(self) -> int:
        return self.cases - self.rank

    def predict(self, x: Floats) -> Floats:
        return linear_predictor(x, np.nan_to_num(self.coefficients))

    def linear_scores(self, x: Floats) -> Floats:
        return self.predict(x)

    def limits(self, x: Floats, level: float, *, of_new_values: bool) -> tuple[Floats, Floats, Floats]:
        errors = score_errors(x, self.coefficients, self.covariance_root)
        noise = self.deviance / (self.residual_df or math.nan) if of_new_values else 0
        return *wald_limits(self.predict(x), np.sqrt(errors**2 + noise), level, self.residual_df), errors

    def additive_form(self) -> AdditiveForm:
        return AdditiveForm.linear(self.coefficients, classes=0)

    def tidy(self) -> pl.DataFrame:
        return wald_table(self.terms, self.coefficients, self.errors, self.residual_df)

    def glance(self) -> pl.DataFrame:
        from scipy.special import fdtrc

        model_df = self.rank - self.intercept
        explained = max(self.null_deviance - self.deviance, 0) if model_df else 0
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = np.divide(self.deviance, self.residual_df or math.nan)
            r_squared = np.divide(explained, self.null_deviance)
            statistic = np.divide(explained, model_df) / variance
        row = {
            "r.squared": r_squared,
            "adj.r.squared": 1
            - (1 - r_squared) * (self.cases - self.intercept) / (self.residual_df or math.nan),
            "sigma": np.sqrt(variance),
            "statistic": statistic,
            "p.value": fdtrc(model_df, self.residual_df, statistic),
            "df": float(model_df or math.nan),
            **information_criteria(self.log_likelihood, self.rank + 1, self.cases),
            "deviance": self.deviance,
            "df.residual": self.residual_df,
            "nobs": self.cases,
        }
        return pl.DataFrame([row]).fill_nan(None)

    def importance(self) -> Floats:
        return np.nan_to_num(np.abs(wald_statistics(self.coefficients, self.errors)))

    def intervals(self, level: float, problem: Problem | None) -> tuple[Floats, Floats]:
        return wald_limits(self.coefficients, self.errors, level, self.residual_df)

    def describe(self) -> str:
        return coefficient_lines("Coefficients:", self.terms, self.coefficients, self.notes)


@saved_as("engine.gaussian")
class GaussianFit(LeastSquaresFit):
    """The same fit, summarised as R summarises a generalised linear model."""

    def glance(self) -> pl.DataFrame:
        return deviance_row(
            deviance=self.deviance,
            null_deviance=self.null_deviance,
            log_likelihood=self.log_likelihood,
            rank=self.rank,
            parameters=self.rank + 1,
            cases=self.cases,
            intercept=self.intercept,
        )

    def intervals(self, level: float, problem: Problem | None) -> tuple[Floats, Floats]:
        """The likelihood is quadratic, so its profile gives the normal limits."""
        return wald_limits(self.coefficients, self.errors, level)


class LeastSquares(Engine):
    name = "lm"
    library = "NumPy"
    modes = ("regression",)
    missing = "drop"
    takes_weights = True
    counts_frequencies = True
    intercept_column = True

    collinear = 1e-7
    result = LeastSquaresFit

    def check(self, arguments: Arguments) -> None:
        refuse_penalty(self, arguments)

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> LeastSquaresFit:
        require_moderate_values(problem)
        x, weights, cases = problem.x, problem.weights, count_cases(problem)
        # Taking out the mean first keeps the digits of an outcome that is far from zero.
        mean = (
            problem.y[0] + np.average(problem.y - problem.y[0], weights=weights) if problem.intercept else 0
        )
        y = problem.y - mean
        upper, projected = triangular_system(x, y, weights)
        kept = independent_columns(upper, self.collinear)
        if not kept.all():
            x = x[:, kept]
            upper, projected = triangular_system(x, y, weights)
        coefficients = np.linalg.solve(upper, projected)
        deviance, null_deviance = (
            float(weights_or_ones(weights, problem) @ residuals**2) for residuals in (y - x @ coefficients, y)
        )
        coefficients[:1] += mean

        residual_df = cases - len(coefficients)
        inverse, sigma = inverse_triangle(upper), math.sqrt(deviance / (residual_df or math.nan))
        errors = np.linalg.norm(inverse, axis=1) * sigma
        is_exact = deviance <= _EXACT * null_deviance or residual_df == 0
        notes = [
            collinearity_note(problem.names, kept),
            f"The fit reproduces {problem.outcome.name!r} exactly, so its standard errors and p-values mean nothing."
            if is_exact
            else None,
        ]
        return self.result(
            terms=problem.names,
            intercept=problem.intercept,
            coefficients=expand_with_nan(coefficients, kept),
            errors=expand_with_nan(errors, kept),
            deviance=deviance,
            null_deviance=null_deviance,
            log_likelihood=_log_likelihood(problem, deviance, cases),
            cases=cases,
            notes=warn_and_keep(notes),
            covariance_root=inverse * sigma,
        )


class GaussianGlm(LeastSquares):
    name = "glm"
    collinear = 1e-11
    result = GaussianFit


def _log_likelihood(problem: Problem, deviance: float, cases: int) -> float:
    """A row's variance is in inverse proportion to its importance."""
    if deviance == 0:
        return math.inf
    precision = (
        0
        if problem.importance is None
        else np.average(np.log(problem.importance), weights=problem.frequencies)
    )
    return cases / 2 * float(precision - 1 - math.log(2 * math.pi * deviance / cases))
