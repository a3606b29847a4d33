"""The "nnet" engine of multinomial regression: maximum likelihood, with optional weight decay."""

import math
from itertools import compress

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import one_blas_thread
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.coefficients import (
    coefficient_lines,
    collinearity_note,
    convergence_note,
    expand_with_nan,
    separation_note,
    wald_limits,
    wald_table,
    warn_and_keep,
)
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, refuse_arguments, setting
from tidyimb.models.problem_checks import (
    count_cases,
    require_moderate_values,
    weights_or_ones,
)
from tidyimb.numerics.least_squares import (
    independent_columns,
    linear_predictor,
    triangle,
    triangular_factor,
)
from tidyimb.numerics.likelihoods import Multinomial, softmax, with_reference
from tidyimb.numerics.newton import Expansion, Penalty, minimise

_COLLINEAR = 1e-7


@saved_as("engine.multinomial")
@attrs.frozen(eq=False)
class MultinomialFit(EngineFit):
    """A row of log-odds against the first class for each other class. A collinear term has NaN."""

    classes: tuple[str, ...]
    terms: list[str]
    coefficients: Floats
    errors: Floats
    deviance: float
    parameters: int
    cases: int
    notes: list[str]

    def predict(self, x: Floats) -> Floats:
        return softmax(with_reference(linear_predictor(x, np.nan_to_num(self.coefficients).T)))

    def additive_form(self) -> AdditiveForm:
        return AdditiveForm.linear(self.coefficients.T, classes=len(self.classes))

    def tidy(self) -> pl.DataFrame:
        modelled = self.classes[1:]
        table = wald_table(self.terms * len(modelled), self.coefficients.ravel(), self.errors.ravel())
        return table.insert_column(0, pl.Series("y.level", np.repeat(modelled, len(self.terms))))

    def glance(self) -> pl.DataFrame:
        aic = self.deviance + 2 * self.parameters
        return pl.DataFrame(
            [{"edf": self.parameters, "deviance": self.deviance, "AIC": aic, "nobs": self.cases}]
        )

    def importance(self) -> Floats:
        largest: Floats = np.nan_to_num(np.abs(self.coefficients / self.errors)).max(axis=0)
        return largest

    def intervals(self, level: float, problem: Problem | None) -> tuple[Floats, Floats]:
        return wald_limits(self.coefficients.ravel(), self.errors.ravel(), level)

    def describe(self) -> str:
        heading = f"Coefficients, as log-odds against {self.classes[0]!r}:"
        return coefficient_lines(heading, self.terms, self.coefficients, self.notes, self.classes[1:])


class MultinomialNnet(Engine):
    name = "nnet"
    library = "NumPy"
    modes = ("classification",)
    arguments = ("maxit", "trace", "MaxNWts")
    missing = "drop"
    takes_weights = True
    counts_frequencies = True
    intercept_column = True

    def check(self, arguments: Arguments) -> None:
        refuse_arguments(self, arguments, "mixture")
        FLAG.check("trace", setting(arguments, "trace", False))
        for name in ("maxit", "MaxNWts"):
            COUNT.check(name, setting(arguments, name, 1))

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> MultinomialFit:
        require_moderate_values(problem)
        decay, maxit = setting(arguments, "penalty", 0), int(setting(arguments, "maxit", 100))
        weights = weights_or_ones(problem.scaled_weights if decay else problem.weights, problem)
        total = float(weights.sum())
        shares, ridge = weights / total, 2 * decay / total
        likelihood = Multinomial(problem.codes, shares, len(problem.classes), reference=True)

        upper = triangular_factor(problem.x, shares)
        independent = independent_columns(upper, _COLLINEAR)
        kept = independent | bool(decay)  # a penalty shares an effect among collinear columns
        x = problem.x if kept.all() else problem.x[:, kept]
        # Newton's method works on orthonormal combinations of the columns, which keeps it accurate.
        upper = triangle(np.vstack([upper[:, kept], math.sqrt(ridge) * np.eye(x.shape[1])]))
        basis = np.linalg.inv(upper)
        rotated = (basis.T @ x.T).T  # in column order
        penalty = Penalty(np.zeros(len(basis)), ridge * basis.T @ basis)
        start = np.zeros((len(problem.classes) - 1, len(basis)))
        if problem.intercept:
            start[:, 0] = likelihood.null_scores() * upper[0, 0]
        found = minimise(rotated, likelihood, penalty, Expansion.of(rotated, likelihood, start), maxit)

        errors = np.full(start.shape, np.nan)
        if independent[kept].all():
            errors = _standard_errors(likelihood.hessian(rotated, found.point) * total, basis, len(start))
        separation, terms = None, list(compress(problem.names, kept))
        if not decay:
            separation = separation_note(x, terms, found.coefficients @ basis.T, found.last_step @ basis.T)
        notes = [
            collinearity_note(problem.names, independent, "has no standard errors")
            if decay
            else collinearity_note(problem.names, independent),
            separation or convergence_note(self, found.converged, maxit),
        ]
        return MultinomialFit(
            classes=problem.classes,
            terms=problem.names,
            coefficients=expand_with_nan(found.coefficients @ basis.T, kept),
            errors=expand_with_nan(errors, kept),
            deviance=2 * total * (found.point.loss + penalty.of(found.coefficients)),
            parameters=len(start) * int(independent.sum()),
            cases=count_cases(problem),
            notes=warn_and_keep(notes),
        )


def _standard_errors(information: Floats, basis: Floats, modelled: int) -> Floats:
    """Under separation the information is singular but for rounding, and the errors come out huge."""
    sizes, directions = np.linalg.eigh(information)
    floor = max(np.finfo(np.float64).eps * sizes.max(initial=0), 1e-100)
    roots = directions / np.sqrt(np.maximum(sizes, floor))
    errors: Floats = np.linalg.norm(basis @ roots.reshape(modelled, len(basis), len(sizes)), axis=2)
    return errors
