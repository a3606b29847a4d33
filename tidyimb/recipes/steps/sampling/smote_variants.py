"""Steps that add synthetic rows where a class needs them most."""

from typing import TYPE_CHECKING

import attrs

from tidyimb.core.checks import COUNT, FLAG, PROPORTION, Number
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.placeholders import searched
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.recipes.steps.sampling.sampler import NEIGHBORS, Oversampler, SamplerData, sampler_fields
from tidyimb.samplers.sample import Sample
from tidyimb.samplers.smote_variants import SmoteVariants
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_OPTIONAL_COUNT = attrs.evolve(COUNT, optional=True)


@attrs.frozen(kw_only=True)
class _SmoteVariant(Oversampler):
    neighbors: int = attrs.field(**NEIGHBORS)

    def variants(self, rows: SamplerData, stream: Stream) -> SmoteVariants:
        return SmoteVariants(rows.coordinates(), rows.labels, self.target(rows), int(self.neighbors), stream)


def step_bsmote(
    self: "Recipe",
    *columns: Columns,
    over_ratio: float = 1,
    neighbors: int = 5,
    all_neighbors: bool = False,
    danger_neighbors: int | None = None,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Borderline-SMOTE: SMOTE from the rows near the border with another class.

    Such a row is in danger: half or more of its `danger_neighbors` (default: `neighbors`), but not all, are of
    other classes. Borderline-1 grows towards rows of the same class. `all_neighbors` gives Borderline-2, which
    also grows up to half way towards other classes. A class with no row in danger gets plain SMOTE, with a
    warning.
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
    over_ratio: float = 1,
    neighbors: int = 5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """ADASYN: SMOTE that grows from each row in proportion to its `neighbors` of other classes.

    A class with no such neighbours gets plain SMOTE, with a warning.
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
    over_ratio: float = 1,
    neighbors: int = 5,
    danger_neighbors: int = 10,
    out_step: float = 0.5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """SVM-SMOTE: grow from the support vectors of a radial SVM.

    One that is outnumbered among its `danger_neighbors` grows towards its own class. A safe one grows away from
    it, by up to `out_step` times the distance, so new values can lie outside the old range. One that is wholly
    surrounded is left out. The SVM is slow beyond some tens of thousands of rows.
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
    over_ratio: float = 1,
    neighbors: int = 2,
    num_clusters: int = 8,
    cluster_balance_threshold: float | None = None,
    density_exponent: float | None = None,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """K-means SMOTE: cluster all rows, and apply SMOTE inside the clusters where the class is well represented.

    Those are the clusters in which its share is at least `cluster_balance_threshold`, by default its overall
    share. Each gets new rows in proportion to `distance ** density_exponent / rows`, with the root mean square
    distance between the class's rows there. The default exponent is the number of predictors. A class with no
    such cluster gets plain SMOTE, with a warning.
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
