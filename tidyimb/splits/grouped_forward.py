"""Resamples that assess later rows of groups that the model has not seen."""

import datetime as dt

import numpy as np

from tidyimb.core.checks import public
from tidyimb.core.errors import DataError
from tidyimb.core.random import stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame
from tidyimb.data.relations import group_ids_of
from tidyimb.splits.forward import time_vfold_cv
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Resample


@public
def group_time_vfold_cv(
    data: AnyFrame,
    group: str,
    time: str,
    v: int = 5,
    *,
    gap: float | dt.timedelta = 0,
    seed: int | None = None,
) -> Resamples:
    """Forward cross-validation in which no group is on both sides of a fold.

    It estimates how a model will do on new patients, or new machines, in the next period. The folds start as those of
    :func:`time_vfold_cv`. Of the groups that then have rows on both sides, a random half lose their analysis rows, and
    the others their assessment rows.

    Args:
        data: The rows, in any order.
        group: A column such as the patient. A blank is a group of its own.
        time: A column of dates, date-times or numbers.
        v: The number of folds.
        gap: How long an outcome takes to become known, as in :func:`time_vfold_cv`.
        seed: For the choice of the half.

    >>> readings = pl.DataFrame({"machine": list("abcd") * 6, "day": [day for day in range(6) for _ in range(4)]})
    >>> ti.group_time_vfold_cv(readings, "machine", "day", v=2, seed=1)
    2-fold forward cross-validation in whole groups: 24 rows
    id     analysis  assessment
    Fold1         4           4
    Fold2         8           4
    """
    forward, stream = time_vfold_cv(data, time, v, gap=gap, group=group), stream_for(seed)
    frame, splits = forward.data, []
    groups = group_ids_of(frame, group)
    for name, split in zip(forward.ids["id"], forward, strict=True):
        earlier, later = split.analysis_rows, split.assessment_rows
        shared = np.intersect1d(groups[earlier], groups[later])
        is_assessed = stream.chosen(len(shared), len(shared) // 2)
        rows = {
            "training": earlier[~np.isin(groups[earlier], shared[is_assessed])],
            "testing": later[~np.isin(groups[later], shared[~is_assessed])],
        }
        if not len(rows["testing"]):
            raise DataError(
                f"{group!r} has too few groups to assess one that the model has not seen: {name} has "
                f"{pluralize(len(shared), 'group')}. Use time_vfold_cv(), or lower `v`."
            )
        splits.append(Resample(frame, rows, related_by=split._related_by))
    return Resamples(frame, tuple(splits), forward.ids, f"{forward.title} in whole groups")
