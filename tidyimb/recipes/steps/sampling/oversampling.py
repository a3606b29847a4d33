"""Steps that add rows across the whole of a class."""

from typing import TYPE_CHECKING

import attrs

from tidyimb.core.checks import FLAG
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.recipes.steps.sampling.sampler import NEIGHBORS, Oversampler, SamplerData, sampler_fields
from tidyimb.samplers.random_rows import upsample
from tidyimb.samplers.sample import Ratio, Sample
from tidyimb.samplers.smote import smote
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_upsample(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    keep_original: bool = False,
    resample_larger: bool = False,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Repeat rows of the smaller classes until each has `over_ratio` times the rows of the largest.

    As in R, a small class is replaced by a bootstrap sample of itself, which may miss some of its rows;
    `keep_original` keeps them all and appends copies. A class that is large enough is left alone. With
    `resample_larger`, one that is over the target is replaced by a bootstrap sample of its own size, as in R.
    `over_ratio` may map classes to their own ratios, and those that it leaves out stay as they are.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    step = Upsample(
        over_ratio=over_ratio, keep_original=keep_original, resample_larger=resample_larger, **shared
    )
    return self.add_step(step)


@saved_as("step.upsample")
@attrs.frozen(kw_only=True)
class Upsample(Oversampler):
    reshapes = False
    takes_thinned = True

    keep_original: bool = attrs.field(validator=FLAG)
    resample_larger: bool = attrs.field(default=False, validator=FLAG)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return upsample(rows.labels, self.targets(rows), self.keep_original, stream, self.resample_larger)


def step_smote(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Add synthetic rows until each class has `over_ratio` times the rows of the largest.

    Each new row lies on the line from a row to one of its `neighbors` nearest rows of the same class.
    Predictors must be numeric and complete, and should be on one scale, so normalise first.
    `over_ratio` may map classes to their own ratios, and those that it leaves out stay as they are.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Smote(over_ratio=over_ratio, neighbors=neighbors, **shared))


@saved_as("step.smote")
@attrs.frozen(kw_only=True)
class Smote(Oversampler):
    reshapes = False
    takes_thinned = True

    neighbors: int = attrs.field(**NEIGHBORS)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return smote(rows.coordinates(), rows.labels, self.targets(rows), int(self.neighbors), stream)
