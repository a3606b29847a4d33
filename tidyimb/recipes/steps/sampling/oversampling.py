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

    This is the simplest remedy for imbalance, and it takes predictors of any type, with missing values too. A
    flexible model can memorise the copies; :meth:`step_smote` makes new rows instead, and :meth:`add_case_weights`
    has much the same effect without more rows. Like every sampler, it acts only on the training rows and inflates
    the probabilities of the rare class, which :meth:`Tailor.adjust_prior` undoes.

    As in R, a small class is replaced by a bootstrap sample of itself, which may miss some of its rows.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        keep_original: Keep every row of a small class, and append the copies.
        resample_larger: Replace a class that is over the target by a bootstrap sample of its own size, as R does.
            By default such a class is left alone.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> rec = ti.recipe("Survival ~ .").step_upsample(over_ratio=0.8, seed=1)
    >>> rec.prep(ti.datasets.haberman()).tidy(1).select("class", "before", "after").rows()
    [('Died', 81, 180), ('Survived', 225, 225)]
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

    This is SMOTE (Chawla et al., 2002). Each new row lies at a random point on the line from a row to one of its
    nearest neighbours in the same class. Predictors must be numeric and complete, and should be on one scale, so
    put :meth:`step_normalize` first. For nominal predictors, use :meth:`step_smotenc`. :meth:`step_bsmote` and
    :meth:`step_adasyn` put the new rows where the classes meet.

    Like every sampler, it acts only on the training rows: `bake` and `predict` never add rows to new data. It
    inflates the probabilities of the rare class, which :meth:`Tailor.adjust_prior` undoes.

    Args:
        columns: The column of classes. By default, the outcome.
        over_ratio: The size to which each smaller class grows, as a multiple of the largest. A mapping gives
            classes their own ratios, and leaves the others alone. It can be tuned.
        neighbors: How many of a row's nearest neighbours a new row may lie towards. It can be tuned.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> patients = ti.datasets.haberman()
    >>> trained = ti.recipe("Survival ~ .").step_normalize().step_smote(seed=1).prep(patients)
    >>> trained.tidy(2).select("class", "before", "after").rows()
    [('Died', 81, 225), ('Survived', 225, 225)]
    >>> trained.juice().height, trained.bake(patients).height
    (450, 306)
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
