"""Steps that add synthetic rows and take nominal predictors as they are."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs
import numpy as np

from tidyimb.core.checks import OPEN_PROPORTION, POSITIVE, Number
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import searched
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.recipes.steps.sampling.sampler import (
    NEIGHBORS,
    Oversampler,
    Sampler,
    SamplerData,
    sampler_fields,
)
from tidyimb.samplers.mixed import dmwr_smote, smoten, smotenc
from tidyimb.samplers.rose import rose
from tidyimb.samplers.sample import Ratio, Sample, apportion
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_smotenc(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """SMOTE for a mix of numeric and nominal predictors.

    Numbers are interpolated. Each nominal or Boolean predictor takes the most common value among the seed row's
    `neighbors`, and the nearer row wins a tie. In distances, a differing level counts as much as the median
    standard deviation of the class's numeric predictors.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Smotenc(over_ratio=over_ratio, neighbors=neighbors, **shared))


@saved_as("step.smotenc")
@attrs.frozen(kw_only=True)
class Smotenc(Oversampler):
    takes_nominal = True

    neighbors: int = attrs.field(**NEIGHBORS)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        return smotenc(
            rows.numbers(), rows.codes(), rows.labels, self.targets(rows), int(self.neighbors), stream
        )


def step_smoten(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    neighbors: int = 5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """SMOTE for predictors that are all nominal or Boolean.

    A new row takes, in each column, the most common value among its seed row and that row's `neighbors`. Two
    levels are near if they go with the same mix of classes (the value difference metric).
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Smoten(over_ratio=over_ratio, neighbors=neighbors, **shared))


@saved_as("step.smoten")
@attrs.frozen(kw_only=True)
class Smoten(Oversampler):
    takes_nominal = True

    neighbors: int = attrs.field(**NEIGHBORS)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        if rows.numeric:
            raise DataError(
                f"Every predictor must be nominal, unlike {format_list(rows.numeric)}. Use step_smotenc()."
            )
        return smoten(rows.codes(), rows.labels, self.targets(rows), int(self.neighbors), stream)


def step_rose(
    self: "Recipe",
    *columns: Columns,
    over_ratio: Ratio = 1,
    minority_prop: float = 0.5,
    minority_smoothness: float = 1,
    majority_smoothness: float = 1,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """Replace all rows by a smoothed bootstrap: random rows with normal noise on their numeric predictors.

    Each class gets `over_ratio` times the rows of the largest. A `minority_prop` other than 0.5 keeps that total,
    and sizes each smaller class to the largest as `minority_prop` to `1 - minority_prop`. The smoothnesses
    multiply the width of the noise. Nominal predictors are copied.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(
        Rose(
            over_ratio=over_ratio,
            minority_prop=minority_prop,
            minority_smoothness=minority_smoothness,
            majority_smoothness=majority_smoothness,
            **shared,
        )
    )


@saved_as("step.rose")
@attrs.frozen(kw_only=True)
class Rose(Oversampler):
    takes_nominal = True

    minority_prop: float = attrs.field(validator=OPEN_PROPORTION, metadata=searched(0.1, 0.9))
    minority_smoothness: float = attrs.field(validator=Number(at_least=0), metadata=searched(0.5, 1.5))
    majority_smoothness: float = attrs.field(validator=Number(at_least=0), metadata=searched(0.5, 1.5))

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        labels = rows.labels
        is_majority = np.arange(len(labels.names)) == max(labels.common, key=lambda code: labels.counts[code])
        shares = np.where(is_majority, 1 - self.minority_prop, self.minority_prop)
        smoothness = np.where(is_majority, self.majority_smoothness, self.minority_smoothness)
        sizes = self.targets(rows)
        if not isinstance(self.over_ratio, Mapping):
            sizes = apportion(int(sizes.sum()), shares)
        elif self.minority_prop != 0.5:
            raise ArgumentError("A ratio for each class sets their sizes, so leave `minority_prop` out.")
        return rose(rows.numbers(), labels, sizes, smoothness, stream)


def step_dmwr_smote(
    self: "Recipe",
    *columns: Columns,
    perc_over: float = 200,
    perc_under: float = 200,
    neighbors: int = 5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> "Recipe":
    """The SMOTE of R's DMwR package, which grows the rarest class and redraws the rest.

    Each rare row gives `perc_over // 100` new rows; under 100, that percentage of them give one. The other
    classes are then drawn with replacement, to `perc_under` percent of the number of new rows. So 314 and 81
    rows become 324 and 243 with `perc_over=288`. Distances use each column's range, and a nominal value comes
    from either end of the line. The counts are DMwR's, but the random draws are not.
    """
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(DmwrSmote(perc_over=perc_over, perc_under=perc_under, neighbors=neighbors, **shared))


@saved_as("step.dmwr_smote")
@attrs.frozen(kw_only=True)
class DmwrSmote(Sampler):
    takes_nominal = True

    perc_over: float = attrs.field(validator=POSITIVE, metadata=searched(100, 500, whole=True))
    perc_under: float = attrs.field(validator=POSITIVE, metadata=searched(100, 300, whole=True))
    neighbors: int = attrs.field(**NEIGHBORS)

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        x, nominal = rows.numbers(), rows.codes()
        return dmwr_smote(
            x, nominal, rows.labels, self.perc_over, self.perc_under, int(self.neighbors), stream
        )
