"""The "glmnet" engines: linear, logistic and multinomial regression with an elastic-net penalty."""

import math
from collections.abc import Mapping
from itertools import compress
from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, row_blocks
from tidyimb.core.checks import COUNT, FLAG, Number, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize, suggestion
from tidyimb.core.threads import one_blas_thread
from tidyimb.formula.design import INTERCEPT
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.coefficients import coefficient_lines, convergence_note, separation_note, warn_and_keep
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, setting
from tidyimb.models.linear.path import Path, default_penalties
from tidyimb.models.problem_checks import (
    count_cases,
    require_moderate_values,
    require_two_classes,
    varying_columns,
    weights_or_ones,
)
from tidyimb.numerics.elastic_net import Objective, fit_elastic_net
from tidyimb.numerics.least_squares import linear_predictor
from tidyimb.numerics.likelihoods import Binomial, Gaussian, Likelihood, Multinomial, softmax, with_reference
from tidyimb.numerics.newton import Optimum

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter


@saved_as("engine.penalised")
@attrs.frozen(eq=False)
class PenalisedFit(EngineFit):
    classes: tuple[str, ...]
    terms: list[str]
    coefficients: Floats  # one row, or one for each class; the intercept comes first
    penalty: float
    null_deviance: float
    iterations: int
    cases: int
    notes: list[str]

    def predict(self, x: Floats) -> Floats:
        scores = linear_predictor(x, self.coefficients[:, 1:].T) + self.coefficients[:, 0]
        if not self.classes:
            return scores[:, 0]
        return softmax(with_reference(scores) if len(self.coefficients) == 1 else scores)

    def additive_form(self) -> AdditiveForm:
        return AdditiveForm.linear(self.coefficients.T[1:], self.coefficients.T[0], classes=len(self.classes))

    def tidy(self) -> pl.DataFrame:
        rows = len(self.coefficients)
        table = {"term": self.terms * rows, "estimate": self.coefficients.ravel(), "penalty": self.penalty}
        labels = {"class": np.repeat(self.classes, len(self.terms))} if rows > 1 else {}
        return pl.DataFrame({**labels, **table})

    def glance(self) -> pl.DataFrame:
        return pl.DataFrame([{"nulldev": self.null_deviance, "npasses": self.iterations, "nobs": self.cases}])

    def importance(self) -> Floats:
        sizes: Floats = np.abs(self.coefficients[:, 1:]).max(axis=0)
        return sizes

    def describe(self) -> str:
        by_class = self.classes if len(self.coefficients) > 1 else ()
        meaning = f", as log-odds of {self.classes[1]!r}" if self.classes and not by_class else ""
        return coefficient_lines(
            f"Coefficients{meaning}:", self.terms, self.coefficients, self.notes, by_class
        )


class Glmnet(Engine):
    """What the families share. Each supplies its likelihood."""

    name = "glmnet"
    library = "NumPy"
    arguments = ("standardize", "intercept", "penalty_factor", "maxit", "path_values", "use_path")
    takes_weights = True
    counts_frequencies = True

    result = PenalisedFit

    def check(self, arguments: Arguments) -> None:
        if arguments["penalty"] is None:
            raise ArgumentError(
                'The engine "glmnet" needs one number for `penalty`, such as penalty=0.01. '
                "To try several, use penalty=tune()."
            )
        for name in ("standardize", "intercept", "use_path"):
            FLAG.check(name, setting(arguments, name, True))
        COUNT.check("maxit", setting(arguments, "maxit", 1))
        if arguments.get("use_path") and (path := arguments.get("path_values")) is not None:
            check_type("path_values", path, (list, tuple, np.ndarray, pl.Series), "a list of penalties")
            for value in path if len(path) else [None]:
                Number(at_least=0).check("path_values", value)

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials.constructors import qualitative

        return {"standardize": qualitative("standardize", "standardize", (True, False))}

    def likelihood(self, problem: Problem, shares: Floats, intercept: bool) -> tuple[Likelihood, float]:
        """The loss, and the unit in which it measures the outcome."""
        raise NotImplementedError

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> PenalisedFit:
        self.check(arguments)
        intercept = problem.intercept and bool(setting(arguments, "intercept", True))
        penalty, mixture = float(arguments["penalty"]), setting(arguments, "mixture", 1)
        maxit = int(setting(arguments, "maxit", 200))
        prepared = problem.shared(_prepare, self, intercept)
        columns, unit = prepared.columns, prepared.unit

        # Without `standardize`, the columns are scaled all the same, and their penalties make up for it.
        stretch = 1 if setting(arguments, "standardize", True) else 1 / columns.scales
        strengths = np.append(0, _penalty_factors(problem, arguments))[columns.used] * stretch / unit
        lasso, ridge = strengths * mixture, strengths * stretch * (1 - mixture)

        terms, separation = [INTERCEPT, *problem.names], None
        found: Path | Optimum
        if setting(arguments, "use_path", False):
            given = arguments.get("path_values")
            # As lists, which the cache compares by value.
            factors = strengths.tolist(), lasso.tolist(), ridge.tolist()
            given = None if given is None else sorted(map(float, given), reverse=True)
            found = problem.shared(_path, prepared, factors, mixture, given, maxit)
            coefficients = found.at(penalty)
        else:
            found = fit_elastic_net(prepared.objective, penalty * lasso, penalty * ridge, maxit)
            coefficients = _centre_across_classes(found.coefficients, penalty * lasso, penalty * ridge)
            if problem.classes and not penalty:
                used_terms = list(compress(terms, columns.used))
                separation = separation_note(columns.x, used_terms, found.coefficients, found.last_step)
        return self.result(
            classes=problem.classes,
            terms=terms,
            coefficients=columns.restore(coefficients * unit),
            penalty=penalty,
            null_deviance=prepared.null_deviance,
            iterations=found.iterations,
            cases=count_cases(problem),
            notes=warn_and_keep([separation or convergence_note(self, found.converged, maxit)]),
        )


