"""Steps that remove numeric columns that are correlated with others, or combinations of them."""

from typing import TYPE_CHECKING

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import COUNT, PROPORTION, OneOf
from tidyimb.core.errors import DataError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.training import TrainingData
from tidyimb.numerics.least_squares import (
    gram_matrix,
    independent_columns,
    inverse_triangle,
    triangular_factor,
)
from tidyimb.recipes.statistics import check_complete, check_finite
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.filter.correlations import CorrelationMethod, correlations
from tidyimb.recipes.steps.filter.removal import FittedRemoval
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_USES = OneOf("pairwise.complete.obs", "complete.obs", "na.or.complete", "all.obs", "everything")
_ROUNDING = 1e-12  # correlations that differ by less are tied
_SMALLEST_NORM = 1e-140  # the squares of less than this lose digits
_JITTER = 1e-13  # keeps a pivot that is 0 but for rounding above 0
_CLEAR_PIVOT = 1e-4
_QR_TOLERANCE = 1e-7  # R's


def step_corr(
    self: "Recipe",
    *columns: Columns,
    threshold: float = 0.9,
    use: str = "pairwise.complete.obs",
    method: CorrelationMethod = "pearson",
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Remove numeric columns so that no two are correlated beyond `threshold`.

    Of each such pair, the one with the larger mean absolute correlation goes; in a tie, the first. An undefined
    correlation, such as a constant column's, counts as 0, with a warning, so put :meth:`step_zv` first.
    :meth:`step_lincomb` finds exact combinations of several columns, and :meth:`step_pca` condenses them instead.

    Args:
        columns: The columns to compare. By default, the numeric predictors.
        threshold: The largest absolute correlation to allow. It can be tuned.
        use: What to do about missing values. With "pairwise.complete.obs", each pair uses the rows that have both
            values. With "complete.obs" or "na.or.complete", only rows that have every value count. With
            "everything", a column with missing values has no correlations. With "all.obs", they are an error.
        method: "pearson", "spearman" or "kendall".
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the removed columns in `terms`.

    >>> rec = ti.recipe("Status ~ Age + Amount + Price").step_corr(threshold=0.7)
    >>> rec.prep(ti.datasets.credit_data()).tidy(1)["terms"].to_list()
    ['Price']
    """
    step = Corr(
        columns=columns or all_numeric_predictors(),
        threshold=threshold,
        use=use,
        method=method,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


def step_lincomb(
    self: "Recipe", *columns: Columns, max_steps: int = 5, skip: bool = False, id: str | None = None
) -> "Recipe":
    """Remove the numeric columns that are linear combinations of earlier ones.

    A linear model cannot tell such columns apart. As in R, no intercept is implied, so a full set of one-hot
    columns stays. Missing values are an error. For columns that are only nearly the same, use :meth:`step_corr`.

    Args:
        columns: The columns to compare. By default, the numeric predictors.
        max_steps: Accepted for R code. One pass finds every combination, so any number is enough.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the removed columns in `terms`.

    >>> rows = pl.DataFrame({"food": [1, 2, 5, 3], "rent": [4, 4, 6, 9], "total": [5, 6, 11, 12]})
    >>> ti.recipe("~ .", rows).step_lincomb().prep().juice().columns
    ['food', 'rent']
    """
    return self.add_step(
        Lincomb(columns=columns or all_numeric_predictors(), max_steps=max_steps, skip=skip, id=id)
    )


@saved_as("step.corr")
@attrs.frozen(kw_only=True)
class Corr(Step):
    accepts = ("numeric",)

    threshold: float = attrs.field(validator=PROPORTION, metadata=searched(0, 1))
    use: str = attrs.field(validator=_USES)
    method: CorrelationMethod = attrs.field(validator=OneOf("pearson", "spearman", "kendall"))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if len(columns) < 2:
            return FittedRemoval([])
        check_size(len(columns), len(columns), "Select fewer columns.")
        sizes = np.abs(correlations(self._usable_values(data, columns), self.method))
        np.fill_diagonal(sizes, 1)
        if (is_undefined := np.isnan(sizes)).any():
            sizes[is_undefined], undefined = 0, is_undefined.sum(axis=0)
            worst = [name for name, count in zip(columns, undefined, strict=True) if count == undefined.max()]
            warn(
                f"{self.title}() counts undefined correlations as 0, such as those of {format_list(worst)}. "
                "Constant columns and missing values cause them, so use step_zv() or impute first."
            )
        return FittedRemoval([columns[j] for j in _redundant(sizes, self.threshold)])

    def _usable_values(self, data: TrainingData, columns: list[str]) -> Floats:
        if self.use == "all.obs":
            check_complete(data, columns, 'Impute them first, or pass use="pairwise.complete.obs".')
        check_finite(data, [name for name in columns if data.values(name).count()])
        x = data.repeated().matrix(columns)
        if self.use == "everything":
            return np.where(np.isnan(x).any(axis=0), np.nan, x)
        if self.use in ("complete.obs", "na.or.complete"):
            x = x[~np.isnan(x).any(axis=1)]
            if self.use == "complete.obs" and not len(x):
                raise DataError('No row has every value. Impute first, or pass use="pairwise.complete.obs".')
        return x


@saved_as("step.lincomb")
@attrs.frozen(kw_only=True)
class Lincomb(Step):
    accepts = ("numeric",)

    max_steps: int = attrs.field(validator=COUNT)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if not columns:
            return FittedRemoval([])
        check_size(len(columns), len(columns), "Select fewer columns.")
        check_complete(data, columns, "Impute them first.")
        check_finite(data, columns)
        x = data.matrix(columns)
        independent = _independent_by_cholesky(x) if data.frequencies is None else None
        if independent is None:
            independent = independent_columns(triangular_factor(x, data.frequencies), _QR_TOLERANCE)
        return FittedRemoval([columns[j] for j in np.flatnonzero(~independent)])


def _independent_by_cholesky(x: Floats) -> Bools | None:
    """Which columns add something to those before them, or None if it takes a QR decomposition to tell.

    This is ten times faster. Small pivots mark the likely combinations, and their residuals confirm it.
    """
    gram = gram_matrix(x, None)
    norms = np.sqrt(gram.diagonal())
    if not np.isfinite(norms).all() or x[:, norms < _SMALLEST_NORM].any():
        return None
    units = np.where(norms > 0, norms, 1)
    gram /= np.outer(units, units)
    try:
        clear: Bools = np.linalg.cholesky(gram + _JITTER * np.eye(len(gram))).diagonal() > _CLEAR_PIVOT
        inverse = inverse_triangle(np.linalg.cholesky(gram[np.ix_(clear, clear)]).T)
    except np.linalg.LinAlgError:
        return None
    is_earlier = np.flatnonzero(clear)[:, None] < np.flatnonzero(~clear)
    combinations = -np.eye(len(gram))[:, ~clear]
    combinations[clear] = inverse @ (inverse.T @ gram[np.ix_(clear, ~clear)] * is_earlier)
    residuals = np.linalg.norm(x @ (combinations / units[:, None]), axis=0)
    return clear if (residuals < _QR_TOLERANCE).all() else None


def _redundant(sizes: Floats, threshold: float) -> list[int]:
    """One column from each pair whose absolute correlation is over the threshold, in R's order."""
    later, earlier = np.nonzero(np.tril(sizes > threshold + _ROUNDING, k=-1))
    means = sizes.mean(axis=0)
    later_goes = means[later] > means[earlier] + _ROUNDING
    return list(dict.fromkeys([*later[later_goes].tolist(), *earlier[~later_goes].tolist()]))
