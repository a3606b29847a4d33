"""Principal components."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, row_blocks
from tidyimb.core.checks import FLAG, Number, check_type
from tidyimb.core.errors import DataError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import with_columns
from tidyimb.data.matrices import columns_from, matrix_of
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.numerics.least_squares import triangle, triangular_factor
from tidyimb.recipes.arguments import Options, read_options
from tidyimb.recipes.derived import numbered, where_infinite
from tidyimb.recipes.statistics import check_complete, check_finite, means_and_sds
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_pca(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    num_comp: int = 5,
    threshold: float | None = None,
    options: Options = None,
    prefix: str = "PC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace numeric columns by their first principal components.

    Use it to condense many correlated columns; :meth:`step_corr` drops some of them instead. As in R, nothing is
    centred or scaled, so put :meth:`step_normalize` first. The components have R's signs, which depend on the order
    of the training rows. Missing training values are an error, and a new row with one gets nulls.

    Args:
        columns: The columns to condense. By default, the numeric predictors.
        role: The role of the new columns.
        num_comp: How many components to keep. 0 leaves the columns as they are. It can be tuned.
        threshold: In place of `num_comp`, keep the fewest components that hold this share of the variance. It can
            be tuned.
        options: `{"center": True, "scale": True}` centres and scales the columns within the step.
        prefix: The start of the new names.
        keep_original_cols: Keep the selected columns too.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the loading (`value`) of each of the
        `terms` on each `component`. With `type="variance"`, it has the variance of each component.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_pca(num_comp=2)
    >>> rec.prep(ti.datasets.haberman()).juice().columns
    ['Survival', 'PC1', 'PC2']
    """
    check_type("prefix", prefix, str, "text")
    step = Pca(
        columns=columns or all_numeric_predictors(),
        role=role,
        num_comp=num_comp,
        threshold=threshold,
        **read_options(options, center=False, scale=False),
        prefix=prefix,
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.pca")
@attrs.frozen(kw_only=True)
class Pca(Step):
    accepts = ("numeric",)

    num_comp: int = attrs.field(validator=Number(at_least=0, whole=True), metadata=searched(1, 4, whole=True))
    threshold: float | None = attrs.field(
        validator=Number(at_least=0, at_most=1, optional=True), metadata=searched(0, 1)
    )
    center: bool = attrs.field(validator=FLAG)
    scale: bool = attrs.field(validator=FLAG)
    prefix: str
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if not columns or self.num_comp == 0:
            return NoComponents(columns)
        check_complete(data, columns, "Impute them first.")
        check_finite(data, columns)
        cases = data.repeated()
        degrees_of_freedom = max(cases.frame.height - 1, 1)
        centres = means_and_sds(cases, columns)[0] if self.center else [0.0] * len(columns)
        x = cases.matrix(columns)
        x = _condensed(x - centres if self.center else x)
        scales = np.linalg.norm(x, axis=0) / degrees_of_freedom**0.5 if self.scale else np.ones(len(columns))
        if constant := [name for name, scale in zip(columns, scales, strict=True) if scale == 0]:
            raise DataError(
                f"Cannot scale {format_list(constant)}, in which every value is the same. Leave it out."
            )
        _, singular_values, loadings = np.linalg.svd(x / scales, full_matrices=False)
        if not singular_values.any():
            raise DataError(
                f"There is no variation in {format_list(columns)}, and so there are no components."
            )
        variances = singular_values**2 / degrees_of_freedom
        names = numbered(self.prefix, self.count(variances))
        check_new_names(data, names)
        return FittedPca(
            columns,
            names,
            self.keep_original_cols,
            centres,
            scales.tolist(),
            loadings.tolist(),
            variances.tolist(),
        )

    def count(self, variances: Floats) -> int:
        if self.threshold is None:
            return min(int(self.num_comp), len(variances))
        cumulative = variances.cumsum()
        return int(np.searchsorted(cumulative, self.threshold * cumulative[-1])) + 1


def _condensed(x: Floats) -> Floats:
    """A short matrix with the same cross-products, and for which LAPACK picks the same signs.

    Its reflections take their signs from the leading square alone, so the other rows may be rotated freely.
    """
    width = x.shape[1]
    if len(x) <= 2 * width:
        return x
    # LAPACK would start with this decomposition too, but would go on to multiply out its Q.
    return triangle(np.vstack([x[:width], triangular_factor(x[width:], None)]))


@saved_as("fitted.pca")
@attrs.frozen
class FittedPca(FittedStep):
    columns: list[str]
    names: list[str]
    keep_original_cols: bool
    centres: list[float]
    scales: list[float]
    loadings: list[list[float]]  # a row for each component, kept or not
    variances: list[float]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        weights = np.array(self.loadings[: len(self.names)]) / self.scales
        scores = np.empty((len(self.names), frame.height))
        for rows in row_blocks(frame.height, len(self.columns)):
            centred = matrix_of(frame[rows], self.columns) - self.centres
            # Not BLAS, whose rounding depends on a row's position and would break ties between identical rows.
            scores[:, rows] = np.einsum("kj,ji->ki", weights, centred.T)
        scores[np.isinf(scores)] = np.nan
        added = columns_from(scores.T, self.names)
        return with_columns(frame, added, without=() if self.keep_original_cols else self.columns)

    def undefined(self) -> Mapping[str, pl.Expr]:
        return where_infinite(self.columns)

    def tidy(self) -> dict[str, Any]:
        return {
            "terms": self.columns * len(self.loadings),
            "value": np.ravel(self.loadings),
            "component": [f"PC{index + 1}" for index in range(len(self.loadings)) for _ in self.columns],
        }

    def tidy_types(self) -> dict[str, Mapping[str, Any]]:
        variances = np.array(self.variances)
        percents = 100 * variances / variances.sum()
        rows = {
            "variance": variances,
            "cumulative variance": variances.cumsum(),
            "percent variance": percents,
            "cumulative percent variance": percents.cumsum(),
        }
        table = {
            "terms": [term for term in rows for _ in variances],
            "value": np.concatenate(list(rows.values())),
            "component": list(range(1, len(variances) + 1)) * len(rows),
        }
        return {"coef": self.tidy(), "variance": table}


@saved_as("fitted.empty_pca")
@attrs.frozen
class NoComponents(FittedStep):
    columns: list[str]

    def tidy(self) -> dict[str, Any]:
        nulls = [None] * len(self.columns)
        return {"terms": self.columns, "value": pl.Series(nulls, dtype=pl.Float64), "component": nulls}

    def tidy_types(self) -> dict[str, Mapping[str, Any]]:
        return {"coef": self.tidy(), "variance": self.tidy()}
