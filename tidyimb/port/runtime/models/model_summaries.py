"""What R's summary(), coef() and confint() give for a linear model, whether parsnip or lm() fitted it."""

from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError
from tidyimb.port.runtime.display.writing import text
from tidyimb.port.runtime.vectors.matrices import Matrix

_LM_LINES = """Residual standard error: {sigma} on {df_residual} degrees of freedom
Multiple R-squared: {r_squared}, Adjusted R-squared: {adj_r_squared}
F-statistic: {statistic} on {df} and {df_residual} DF, p-value: {p_value}"""
_GLM_LINES = """Null deviance: {null_deviance} on {df_null} degrees of freedom
Residual deviance: {deviance} on {df_residual} degrees of freedom
AIC: {AIC}"""


@attrs.frozen(eq=False, repr=False)
class ModelSummary:
    coefficients: Matrix
    statistics: dict[str, Any]  # the row of glance()
    formula: str = ""
    quartiles: Floats | None = None  # of the residuals

    def __repr__(self) -> str:
        figures = {name.replace(".", "_"): text(value, 7) for name, value in self.statistics.items()}
        lines = (_LM_LINES if "sigma" in figures else _GLM_LINES).format(**figures)
        parts = [self.formula, "", f"Coefficients:\n{self.coefficients}", lines]
        if self.quartiles is not None:
            parts[1] = (
                f"Residuals:\n{Matrix(self.quartiles[None], [''], ['Min', '1Q', 'Median', '3Q', 'Max'])}"
            )
        return "\n\n".join(filter(None, parts))


def model_summary(fit: Any) -> Any:
    """R's summary() of an engine's `fit`, which leaves out collinear terms. Other models give their description."""
    if not hasattr(fit, "null_deviance") or not hasattr(fit, "errors"):
        return fit.describe()
    table = _with_errors(fit).drop_nulls("estimate")
    letter = "t" if hasattr(fit, "residual_df") else "z"  # only least squares estimates its variance
    names = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    coefficients = Matrix(table.drop("term").to_numpy(), table["term"].to_list(), names)
    return ModelSummary(coefficients, fit.glance().row(0, named=True))


def coef_of(fit: Any) -> dict[str, float | None]:
    """R's coef(): the estimate of each term of a linear `fit`."""
    return dict(_with_errors(fit).select("term", "estimate").rows())


def coefficient_limits(fit: Any, level: float = 0.95) -> Matrix:
    """R's confint(): the limits of each coefficient of a model's `fit`, at this confidence `level`."""
    table, tail = fit.tidy(conf_int=True, conf_level=level), (1 - level) / 2
    names = [f"{text(100 * share, 3)} %" for share in (tail, 1 - tail)]
    return Matrix(np.asarray(table.select("conf.low", "conf.high")), table["term"].to_list(), names)


def _with_errors(fit: Any) -> pl.DataFrame:
    table: pl.DataFrame = fit.tidy()
    if table.columns != ["term", "estimate", "std.error", "statistic", "p.value"]:
        raise ArgumentError('This needs a fit by the engine "lm" or "glm". Use tidy() for other models.')
    return table
