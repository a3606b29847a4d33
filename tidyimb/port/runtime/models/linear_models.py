"""R's lm() and glm(). tidyimb's engines do the fitting, and this adds what needs the training rows."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np
import polars as pl

import tidyimb as ti
from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.schema import conform
from tidyimb.formula import Formula
from tidyimb.formula.bases import is_basis
from tidyimb.formula.functions import evaluate, is_factor
from tidyimb.formula.syntax import Name, columns_in
from tidyimb.port.runtime.models.fitting import dates_as_numbers
from tidyimb.port.runtime.models.model_summaries import coef_of, model_summary
from tidyimb.port.runtime.vectors.matrices import Matrix
from tidyimb.port.runtime.vectors.rows import to_series

_OUTCOME, _WEIGHTS = "(outcome)", "(weights)"


def lm(formula: str, data: pl.DataFrame, weights: Any = None) -> "LinearFit":
    """R's lm(): least squares for a `formula` on the rows of `data`, which may have `weights`.

    >>> lm("y ~ x", pl.DataFrame({"x": [0, 1, 2], "y": [1, 2, 6]})).residuals().round(6).to_list()
    [0.5, -1.0, 0.5]
    """
    return LinearFit.of(formula, data, None, weights)


def glm(formula: str, data: pl.DataFrame, family: str = "gaussian", weights: Any = None) -> "LinearFit":
    """R's glm(), which is like :func:`lm` with a `family`: "gaussian", "binomial" or "poisson".

    Of a factor, the binomial family models every level but the first.
    """
    OneOf("gaussian", "binomial", "poisson").check("family", family)
    return LinearFit.of(formula, data, family, weights)


def refitted(fit: ti.ModelFit | ti.WorkflowFit, data: pl.DataFrame) -> "LinearFit":
    """A model's `fit` by the engine "lm" or "glm", with the `data` that it was fitted to, as R's holds them."""
    formula = None
    if isinstance(fit, ti.WorkflowFit):
        if isinstance(fit.extract_preprocessor(), ti.Recipe):
            recipe, model = fit.extract_recipe(), fit.extract_fit_parsnip()
            data = recipe.bake(data).select(*model.predictors, pl.col(model.outcome.name).alias("..y"))
            formula = "..y ~ ."
        fit = fit.extract_fit_parsnip()
    families = {"logistic_reg": "binomial", "poisson_reg": "poisson"}
    family = families.get(fit.spec.name, None if "sigma" in fit.glance() else "gaussian")
    again = LinearFit.of(formula or str(fit.input.formula), data, family, None)
    old, new = (np.array(list(coef_of(each).values()), float) for each in (fit, again))
    if old.shape != new.shape or not np.allclose(old, new, rtol=1e-9, atol=0, equal_nan=True):
        raise DataError(
            "These are not the rows that the model was fitted to. Give refitted() the right frame."
        )
    return again


@attrs.frozen(eq=False, repr=False, slots=False)
class LinearFit:
    """A fit with its training rows. `family` is None for lm()."""

    fit: ti.ModelFit
    formula: Formula
    family: str | None
    data: pl.DataFrame
    y: Floats
    weights: Floats | None

    @classmethod
    def of(cls, text: str, data: pl.DataFrame, family: str | None, weights: Any) -> "LinearFit":
        formula, data = Formula.parse(text), dates_as_numbers(data)
        y = _outcome(formula, data, family)
        rows = data.drop(set(formula.outcome_columns) - set(columns_in(formula.right))).with_columns(y)
        options: dict[str, Any] = {"event": 1} if family == "binomial" else {}
        if weights is not None:
            rows = rows.with_columns(weights := to_series(weights).cast(float).alias(_WEIGHTS))
            if (weights < 0).any():
                raise DataError("The weights cannot be negative.")
            rows = rows.filter(weights > 0)
            options["case_weights"], weights = _WEIGHTS, weights.to_numpy()
        fit = _specification(family).fit(str(Formula(Name(_OUTCOME), formula.right)), rows, **options)
        return cls(fit, formula, family, data, y.to_numpy(), weights)

    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
    ) -> pl.DataFrame:
        """broom's table of coefficients. The arguments are those of :meth:`tidyimb.ModelFit.tidy`."""
        return self.fit.tidy(conf_int=conf_int, conf_level=conf_level, exponentiate=exponentiate)

    def glance(self) -> pl.DataFrame:
        """broom's row about the whole fit."""
        return self.fit.glance()

    def vcov(self) -> Matrix:
        """The covariances of the coefficients."""
        terms, kept = self.fit.input.design.names, self._kept
        values = np.full((len(terms), len(terms)), np.nan)
        values[np.ix_(kept, kept)] = self._root @ self._root.T * self._dispersion
        return Matrix(values, terms, terms)

    def fitted(self) -> pl.Series:
        """The fitted mean of each row that was used."""
        return self.predict(type="response")

    def predict(self, newdata: pl.DataFrame | None = None, type: str = "link") -> pl.Series:
        """For `newdata` or the training rows: the linear predictor, or the mean if `type` is "response"."""
        OneOf("link", "response").check("type", type)
        link = self._matrix(newdata) @ self._estimates[self._kept]
        return pl.Series(self._mean(link) if type == "response" else link, nan_to_null=True)

    def predict_interval(self, newdata: pl.DataFrame | None, interval: str, level: float = 0.95) -> Matrix:
        """Predictions for `newdata`, with a "confidence" or "prediction" `interval` at this `level`."""
        from scipy.special import stdtrit

        OneOf("confidence", "prediction").check("interval", interval)
        if self.family or (self.weights is not None and newdata is None):
            raise ArgumentError("Intervals are for lm(), and with weights they need `newdata`.")
        variance = (self._unscaled_variance(newdata) + (interval == "prediction")) * self._dispersion
        fit = self.predict(newdata).to_numpy()
        margin = stdtrit(self._residual_df, (1 + level) / 2) * np.sqrt(variance)
        return Matrix(np.column_stack([fit, fit - margin, fit + margin]), columns=["fit", "lwr", "upr"])

    def residuals(self, type: str | None = None) -> pl.Series:
        """Of the `type` "response" (the default for lm), "deviance" (for glm), "pearson" or "working"."""
        type = type or ("deviance" if self.family else "response")
        OneOf("response", "deviance", "pearson", "working").check("type", type)
        y, mean = self.y[self._used], self.fitted().to_numpy()
        if type == "deviance":
            return pl.Series(np.sign(y - mean) * np.sqrt(self._prior * self._unit_deviances(y, mean)))
        if type == "pearson":
            return pl.Series((y - mean) * np.sqrt(self._prior / self._variance))
        return pl.Series((y - mean) / (self._variance if type == "working" else 1))

    def hatvalues(self) -> pl.Series:
        """Each row's leverage."""
        if not self._prior.all():
            raise DataError("R's diagnostics leave out the rows that have no weight. Filter them out first.")
        return pl.Series(self._unscaled_variance(None) * self._prior * self._variance)

    def rstandard(self, type: str = "deviance") -> pl.Series:
        """The residuals of this `type`, each over its standard error."""
        return self.residuals(type) / (self._dispersion * (1 - self.hatvalues())).sqrt()

    def cooks_distance(self) -> pl.Series:
        """How far the coefficients move without each row."""
        hat = self.hatvalues()
        return self.rstandard("pearson") ** 2 * hat / (1 - hat) / int(self._kept.sum())

    def augment(
        self,
        data: pl.DataFrame | None = None,
        newdata: pl.DataFrame | None = None,
        type_predict: str = "link",
    ) -> pl.DataFrame:
        """broom's augment().

        Args:
            data: The rows that were used, to be given diagnostics. By default, the formula's variables.
            newdata: Other rows, to be given predictions instead.
            type_predict: The `type` for :meth:`predict`.
        """
        fitted = self.predict(newdata, type_predict).alias(".fitted")
        if newdata is not None:
            if self.family or not set(self.formula.outcome_columns) <= set(newdata.columns):
                return newdata.with_columns(fitted)
            return newdata.with_columns(
                fitted, (_outcome(self.formula, newdata, None) - fitted).alias(".resid")
            )
        hat, weighted = self.hatvalues(), self.residuals("deviance")
        without_row = ((weighted**2).sum() - weighted**2 / (1 - hat)) / (self._residual_df - 1)
        columns = {".resid": self.residuals(), ".hat": hat, ".sigma": without_row.sqrt()}
        columns |= {".cooksd": self.cooks_distance(), ".std.resid": self.rstandard()}
        return (self._model_frame() if data is None else data).with_columns(fitted, **columns)

    def __repr__(self) -> str:
        terms = self.fit.input.design.names
        return f"{self.formula}\n\nCoefficients:\n{Matrix(self._estimates[:, None], terms, ['Estimate'])}"

    def summary(self) -> Any:
        """R's summary()."""
        quartiles = None if self.family else np.quantile(self.residuals("deviance"), np.linspace(0, 1, 5))
        return attrs.evolve(
            model_summary(self.fit.engine_fit), formula=str(self.formula), quartiles=quartiles
        )

    def _model_frame(self) -> pl.DataFrame:
        """Without the matrices that poly() and scale() make, for which their source columns stand."""
        columns = {}
        for variable in filter(None, [self.formula.left, *self.fit.input.design.levels]):
            for part in map(Name, columns_in(variable)) if is_basis(variable) else [variable]:
                columns[part.name if isinstance(part, Name) else str(part)] = evaluate(part, self.data)
        table = pl.DataFrame(columns | ({} if self.weights is None else {_WEIGHTS: pl.Series(self.weights)}))
        if self._used.all():
            return table
        return table.with_row_index(".rownames", 1).cast({".rownames": pl.String}).filter(self._used)

    def _matrix(self, rows: pl.DataFrame | None) -> Floats:
        return self._training_matrix[self._used] if rows is None else self._design_matrix(rows)

    def _design_matrix(self, rows: pl.DataFrame) -> Floats:
        design, rows = self.fit.input.design, dates_as_numbers(rows)
        return design.matrix(conform(rows, design.inputs, design.input_labels) if design.inputs else rows)[
            :, self._kept
        ]

    @cached_property
    def _training_matrix(self) -> Floats:
        return self._design_matrix(self.data)

    @cached_property
    def _used(self) -> Bools:
        used: Bools = ~(np.isnan(self._training_matrix).any(axis=1) | np.isnan(self.y))
        if self.weights is not None:
            used &= ~np.isnan(self.weights)
        return used

    @cached_property
    def _estimates(self) -> Floats:
        return self.tidy()["estimate"].to_numpy()

    @property
    def _kept(self) -> Bools:
        """The terms that are not collinear."""
        return ~np.isnan(self._estimates)

    @property
    def _prior(self) -> Floats:
        return np.ones(self._used.sum()) if self.weights is None else self.weights[self._used]

    @property
    def _residual_df(self) -> int:
        return int((self._prior > 0).sum() - self._kept.sum())

    @property
    def _dispersion(self) -> float:
        is_known = self.family in ("binomial", "poisson")
        return 1.0 if is_known else float(self.glance()["deviance"].item() / self._residual_df)

    @cached_property
    def _variance(self) -> Floats:
        """Of each row's outcome, which with these links is also the slope of its mean."""
        mean = self.fitted().to_numpy()
        variances: dict[str | None, Floats] = {"binomial": mean * (1 - mean), "poisson": mean}
        return variances.get(self.family, np.ones(len(mean)))

    @cached_property
    def _root(self) -> Floats:
        """Times its transpose, this is the inverse of X'WX."""
        weighted = self._matrix(None) * np.sqrt(self._prior * self._variance)[:, None]
        return np.asarray(np.linalg.inv(np.linalg.qr(weighted, mode="r")))

    def _unscaled_variance(self, rows: pl.DataFrame | None) -> Floats:
        return np.asarray(((self._matrix(rows) @ self._root) ** 2).sum(axis=1))

    def _mean(self, link: Floats) -> Floats:
        from scipy.special import expit

        return np.asarray({"binomial": expit, "poisson": np.exp}.get(self.family or "", np.positive)(link))

    def _unit_deviances(self, y: Floats, mean: Floats) -> Floats:
        from scipy.special import kl_div

        if self.family == "binomial":
            return np.asarray(2 * (kl_div(y, mean) + kl_div(1 - y, 1 - mean)))
        return np.asarray(2 * kl_div(y, mean)) if self.family == "poisson" else (y - mean) ** 2


def _specification(family: str | None) -> ti.ModelSpec:
    if family in ("binomial", "poisson"):
        return ti.logistic_reg() if family == "binomial" else ti.poisson_reg()
    return ti.linear_reg().set_engine("glm" if family else "lm")


def _outcome(formula: Formula, data: pl.DataFrame, family: str | None) -> pl.Series:
    """As numbers."""
    if formula.left is None:
        raise ArgumentError(f"The formula {formula} has no outcome.")
    values = evaluate(formula.left, data)
    if is_factor(formula.left) or not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
        if family != "binomial":
            raise DataError(f"The outcome {formula.left} must hold numbers, unless the family is binomial.")
        codes = codes_of(values, observed_levels(values))
        return pl.Series(_OUTCOME, np.where(codes < 0, np.nan, codes > 0), nan_to_null=True)
    values = values.cast(float).fill_nan(None).alias(_OUTCOME)
    if family == "binomial" and not values.drop_nulls().is_in([0.0, 1.0]).all():
        raise DataError(f"The outcome {formula.left} must be a factor, logical, or 0 and 1.")
    return values
