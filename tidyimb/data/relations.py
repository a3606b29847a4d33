"""How rows are related, by group, by time or as copies, which decides how they may be split."""

import datetime as dt
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.checks import Number, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.data.frames import RELATED_BY, values_of
from tidyimb.data.times import TICKS_IN_A_DAY

_GAP = Number(at_least=0)


def _check_name(_instance: object, field: "attrs.Attribute[str | None]", name: object) -> None:
    check_type(field.name, name, (str, type(None)), "the name of one column")


@saved_as("related_by")
@attrs.frozen(kw_only=True)
class RelatedBy:
    """The columns that relate rows. Splits and workflows carry this from one frame to the next."""

    group: str | None = attrs.field(default=None, validator=_check_name)
    time: str | None = attrs.field(default=None, validator=_check_name)
    in_row_order: bool = False  # with no `time` column, whether a later row has a later time
    # From the last training row to the first held-out one: in days for dates, or in rows, or in the time's own units.
    gap: float = attrs.field(default=0, validator=_GAP)

    @property
    def is_timed(self) -> bool:
        return self.time is not None or self.in_row_order

    @property
    def columns(self) -> list[str]:
        return [name for name in dict.fromkeys((self.group, self.time)) if name is not None]

    def or_else(self, other: "RelatedBy") -> "RelatedBy":
        """With the group, the time and the gap of `other` where this has none."""
        if self.time is None:  # a column is better evidence than the order of the rows
            is_better = (
                other.time is not None or not self.in_row_order or (other.in_row_order and not self.gap)
            )
        else:
            is_better = other.time == self.time and not self.gap
        timed = other if is_better else self
        return attrs.evolve(timed, group=other.group if self.group is None else self.group)

    def describe(self) -> str:
        """How rows are held out."""
        parts = [] if self.group is None else [f"in whole groups of {self.group!r}"]
        if self.is_timed:
            order = "in row order" if self.time is None else f"in time by {self.time!r}"
            parts.append(f"forward {order}" + f" after a gap of {self.gap:g}" * bool(self.gap))
        return ", ".join(parts) or "at random"

    def __bool__(self) -> bool:
        return self.group is not None or self.is_timed


NOT_RELATED = RelatedBy()


@attrs.frozen(eq=False)
class RowRelations:
    """Each array has a number for every row, or is None if the rows are not related in that way."""

    group_ids: Ints | None = None  # shared by the rows of one patient or customer
    times: Floats | None = None  # larger for later rows
    source_row_ids: Ints | None = None  # shared by a bootstrap's or a sampler's copies of one raw row
    gap: float = 0  # in the units of `times`
    related_by: RelatedBy = NOT_RELATED  # where the groups and times come from
    problem: str | None = None  # why they could not be read, which matters only to a fit that splits its rows

    def read(self, frame: pl.DataFrame, related_by: RelatedBy) -> Self:
        """With the groups and times that these columns give."""
        if related_by == self.related_by:
            return self
        group, time, times = related_by.group, related_by.time, None
        try:
            # scikit-learn's `groups` come without a column.
            is_given = self.group_ids is not None and self.related_by.group is None
            group_ids = self.group_ids if group is None or is_given else group_ids_of(frame, group)
            if time is not None:
                times = times_of(frame, time)
            elif related_by.in_row_order:
                sources = self.source_row_ids
                times = (np.arange(frame.height) if sources is None else sources).astype(np.float64)
        except DataError as error:
            problem = f"Rows are held out {related_by.describe()}. {error}"
            return attrs.evolve(self, related_by=related_by, problem=problem)
        gap = gap_in_times(related_by.gap, frame, time)
        return type(self)(group_ids, times, self.source_row_ids, gap, related_by)

    def check_readable(self) -> None:
        if self.problem is not None:
            raise DataError(self.problem)

    def describe(self) -> str:
        """How rows are held out. Groups from scikit-learn have no column."""
        is_unnamed = self.group_ids is not None and not self.related_by
        return "in whole groups" if is_unnamed else self.related_by.describe()

    @property
    def are_independent(self) -> bool:
        return self.unit_ids is None and self.times is None and not self.related_by

    @property
    def has_groups_or_times(self) -> bool:
        return self.group_ids is not None or self.times is not None

    @property
    def unit_ids(self) -> Ints | None:
        """Shared by the rows that no split may separate. Copies of a row are in its group."""
        return self.source_row_ids if self.group_ids is None else self.group_ids

    def take(self, rows: Ints | Bools) -> Self:
        arrays = {"group_ids": self.group_ids, "times": self.times, "source_row_ids": self.source_row_ids}
        taken = {name: values[rows] for name, values in arrays.items() if values is not None}
        return attrs.evolve(self, **taken) if taken else self  # type: ignore[arg-type]


