"""Steps that choose which rows of the larger classes to keep."""

from typing import TYPE_CHECKING, Literal

import attrs

from tidyimb.core.checks import COUNT, Number, OneOf
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.placeholders import searched
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.recipes.steps.sampling.sampler import (
    NEIGHBORS,
    Sampler,
    SamplerData,
    Undersampler,
    sampler_fields,
)
from tidyimb.samplers.random_rows import downsample
from tidyimb.samplers.sample import Sample
from tidyimb.samplers.selection import condense, instance_hardness, nearmiss, one_sided, starting_rows
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_downsample(
    self: "Recipe",
    *columns: Columns,
    under_ratio: float = 1,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Drop rows at random until no class has more than `under_ratio` times the rows of the smallest.

    The ratio is majority to minority, as in R: imbalanced-learn's `sampling_strategy` is its inverse.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Downsample(under_ratio=under_ratio, **shared))


@saved_as("step.downsample")
@attrs.frozen(kw_only=True)
class Downsample(Undersampler):
    reshapes = False
    takes_thinned = True

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return downsample(rows.labels, self.target(rows), stream)


def step_nearmiss(
    self: "Recipe",
    *columns: Columns,
    under_ratio: float = 1,
    neighbors: int = 5,
    version: Literal[1, 2, 3] = 1,
    shortlist: int = 3,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """NearMiss: cut the other classes to `under_ratio` times the rarest, by their distance from it.

    Version 1 keeps the rows nearest on average to their `neighbors` nearest rare rows, and version 2 those
    nearest to their farthest. Version 3 shortlists the `shortlist` rows nearest to each rare row, and keeps
    those of them that version 1 would rank last; it warns if the shortlist is under the target.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(
        Nearmiss(under_ratio=under_ratio, neighbors=neighbors, version=version, shortlist=shortlist, **shared)
    )


@saved_as("step.nearmiss")
@attrs.frozen(kw_only=True)
class Nearmiss(Undersampler):
    neighbors: int = attrs.field(**NEIGHBORS)
    version: int = attrs.field(validator=OneOf(1, 2, 3), metadata=searched(1, 3, whole=True))
    shortlist: int = attrs.field(**NEIGHBORS)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        settings = (self.target(rows), self.version, int(self.neighbors), int(self.shortlist))
        return Sample.keeping(nearmiss(rows.coordinates(), rows.labels, *settings))


def step_instance_hardness(
    self: "Recipe",
    *columns: Columns,
    under_ratio: float = 1,
    trees: int = 200,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Cut the other classes to `under_ratio` times the rarest, dropping the rows that are hardest to classify.

    Hardness comes from the out-of-bag votes of a scikit-learn forest of `trees` trees. Ties are broken at random.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(InstanceHardness(under_ratio=under_ratio, trees=trees, **shared))


@saved_as("step.instance_hardness")
@attrs.frozen(kw_only=True)
class InstanceHardness(Undersampler):
    imports = SKLEARN

    trees: int = attrs.field(
        validator=Number(at_least=50, at_most=100_000, whole=True), metadata=searched(50, 500, whole=True)
    )

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        x = rows.coordinates()
        return Sample.keeping(instance_hardness(x, rows.labels, self.target(rows), int(self.trees), stream))


def step_cnn(
    self: "Recipe",
    *columns: Columns,
    start: int = 1,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Condensed nearest neighbours: keep only the rows that are needed to mark the border with the rarest class.

    The store begins with that class and `start` random rows of each other. One pass then adds each row whose
    nearest stored row is rare.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Cnn(start=start, **shared))


@saved_as("step.cnn")
@attrs.frozen(kw_only=True)
class Cnn(Sampler):
    start: int = attrs.field(validator=COUNT, metadata=searched(1, 200, whole=True))

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        store = starting_rows(rows.labels, int(self.start), stream)
        return Sample.keeping(condense(rows.coordinates(), rows.labels, store, incremental=True))


def step_oss(
    self: "Recipe",
    *columns: Columns,
    start: int = 1,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """One-sided selection: drop the rows that `start` random rows of their class explain, then Tomek links.

    A row is explained if it is nearer to one of those than to any row of the rarest class, so a larger `start`
    drops more.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Oss(start=start, **shared))


@saved_as("step.oss")
@attrs.frozen(kw_only=True)
class Oss(Sampler):
    start: int = attrs.field(validator=COUNT, metadata=searched(1, 200, whole=True))

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        store = starting_rows(rows.labels, int(self.start), stream)
        return Sample.keeping(one_sided(rows.coordinates(), rows.labels, store))
