"""The first split of a data set."""

import datetime as dt
import math
from collections.abc import Sequence
from itertools import pairwise

import attrs
import numpy as np

from tidyimb.core.arrays import Ints, other_rows
from tidyimb.core.checks import OPEN_PROPORTION, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.random import Stream, stream_for
from tidyimb.data.frames import AnyFrame, as_frame, pick
from tidyimb.splits.guards import checked_split
from tidyimb.splits.split import Split as Split
from tidyimb.splits.strata import Strata
from tidyimb.splits.timeline import Spans, Timeline


@public
def initial_split(
    data: AnyFrame,
    prop: float = 3 / 4,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    *,
    seed: int | None = None,
) -> Split:
    """Split rows at random into a training set and a test set.

    Do this first, and leave the test set alone until :func:`last_fit`. With a rare class, pass the outcome as `strata`,
    or the test set may get too few events. For rows that are related, see :func:`group_initial_split` and
    :func:`initial_time_split`.

    Args:
        data: The rows to split, as a Polars or pandas frame.
        prop: The share of the rows for training.
        strata: A column, usually the outcome, whose classes are split separately so that each part gets its share of
            them.
        breaks: The number of quantile bins for a numeric `strata` with more than five values.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default of 0.1
            leaves a rare class unstratified, so here it is 0.
        seed: Fixes the split. By default it draws from the stream of `set_seed`.

    Returns:
        A :class:`Split`, whose `training()` and `testing()` give the rows.

    >>> ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
    <Training/Testing/Total>
    <228/78/306>
    """
    OPEN_PROPORTION.check("prop", prop)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, breaks, pool)
    train = draw_share(frame.height, prop, by, stream_for(seed))
    return checked_split(Split(frame, {"training": train, "testing": other_rows(train, frame.height)}), by)


@public
def initial_validation_split(
    data: AnyFrame,
    prop: Sequence[float] = (0.6, 0.2),
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    *,
    seed: int | None = None,
) -> Split:
    """Split rows at random into training, validation and test sets.

    With plenty of rows, one validation set is a quick alternative to cross-validation: pass the result to
    :func:`validation_set` to tune on it.

    Args:
        data: The rows to split, as a Polars or pandas frame.
        prop: The shares of the rows for training and for validation. The rest are for testing.
        strata: A column, usually the outcome, whose classes are split separately so that each part gets its share of
            them.
        breaks: The number of quantile bins for a numeric `strata` with more than five values.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        seed: Fixes the split. By default it draws from the stream of `set_seed`.

    Returns:
        A :class:`Split`, whose `training()`, `validation()` and `testing()` give the rows.

    >>> ti.initial_validation_split(ti.datasets.haberman(), strata="Survival", seed=1)
    <Training/Validation/Testing/Total>
    <183/61/62/306>
    """
    check_two_shares(prop)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, breaks, pool)
    stream, left = stream_for(seed), 1 - prop[0]

    train = draw_share(frame.height, prop[0], by, stream)
    rest = other_rows(train, frame.height)
    of_rest = by and attrs.evolve(by, frame=pick(frame, [by.column])[rest], pool=min(pool / left, 1))
    chosen = draw_share(len(rest), prop[1] / left, of_rest, stream)
    drawn = {"training": train, "validation": rest[chosen], "testing": rest[other_rows(chosen, len(rest))]}
    return checked_split(
        Split(frame, {part: np.sort(rows) for part, rows in drawn.items()}, as_drawn=drawn), by
    )


