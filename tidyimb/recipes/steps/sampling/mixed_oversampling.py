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
    """Add synthetic rows, as :meth:`step_smote` does, for a mix of numeric and nominal predictors.

    This is SMOTE-NC (Chawla et al., 2002). Numbers are interpolated between a row and one of its neighbours. Each
    nominal or Boolean predictor takes the most common value among those neighbours, and the nearer row wins a tie.
    In distances, a differing level counts as much as the median standard deviation of the class's numeric
    predictors.

    Predictors must be complete. Put the step before :meth:`step_dummy`, so that no row gets a fraction of a level.
    If no predictor is numeric, use :meth:`step_smoten`.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many nearest rows of the same class are used. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("survived ~ sex + sibsp + parch").step_smotenc(seed=1)
    >>> rows = rec.prep(ti.datasets.titanic()).juice()
    >>> rows.height, rows["sex"].unique().sort().to_list()
    (1618, ['female', 'male'])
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
    """Add synthetic rows when every predictor is nominal or Boolean.

    This is SMOTE-N (Chawla et al., 2002). A new row takes, in each column, the most common value among a row and
    its neighbours. Two levels are near if they go with the same mix of classes, which is the value difference
    metric. Predictors must be complete. If some are numeric, use :meth:`step_smotenc`.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many nearest rows of the same class vote. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("survived ~ sex + pclass").step_smoten(seed=1)
    >>> rec.prep(ti.datasets.titanic()).tidy(1).select("class", "before", "after").rows()
    [('died', 809, 809), ('survived', 500, 809)]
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
    """Replace all training rows by random rows with normal noise on their numeric predictors.

    This is ROSE (Menardi and Torelli, 2014), a smoothed bootstrap. Unlike :meth:`step_smote`, it also replaces the
    largest class, and its values can lie outside the original range, so that a count may become negative. Nominal
    predictors are copied. Predictors must be complete.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The rows that each class gets, as a multiple of the largest. A mapping gives classes their own
            ratios. It can be tuned.
        minority_prop: A value other than 0.5 keeps the total, and sizes each smaller class to the largest as
            `minority_prop` to `1 - minority_prop`. It can be tuned.
        minority_smoothness: What the width of the noise is multiplied by in the smaller classes. It can be tuned.
        majority_smoothness: The same for the largest class. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_rose(minority_prop=0.4, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 180), ('Survived', 225, 270)]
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
    """Grow the rarest class and redraw the others, as the `SMOTE` function of R's DMwR package does.

    Use it to follow older R code; otherwise :meth:`step_smote` is easier to control. Distances use each column's
    range, so the predictors need no scaling, and a nominal value comes from either end of the line. Predictors must
    be complete. The counts are DMwR's, but the random draws are not.

    Args:
        columns: The column of classes. By default, the outcome.
        perc_over: Each rare row gives `perc_over // 100` new rows. Under 100, that percentage of them give one. It
            can be tuned.
        perc_under: The other classes are drawn with replacement, to this percentage of the number of new rows. It
            can be tuned.
        neighbors: How many of a row's nearest neighbours a new row may lie towards. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_dmwr_smote(perc_over=200, perc_under=200, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(1).select("class", "before", "after").rows()
    [('Died', 81, 243), ('Survived', 225, 324)]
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
