"""The "glm" engine: unpenalised logistic regression with R's inference."""

import math
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, POSITIVE
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.text import counted, listing
from tidyimb.engines import irls
from tidyimb.engines.base import Arguments, Engine, EngineFit, Problem
from tidyimb.engines.least_squares import linear_predictor, standard_errors
from tidyimb.formula.design import INTERCEPT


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

    def predict(self, x: Floats) -> Floats:
        p = irls.probability(linear_predictor(x, np.nan_to_num(self.coefficients)))
        return np.array([1 - p, p]).T

    def tidy(self) -> pl.DataFrame:
        statistic = self.coefficients / self.errors
        columns = {
            "term": self.terms,
            "estimate": self.coefficients,
            "std.error": self.errors,
            "statistic": statistic,
            "p.value": np.array([math.erfc(abs(z) / math.sqrt(2)) for z in statistic]),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def glance(self) -> pl.DataFrame:
        rank = int(np.isfinite(self.coefficients).sum())
        row = {
            "null.deviance": self.null_deviance,
            "df.null": self.cases - self.intercept,
            "logLik": -self.deviance / 2,
            "AIC": self.deviance + 2 * rank,
            "BIC": self.deviance + math.log(self.cases) * rank,
            "deviance": self.deviance,
            "df.residual": self.cases - rank,
            "nobs": self.cases,
        }
        return pl.DataFrame([row])

    def importance(self) -> Floats:
        return np.nan_to_num(np.abs(self.coefficients / self.errors))

    @property
    def profiles(self) -> bool:
        return True

    def intervals(self, level: float, problem: Problem | None) -> tuple[Floats, Floats]:
        from statistics import NormalDist

        from tidyimb.engines.profile import profile_limits

        if problem is None:
            margin = NormalDist().inv_cdf((1 + level) / 2) * self.errors
            return self.coefficients - margin, self.coefficients + margin
        x, y, weights = _arrays(problem)
        best = irls.solve(x, y, weights, **self.control)
        if not math.isclose(best.deviance, self.deviance, rel_tol=1e-9):
            raise DataError("These are not the rows that the model was fitted to.")

        def refit(others: Floats, offset: Floats, start: Floats | None) -> irls.Solution:
            return irls.solve(others, y, weights, offset=offset, start=start, **self.control)

        limits = np.full((2, len(self.terms)), np.nan)
        limits[:, best.kept] = profile_limits(x[:, best.kept], best, self.errors[best.kept], level, refit)
        return limits[0], limits[1]

    def describe(self) -> str:
        width = max(map(len, self.terms), default=0)
        rows = [
            f"  {term:<{width}} {value:>10.5g}"
            for term, value in zip(self.terms, self.coefficients, strict=True)
        ]
        if len(rows) > 20:
            rows[20:] = [f"  and {len(rows) - 20} more: see tidy()"]
        return "\n".join([f"Coefficients, as log-odds of {self.modelled!r}:", *rows, *self.notes])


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
        if arguments["penalty"]:
            raise ArgumentError(
                f'The engine "glm" is unpenalised. For penalty={arguments["penalty"]!r}, use "glmnet".'
            )

    def fit(self, problem: Problem, arguments: Arguments) -> LogisticFit:
        if len(problem.classes) != 2:
            raise DataError(
                f"The outcome has {len(problem.classes)} classes, {listing(problem.classes)}, not two."
            )
        control = {"maxit": arguments.get("maxit", 25), "epsilon": arguments.get("epsilon", 1e-8)}
        COUNT.check("maxit", control["maxit"])
        POSITIVE.check("epsilon", control["epsilon"])

        x, y, weights = _arrays(problem)
        terms = problem.names
        solution = irls.solve(x, y, weights, **control)
        coefficients, errors = np.full((2, len(terms)), np.nan)
        coefficients[solution.kept], errors[solution.kept] = (
            solution.coefficients,
            standard_errors(solution.upper),
        )
        notes = _diagnose(x, terms, solution, control["maxit"])
        for note in notes:
            warn(note)
        baseline = float(np.average(y, weights=weights)) if problem.intercept else 0.5
        return LogisticFit(
            modelled=problem.classes[1],
            terms=terms,
            intercept=problem.intercept,
            coefficients=coefficients,
            errors=errors,
            deviance=solution.deviance,
            null_deviance=irls.deviance(y, baseline, weights),
            cases=len(y) if problem.frequencies is None else int(problem.frequencies.sum()),
            control=control,
            notes=notes,
        )


def _arrays(problem: Problem) -> tuple[Floats, Floats, Floats]:
    weights = problem.weights
    return problem.x, problem.y, np.ones(len(problem.y)) if weights is None else weights


def _diagnose(x: Floats, terms: list[str], solution: irls.Solution, maxit: int) -> list[str]:
    notes, names = [], np.array(terms, dtype=object)
    if not solution.kept.all():
        notes.append(
            f"{listing(names[~solution.kept])} can be computed from earlier columns (collinear or constant), "
            "so the fit leaves them out and their coefficients are null."
        )
        x = x[:, solution.kept]
    # Log-odds that still grow by about 1 a step, while the deviance stands still, are on their way to infinity.
    runaway = np.abs(x @ solution.last_step) > np.maximum(0.5, 0.01 * np.abs(solution.log_odds))
    if runaway.any() and (np.abs(solution.log_odds[runaway]) > 5).all():
        moving = np.abs(solution.last_step) * np.abs(x).max(axis=0) > 0.1
        culprits = [name for name in names[solution.kept][moving] if name != INTERCEPT]
        notes.append(
            f"Perfect separation: {listing(culprits)} predict {counted(runaway.sum(), 'row')} without error, so "
            "those coefficients and their standard errors mean little. Drop or pool those columns, or use a penalty."
        )
    elif not solution.converged:
        notes.append(
            f'The fit did not converge in {maxit} iterations. Allow more with set_engine("glm", maxit=).'
        )
    return notes
