"""Resamples that hold out one row at a time, or one set only."""

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import public
from tidyimb.core.errors import DataError
from tidyimb.core.random import stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.splits.folds import assign_folds
from tidyimb.splits.repeated import mc_cv
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.vfold import hold_out_folds


@public
def loo_cv(data: AnyFrame, *, seed: int | None = None) -> Resamples:
    """Leave-one-out cross-validation: hold out each row in turn, in random order.

    Most metrics are undefined for one row. Run with `metrics=accuracy` and `save_pred=True`, and score
    `collect_predictions()` as a whole.

    Args:
        data: The rows to resample, usually the training set.
        seed: Fixes the order. By default it draws from the stream of `set_seed`.

    Returns:
        :class:`Resamples`, with one for each row.

    >>> len(ti.loo_cv(ti.datasets.haberman()))
    306
    """
    frame, stream = as_frame(data), stream_for(seed)
    if (count := frame.height) < 2:
        raise DataError(f"Cannot leave one out of {pluralize(count, 'row')}.")
    splits = hold_out_folds(frame, count, 1, lambda: assign_folds([np.arange(count)], count, stream))
    ids = pl.DataFrame({"id": [f"Resample{number}" for number in range(1, count + 1)]})
    return Resamples(frame, splits, ids, "Leave-one-out cross-validation")


@public
def validation_split(
    data: AnyFrame,
    prop: float = 3 / 4,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    *,
    seed: int | None = None,
) -> Resamples:
    """One resample of the training rows, which fits on the share `prop` of them and scores the rest.

    It is R's older way to a :func:`validation_set`.

    Args:
        data: The rows to resample, usually the training set.
        prop: The share of the rows to fit on.
        strata: A column, usually the outcome, whose classes keep their shares in every resample.
        breaks: The number of quantile bins for a numeric `strata` with more than five values.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        seed: Fixes the resamples. By default they draw from the stream of `set_seed`.

    Returns:
        :class:`Resamples` with one split.

    >>> ti.validation_split(ti.datasets.haberman(), seed=1)
    Validation Set Split (0.75/0.25): 306 rows
    id          analysis  assessment
    validation       229          77
    """
    drawn = mc_cv(data, prop, 1, strata, breaks, pool, seed=seed)
    title = (
        f"Validation Set Split ({prop:.2g}/{1 - prop:.2g}){'' if strata is None else ' using stratification'}"
    )
    return attrs.evolve(drawn, ids=pl.DataFrame({"id": ["validation"]}), title=title)