def _path(
    problem: Problem,
    prepared: "_Prepared",
    factors: tuple[list[float], ...],
    mixture: float,
    given: list[float] | None,
    maxit: int,
) -> Path:
    objective, (strengths, lasso, ridge) = prepared.objective, np.array(factors)
    penalties = given or default_penalties(
        objective, strengths, mixture, is_wide=len(problem.x) < len(problem.names)
    )
    has_intercept = bool(prepared.columns.used[0])
    return Path.of(
        objective, lasso, ridge, penalties, is_default=not given, has_intercept=has_intercept, maxit=maxit
    )


def _prepare(problem: Problem, engine: Glmnet, intercept: bool) -> "_Prepared":
    require_moderate_values(problem)
    weights = weights_or_ones(problem.weights, problem)
    total = float(weights.sum())
    likelihood, unit = engine.likelihood(problem, weights / total, intercept)
    columns = _Standardised.of(problem, likelihood.shares, intercept)
    null_scores = likelihood.null_scores()[:, None] * intercept
    start = np.zeros((len(null_scores), len(columns.scales)))
    start[:, :1] = null_scores
    null_loss, _ = likelihood.of_scores(slice(None), null_scores.repeat(len(weights), axis=1))
    objective = Objective(columns.x, likelihood, start)
    return _Prepared(columns, objective, unit, 2 * null_loss * unit**2 * total)


class LinearGlmnet(Glmnet):
    modes = ("regression",)

    def likelihood(self, problem: Problem, shares: Floats, intercept: bool) -> tuple[Likelihood, float]:
        """glmnet divides both the outcome and the penalty by the outcome's spread, which weakens a ridge."""
        y = problem.y
        if y.min() == y.max():
            raise DataError(
                f"The outcome {problem.outcome.name!r} is always {y[0]:g}, so there is nothing to fit."
            )
        spread = math.sqrt(shares @ (y - intercept * (shares @ y)) ** 2)
        return Gaussian(y / spread, shares), spread


class LogisticGlmnet(Glmnet):
    modes = ("classification",)

    def likelihood(self, problem: Problem, shares: Floats, intercept: bool) -> tuple[Likelihood, float]:
        require_two_classes(problem)
        return Binomial(problem.y, shares), 1


class MultinomialGlmnet(Glmnet):
    modes = ("classification",)

    def likelihood(self, problem: Problem, shares: Floats, intercept: bool) -> tuple[Likelihood, float]:
        return Multinomial(problem.codes, shares, len(problem.classes), reference=False), 1


@attrs.frozen(eq=False)
class _Standardised:
    """Any intercept, and the predictors that vary, scaled by their weighted standard deviations."""

    x: Floats
    used: Bools  # of the intercept and all the predictors
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, problem: Problem, shares: Floats, intercept: bool) -> "_Standardised":
        used = np.append(intercept, varying_columns(problem))
        x = np.empty((len(shares), used.sum()), order="F")
        for target, column in zip(x.T, compress([1.0, *problem.x.T], used), strict=True):
            target[:] = column
        means = shares @ x
        blocks = row_blocks(x.shape[1], len(x))  # of columns, so that no second matrix is made
        scales = np.sqrt(np.concatenate([shares @ np.square(x[:, part] - means[part]) for part in blocks]))
        if intercept:
            means[0], scales[0] = 0, 1
        centres = means * intercept
        x -= centres
        x /= scales
        return cls(x, used, centres, scales)

    def restore(self, coefficients: Floats) -> Floats:
        """Coefficients of the intercept and all the predictors, in their own units."""
        restored = np.zeros((len(coefficients), len(self.used)))
        restored[:, self.used] = coefficients / self.scales
        restored[:, 0] -= restored[:, self.used] @ self.centres
        if len(restored) > 1:
            restored[:, 0] -= restored[:, 0].mean()
        return restored


@attrs.frozen(eq=False)
class _Prepared:
    columns: "_Standardised"
    objective: Objective
    unit: float
    null_deviance: float


def _centre_across_classes(coefficients: Floats, lasso: Floats, ridge: Floats) -> Floats:
    """Adding a number to every class's coefficient changes no prediction. Where the penalty allows it, centre them."""
    if len(coefficients) == 1:
        return coefficients
    middle = np.where(lasso > 0, np.median(coefficients, axis=0), coefficients.mean(axis=0))
    return coefficients - np.where((lasso > 0) & (ridge > 0), 0, middle)


def _penalty_factors(problem: Problem, arguments: Arguments) -> Floats:
    """One for each column, scaled to a mean of 1."""
    names, given = problem.names, setting(arguments, "penalty_factor", {})
    check_type(
        "penalty_factor",
        given,
        (Mapping, list, tuple, np.ndarray),
        "a mapping from terms to numbers, or a list",
    )
    if not isinstance(given, Mapping):
        if len(given) != len(names):
            raise ArgumentError(
                f"`penalty_factor` has {pluralize(len(given), 'number')}, but the terms are {format_list(names)}."
            )
        given = dict(zip(names, given, strict=True))
    known = set(names)
    for name, factor in given.items():
        if name not in known:
            raise ArgumentError(
                f"`penalty_factor` names {name!r}, which is not a term. {suggestion(name, names)}"
            )
        Number(at_least=0).check("penalty_factor", factor)
    factors = np.array([given.get(name, 1) for name in names], np.float64)
    if not factors.any():
        raise ArgumentError("`penalty_factor` is 0 for every term. Use penalty=0 instead.")
    return factors / float(factors.mean())
