"""The step that runs a sampler from imbalanced-learn."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import check_keywords
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.estimators import seeded
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.random import Stream
from tidyimb.data.levels import codes_of
from tidyimb.recipes.steps.sampling.sampler import Sampler, SamplerData, sampler_fields
from tidyimb.samplers.imported import match_input_rows, nearest_of_class, resample
from tidyimb.samplers.sample import Sample
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_sampler(
    self: "Recipe",
    sampler: Any,
    *columns: Columns,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
    **parameters: Any,
) -> "Recipe":
    """Run any sampler from imbalanced-learn, such as `ClusterCentroids()`.

    Use it for a method that has no step of its own; imbalanced-learn must be installed. Like :meth:`step_smote`, it
    acts only on the training rows. A synthetic row takes the weights of the nearest row of its class. Predictors
    must be complete, and numeric unless the sampler takes categories, as `SMOTENC("auto")` does.

    Args:
        sampler: An object with a `fit_resample` method. The step works on a copy of it.
        columns: The column of classes. By default, the outcome.
        indicator_column: The name of a Boolean column to add to the training rows, true for copies and synthetic
            rows.
        skip: Must be True, since new data are never sampled.
        seed: Fixes the sampler's `random_state`, if that is unset. By default it comes from the stream of
            `set_seed`.
        id: A name for the step.
        parameters: Parameters to set on the sampler. They can be tuned.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has `terms`, and each `class` with its rows
        `before` and `after`.

    >>> from imblearn.under_sampling import RandomUnderSampler
    >>> rec = ti.recipe("Survival ~ .").step_sampler(RandomUnderSampler(), sampling_strategy=0.5)
    >>> rec.prep(ti.datasets.haberman()).tidy(1).select("class", "before", "after").rows()
    [('Died', 81, 81), ('Survived', 225, 162)]
    """
    from sklearn.base import clone

    if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
        raise ArgumentError(
            f"`sampler` must be an imbalanced-learn sampler such as SMOTE(), not {sampler!r}."
        )
    check_keywords(type(sampler).__name__, parameters, sampler.get_params())
    shared = sampler_fields(columns, indicator_column, skip, seed, id)
    return self.add_step(Imported(sampler=clone(sampler), parameters=parameters, **shared))


@attrs.frozen(kw_only=True)
class Imported(Sampler):
    imports = SKLEARN

    sampler: Any
    parameters: dict[str, Any]

    @property
    def type(self) -> str:
        return "sampler"

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        from sklearn.base import clone
        from sklearn.utils import get_tags

        sampler = clone(self.sampler).set_params(**self.parameters)
        numbers = rows.numbers() if get_tags(sampler).input_tags.string else rows.coordinates()
        if rows.scaled.exponent:  # the sampler's own arguments may be in the predictors' units
            raise DataError(
                "A predictor's size is above 1e+120 or below 1e-120, where the library's distances are not reliable. "
                "Rescale it first."
            )
        nominal = rows.codes()
        # The library takes column positions, so it must see the predictors in the recipe's order.
        names = [name for name in rows.data.predictors if name != rows.column]
        x = np.hstack([numbers, nominal])[:, [[*rows.numeric, *rows.nominal].index(name) for name in names]]
        with seeded(sampler, stream.library_seed()):
            new_x, new_y = resample(
                sampler, _as_imblearn_input(x, names, rows.nominal), rows.data.values(rows.column).to_numpy()
            )

        codes = codes_of(pl.Series(new_y.tolist() if new_y.dtype == object else new_y), rows.labels.names)
        originals = match_input_rows(sampler, x, rows.labels.codes, new_x, codes)
        if (is_new := originals < 0).sum() == 0:
            return Sample(originals)
        new = dict(zip(names, new_x[is_new].T, strict=True))
        if rows.inherited:
            seeds = nearest_of_class(x, rows.labels, new_x[is_new], codes[is_new])
        else:  # only the class is inherited, so any row of it will do
            seeds = np.array([members[0] for members in rows.labels.rows])[codes[is_new]]
        donors = [
            _rows_with(name, column, new[name]) for name, column in zip(rows.nominal, nominal.T, strict=True)
        ]
        synthetic = np.array([new[name] for name in rows.numeric]).T if rows.numeric else None
        return Sample(originals[~is_new], seeds, synthetic, np.array(donors).T if donors else None)


def _as_imblearn_input(x: Floats, names: list[str], nominal: list[str]) -> Any:
    import pandas as pd

    return pd.DataFrame(x, columns=names).astype(dict.fromkeys(nominal, "category")) if nominal else x


def _rows_with(name: str, codes: Ints, wanted: Floats) -> Ints:
    """For each wanted code, a row that has it."""
    if not np.isin(wanted, codes).all():
        raise DataError(
            f"The sampler took the levels of {name!r} for numbers. List it among its categorical features."
        )
    rows: Ints = np.unique(codes, return_index=True)[1][wanted.astype(np.int64)]
    return rows
