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
from tidyimb.samplers.sample import Ratio, Sample
from tidyimb.samplers.selection import condense, instance_hardness, nearmiss, one_sided, starting_rows
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_downsample(
    self: "Recipe",
    *columns: Columns,
    under_ratio: Ratio = 1,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Drop rows at random until no class has more than `under_ratio` times the rows of the smallest.

    It makes training quicker and takes predictors of any type, but throws information away, so it suits large
    tables. Like every sampler, it acts only on the training rows and inflates the probabilities of the rare class,
    which :meth:`Tailor.adjust_prior` undoes. To save time and keep the balance, use :meth:`step_thin`.
    :meth:`step_nearmiss` and :meth:`step_instance_hardness` choose the rows by a rule.

    The ratio is majority to minority, as in R: imbalanced-learn's `sampling_strategy` is its inverse.

    Args:
        columns: The column of classes. By default, the outcome.
        under_ratio: The size to which each larger class shrinks, as a multiple of the smallest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_downsample(under_ratio=2, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(1).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 162)]
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Downsample(under_ratio=under_ratio, **shared))


@saved_as("step.downsample")
@attrs.frozen(kw_only=True)
class Downsample(Undersampler):
    reshapes = False
    takes_thinned = True

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return downsample(rows.labels, self.targets(rows), stream)


def step_nearmiss(
    self: "Recipe",
    *columns: Columns,
    under_ratio: Ratio = 1,
    neighbors: int = 5,
    version: Literal[1, 2, 3] = 1,
    shortlist: int = 3,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Cut the other classes to `under_ratio` times the rarest, keeping rows by their distance from it.

    This is NearMiss (Mani and Zhang, 2003). It keeps the rows that are most like the rare class, so it changes the
    shape of the other classes and is sensitive to noise. Compare it with :meth:`step_downsample`. Predictors must
    be numeric and complete, and should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        under_ratio: The size to which each larger class shrinks, as a multiple of the smallest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many rare rows each row's mean distance is taken to. It can be tuned.
        version: 1 keeps the rows that are nearest to their nearest rare rows, and 2 those nearest to their
            farthest. 3 makes a shortlist, and keeps those of it that version 1 would rank last; it warns if the
            shortlist is under the target. It can be tuned.
        shortlist: For version 3, how many of the rows nearest to each rare row are shortlisted. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Has no effect on the rows, since nothing here is random.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_nearmiss(version=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 81)]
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
        settings = (self.targets(rows), self.version, int(self.neighbors), int(self.shortlist))
        return Sample.keeping(nearmiss(rows.coordinates(), rows.labels, *settings))


def step_instance_hardness(
    self: "Recipe",
    *columns: Columns,
    under_ratio: Ratio = 1,
    trees: int = 200,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Cut the other classes to `under_ratio` times the rarest, dropping the rows that are hardest to classify.

    A row is hard if few of the out-of-bag votes of a scikit-learn forest are for its class (after Smith, Martinez
    and Giraud-Carrier, 2014). Ties are broken at random. This clears the region where the classes overlap, which is
    the opposite of :meth:`step_nearmiss`. Predictors must be numeric and complete.

    Args:
        columns: The column of classes. By default, the outcome.
        under_ratio: The size to which each larger class shrinks, as a multiple of the smallest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        trees: The number of trees in the forest, at least 50. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_instance_hardness(under_ratio=2, trees=50, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(1).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 162)]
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
        return Sample.keeping(instance_hardness(x, rows.labels, self.targets(rows), int(self.trees), stream))


def step_cnn(
    self: "Recipe",
    *columns: Columns,
    start: int = 1,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Keep only the rows that are needed to mark the border with the rarest class.

    This is the condensed nearest neighbour rule (Hart, 1968). It starts with the rarest class and a few random rows
    of each other class. One pass then adds each row whose nearest kept row is rare. The data decide how many rows
    stay, and noisy rows tend to; :meth:`step_oss` removes some of those too. Predictors must be numeric and
    complete, and should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        start: How many random rows of each other class it starts with. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_cnn(seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 106)]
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
    """Drop the rows of larger classes that are far from the border with the rarest class, and then Tomek links.

    This is one-sided selection (Kubat and Matwin, 1997). It draws a few random rows of each larger class, and drops
    each row that is nearer to one of those than to any row of the rarest class. It then cleans the rest as
    :meth:`step_tomek` does. The data decide how many rows stay. :meth:`step_cnn` is similar. Predictors must be
    numeric and complete, and should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        start: How many random rows of each larger class are drawn. A larger number drops more. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_oss(start=20, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 120)]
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
