"""What the linear engines share: tables of coefficients, and notes on what is wrong with them."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress
from statistics import NormalDist

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.formula.design import INTERCEPT
from tidyimb.models.engine import Engine

_MOST_LINES = 20


def expand_with_nan(values: Floats, kept: Bools) -> Floats:
    """Spread the last axis of `values` over the columns that were `kept`, with NaN for the others."""
    spread = np.full((*values.shape[:-1], len(kept)), np.nan)
    spread[..., kept] = values
    return spread


def wald_statistics(estimates: Floats, errors: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return estimates / errors


def wald_table(terms: list[str], estimates: Floats, errors: Floats, df: int | None = None) -> pl.DataFrame:
    """broom's table. The p-values are from the normal distribution, or given `df`, from Student's."""
    statistic = wald_statistics(estimates, errors)
    if df is None:
        p_values = np.array([math.erfc(abs(z) / math.sqrt(2)) for z in statistic])
    else:
        from scipy.special import stdtr

        p_values = 2 * stdtr(df, -np.abs(statistic))
    columns = {
        "term": terms,
        "estimate": estimates,
        "std.error": errors,
        "statistic": statistic,
        "p.value": p_values,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def wald_limits(
    estimates: Floats, errors: Floats, level: float, df: int | None = None
) -> tuple[Floats, Floats]:
    if df is None:
        quantile = NormalDist().inv_cdf((1 + level) / 2)
    else:
        from scipy.special import stdtrit

        quantile = float(stdtrit(df, (1 + level) / 2))
    return estimates - quantile * errors, estimates + quantile * errors


def score_errors(x: Floats, coefficients: Floats, covariance_root: Floats | None) -> Floats:
    """The standard error of each row's linear predictor. The root covers the terms that are not collinear."""
    if covariance_root is None:
        raise ArgumentError(
            "This fit was saved without its covariance, so it gives no intervals. Fit it again."
        )
    errors: Floats = np.linalg.norm(x[:, np.isfinite(coefficients)] @ covariance_root, axis=1)
    return errors


def coefficient_lines(
    heading: str, terms: list[str], coefficients: Floats, notes: list[str], classes: Sequence[str] = ()
) -> str:
    """For a `repr`. With `classes`, `coefficients` has a row for each."""
    width = max(map(len, terms), default=0)
    header = [f"  {'':<{width}} " + " ".join(f"{level:>10}" for level in classes)] if classes else []
    lines = [
        f"  {term:<{width}} " + " ".join(f"{value:>10.5g}" for value in values)
        for term, values in zip(terms[:_MOST_LINES], np.atleast_2d(coefficients).T, strict=False)
    ]
    rest = [f"  and {len(terms) - _MOST_LINES} more: see tidy()"] if len(terms) > _MOST_LINES else []
    return "\n".join([heading, *header, *lines, *rest, *notes])


def warn_and_keep(notes: Iterable[str | None]) -> list[str]:
    """Warn of each note that is not None, and return those for the fit's `repr`."""
    found = list(filter(None, notes))
    for note in found:
        warn(note)
    return found


def collinearity_note(
    terms: list[str], kept: Bools, consequence: str = "leaves them out and their coefficients are null"
) -> str | None:
    if kept.all():
        return None
    return (
        f"{format_list(compress(terms, ~kept))} can be computed from earlier columns (collinear or constant), "
        f"so the fit {consequence}."
    )


def separation_note(x: Floats, terms: list[str], coefficients: Floats, last_step: Floats) -> str | None:
    """`coefficients` and `last_step` have a row for each class but the reference, or for every class."""

    def spread(scores: Floats) -> Floats:
        widths: Floats = scores.max(axis=0, initial=0) - scores.min(axis=0, initial=0)
        return widths

    # Log-odds that still grow by about 1 a step, while the deviance no longer changes, are diverging.
    growth, sizes = spread(last_step @ x.T), spread(coefficients @ x.T)
    diverging = growth > np.maximum(0.5, 0.01 * sizes)
    if not diverging.any() or (sizes[diverging] <= 5).any():
        return None
    moving = spread(last_step) * np.abs(x).max(axis=0) > 0.1
    separating = [name for name in compress(terms, moving) if name != INTERCEPT]
    verb = "predict" if len(coefficients) == 1 else "rule out a class for"
    return (
        f"Perfect separation: {format_list(separating)} {verb} {pluralize(diverging.sum(), 'row')} without error, so "
        "those coefficients and their standard errors mean little. Drop or pool those columns, or use a penalty."
    )


def convergence_note(engine: Engine, converged: bool, maxit: int) -> str | None:
    if converged:
        return None
    return f'The fit did not converge in {maxit} iterations. Allow more with set_engine("{engine.name}", maxit=).'


def deviance_row(
    *,
    deviance: float,
    null_deviance: float,
    log_likelihood: float,
    rank: int,
    parameters: int,
    cases: int,
    intercept: bool,
) -> pl.DataFrame:
    """broom's summary of a generalised linear model."""
    row = {
        "null.deviance": null_deviance,
        "df.null": cases - intercept,
        **information_criteria(log_likelihood, parameters, cases),
        "deviance": deviance,
        "df.residual": cases - rank,
        "nobs": cases,
    }
    return pl.DataFrame([row])


def information_criteria(log_likelihood: float, parameters: int, cases: int) -> dict[str, float]:
    return {
        "logLik": log_likelihood,
        "AIC": 2 * parameters - 2 * log_likelihood,
        "BIC": math.log(cases) * parameters - 2 * log_likelihood,
    }
