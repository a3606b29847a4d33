"""The step that makes a large table quicker to learn from, and leaves its balance as it is."""

from typing import TYPE_CHECKING

import attrs
import polars as pl

from tidyimb.core.checks import COUNT
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.random import SEED, stream_for
from tidyimb.core.saved import saved_as
from tidyimb.data.training import CASE_WEIGHTS, TrainingData
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.sampling.sampler import FittedSampler
from tidyimb.samplers.sample import ClassLabels
from tidyimb.samplers.thinning import thin, thinned_sizes
from tidyimb.selectors import Selector, all_outcomes

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_thin(
    self: "Recipe", *, max_rows: int = 100_000, seed: int | None = None, id: str | None = None
) -> "Recipe":
    """Learn from a random part of each large class, weighted so that the classes keep their true shares.

    It saves time and memory, and is no remedy for imbalance. Each row that is kept counts, in the column `.cases`, the
    rows that it stands for. Later steps, class weights and the model take those as frequency weights, so probabilities
    are on the scale of the whole table. New and held-out rows are never thinned. Put it first in the recipe.

    `step_upsample`, `step_downsample`, `step_smote`, `step_adasyn`, `step_smote_enn` and `step_smote_tomek` may follow.
    They work on the kept rows, and give each class the cases that it would have had without thinning. Standard errors
    of coefficients are those of the whole table, and so too small. `tidy` gives each class's rows before and after.

    Args:
        max_rows: How many rows the largest class keeps. The others keep half as many, or the same share of their rows
            if that is more. If no class is larger than this, nothing changes.
        seed: For the choice of rows.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> data = ti.simulate_imbalanced(1000, prevalence=0.1, seed=1)
    >>> rows = ti.recipe("class ~ .").step_thin(max_rows=300).prep(data).juice()
    >>> rows.height, rows[".cases"].sum()
    (400, 1000)
    """
    return self.add_step(Thin(max_rows=max_rows, seed=seed, id=id))


@saved_as("step.thin")
@attrs.frozen(kw_only=True)
class Thin(Step):
    balances = True
    _may_read_outcome = True  # so a forest's out-of-bag rows, which lack the true shares, are not used

    columns: Selector = attrs.field(factory=all_outcomes)
    skip: bool = True
    max_rows: int = attrs.field(validator=COUNT)
    seed: int | None = attrs.field(validator=SEED)

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        if data.frequency_column is not None:
            raise ArgumentError(
                f"The rows already have the frequency weights {data.frequency_column!r}. Use those or thinning."
            )
        if data.unsampled is not None:
            raise DataError("A sampler has already changed the classes' shares. Put step_thin() before it.")
        names, codes = data.classes(data.outcome)
        labels = ClassLabels(names, codes, data.rarest(data.outcome, names, codes))
        sizes = thinned_sizes(labels.counts, int(min(self.max_rows, len(codes))))
        fitted = FittedSampler(data.outcome, names, labels.counts.tolist(), sizes.tolist())
        if sizes.sum() == len(codes):
            return fitted, data
        kept, cases = thin(labels, sizes, stream_for(self.seed))
        column = ".cases"
        while column in data.frame:
            column += "_"
        data = data.with_rows(data.frame[kept], kept)
        data = data.with_frame(data.frame.hstack([pl.Series(column, cases)]), CASE_WEIGHTS)
        return fitted, attrs.evolve(data, frequency_column=column, is_thinned=True)
