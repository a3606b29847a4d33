"""V-fold cross-validation."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints, rows_by_code
from tidyimb.core.checks import COUNT, Number, public
from tidyimb.core.errors import DataError
from tidyimb.core.random import stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.relations import NOT_RELATED, RelatedBy
from tidyimb.splits.folds import assign_folds
from tidyimb.splits.guards import check_resample_count, warn_of_absent_classes
from tidyimb.splits.resamples import FoldScheme, Resamples, numbered_ids
from tidyimb.splits.split import OneSided, Resample, Split
from tidyimb.splits.strata import Strata, rows_by_stratum

FOLDS = Number(at_least=2, whole=True)


@public
def vfold_cv(
    data: AnyFrame,
    v: int = 10,
    repeats: int = 1,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    *,
    seed: int | None = None,
) -> Resamples:
    """Cross-validation: split the rows at random into `v` folds, and hold out each in turn.

    This is the usual way to get resamples for :func:`fit_resamples` and :func:`tune_grid`. With a rare class, pass the
    outcome as `strata`, and choose `v` so that each fold has several events. For rows that are related, see
    :func:`group_vfold_cv` and :func:`time_vfold_cv`.

    Args:
        data: The rows to resample, usually the training set.
        v: The number of folds.
        repeats: How many times to draw the folds. More repeats steady the mean of a metric.
        strata: A column, usually the outcome, whose classes keep their shares in every resample.
        breaks: The number of quantile bins for a numeric `strata` with more than five values.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        seed: Fixes the resamples. By default they draw from the stream of `set_seed`.

    Returns:
        :class:`Resamples`.

    >>> ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    3-fold cross-validation using stratification: 306 rows
    id     analysis  assessment
    Fold1       204         102
    Fold2       204         102
    Fold3       204         102
    """
    FOLDS.check("v", v)
    COUNT.check("repeats", repeats)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, breaks, pool)
    v, repeats, stream = int(v), int(repeats), stream_for(seed)
    if v >= frame.height:
        raise DataError(f"`v` must be below the number of rows, {frame.height:,}, not {v:,}.")
    scheme = FoldScheme(v, partial(vfold_cv, v=v, strata=strata, breaks=breaks, pool=pool))
    return fold_resamples(
        frame, scheme, repeats, by, lambda: assign_folds(rows_by_stratum(frame, by, stream), v, stream)
    )


def fold_resamples(
    frame: pl.DataFrame,
    scheme: FoldScheme,
    repeats: int,
    strata: Strata | None,
    draw_folds: Callable[[], Ints],
    related_by: RelatedBy = NOT_RELATED,
) -> Resamples:
    """Cross-validation of rows or of groups, with rsample's ids and title."""
    v = scheme.folds
    splits = hold_out_folds(frame, v, repeats, draw_folds, related_by)
    kind, prefix, units = ("Group ", "Resample", "groups") if related_by else ("", "Fold", "rows")
    title, ids = f"{kind}{v}-fold cross-validation", {"id": numbered_ids(prefix, v)}
    if repeats > 1:
        title += f" repeated {repeats} times"
        ids = {
            "id": [id for id in numbered_ids("Repeat", repeats) for _ in range(v)],
            "id2": ids["id"] * repeats,
        }
    if strata:
        title += " using stratification"
    labels = ("Fold",) if repeats == 1 else ("Repeat", "Fold")
    resamples = Resamples(frame, splits, pl.DataFrame(ids), title, id_labels=labels, scheme=scheme)
    remedy = f"Lower `v` to the number of {units} in the rarest class."
    warn_of_absent_classes(resamples, strata, remedy, folds=True)
    return resamples


def hold_out_folds(
    frame: pl.DataFrame,
    v: int,
    repeats: int,
    draw_folds: Callable[[], Ints],
    related_by: RelatedBy = NOT_RELATED,
) -> tuple[Split, ...]:
    """One split for each fold of each repeat. `draw_folds` gives every row's fold."""
    check_resample_count(frame.height, repeats, "`v` or `repeats`", v)
    splits: list[Split] = []
    for _ in range(repeats):
        folds = draw_folds()
        if (filled := np.count_nonzero(np.bincount(folds))) < v:
            raise DataError(
                f"The strata are so small that they fill only {filled:,} of {pluralize(v, 'fold')}. "
                "Lower `v`, or stratify by a column with fewer values."
            )
        splits += (
            Resample(frame, OneSided("testing", rows, frame.height), related_by=related_by)
            for rows in rows_by_code(folds, v)
        )
    return tuple(splits)