UNRELATED = RowRelations()


def marked(frame: pl.DataFrame, related_by: RelatedBy) -> pl.DataFrame:
    """Note on a new frame how the rows behind it are related. Frames that are made from it do not have the note."""
    if related_by:
        setattr(frame, RELATED_BY, related_by)
    return frame


def mark_of(data: object) -> RelatedBy:
    found: RelatedBy = getattr(data, RELATED_BY, NOT_RELATED)
    return found


def group_ids_of(frame: pl.DataFrame, group: str) -> Ints:
    """Each row's group, from 0 in order of appearance. A missing or blank value is a group of its own."""
    check_type("group", group, str, "the name of one column")
    values = values_of(frame, group)
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise DataError(f"Cannot group by {group!r}, which is {values.dtype}.")
    is_blank = pl.col("values").is_null()
    if values.dtype in (pl.String, pl.Categorical, pl.Enum):
        is_blank |= pl.col("values").cast(pl.String).str.strip_chars() == ""
    first = pl.when(is_blank).then("index").otherwise(pl.col("index").min().over("values"))
    first_row = values.to_frame().with_row_index().select(first).to_series().cast(pl.Int64).to_numpy()
    ids: Ints = ((first_row == np.arange(frame.height)).cumsum() - 1)[first_row]
    return ids


def times_of(frame: pl.DataFrame, time: str) -> Floats:
    """A column of numbers as it is, or one of dates, date-times or durations in microseconds."""
    check_type("time", time, str, "the name of one column")
    values = values_of(frame, time)
    if not (values.dtype.is_numeric() or _is_calendar_time(values.dtype)):
        raise DataError(
            f"The time {time!r} must hold dates, date-times or numbers, but is {values.dtype}. Convert it first."
        )
    if not values.dtype.is_numeric():
        values = values.dt.total_microseconds() if values.dtype == pl.Duration else values.dt.epoch("us")
    times = values.cast(pl.Float64).to_numpy()
    if unknown := int(np.count_nonzero(~np.isfinite(times))):
        raise DataError(f"The time {time!r} is missing in {pluralize(unknown, 'row')}. Fill or drop them.")
    return times


def read_gap(gap: float | dt.timedelta, frame: pl.DataFrame, time: str | None) -> float:
    """A user's `gap`, in the units of `RelatedBy`."""
    if isinstance(gap, dt.timedelta | np.timedelta64):
        if time is None or not _is_calendar_time(values_of(frame, time).dtype):
            raise ArgumentError("`gap` is a duration, which needs a column of dates. Give a number instead.")
        gap = float(np.timedelta64(gap) / np.timedelta64(1, "D"))
    _GAP.check("gap", gap)
    return float(gap)


def gap_in_times(gap: float, frame: pl.DataFrame, time: str | None) -> float:
    """A gap from `read_gap`, in the units of `times_of`."""
    is_days = time is not None and _is_calendar_time(values_of(frame, time).dtype)
    return float(np.round(gap * TICKS_IN_A_DAY["us"])) if is_days else gap


def _is_calendar_time(dtype: pl.DataType) -> bool:
    return dtype in (pl.Date, pl.Datetime, pl.Duration)
