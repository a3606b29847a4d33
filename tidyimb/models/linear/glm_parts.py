"""What the logistic and Poisson "glm" engines share: their control arguments and their confidence limits."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, POSITIVE
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.models.coefficients import score_errors, wald_limits
from tidyimb.models.engine import Arguments, Problem, setting
from tidyimb.numerics import irls

if TYPE_CHECKING:
    from tidyimb.models.linear.glm import LogisticFit
    from tidyimb.models.linear.poisson import PoissonFit


def glm_control(arguments: Arguments) -> dict[str, Any]:
    """With the defaults of R's `glm.control`."""
    control = {"maxit": setting(arguments, "maxit", 25), "epsilon": setting(arguments, "epsilon", 1e-8)}
    COUNT.check("maxit", control["maxit"])
    POSITIVE.check("epsilon", control["epsilon"])
    return control


def likelihood_limits(
    fit: "LogisticFit | PoissonFit",
    solve: Callable[..., irls.Solution],
    level: float,
    problem: Problem | None,
) -> tuple[Floats, Floats]:
    """For the coefficients: by profiling if given the training rows, and otherwise Wald's."""
    from tidyimb.models.linear.profile import profile_limits

    if problem is None:
        return wald_limits(fit.coefficients, fit.errors, level)
    x, y, weights = problem.x, problem.y, problem.weights
    best = solve(x, y, weights, **fit.control)
    if not math.isclose(best.deviance, fit.deviance, rel_tol=1e-9):
        raise DataError("These are not the rows that the model was fitted to.")

    def refit(others: Floats, offset: Floats, start: Floats | None) -> irls.Solution:
        return solve(others, y, weights, offset=offset, start=start, **fit.control)

    limits = np.full((2, len(fit.terms)), np.nan)
    limits[:, best.kept] = profile_limits(x[:, best.kept], best, fit.errors[best.kept], level, refit)
    return limits[0], limits[1]


def mean_limits(
    fit: "LogisticFit | PoissonFit", x: Floats, level: float, of_new_values: bool
) -> tuple[Floats, Floats, Floats]:
    """Limits for the linear predictor, with Student's quantile as in parsnip, and its standard error."""
    if of_new_values:
        raise ArgumentError(
            'Only linear regression has prediction intervals. Use type="conf_int" for the mean.'
        )
    errors = score_errors(x, fit.coefficients, fit.covariance_root)
    df = fit.cases - int(np.isfinite(fit.coefficients).sum())
    return *wald_limits(fit.linear_scores(x), errors, level, df), errors