@public
def initial_time_split(
    data: AnyFrame, prop: float = 3 / 4, *, time: str | None = None, gap: float | dt.timedelta = 0
) -> Split:
    """Train on the earliest rows, and test on the rest.

    Use it when the model will predict the future. Every fit to the split holds out only later rows in its inner splits.
    :func:`time_vfold_cv` resamples in the same way.

    Args:
        data: The rows to split, as a Polars or pandas frame.
        prop: The share of the rows for training.
        time: A column of dates, date-times or numbers. The rows may then be in any order, and those of one time stay
            together. Without it, the order of the rows is their order in time.
        gap: How long an outcome takes to become known. Training leaves out the rows that are no more than this before
            the first test row. It counts days for dates and date-times, which also take a `timedelta`, the column's own
            units for numbers, and rows if there is no `time`.

    Returns:
        A :class:`Split`.

    >>> ti.initial_time_split(pl.DataFrame({"day": range(8)})).testing()["day"].to_list()
    [6, 7]
    >>> unsorted = pl.DataFrame({"day": [7, 3, 1, 5, 2, 8, 6, 4]})
    >>> ti.initial_time_split(unsorted, time="day", gap=2).training()["day"].to_list()
    [1, 2, 3, 4]
    """
    OPEN_PROPORTION.check("prop", prop)
    frame = as_frame(data)
    return _cut_in_time(Timeline.of(frame, time, gap), {"training": math.floor(frame.height * prop)})


@public
def initial_validation_time_split(
    data: AnyFrame,
    prop: Sequence[float] = (0.6, 0.2),
    *,
    time: str | None = None,
    gap: float | dt.timedelta = 0,
) -> Split:
    """Cut the rows, in order of time, into training, validation and test sets.

    Args:
        data: The rows to split, as a Polars or pandas frame.
        prop: The shares of the rows for training and for validation. The latest rows are for testing.
        time: A column of dates, date-times or numbers. The rows may then be in any order, and those of one time stay
            together. Without it, the order of the rows is their order in time.
        gap: How long an outcome takes to become known, as in :func:`initial_time_split`. It comes before both the
            validation set and the test set.

    Returns:
        A :class:`Split` with three parts.

    >>> ti.initial_validation_time_split(pl.DataFrame({"day": range(20)}), time="day", gap=1)
    <Training/Validation/Testing/Total>
    <11/3/4/20>
    """
    check_two_shares(prop)
    frame = as_frame(data)
    first_cut = math.floor(frame.height * prop[0])
    second_cut = first_cut + math.floor((frame.height - first_cut) * (prop[1] / (1 - prop[0])))
    return _cut_in_time(Timeline.of(frame, time, gap), {"training": first_cut, "validation": second_cut})


def _cut_in_time(timeline: Timeline, ends: dict[str, int]) -> Split:
    """`ends` holds the number of rows up to the end of each part but the test set."""
    cuts, frame = list(ends.values()), timeline.frame
    if timeline.related_by.time is not None:
        cuts = timeline.cuts_near(cuts, f"a split into {len(ends) + 1} sets")
    spans = dict(zip([*ends, "testing"], pairwise([0, *cuts, frame.height]), strict=True))
    checked_split(Split(frame, Spans(spans)))
    for part in ends:
        start, cut = spans[part]
        spans[part] = start, int(timeline.end_before_gap(np.array(cut)))
        if spans[part][1] <= start:
            raise DataError(f"A gap of {timeline.gap_text} leaves no rows for {part}. Lower `gap`.")
    return Split(frame, Spans(spans, timeline.order), related_by=timeline.related_by)


def check_two_shares(prop: Sequence[float]) -> None:
    if not isinstance(prop, Sequence | np.ndarray) or len(prop) != 2:
        raise ArgumentError(f"`prop` must be two shares, for training and for validation, not {prop!r}.")
    for share in prop:
        OPEN_PROPORTION.check("prop", share)
    OPEN_PROPORTION.check("sum(prop)", sum(prop))


def draw_share(height: int, prop: float, strata: Strata | None, stream: Stream) -> Ints:
    if strata is None:
        return stream.distinct(height, math.floor(height * prop))
    groups = strata.groups(stream)
    return np.concatenate(
        [rows.compress(stream.chosen(len(rows), math.floor(len(rows) * prop))) for rows in groups]
    )
