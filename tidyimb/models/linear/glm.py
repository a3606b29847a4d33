"""The "glm" engine: unpenalised logistic regression with R's inference."""

from itertools import compress
from typing import Any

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
    convergence_note,
    deviance_row,
    expand_with_nan,
    separation_note,
    wald_table,
    warn_and_keep,
)
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem
from tidyimb.models.linear.glm_parts import glm_control, likelihood_limits, mean_limits
from tidyimb.models.problem_checks import (
    count_cases,
    refuse_penalty,
    require_moderate_values,
    require_two_classes,
)
from tidyimb.numerics import irls
from tidyimb.numerics.least_squares import inverse_triangle, linear_predictor


@saved_as("engine.logistic")
@attrs.frozen(eq=False)
class LogisticFit(EngineFit):
    """Log-odds of the class `modelled`. A collinear term has NaN for its coefficient."""

    modelled: str
    terms: list[str]
    intercept: bool
    coefficients: Floats
    errors: Floats
    deviance: float
    null_deviance: float
    cases: int
    control: dict[str, Any]
    notes: list[str]
    covariance_root: Floats | None = None

    def predict(self, x: Floats) -> Floats:
        p = irls.probability(self.linear_scores(x))
        return np.array([1 - p, p]).T

    def linear_scores(self, x: Floats) -> Floats:
        return linear_predictor(x, np.nan_to_num(self.coefficients))

    def limits(self, x: Floats, level: float, *, of_new_values: bool) -> tuple[Floats, Floats, Floats]:
        lower, upper, errors = mean_limits(self, x, level, of_new_values)
        low, high = irls.probability(lower), irls.probability(upper)
        return np.column_stack([1 - high, low]), np.column_stack([1 - low, high]), errors

    def additive_form(self) -> AdditiveForm:
        return AdditiveForm.linear(self.coefficients, classes=2)

    def tidy(self) -> pl.DataFrame:
        return wald_table(self.terms, self.coefficients, self.errors)

    def glance(self) -> pl.DataFrame:
        rank = int(np.isfinite(self.coefficients).sum())
        return deviance_row(
            deviance=self.deviance,
            null_deviance=self.null_deviance,
            log_likelihood=-self.deviance / 2,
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
        return likelihood_limits(self, irls.solve, level, problem)

    def describe(self) -> str:
        heading = f"Coefficients, as log-odds of {self.modelled!r}:"
        return coefficient_lines(heading, self.terms, self.coefficients, self.notes)


class LogisticGlm(Engine):
    name = "glm"
    library = "NumPy"
    modes = ("classification",)
    arguments = ("maxit", "epsilon")
    missing = "drop"
    takes_weights = True
    counts_frequencies = True
    intercept_column = True

    def check(self, arguments: Arguments) -> None:
        refuse_penalty(self, arguments)

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> LogisticFit:
        require_moderate_values(problem)
        require_two_classes(problem)
        control = glm_control(arguments)

        solution = irls.solve(problem.x, problem.y, problem.weights, **control)
        return LogisticFit(
            modelled=problem.classes[1],
            terms=problem.names,
            intercept=problem.intercept,
            coefficients=expand_with_nan(solution.coefficients, solution.kept),
            errors=expand_with_nan(solution.errors, solution.kept),
            deviance=solution.deviance,
            null_deviance=_null_deviance(problem),
            cases=count_cases(problem),
            control=control,
            notes=self._diagnose(problem, solution, control["maxit"]),
            covariance_root=inverse_triangle(solution.upper),
        )

    def _diagnose(self, problem: Problem, solution: irls.Solution, maxit: int) -> list[str]:
        kept = solution.kept
        separation = separation_note(
            problem.x if kept.all() else problem.x[:, kept],
            list(compress(problem.names, kept)),
            solution.coefficients[None],
            solution.last_step[None],
        )
        return warn_and_keep(
            [
                collinearity_note(problem.names, kept),
                separation or convergence_note(self, solution.converged, maxit),
            ]
        )


def _null_deviance(problem: Problem) -> float:
    totals = problem.class_totals
    shares = totals / totals.sum() if problem.intercept else np.full(2, 0.5)
    return -2 * float(totals @ np.log(shares))
