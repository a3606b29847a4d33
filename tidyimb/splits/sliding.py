"""Windows that slide along the rows, a column of times, or the calendar."""

import datetime as dt
import math
from typing import get_args

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG, POSITIVE, Number, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame, kind_of, values_of
from tidyimb.splits.periods import Period, period_numbers, usual_length
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.timeline import Timeline

_DAY, _MICROSECOND = dt.timedelta(days=1), dt.timedelta(microseconds=1)


@public
def sliding_window(
    data: AnyFrame,
    *,
    lookback: float = 0,
    assess_start: int = 1,
    assess_stop: float = 1,
    complete: bool = True,
    step: int = 1,
    skip: int = 0,
    gap: int | None = None,
) -> Resamples:
    """Slide a window along the rows, fitting on it and assessing the rows after it.

    Each row in turn ends an analysis set. Every fit to these resamples holds out only later rows in its inner splits,
    after the same `gap`. For rows at uneven times, see :func:`sliding_index` and :func:`sliding_period`.

    Args:
        data: The rows, sorted by time.
        lookback: How many earlier rows each analysis set also has. `math.inf` takes them all.
        assess_start: How many rows after the analysis set the assessment set starts.
        assess_stop: How many rows after the analysis set it ends.
        complete: Whether to leave out the first windows, which have less than `lookback` to look back on.
        step: Keep one in every so many resamples.
        skip: How many of the first resamples to drop, before `step` applies.
        gap: For outcomes that become known late: leave out of each analysis set whatever is among this many rows before
            its assessment set. By default it is what `assess_start` passes over.

    Returns:
        :class:`Resamples`.

    >>> days = pl.DataFrame({"day": range(10)})
    >>> for split in ti.sliding_window(days, lookback=3, assess_stop=2, step=2):
    ...     print(split.analysis()["day"].to_list(), split.assessment()["day"].to_list())
    [0, 1, 2, 3] [4, 5]
    [2, 3, 4, 5] [6, 7]
    [4, 5, 6, 7] [8, 9]
    """
    window = _Window.of_counts(lookback, assess_start, assess_stop, complete, step, skip)
    timeline = Timeline.of(as_frame(data), None, gap, assess_start - 1)
    rows = timeline.times
    ends = rows[: max(len(rows) - int(assess_start), 0)]
    return window.slide(timeline, rows, ends, "Sliding window resampling", pluralize(len(rows), "row"))


@public
def sliding_index(
    data: AnyFrame,
    index: str,
    *,
    lookback: float | dt.timedelta = 0,
    assess_start: float | dt.timedelta = 1,
    assess_stop: float | dt.timedelta = 1,
    complete: bool = True,
    step: int = 1,
    skip: int = 0,
    gap: float | dt.timedelta | None = None,
) -> Resamples:
    """Like :func:`sliding_window`, with lengths measured in the column `index`, which may be uneven or unsorted.

    As in R, a number in `lookback`, `assess_start` or `assess_stop` counts days for dates and seconds for date-times.
    Both also take a `timedelta`, which is clearer.

    Each row ends a window, so rows with the same time give the same resample, with a warning;
    :func:`sliding_period` gives each once. A resample with nothing to assess is left out, with a warning, and the
    others keep their ids.

    Args:
        data: The rows, in any order.
        index: A column of numbers, dates or date-times.
        lookback: How far back each analysis set reaches from its last row. `math.inf` takes all earlier rows.
        assess_start: How long after that row the assessment set starts.
        assess_stop: How long after that row it ends.
        complete: Whether to leave out the first windows, which have less than `lookback` to look back on.
        step: Keep one in every so many resamples.
        skip: How many of the first resamples to drop, before `step` applies.
        gap: How long an outcome takes to become known, as in :func:`time_vfold_cv`. By default it is what
            `assess_start` passes over.

    Returns:
        :class:`Resamples`.

    >>> days = pl.DataFrame({"day": [1, 2, 4, 5, 7, 9]})
    >>> for split in ti.sliding_index(days, "day", lookback=3, assess_stop=3):
    ...     print(split.analysis()["day"].to_list(), split.assessment()["day"].to_list())
    [1, 2, 4] [5, 7]
    [2, 4, 5] [7]
    """
    check_type("index", index, str, "the name of one column")
    frame = as_frame(data)
    dtype = values_of(frame, index).dtype
    unit = None if dtype.is_numeric() else _DAY if dtype == pl.Date else dt.timedelta(seconds=1)
    lengths = {"lookback": lookback, "assess_start": assess_start, "assess_stop": assess_stop}
    back, start, stop = (_in_times(name, length, unit) for name, length in lengths.items())
    window = _Window(back, start, stop, complete, step, skip)
    passed_over = start - 1 if unit is None else (start - unit / _MICROSECOND) / (_DAY / _MICROSECOND)
    timeline = Timeline.of(frame, index, gap, max(passed_over, 0))
    times = timeline.times
    length = times[-1] - times[0] if len(times) else 0
    extent = (
        f"{length:g} in {index!r}" if unit is None else str(length * _MICROSECOND).removesuffix(", 0:00:00")
    )
    hint = " For date-times a number counts seconds, so give a timedelta." if dtype == pl.Datetime else ""
    resamples = window.slide(timeline, times, times, "Sliding index resampling", extent, hint)
    if (np.diff(window.kept(times, times)) == 0).any():
        warn(
            f"Rows with the same {index!r} give the same resample, so some are repeated, and standard errors will be "
            "too small. sliding_period() and time_vfold_cv() give each once."
        )
    return resamples


