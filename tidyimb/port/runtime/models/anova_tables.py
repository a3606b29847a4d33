"""R's anova() for the fits of lm() and glm()."""

import numpy as np
import polars as pl

from tidyimb.core.errors import DataError, without_warnings
from tidyimb.port.runtime.models.linear_models import LinearFit
from tidyimb.port.runtime.vectors.matrices import Matrix

_TIDY_NAMES = {
    **dict.fromkeys(("Sum Sq", "Sum of Sq"), "sumsq"),
    **dict.fromkeys(("F", "F value"), "statistic"),
    **dict.fromkeys(("Pr(>F)", "Pr(>Chi)"), "p.value"),
    **dict.fromkeys(("Res.Df", "Resid. Df"), "df.residual"),
    **{
        "Df": "df",
        "Mean Sq": "meansq",
        "RSS": "rss",
        "Deviance": "deviance",
        "Resid. Dev": "residual.deviance",
    },
}


def anova(*fits: LinearFit, test: str | None = None) -> Matrix:
    """Test each of several nested `fits` against the one before, or each term of one fit against those before.

    The `test` is "F", which is the default for least squares, or "Chisq", which is that for the other families.
    """
    from scipy.special import chdtrc, fdtrc

    labels = [str(at + 1) for at in range(len(fits))]
    if is_sequential := len(fits) == 1:
        labels, fits = _term_by_term(fits[0])
    if len({(int(fit._used.sum()), fit.family, fit.formula.left) for fit in fits}) > 1:
        raise DataError("anova() needs fits of one outcome and family, to the same number of rows.")
    df, deviance = np.array([(fit._residual_df, fit.glance()["deviance"].item()) for fit in fits]).T
    df_used, explained = -np.diff(df, prepend=np.nan), -np.diff(deviance, prepend=np.nan)
    largest = fits[df.argmin()]
    f = explained / np.where(df_used == 0, np.nan, df_used) / largest._dispersion
    has_fixed_variance = largest.family in ("binomial", "poisson")
    if test == "F" and has_fixed_variance:
        raise DataError(f'The {largest.family} family needs test="Chisq".')
    if test == "Chisq" or has_fixed_variance:
        tests = {"Pr(>Chi)": chdtrc(abs(df_used), f * abs(df_used))}
    else:
        tests = {"F": f, "Pr(>F)": fdtrc(abs(df_used), df.min(), f)}
    if largest.family:
        change, left = {"Df": df_used, "Deviance": explained}, {"Resid. Df": df, "Resid. Dev": deviance}
        return Matrix.of_columns((change | left if is_sequential else left | change) | tests, labels)
    if not is_sequential:
        columns = {"Res.Df": df, "RSS": deviance, "Df": df_used, "Sum of Sq": explained}
        return Matrix.of_columns(columns | tests, labels)
    df_used[0], explained[0] = df[-1], deviance[-1]  # the residuals, which go last
    columns = {
        "Df": df_used,
        "Sum Sq": explained,
        "Mean Sq": explained / df_used,
        "F value": f,
        "Pr(>F)": fdtrc(df_used, df[-1], f),
    }
    return Matrix.of_columns(
        {name: np.roll(each, -1) for name, each in columns.items()}, [*labels[1:], "Residuals"]
    )


def _term_by_term(fit: LinearFit) -> tuple[list[str], tuple[LinearFit, ...]]:
    terms = fit.formula.terms(fit.data.columns)
    if not terms.intercept:
        raise DataError("anova() of one fit needs an intercept. Compare several fits instead.")
    labels = [":".join(map(str, term)) for term in terms.terms]
    rows, weights = (
        fit.data.filter(fit._used),
        None if fit.weights is None else fit.weights[fit._used].tolist(),
    )
    formulas = [f"{fit.formula.left} ~ {' + '.join(['1', *labels[:count]])}" for count in range(len(labels))]
    with without_warnings():  # the whole fit has given them
        return ["NULL", *labels], (*(LinearFit.of(each, rows, fit.family, weights) for each in formulas), fit)


def tidy_anova(*fits: LinearFit, test: str | None = None) -> pl.DataFrame:
    """broom's table for :func:`anova`."""
    table = anova(*fits, test=test).to_frame("term").rename(_TIDY_NAMES, strict=False)
    return table.with_columns(term=pl.Series([str(fit.formula) for fit in fits])) if fits[1:] else table
