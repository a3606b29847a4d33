"""A fitted forest."""

from collections.abc import Sequence

import attrs
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.engine import EngineFit, RawPredictions
from tidyimb.models.out_of_bag import OutOfBag
from tidyimb.models.trees.inputs import Targets, TreeColumns
from tidyimb.numerics.trees.arrays import Trees


@saved_as("engine.trees")
@attrs.frozen(eq=False)
class ForestFit(EngineFit):
    """The mean of its trees."""

    columns: TreeColumns
    targets: Targets
    trees: Trees
    importances: Floats  # a row for each tree
    oob_error: tuple[str, float] | None = None  # its name and its value
    oob: OutOfBag | None = None  # neither saved nor pickled

    def predict(self, x: Floats) -> Floats:
        return self.evaluate_reduced(x, [len(self.trees)])[0].values

    def evaluate_reduced(self, x: Floats, sizes: Sequence[int]) -> list[RawPredictions]:
        means, _ = self.trees.means(self.columns.convert(x), sizes)
        return [RawPredictions(self.targets.decode(each)) for each in means]

    def additive_form(self) -> AdditiveForm:
        return self.targets.decoded_form(self.trees, 1 / len(self.trees), self.columns)

    def importance(self) -> Floats:
        mean: Floats = self.importances.mean(axis=0)
        return mean

    def reduced(self, size: int) -> "ForestFit":
        oob = self.oob and self.oob.smaller.get(size)
        trees, importances = self.trees.between(0, size), self.importances[:size]
        return ForestFit(self.columns, self.targets, trees, importances, oob.error if oob else None, oob)

    def out_of_bag(self) -> OutOfBag | None:
        return self.oob

    def glance(self) -> pl.DataFrame:
        name, error = self.oob_error or (None, None)
        row = {
            "trees": len(self.trees),
            "leaves": len(self.trees.values),
            "oob_metric": name,
            "oob_error": error,
        }
        return pl.DataFrame([row], schema_overrides={"oob_metric": pl.String, "oob_error": pl.Float64})

    def describe(self) -> str:
        if not len(self.trees.splits):
            return "No split was made, so every row gets the same prediction."
        error = f" Out-of-bag {self.oob_error[0]}: {self.oob_error[1]:.4g}." if self.oob_error else ""
        return f"{pluralize(len(self.trees), 'tree')}, with {len(self.trees.values):,} leaves in all.{error}"
