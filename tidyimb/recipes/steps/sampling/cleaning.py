"""Steps that remove rows whose neighbours are of another class, alone or after SMOTE."""

import itertools
from functools import partial
from typing import TYPE_CHECKING, Literal

import attrs

from tidyimb.core.checks import COUNT, FLAG, OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import searched
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.numerics.neighbors.search import check_neighbor_table
from tidyimb.recipes.steps.sampling.oversampling import Smote
from tidyimb.recipes.steps.sampling.sampler import NEIGHBORS, Sampler, SamplerData, sampler_fields
from tidyimb.samplers.cleaning import clean_after_oversampling, enn, ncl, repeated_enn, tomek
from tidyimb.samplers.sample import ClassLabels, Ratio, Sample
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

Clean = Literal["majority", "all"]
Vote = Literal["majority", "unanimous"]

_CLEAN, _VOTE = OneOf("majority", "all"), OneOf("majority", "unanimous")


def _cleaned(clean: Clean, labels: ClassLabels) -> list[int]:
    return labels.common if clean == "majority" else list(range(len(labels.names)))


def step_tomek(
    self: "Recipe",
    *columns: Columns,
    clean: Clean = "majority",
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Remove Tomek links: pairs of rows of different classes that are each other's nearest.

    `clean="majority"` spares the rarest class, and `"all"` removes both ends of a link.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Tomek(clean=clean, **shared))


@saved_as("step.tomek")
@attrs.frozen(kw_only=True)
class Tomek(Sampler):
    clean: Clean = attrs.field(validator=_CLEAN)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return Sample.keeping(tomek(rows.coordinates(), rows.labels, _cleaned(self.clean, rows.labels)))


def step_enn(
    self: "Recipe",
    *columns: Columns,
    neighbors: int = 3,
    vote: Vote = "majority",
    clean: Clean = "majority",
    times: int = 1,
    all_k: bool = False,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Edited nearest neighbours: remove the rows whose `neighbors` vote for another class.

    A tie goes to the earlier level. With `vote="unanimous"`, imbalanced-learn's default, one neighbour of
    another class is enough. `clean="majority"` spares the rarest class, and `"all"` does not.

    `times` repeats the editing, until nothing changes at the latest. `all_k` instead edits with 1, 2, and so on
    up to `neighbors` neighbours. Both stop once another class is smaller than the rarest was.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Enn(neighbors=neighbors, vote=vote, clean=clean, times=times, all_k=all_k, **shared))


@saved_as("step.enn")
@attrs.frozen(kw_only=True)
class Enn(Sampler):
    neighbors: int = attrs.field(**NEIGHBORS)
    vote: Vote = attrs.field(validator=_VOTE)
    clean: Clean = attrs.field(validator=_CLEAN)
    times: int = attrs.field(validator=COUNT, metadata=searched(1, 10, whole=True))
    all_k: bool = attrs.field(validator=FLAG)

    def __attrs_post_init__(self) -> None:
        if self.all_k is True and self.times != 1:
            raise ArgumentError("Choose `times` or `all_k`, not both.")

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        k, cleaned = int(self.neighbors), _cleaned(self.clean, rows.labels)
        count = len(rows.labels.codes)  # a pass removes a row or is the last, so more are never needed
        check_neighbor_table(count, min(k, count))
        passes = range(1, k + 1) if self.all_k else itertools.repeat(k, min(int(self.times), count))
        return Sample.keeping(
            repeated_enn(rows.coordinates(), rows.labels, cleaned, passes, self.vote == "unanimous")
        )


def step_ncl(
    self: "Recipe",
    *columns: Columns,
    neighbors: int = 3,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """The neighbourhood cleaning rule: `step_enn`, and also remove the `neighbors` that outvote a rare row."""
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Ncl(neighbors=neighbors, **shared))


@saved_as("step.ncl")
@attrs.frozen(kw_only=True)
class Ncl(Sampler):
    neighbors: int = attrs.field(**NEIGHBORS)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return Sample.keeping(ncl(rows.coordinates(), rows.labels, int(self.neighbors)))


def step_smote_enn(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    enn_neighbors: int = 3,
    vote: Vote = "majority",
    clean: Clean = "majority",
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """`step_smote`, then `step_enn` with `enn_neighbors`.

    By default the rarest class is spared. `clean="all", vote="unanimous"` gives imbalanced-learn's default.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(
        SmoteEnn(
            over_ratio=over_ratio,
            neighbors=neighbors,
            enn_neighbors=enn_neighbors,
            vote=vote,
            clean=clean,
            **shared,
        )
    )


@saved_as("step.smote_enn")
@attrs.frozen(kw_only=True)
class SmoteEnn(Smote):
    reshapes = True

    enn_neighbors: int = attrs.field(**NEIGHBORS)
    vote: Vote = attrs.field(validator=_VOTE)
    clean: Clean = attrs.field(validator=_CLEAN)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        cleaned, k = _cleaned(self.clean, rows.labels), int(self.enn_neighbors)
        edit = partial(enn, cleaned=cleaned, neighbors=k, unanimous=self.vote == "unanimous")
        return clean_after_oversampling(rows.coordinates(), rows.labels, super().sample(rows, stream), edit)


def step_smote_tomek(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    clean: Clean = "majority",
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """`step_smote`, then `step_tomek`. `clean="all"` gives imbalanced-learn's default."""
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(SmoteTomek(over_ratio=over_ratio, neighbors=neighbors, clean=clean, **shared))


@saved_as("step.smote_tomek")
@attrs.frozen(kw_only=True)
class SmoteTomek(Smote):
    reshapes = True

    clean: Clean = attrs.field(validator=_CLEAN)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        unlink = partial(tomek, cleaned=_cleaned(self.clean, rows.labels))
        return clean_after_oversampling(rows.coordinates(), rows.labels, super().sample(rows, stream), unlink)