@public
def sliding_period(
    data: AnyFrame,
    index: str,
    period: Period,
    *,
    lookback: float = 0,
    assess_start: int = 1,
    assess_stop: float = 1,
    complete: bool = True,
    step: int = 1,
    skip: int = 0,
    every: int = 1,
    origin: dt.date | None = None,
    gap: float | dt.timedelta | None = None,
) -> Resamples:
    """Fit on some months, weeks or other periods of the calendar, assess the next, and slide on by a period.

    Each period that has rows ends an analysis set. A resample with nothing to assess is left out, with a warning, and
    the others keep their ids. For lengths that do not follow the calendar, see :func:`sliding_index`.

    Args:
        data: The rows, in any order.
        index: A column of dates or date-times, which is read in its own time zone.
        period: "year", "quarter", "month", "week", "day", "hour", "minute", "second" or "millisecond". "yweek" and
            "yday" restart their count with each year, and "mweek" and "mday" with each month.
        lookback: How many earlier periods each analysis set also has. `math.inf` takes them all.
        assess_start: How many periods after the analysis set the assessment set starts.
        assess_stop: How many periods after the analysis set it ends.
        complete: Whether to leave out the first windows, which have less than `lookback` to look back on.
        step: Keep one in every so many resamples.
        skip: How many of the first resamples to drop, before `step` applies.
        every: How many periods to join into one.
        origin: The date or date-time from which periods are counted. It is 1 January 1970 by default, so that weeks
            start on Thursdays.
        gap: How many days an outcome takes to become known, as in :func:`time_vfold_cv`. By default it is what
            `assess_start` passes over.

    Returns:
        :class:`Resamples`.

    >>> import datetime as dt
    >>> days = pl.DataFrame({"day": pl.date_range(dt.date(2023, 1, 1), dt.date(2023, 5, 31), eager=True)})
    >>> ti.sliding_period(days, "day", "month", lookback=1, gap=7)
    Sliding period resampling: 151 rows
    id      analysis  assessment
    Slice1        52          31
    Slice2        52          30
    Slice3        54          31
    """
    check_type("index", index, str, "the name of one column")
    OneOf(*get_args(Period)).check("period", period)
    Number(at_least=1, at_most=10**9, whole=True).check("every", every)
    check_type("origin", origin, (dt.date, type(None)), "a date or a datetime")
    window = _Window.of_counts(lookback, assess_start, assess_stop, complete, step, skip)
    frame, every = as_frame(data), int(every)
    if kind_of((values := values_of(frame, index)).dtype) != "date":
        raise DataError(
            f"The index {index!r} must hold dates or date-times, but is {values.dtype}. "
            "Convert it first, or use sliding_index() for numbers."
        )
    if frame.is_empty():
        raise DataError("The data have no rows.")
    passed_over = usual_length(period) / _DAY * every * (assess_start - 1)
    timeline = Timeline.of(frame, index, gap, passed_over)
    in_order = values if timeline.order is None else values.gather(timeline.order)
    # A clock that is put back across midnight would return to the day before.
    periods = np.maximum.accumulate(period_numbers(in_order, period, every, origin)).astype(np.float64)
    ends = periods[np.diff(periods, prepend=-math.inf) > 0]
    extent = f"{pluralize(ends[-1] - ends[0] + 1, 'period')} of {pluralize(every, period)}"
    return window.slide(timeline, periods, ends, "Sliding period resampling", extent)


