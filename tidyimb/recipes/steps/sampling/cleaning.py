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

    One row of such a pair (Tomek, 1976) is noise, or both lie on the border. Removing them tidies the border but
    does little for the balance. :meth:`step_enn` removes more, and :meth:`step_smote_tomek` balances first.
    Predictors must be numeric and complete, and should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        clean: "majority" spares the rarest class, and "all" removes both ends of a link.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Has no effect on the rows, since nothing here is random.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rows = pl.DataFrame({"x": [0, 10, 30, 50, 52, 90], "y": ["no", "no", "no", "no", "yes", "yes"]})
    >>> ti.recipe("y ~ x").step_tomek().prep(rows).juice()["x"].to_list()
    [0, 10, 30, 52, 90]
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
    """Remove the rows whose nearest neighbours vote for another class.

    This is the edited nearest neighbours rule (Wilson, 1972). It clears noise and overlap, and does not aim at any
    balance. Repeated editing, with `times` or `all_k`, stops once another class is smaller than the rarest was.
    :meth:`step_tomek` removes fewer rows, :meth:`step_ncl` more, and :meth:`step_smote_enn` balances first.
    Predictors must be numeric and complete, and should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        neighbors: How many neighbours vote. It can be tuned.
        vote: With "majority", a row goes if another class wins, and a tie goes to the earlier level. With
            "unanimous", imbalanced-learn's default, one neighbour of another class is enough.
        clean: "majority" spares the rarest class, and "all" removes rows of any class.
        times: How often to repeat the editing. It ends early when nothing changes. It can be tuned.
        all_k: In place of `times`, edit with 1, 2, and so on up to `neighbors` neighbours.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Has no effect on the rows, since nothing here is random.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_enn(neighbors=3)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 182)]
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
    """Remove the rows that :meth:`step_enn` would, and also the neighbours that outvote a row of the rarest class.

    This is the neighbourhood cleaning rule (Laurikkala, 2001). It clears the space around rare rows and keeps them
    all. The data decide how many other rows stay. Predictors must be numeric and complete, and should be on one
    scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        neighbors: How many neighbours vote. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Has no effect on the rows, since nothing here is random.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_ncl(neighbors=3)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 128)]
    """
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
    """Add synthetic rows with :meth:`step_smote`, and then clear the overlap with :meth:`step_enn`.

    The pair comes from Batista, Prati and Monard (2004). The cleaning leaves the classes at unequal sizes, and
    removes more rows than that of :meth:`step_smote_tomek`. `clean="all", vote="unanimous"` gives
    imbalanced-learn's default. Predictors must be numeric and complete, and should be on one scale, so put
    :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many of a row's nearest neighbours a new row may lie towards. It can be tuned.
        enn_neighbors: How many neighbours vote in the cleaning. It can be tuned.
        vote: With "majority", a row goes if another class wins the vote. With "unanimous", one neighbour of another
            class is enough.
        clean: "majority" spares the rarest class, and "all" removes rows of any class.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_smote_enn(seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 225), ('Survived', 225, 152)]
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
    """Add synthetic rows with :meth:`step_smote`, and then remove Tomek links with :meth:`step_tomek`.

    The cleaning is light, so the classes stay near the sizes that `over_ratio` gives; :meth:`step_smote_enn`
    removes more. Batista, Prati and Monard (2004) compare the two. `clean="all"` gives imbalanced-learn's default.
    Predictors must be numeric and complete, and should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many of a row's nearest neighbours a new row may lie towards. It can be tuned.
        clean: "majority" spares the rarest class, and "all" removes rows of any class.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_smote_tomek(seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 225), ('Survived', 225, 203)]
    """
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
