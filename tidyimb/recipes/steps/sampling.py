"""Steps that balance the classes."""

from typing import TYPE_CHECKING

import attrs

from tidyimb.core.checks import COUNT, FLAG, POSITIVE
from tidyimb.core.placeholders import searched
from tidyimb.core.random import Stream
from tidyimb.recipes.sampler import Rows, Sampler
from tidyimb.samplers.random_rows import downsample, upsample
from tidyimb.samplers.sample import Sample
from tidyimb.samplers.smote import smote
from tidyimb.selectors import Columns, all_outcomes

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_upsample(
    self: "Recipe",
    *columns: Columns,
    over_ratio: float = 1,
    keep_original: bool = False,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Repeat rows of the smaller classes until each has `over_ratio` times the rows of the largest.

    As in R, a small class is replaced by a bootstrap sample of itself, which may miss some of its rows;
    `keep_original` keeps them all and appends copies. A class that is large enough is left alone.
    """
    step = Upsample(
        columns=columns or all_outcomes(),
        over_ratio=over_ratio,
        keep_original=keep_original,
        skip=skip,
        seed=seed,
        id=id,
    )
    return self.add_step(step)


@attrs.frozen(kw_only=True)
class Oversampler(Sampler):
    over_ratio: float = attrs.field(validator=POSITIVE, metadata=searched(0.8, 1.2))

    def target(self, rows: Rows) -> int:
        return rows.labels.over_target(self.over_ratio, rows.data.frame.width)


@attrs.frozen(kw_only=True)
class Upsample(Oversampler):
    keep_original: bool = attrs.field(validator=FLAG)

    def sample(self, rows: Rows, stream: Stream) -> Sample:
        return upsample(rows.labels, self.target(rows), self.keep_original, stream)


def step_downsample(
    self: "Recipe",
    *columns: Columns,
    under_ratio: float = 1,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Drop rows at random until no class has more than `under_ratio` times the rows of the smallest.

    The ratio is majority to minority, as in R: imbalanced-learn's `sampling_strategy` is its inverse.
    """
    step = Downsample(columns=columns or all_outcomes(), under_ratio=under_ratio, skip=skip, seed=seed, id=id)
    return self.add_step(step)


@attrs.frozen(kw_only=True)
class Downsample(Sampler):
    under_ratio: float = attrs.field(validator=POSITIVE, metadata=searched(0.8, 1.2))

    def sample(self, rows: Rows, stream: Stream) -> Sample:
        return downsample(rows.labels, self.under_ratio, stream)


def step_smote(
    self: "Recipe",
    *columns: Columns,
    over_ratio: float = 1,
    neighbors: int = 5,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Add synthetic rows until each class has `over_ratio` times the rows of the largest.

    Each new row lies on the line from a row to one of its `neighbors` nearest rows of the same class.
    Predictors must be numeric and complete, and should be on one scale, so normalise first.
    """
    step = Smote(
        columns=columns or all_outcomes(),
        over_ratio=over_ratio,
        neighbors=neighbors,
        skip=skip,
        seed=seed,
        id=id,
    )
    return self.add_step(step)


@attrs.frozen(kw_only=True)
class Smote(Oversampler):
    neighbors: int = attrs.field(validator=COUNT, metadata=searched(1, 10, whole=True))

    def sample(self, rows: Rows, stream: Stream) -> Sample:
        return smote(rows.coordinates(), rows.labels, self.target(rows), int(self.neighbors), stream)
