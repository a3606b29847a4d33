"""Imputation by linear regression."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.training import TrainingData
from tidyimb.numerics.least_squares import independent_columns, triangular_system
from tidyimb.recipes.step import FittedStep
from tidyimb.recipes.steps.impute.imputer import ColumnCoding, FittedImputer, Imputer, as_matrix
from tidyimb.selectors import Columns, all_numeric_predictors, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_COLLINEAR = 1e-7  # the tolerance of R's lm


def step_impute_linear(
    self: "Recipe",
    *columns: Columns,
    impute_with: "Columns | None" = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Fill missing numbers by linear regression on other columns.

    Each regression is fitted to the training rows that have all its columns. Predictions for an integer column are
    rounded. A row that also lacks one of the columns to predict from, or has a new level in it, stays missing, with
    a warning. :meth:`step_impute_bag` and :meth:`step_impute_knn` can fill such rows.

    Args:
        columns: The columns to fill. By default, the numeric predictors.
        impute_with: The columns to predict from. By default, the other predictors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and each `model`
        as a list of terms and estimates.

    >>> rows = pl.DataFrame({"age": [20, 30, 40, 50], "income": [10.0, 20.0, 30.0, None]})
    >>> ti.recipe("~ .", rows).step_impute_linear("income").prep().juice()["income"].round(6).to_list()
    [10.0, 20.0, 30.0, 40.0]
    """
    step = ImputeLinear(
        columns=columns or all_numeric_predictors(),
        impute_with=all_predictors() if impute_with is None else impute_with,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.impute_linear")
@attrs.frozen(kw_only=True)
class ImputeLinear(Imputer):
    accepts = ("numeric",)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        predictors, variables = self.plan(data, columns, dummies=True)

        # Columns that are imputed from one another share one pass over the rows.
        @lru_cache(maxsize=1)
        def factorize(names: tuple[str, ...]) -> _QrFactor:
            return _QrFactor.of(data, {name: variables[name] for name in names})

        models = {}
        for name, others in predictors.items():
            involved = {name, *others}
            models[name] = factorize(tuple(n for n in variables if n in involved)).regress(name, others)
        return FittedLinear(predictors, variables, models)


@saved_as("recipe.imputing_regression")
@attrs.frozen
class _Regression:
    intercept: float
    slopes: dict[str, float]
    effects: dict[str, dict[str, float]]  # by column, of the levels that its rows had; the first is 0


@attrs.frozen(eq=False)
class _QrFactor:
    """The R of the QR decomposition of the complete rows. Any column can be regressed on the others from it."""

    upper: Floats
    positions: dict[str, range]
    levels: dict[str, list[str]]

    @classmethod
    def of(cls, data: TrainingData, variables: dict[str, ColumnCoding]) -> "_QrFactor":
        x = as_matrix(data.frame, variables, variables)
        complete = ~np.isnan(x).any(axis=1)
        if not complete.any():
            raise DataError(
                f"No row has all of {format_list(variables)}. Choose fewer columns in `impute_with`."
            )
        weights = np.ones(complete.sum()) if data.frequencies is None else data.frequencies[complete]
        values = {name: column[complete] for name, column in zip(variables, x.T, strict=True)}
        seen = {name: np.unique(values[name]) for name in data.of_kind("nominal", variables)}
        positions, width = {}, 1
        for name in variables:
            positions[name] = range(width, width + (len(seen[name]) - 1 if name in seen else 1))
            width = positions[name].stop
        check_size(
            max(len(weights), 4 * width), width, "Leave columns with many levels out of `impute_with`."
        )
        design = np.ones((len(weights), width), order="F")
        for name, column in values.items():
            design[:, positions[name]] = (
                column[:, None] == seen[name][1:] if name in seen else column[:, None]
            )
        upper, _ = triangular_system(design, np.zeros(len(weights)), weights)
        levels = {name: [variables[name].levels[int(code)] for code in codes] for name, codes in seen.items()}
        return cls(upper, positions, levels)

    @cached_property
    def _inverse(self) -> Floats | None:
        return np.linalg.inv(self.upper) if independent_columns(self.upper, _COLLINEAR).all() else None

    def _estimates(self, target: int, used: Ints) -> Floats:
        """A coefficient for every column. Of collinear ones, the later get 0."""
        if self._inverse is not None:
            # A column of the inverse of X'X holds that column's regression on all the others.
            precision: Floats = self._inverse @ self._inverse[target]
            return -precision / float(precision[target])
        y, ones = self.upper[:, target], np.ones(len(self.upper))
        used = used[independent_columns(triangular_system(self.upper[:, used], y, ones)[0], _COLLINEAR)]
        estimates = np.zeros(len(self.upper))
        estimates[used] = np.linalg.solve(*triangular_system(self.upper[:, used], y, ones))
        return estimates

    def regress(self, name: str, others: Sequence[str]) -> _Regression:
        used = np.array([0, *(position for other in others for position in self.positions[other])])
        estimates = self._estimates(self.positions[name].start, used)
        found = {other: estimates[self.positions[other]].tolist() for other in others}
        return _Regression(
            float(estimates[0]),
            {other: found[other][0] for other in others if other not in self.levels},
            {n: dict(zip(self.levels[n], [0.0, *found[n]], strict=True)) for n in others if n in self.levels},
        )


@saved_as("fitted.impute_linear")
@attrs.frozen(eq=False)
class FittedLinear(FittedImputer):
    models: dict[str, _Regression]

    def predict(self, name: str, x: Floats) -> Floats:
        model = self.models[name]
        predictions = np.full(len(x), model.intercept)
        for other, values in zip(self.predictors[name], x.T, strict=True):
            if other in model.slopes:
                predictions += model.slopes[other] * values
            else:
                effects = [model.effects[other].get(level, np.nan) for level in self.variables[other].levels]
                predictions += np.array([*effects, np.nan])[np.nan_to_num(values, nan=-1).astype(np.int64)]
        return predictions

    def tidy(self) -> dict[str, Any]:
        def coefficients(name: str) -> list[dict[str, Any]]:
            model = self.models[name]
            pairs = [("(Intercept)", model.intercept)]
            for other in self.predictors[name]:
                if other in model.slopes:
                    pairs.append((other, model.slopes[other]))
                else:
                    pairs += [(other + level, effect) for level, effect in model.effects[other].items()][1:]
            return [{"term": term, "estimate": estimate} for term, estimate in pairs]

        return {"terms": list(self.models), "model": [coefficients(name) for name in self.models]}
