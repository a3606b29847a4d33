"""A frame's rows in order of time, and splits that are stretches of that order."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.relations import RelatedBy, gap_in_times, read_gap, times_of
from tidyimb.splits.guards import check_resample_count
from tidyimb.splits.resamples import Resamples, numbered_ids
from tidyimb.splits.split import Resample


class Spans(Mapping[str, Ints]):
    """The rows of a split, each part stored as a start and a stop in `order`, which many splits share."""

    def __init__(self, spans: Mapping[str, tuple[int, int]], order: Ints | None = None) -> None:
        self._spans, self._order = spans, order

    def __getitem__(self, part: str) -> Ints:
        start, stop = self._spans[part]
        return np.arange(start, stop) if self._order is None else self._order[start:stop].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)


@attrs.frozen(eq=False)
class Timeline:
    """Positions count along `times`, from 0."""

    frame: pl.DataFrame
    times: Floats  # ascending
    order: Ints | None  # the row at each position; None if the frame is in order already
    related_by: RelatedBy
    gap: float  # what is cut off the analysis sets, in the units of `times`

    @classmethod
    def of(
        cls, frame: pl.DataFrame, time: str | None, gap: float | dt.timedelta | None, passed_over: float = 0
    ) -> "Timeline":
        """Without a `time`, the rows are taken to be in order.

        Without a `gap`, fits are told of the one that the windows have `passed_over`. It cuts nothing off them, since
        it is only a usual length, and February is shorter.
        """
        if time is None:
            warn_if_unsorted(frame)
        times = np.arange(frame.height, dtype=np.float64) if time is None else times_of(frame, time)
        stated = 0 if gap is None else read_gap(gap, frame, time)
        related_by = RelatedBy(
            time=time, in_row_order=time is None, gap=passed_over if gap is None else stated
        )
        cut_off = gap_in_times(stated, frame, time)
        if (times[1:] >= times[:-1]).all():
            return cls(frame, times, None, related_by, cut_off)
        order = pl.DataFrame({"times": times}).with_row_index().sort("times", maintain_order=True)["index"]
        return cls(frame, times[order], order.cast(pl.Int64).to_numpy(), related_by, cut_off)

    @property
    def gap_text(self) -> str:
        time, gap = self.related_by.time, self.related_by.gap
        if time is not None and values_of(self.frame, time).dtype.is_numeric():
            return f"{gap:g} in {time!r}"
        return f"{gap:g} {'row' if time is None else 'day'}{'s' * (gap != 1)}"

    def end_before_gap(self, positions: Ints) -> Ints:
        """How many rows are earlier, by more than the gap, than the row at each position."""
        return np.searchsorted(self.times, self.times.take(positions, mode="clip") - self.gap)

    def cuts_near(self, targets: Sequence[float], purpose: str) -> list[int]:
        """For each ascending target, the nearest position at which the time changes. No two are the same."""
        changes = np.flatnonzero(self.times[1:] > self.times[:-1]) + 1
        if len(changes) < len(targets):
            found = pluralize(len(changes) + bool(len(self.times)), "distinct value")
            raise DataError(
                f"The time {self.related_by.time!r} has {found}, too few for {purpose}, "
                f"which needs {len(targets) + 1:,}."
            )
        nearest = np.searchsorted((changes[1:] + changes[:-1]) / 2, targets)
        ranks = np.arange(len(targets))
        spare = np.minimum(np.maximum.accumulate(nearest - ranks), len(changes) - len(targets))
        cuts: list[int] = changes[spare + ranks].tolist()
        return cuts

    def resamples(
        self,
        analysis: tuple[Ints, Ints],
        assessment: tuple[Ints, Ints],
        title: str,
        *,
        prefix: str = "Slice",
        remedy_for_empty: str = "",
    ) -> Resamples:
        """A resample for each window, given its starts and stops. One with an empty side is left out."""
        (starts, stops), (firsts, ends) = analysis, assessment
        check_resample_count(1, len(starts), "their number with `step` or `skip`")
        stops = np.minimum(stops, self.end_before_gap(firsts))
        ids = pl.Series("id", numbered_ids(prefix, len(starts)))
        is_unassessed = ends <= firsts
        is_untrained = (stops <= starts) & ~is_unassessed
        causes = {
            f"no rows fall in the time to assess. {remedy_for_empty}": is_unassessed,
            f"a gap of {self.gap_text} leaves no rows to fit on. Lower `gap`, or fit on more time.": is_untrained,
        }
        is_kept = ~(is_unassessed | is_untrained)
        for cause, is_empty in causes.items():
            if not is_empty.any():
                continue
            some = f"{is_empty.sum():,} of {pluralize(len(ids), 'resample')}"
            if not is_kept.any():
                raise DataError(f"No resample can be made. In {some}, {cause}")
            warn(f"Left out {some} ({format_list(ids.filter(is_empty), most=3)}): {cause}")
        splits = tuple(
            Resample(
                self.frame,
                Spans({"training": (start, stop), "testing": (first, end)}, self.order),
                related_by=self.related_by,
            )
            for start, stop, first, end in np.column_stack([starts, stops, firsts, ends])[is_kept].tolist()
        )
        return Resamples(self.frame, splits, ids.filter(is_kept).to_frame(), title)


def warn_if_unsorted(frame: pl.DataFrame) -> None:
    dates = [name for name, dtype in frame.schema.items() if kind_of(dtype) == "date"]
    if dates and not any(values_of(frame, name).drop_nulls().is_sorted() for name in dates):
        warn(
            f"The order of the rows is taken as their order in time, but they are not sorted by {format_list(dates)}. "
            "Sort them, or name the time in initial_time_split(time=), time_vfold_cv() or sliding_period()."
        )
