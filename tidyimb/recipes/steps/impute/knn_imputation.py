"""Imputation from the nearest training rows."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, row_blocks
from tidyimb.core.checks import COUNT
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.training import TrainingData
from tidyimb.numerics.neighbors.gower import nearest_by_gower
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.step import FittedStep
from tidyimb.recipes.steps.impute.imputer import FittedImputer, Imputer, as_matrix
from tidyimb.selectors import Columns, all_nominal_predictors, all_numeric_predictors, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_CONSTANT = 1e-8  # R leaves a column with a smaller range out of the distance


def step_impute_knn(
    self: "Recipe",
    *columns: Columns,
    neighbors: int = 5,
    impute_with: "Columns | None" = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Fill missing values from the nearest training rows.

    A number gets the mean of its neighbours, rounded for an integer column, and a level gets their commonest.
    Nearness is Gower's (1971) distance, so the columns to predict from may be of mixed types and may have missing
    values themselves. Numbers are scaled by their training range. The later row, and the first level, win a tie.

    The trained step keeps the training rows of these columns, and so does a saved fit. :meth:`step_impute_bag`
    keeps none.

    Args:
        columns: The columns to fill. By default, the numeric and nominal predictors.
        neighbors: How many rows each value is taken from. It can be tuned.
        impute_with: The columns to predict from. By default, the other predictors.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has each column in `terms`, with its
        `predictors` and `neighbors`.

    >>> rows = pl.DataFrame({"age": [20, 22, 60, 21], "income": [10.0, 14.0, 50.0, None]})
    >>> ti.recipe("~ .", rows).step_impute_knn("income", neighbors=2).prep().juice()["income"].to_list()
    [10.0, 14.0, 50.0, 12.0]
    """
    step = ImputeKnn(
        columns=columns or (all_numeric_predictors() | all_nominal_predictors()),
        neighbors=neighbors,
        impute_with=all_predictors() if impute_with is None else impute_with,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.impute_knn")
@attrs.frozen(kw_only=True)
class ImputeKnn(Imputer):
    accepts = ("numeric", "nominal")

    neighbors: int = attrs.field(validator=COUNT, metadata=searched(1, 10, whole=True))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        predictors, variables = self.plan(data, columns)
        rows = as_matrix(data.repeated().frame, variables, variables)
        return FittedKnn(
            predictors, variables, int(self.neighbors), dict(zip(variables, rows.T, strict=True))
        )


@saved_as("fitted.impute_knn")
@attrs.frozen(eq=False)
class FittedKnn(FittedImputer):
    neighbors: int
    training: dict[str, Floats]

    def predict(self, name: str, x: Floats) -> Floats:
        others = self.predictors[name]
        donors = np.flatnonzero(~np.isnan(self.training[name]))[::-1]  # in R, the later row wins a tie
        units = np.array([self._unit(other) for other in others])
        reference = np.array([self.training[other][donors] for other in others]).T / units
        kinds = [self.variables[other].kind for other in others]
        known = np.append(self.training[name][donors], np.nan)  # the last is for neighbour -1
        summarise = _row_modes if self.variables[name].kind == "nominal" else _row_means
        blocks = row_blocks(len(x), min(self.neighbors, len(reference)))
        found = (nearest_by_gower(reference, x[rows] / units, kinds, self.neighbors) for rows in blocks)
        return np.concatenate([summarise(known[neighbors]) for neighbors in found])

    def _unit(self, name: str) -> float:
        """What a column is divided by. NaN takes it out of the distance."""
        if self.variables[name].kind in ("nominal", "logical"):
            return 1.0
        spread = float(np.nanmax(self.training[name]) - np.nanmin(self.training[name]))
        return spread if spread >= _CONSTANT else np.nan

    def tidy(self) -> dict[str, Any]:
        table = long_table(self.predictors, "predictors")
        return table | {"neighbors": [self.neighbors] * len(table["terms"])}


def _row_means(values: Floats) -> Floats:
    counts = (~np.isnan(values)).sum(axis=1)
    means: Floats = np.nansum(values, axis=1) / np.where(counts, counts, np.nan)
    return means


def _row_modes(codes: Floats) -> Floats:
    """The end of the first longest run in each sorted row. NaN sorts last, and makes no run."""
    ordered, positions = np.sort(codes, axis=1), np.arange(codes.shape[1])
    starts = np.maximum.accumulate(positions * (np.diff(ordered, axis=1, prepend=-1) != 0), axis=1)
    winners: Floats = ordered[np.arange(len(codes)), (positions - starts).argmax(axis=1)]
    return winners
