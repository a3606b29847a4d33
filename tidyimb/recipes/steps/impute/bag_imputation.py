"""Imputation from bagged trees."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number
from tidyimb.core.errors import DataError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import values_of
from tidyimb.data.training import TrainingData
from tidyimb.numerics.trees.arrays import Trees
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.step import FittedStep
from tidyimb.recipes.steps.impute.imputer import FittedImputer, Imputer, as_matrix
from tidyimb.selectors import Columns, all_nominal_predictors, all_numeric_predictors, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_MOST_LEVELS = 100  # a tree holds each level's share at every node
_MOST_DEPTH = 30


def step_impute_bag(
    self: "Recipe",
    *columns: Columns,
    trees: int = 25,
    impute_with: "Columns | None" = None,
    seed: int = 0,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Fill missing values with the predictions of bagged trees, one set for each column.

    Trees take predictors of mixed types that may have gaps themselves, and unlike :meth:`step_impute_knn` they keep
    no training rows. A number gets the trees' mean, rounded for an integer column, and a level is their likeliest.
    They are rpart's trees with ipred's settings, but on other bootstrap samples than R's. Every selected column gets
    trees, even if it has no gaps in training, so select only those that need them. `tidy` pairs each column with
    its `predictors`.

    Args:
        columns: The columns to fill. By default, the numeric and nominal predictors. One may have up to 100 levels.
        trees: How many trees each column gets. It can be tuned.
        impute_with: The columns to predict from. By default, the other predictors.
        seed: Fixes the bootstrap samples. Nothing is drawn from the stream of `set_seed`.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> credit = ti.datasets.credit_data()
    >>> filled = ti.recipe("Status ~ Income + Age + Job").step_impute_bag("Income").prep(credit).bake(credit)
    >>> credit["Income"].null_count(), filled["Income"].null_count()
    (381, 0)
    """
    step = ImputeBag(
        columns=columns or (all_numeric_predictors() | all_nominal_predictors()),
        trees=trees,
        impute_with=all_predictors() if impute_with is None else impute_with,
        bag_seed=seed,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.impute_bag")
@attrs.frozen(kw_only=True)
class ImputeBag(Imputer):
    accepts = ("numeric", "nominal")
    imports = ("tidyimb.numerics.trees.cart.growth", "tidyimb.numerics.trees.walker")

    trees: int = attrs.field(
        validator=Number(at_least=1, at_most=10_000, whole=True), metadata=searched(5, 25, whole=True)
    )
    bag_seed: int = attrs.field(validator=Number(at_least=0, whole=True))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        predictors, variables = self.plan(data, columns)
        frame, forests = data.repeated().frame, {}
        for name, others in predictors.items():
            y, classes = variables[name].read(values_of(frame, name)), len(variables[name].levels)
            if classes > _MOST_LEVELS:
                raise DataError(
                    f"{name!r} has {classes:,} levels, and the most is {_MOST_LEVELS}. Use step_other()."
                )
            if (known := ~np.isnan(y)).sum() < 2:
                raise DataError(f"{name!r} has fewer than two values to learn from.")
            level_counts = [len(variables[other].levels) for other in others]
            forests[name] = self._bag(
                as_matrix(frame, variables, others)[known], y[known], classes, level_counts
            )
        return FittedBag(predictors, variables, forests)

    def _bag(self, x: Floats, y: Floats, classes: int, level_counts: list[int]) -> Trees:
        """ipred grows a tree for classes in full, and one for numbers with rpart's defaults."""
        from tidyimb.numerics.trees.cart.growth import Growth, SortedRows

        cost, min_split, min_leaf = (0, 2, 1) if classes else (0.01, 20, 7)
        rows, random = SortedRows.of(x, y, classes, level_counts), np.random.default_rng(int(self.bag_seed))
        samples = (
            np.bincount(random.integers(len(y), size=len(y)), minlength=len(y))
            for _ in range(int(self.trees))
        )
        return Trees.joined(
            [
                Growth(rows, min_leaf, copies=copies).pruned(cost, min_split, _MOST_DEPTH).trees
                for copies in samples
            ]
        )


@saved_as("fitted.impute_bag")
@attrs.frozen(eq=False)
class FittedBag(FittedImputer):
    forests: dict[str, Trees]

    def __attrs_post_init__(self) -> None:
        for name, others in self.predictors.items():  # compiled code trusts these numbers, even from a file
            forest, outputs = self.forests[name], max(len(self.variables[name].levels), 1)
            if (forest.width, forest.values.shape[1]) != (len(others), outputs):
                raise ValueError("a tree has the wrong columns")

    def predict(self, name: str, x: Floats) -> Floats:
        is_nominal = [self.variables[other].kind == "nominal" for other in self.predictors[name]]
        means = self.forests[name].mean(np.asfortranarray(np.where(is_nominal & (x < 0), np.nan, x)))
        return means.argmax(axis=1).astype(np.float64) if self.variables[name].levels else means[:, 0]

    def tidy(self) -> dict[str, Any]:
        return long_table(self.predictors, "predictors")
