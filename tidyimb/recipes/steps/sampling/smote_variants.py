"""Steps that add synthetic rows where a class needs them most."""

from typing import TYPE_CHECKING

import attrs

from tidyimb.core.checks import COUNT, FLAG, PROPORTION, Number
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.placeholders import searched
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.recipes.steps.sampling.sampler import NEIGHBORS, Oversampler, SamplerData, sampler_fields
from tidyimb.samplers.sample import Ratio, Sample
from tidyimb.samplers.smote_variants import SmoteVariants
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_OPTIONAL_COUNT = attrs.evolve(COUNT, optional=True)


@attrs.frozen(kw_only=True)
class _SmoteVariant(Oversampler):
    neighbors: int = attrs.field(**NEIGHBORS)

    def variants(self, rows: SamplerData, stream: Stream) -> SmoteVariants:
        return SmoteVariants(rows.coordinates(), rows.labels, self.targets(rows), int(self.neighbors), stream)


def step_bsmote(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    all_neighbors: bool = False,
    danger_neighbors: int | None = None,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Add synthetic rows, as :meth:`step_smote` does, but only from the rows near the border with another class.

    This is Borderline-SMOTE (Han, Wang and Mao, 2005). A row is on the border, or "in danger", if half or more of
    its neighbours, but not all, are of other classes. A class with no such row gets plain SMOTE, with a warning.
    Predictors must be numeric and complete, and should be on one scale, so put :meth:`step_normalize` first.
    :meth:`step_adasyn` and :meth:`step_svmsmote` find the border in other ways.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many of a row's nearest neighbours a new row may lie towards. It can be tuned.
        all_neighbors: False grows only towards rows of the same class (Borderline-1). True also grows up to half
            way towards rows of other classes (Borderline-2). It can be tuned.
        danger_neighbors: How many neighbours decide whether a row is in danger. By default, `neighbors`. It can be
            tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_bsmote(seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 225), ('Survived', 225, 225)]
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(
        Bsmote(
            over_ratio=over_ratio,
            neighbors=neighbors,
            all_neighbors=all_neighbors,
            danger_neighbors=danger_neighbors,
            **shared,
        )
    )


@saved_as("step.bsmote")
@attrs.frozen(kw_only=True)
class Bsmote(_SmoteVariant):
    all_neighbors: bool = attrs.field(validator=FLAG)
    danger_neighbors: int | None = attrs.field(
        validator=_OPTIONAL_COUNT, metadata=searched(3, 15, whole=True)
    )

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return self.variants(rows, stream).borderline(
            int(self.danger_neighbors or self.neighbors), self.all_neighbors
        )


def step_adasyn(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Add synthetic rows, as :meth:`step_smote` does, with more of them where a class is hard to learn.

    This is ADASYN (He et al., 2008). Each row gives new rows in proportion to its neighbours of other classes, so
    mislabelled rows get the most. :meth:`step_bsmote` leaves out rows that are wholly surrounded. A class with no
    neighbours of other classes gets plain SMOTE, with a warning. Predictors must be numeric and complete, and
    should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many neighbours measure a row's difficulty, and how many of its own class a new row may lie
            towards. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_adasyn(over_ratio=0.8, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 180), ('Survived', 225, 225)]
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Adasyn(over_ratio=over_ratio, neighbors=neighbors, **shared))


@saved_as("step.adasyn")
@attrs.frozen(kw_only=True)
class Adasyn(_SmoteVariant):
    takes_thinned = True

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return self.variants(rows, stream).adasyn()


def step_svmsmote(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    danger_neighbors: int = 10,
    out_step: float = 0.5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Add synthetic rows from the support vectors of a radial support vector machine.

    This is SVM-SMOTE (Nguyen, Cooper and Kamei, 2011). A support vector that is outnumbered among its neighbours
    grows towards its own class. A safe one grows away from it, so new values can lie outside the original range.
    One that is wholly surrounded is left out.

    Predictors must be numeric and complete, and should be on one scale, so put :meth:`step_normalize` first. The
    machine is slow beyond some tens of thousands of rows, where :meth:`step_bsmote` does a similar job.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many of a row's nearest neighbours in its class give the directions to grow in. It can be
            tuned.
        danger_neighbors: How many neighbours decide whether a support vector is outnumbered. It can be tuned.
        out_step: How far a safe one may grow, as a multiple of the distance to its neighbour. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_svmsmote(seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 225), ('Survived', 225, 225)]
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(
        Svmsmote(
            over_ratio=over_ratio,
            neighbors=neighbors,
            danger_neighbors=danger_neighbors,
            out_step=out_step,
            **shared,
        )
    )


@saved_as("step.svmsmote")
@attrs.frozen(kw_only=True)
class Svmsmote(_SmoteVariant):
    imports = SKLEARN

    danger_neighbors: int = attrs.field(validator=COUNT, metadata=searched(3, 15, whole=True))
    out_step: float = attrs.field(validator=Number(at_least=0), metadata=searched(0, 1))

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return self.variants(rows, stream).svm(int(self.danger_neighbors), self.out_step)


def step_kmeans_smote(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 2,
    num_clusters: int = 8,
    cluster_balance_threshold: float | None = None,
    density_exponent: float | None = None,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Cluster all rows, and add synthetic rows inside the clusters where a class is well represented.

    This is k-means SMOTE (Douzas, Bacao and Last, 2018). Use it when a class lies in separate patches, which
    :meth:`step_smote` might join across another class. Sparse clusters get the most new rows: each gets them in
    proportion to `distance ** density_exponent / rows`, with the root mean square distance between the class's rows
    there. A class with no suitable cluster gets plain SMOTE, with a warning.

    Predictors must be numeric and complete, and should be on one scale, so put :meth:`step_normalize` first.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many of a row's nearest neighbours in its cluster a new row may lie towards. It can be tuned.
        num_clusters: The number of clusters. It can be tuned.
        cluster_balance_threshold: The least share that the class must have in a cluster. By default, its overall
            share. It can be tuned.
        density_exponent: How strongly sparse clusters are favoured. By default, the number of predictors. It can be
            tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_kmeans_smote(num_clusters=4, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 225), ('Survived', 225, 225)]
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(
        KmeansSmote(
            over_ratio=over_ratio,
            neighbors=neighbors,
            num_clusters=num_clusters,
            cluster_balance_threshold=cluster_balance_threshold,
            density_exponent=density_exponent,
            **shared,
        )
    )


@saved_as("step.kmeans_smote")
@attrs.frozen(kw_only=True)
class KmeansSmote(_SmoteVariant):
    imports = SKLEARN

    num_clusters: int = attrs.field(validator=COUNT, metadata=searched(2, 50, whole=True))
    cluster_balance_threshold: float | None = attrs.field(
        validator=attrs.evolve(PROPORTION, optional=True), metadata=searched(0, 0.5)
    )
    density_exponent: float | None = attrs.field(
        validator=Number(at_least=0, optional=True), metadata=searched(0, 5)
    )

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        variants = self.variants(rows, stream)
        return variants.kmeans(int(self.num_clusters), self.cluster_balance_threshold, self.density_exponent)
