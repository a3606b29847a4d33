"""Cross-validation that moves forward in time, by blocks or by rows."""

import datetime as dt

import attrs
import numpy as np

from tidyimb.core.checks import COUNT, FLAG, Number, check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.relations import group_ids_of
from tidyimb.splits.guards import check_resample_count
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.timeline import Timeline


@public
def time_vfold_cv(
    data: AnyFrame, time: str, v: int = 5, *, gap: float | dt.timedelta = 0, group: str | None = None
) -> Resamples:
    """Forward cross-validation: cut time into `v` + 1 blocks, and assess each from all the rows before it.

    Use it when the model will predict the future. The blocks have about as many rows each, and the first is only ever
    fitted on. Every fit to these folds obeys `time` and `gap` in its inner splits. For windows of a set length, see
    :func:`sliding_period`.

    Args:
        data: The rows, in any order.
        time: A column of dates, date-times or numbers. Rows of one time stay together.
        v: The number of folds.
        gap: How long an outcome takes to become known. Each analysis set leaves out the rows that are no more than this
            before its assessment set. It counts days for dates and date-times, which also take a `timedelta`, and the
            column's own units for numbers.
        group: A column such as the patient, of which every fit is told. It does not change the folds, so a group's
            earlier rows help to predict its later ones. :func:`group_time_vfold_cv` prevents that.

    Returns:
        :class:`Resamples`.

    >>> sales = pl.DataFrame({"day": [day for day in range(12) for _ in range(10)]})
    >>> ti.time_vfold_cv(sales, "day", v=3, gap=1)
    3-fold forward cross-validation: 120 rows
    id     analysis  assessment
    Fold1        20          30
    Fold2        50          30
    Fold3        80          30
    """
    COUNT.check("v", v)
    check_type("time", time, str, "the name of one column")
    frame, v = as_frame(data), int(v)
    check_resample_count(1, v, "`v`")
    timeline = Timeline.of(frame, time, gap)
    if group is not None:
        group_ids_of(frame.clear(), group)  # refuses a bad column now, rather than in each fit
        timeline = attrs.evolve(timeline, related_by=attrs.evolve(timeline.related_by, group=group))
    targets = [frame.height * block / (v + 1) for block in range(1, v + 1)]
    cuts = np.array([*timeline.cuts_near(targets, f"`v={v}`"), frame.height])
    analysis, assessment = (np.zeros(v, np.int64), cuts[:-1]), (cuts[:-1], cuts[1:])
    return timeline.resamples(analysis, assessment, f"{v}-fold forward cross-validation", prefix="Fold")


@public
def rolling_origin(
    data: AnyFrame,
    initial: int = 5,
    assess: int = 1,
    cumulative: bool = True,
    skip: int = 0,
    lag: int = 0,
    *,
    gap: int = 0,
) -> Resamples:
    """Fit on the first rows and assess the next ones, then move on by a row.

    Args:
        data: The rows, sorted by time.
        initial: The number of rows in the first analysis set.
        assess: The number of rows in each assessment set.
        cumulative: Whether the analysis set grows. Otherwise it keeps its size.
        skip: How many resamples to pass over after each one. With `assess - 1`, each row is assessed once.
        lag: It must be 0. In R it copies analysis rows into the assessment set, where they would be scored by a model
            that has seen them. Compute lagged predictors before you resample.
        gap: How many rows to leave off the end of each analysis set, for outcomes that become known late.

    Returns:
        :class:`Resamples`.

    >>> ti.rolling_origin(pl.DataFrame({"day": range(10)}), initial=4, assess=3, skip=2)
    Rolling origin forecast resampling: 10 rows
    id      analysis  assessment
    Slice1         4           3
    Slice2         7           3
    """
    COUNT.check("initial", initial)
    COUNT.check("assess", assess)
    FLAG.check("cumulative", cumulative)
    Number(at_least=0, whole=True).check("skip", skip)
    if lag != 0:
        raise ArgumentError(
            f"`lag` must be 0, not {lag!r}: it would score the model on rows that it was fitted on. Compute lagged "
            "predictors before resampling, with pl.col(...).shift(). For outcomes that become known late, set `gap`."
        )
    frame, initial, assess = as_frame(data), int(initial), int(assess)
    if frame.height < initial + assess:
        raise DataError(
            f"`initial` and `assess` need {initial + assess:,} rows, but the data have "
            f"{pluralize(frame.height, 'row')}. Lower them."
        )
    stops = np.arange(initial, frame.height - assess + 1)[:: int(skip) + 1]
    starts = np.zeros_like(stops) if cumulative else stops - initial
    timeline = Timeline.of(frame, None, gap)
    return timeline.resamples((starts, stops), (stops, stops + assess), "Rolling origin forecast resampling")