@attrs.frozen
class _Window:
    """Its lengths are in the units of the scale along which it slides."""

    lookback: float
    assess_start: float
    assess_stop: float = attrs.field()
    complete: bool = attrs.field(validator=FLAG)
    step: int = attrs.field(validator=COUNT)
    skip: int = attrs.field(validator=Number(at_least=0, whole=True))

    @assess_stop.validator
    def _check_order(self, _attribute: object, assess_stop: float) -> None:
        if assess_stop < self.assess_start:
            raise ArgumentError("`assess_stop` must be at least `assess_start`. Set both.")

    @classmethod
    def of_counts(
        cls, lookback: float, assess_start: int, assess_stop: float, complete: bool, step: int, skip: int
    ) -> "_Window":
        if not _is_infinite(lookback):
            Number(at_least=0, whole=True).check("lookback", lookback)
        COUNT.check("assess_start", assess_start)
        if not _is_infinite(assess_stop):
            COUNT.check("assess_stop", assess_stop)
        return cls(lookback, assess_start, assess_stop, complete, step, skip)

    def kept(self, scale: Floats, ends: Floats) -> Floats:
        """Of the places where an analysis set could end, those that give a resample."""
        if len(ends) and self.complete and self.lookback < math.inf:
            ends = ends[ends - self.lookback >= scale[0]]
        if len(ends) and self.assess_stop < math.inf:
            ends = ends[ends + self.assess_stop <= scale[-1]]
        return ends[int(self.skip) :: int(self.step)]

    def slide(
        self, timeline: Timeline, scale: Floats, ends: Floats, title: str, extent: str, hint: str = ""
    ) -> Resamples:
        """`scale` has each position's row number, time or period, and `extent` says how far it runs."""
        if not len(ends := self.kept(scale, ends)):
            raise DataError(
                f"The data cover {extent}, too little for one resample. Lower `lookback`, `assess_stop` or `skip`."
            )
        return timeline.resamples(
            (scale.searchsorted(ends - self.lookback), scale.searchsorted(ends, "right")),
            (
                scale.searchsorted(ends + self.assess_start),
                scale.searchsorted(ends + self.assess_stop, "right"),
            ),
            title,
            remedy_for_empty=f"A larger `assess_stop` would reach more.{hint}",
        )


def _is_infinite(length: object) -> bool:
    return isinstance(length, float) and length == math.inf


def _in_times(name: str, length: float | dt.timedelta, unit: dt.timedelta | None) -> float:
    """A length of :func:`sliding_index` in the units of `times_of`. `unit` is what 1 means for a calendar index."""
    if isinstance(length, dt.timedelta):
        if unit is None:
            raise ArgumentError(
                f"`{name}` is a duration, which needs an index of dates. Give a number instead."
            )
        length = length / unit
    if _is_infinite(length) and name != "assess_start":
        return math.inf
    # An assessment set that started at 0 would hold the last analysis rows.
    (Number(at_least=0) if name == "lookback" else POSITIVE).check(name, length)
    return length if unit is None else float(np.round(length * (unit / _MICROSECOND)))
