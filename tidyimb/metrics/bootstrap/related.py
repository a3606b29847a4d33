"""From the arguments `group`, `time` and `block_length` to the units that are resampled."""

import datetime as dt
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import Number, check_type
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.text import pluralize
from tidyimb.data.frames import values_of
from tidyimb.data.relations import gap_in_times, group_ids_of, times_of
from tidyimb.metrics.bootstrap.blocks import blocks_of_length, chosen_blocks, neighbors_are_alike
from tidyimb.metrics.bootstrap.sample import ScoredRows, ScoredSample
from tidyimb.metrics.bootstrap.units import MIN_UNITS, Partition, Signals, Units, dense_ranks, effective_count
from tidyimb.metrics.scored import ScoredClasses, ScoredNumbers

_MIN_WITH_EVENTS = 3
_MIN_EFFECTIVE = 3

_GROUP_IDS, _TIMES = ".resampled_group", ".resampled_time"


class TooFewUnitsError(DataError):
    """The rows are in too few groups or blocks for an interval."""


@attrs.frozen
class RelatedRows:
    group: str | None = None
    time: str | None = None
    block_length: float | None = None  # in days for dates, and otherwise in the time's own units
    day: float | None = None  # for dates, a day in the units of `times_of`

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        group: str | None,
        time: str | None,
        block_length: float | dt.timedelta | None,
    ) -> Self:
        check_type("group", group, (str, type(None)), "the name of one column")
        if time is None:
            if block_length is not None:
                raise ArgumentError("`block_length` needs `time`, the column that the blocks are cut from.")
            return cls(group)
        if not isinstance(time, str):
            hint = " Did you mean 'times', the number of resamples?" * isinstance(time, int)
            raise ArgumentError(f"`time` must be the name of one column, not {time!r}.{hint}")
        if group == time:
            raise ArgumentError(
                f"{time!r} cannot be both `group` and `time`. Equal times stay together anyway."
            )
        day = gap_in_times(1, frame, time) if values_of(frame, time).dtype.is_temporal() else None
        if isinstance(block_length, dt.timedelta):
            if day is None:
                raise ArgumentError(
                    "`block_length` is a duration, which needs a column of dates. Give a number."
                )
            block_length = block_length / dt.timedelta(days=1)
        Number(above=0, optional=True).check("block_length", block_length)
        return cls(group, time, block_length, day)

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.group, self.time) if name is not None]

    def marked(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With each row's group and time as numbers, which then follow it into subgroups."""
        if self.group is not None:
            frame = frame.with_columns(pl.Series(_GROUP_IDS, group_ids_of(frame, self.group)))
        if self.time is not None:
            frame = frame.with_columns(pl.Series(_TIMES, times_of(frame, self.time)))
        self._check_counts(frame)
        return frame

    def check_strata(self, frame: pl.DataFrame, truth: str) -> None:
        """Only units of one class each can be drawn class by class."""
        if self.time is not None:
            raise ArgumentError(
                "A block of time holds several classes, so `time` cannot go with stratify=True."
            )
        if self.group is not None:
            pairs = pl.DataFrame({"group": group_ids_of(frame, self.group), "truth": values_of(frame, truth)})
            if pairs.drop_nulls().unique()["group"].is_duplicated().any():
                raise DataError(
                    f"stratify=True needs one class in each group, but {truth!r} varies within {self.group!r}. "
                    "Leave `stratify` out."
                )

    def _check_counts(self, marked: pl.DataFrame) -> None:
        if self.group is not None and (count := marked[_GROUP_IDS].n_unique()) < MIN_UNITS:
            raise TooFewUnitsError(
                f"Too few groups to resample: {self.group!r} has {count}, and an interval needs {MIN_UNITS}. "
                "`group` is for units such as patients. For a result for each of a few subgroups, use `by`."
            )
        if self.time is not None and (count := marked[_TIMES].n_unique()) < MIN_UNITS:
            raise TooFewUnitsError(
                f"Too few periods to resample: {self.time!r} has {pluralize(count, 'different time')}, and an "
                f"interval needs {MIN_UNITS}. Score a longer stretch of time."
            )

    def units(self, sample: ScoredSample, marked: pl.DataFrame, reads_classes: bool) -> Units | None:
        if not self.columns:
            return None
        self._check_counts(marked)
        signals, partitions = _signals(sample, reads_classes), []
        if (ids := self.group_ids(marked)) is not None:
            partitions.append(Partition(ids, f"{ids.max() + 1:,} groups of {self.group!r}"))
            _check_spread(partitions[-1], sample, signals, "groups", "Score more groups.")
        if self.time is not None:
            partitions.append(self._blocks(marked[_TIMES].to_numpy(), sample, signals))
        if len(partitions) == 2 and _is_nested(*partitions):
            del partitions[0]  # the blocks keep the groups whole already
        return Units(partitions, signals)

    def group_ids(self, marked: pl.DataFrame) -> Ints | None:
        return None if self.group is None else dense_ranks(marked[_GROUP_IDS].to_numpy())

    def _blocks(self, times: Floats, sample: ScoredSample, signals: Signals) -> Partition:
        if self.block_length is None:
            ids = chosen_blocks(times, sample, signals)
        else:
            length = max(np.rint(self.block_length * self.day), 1) if self.day else self.block_length
            ids = blocks_of_length(times, length)
        remedy = "Score a longer stretch of time."
        if (count := int(ids.max()) + 1) < MIN_UNITS:
            raise TooFewUnitsError(
                f"Too few periods to resample: `block_length` cuts {self.time!r} into {pluralize(count, 'block')}, "
                f"and an interval needs {MIN_UNITS}. Lower it, or leave it out."
            )
        blocks = Partition(ids, f"{count:,} blocks of {self.time!r}")
        _check_spread(blocks, sample, signals, "periods", remedy)
        if neighbors_are_alike(ids, sample, signals):
            warn(
                f"The outcome or the predictions drift over time: each of the {blocks.label} resembles the next, "
                "so the intervals may be too narrow. "
                + (remedy if self.block_length is None else "Raise `block_length`, or leave it out.")
            )
        return blocks


def _is_nested(groups: Partition, blocks: Partition) -> bool:
    block_of_group = np.empty(groups.ids.max() + 1, np.int64)
    block_of_group[groups.ids] = blocks.ids
    return np.array_equal(block_of_group[groups.ids], blocks.ids)


def _signals(sample: ScoredSample, reads_classes: bool) -> Signals:
    by_model = [_predictions(scored, reads_classes) for scored in sample.models]
    differences = [one - other for one, other in zip(*by_model, strict=True)] if by_model[1:] else []
    importance = sample.importance
    weights = np.ones(len(sample.sizes)) if importance is None else importance / importance.max()
    return Signals([*(values for own in by_model for values in own), *differences], sample.sizes, weights)


def _predictions(scored: ScoredRows, reads_classes: bool) -> list[Floats]:
    if isinstance(scored, ScoredNumbers):
        errors = scored.truth - scored.predicted
        return [errors, np.abs(errors)]
    if reads_classes:
        return [(scored.predicted == (0 if scored.event_only else scored.truth)).astype(np.float64)]
    scores = scored.probabilities[0] if scored.event_only else scored.true_class_probability
    return [scores if np.isfinite(scores).all() else dense_ranks(scores).astype(np.float64)]


def _check_spread(
    partition: Partition, sample: ScoredSample, signals: Signals, noun: str, remedy: str
) -> None:
    """Refuse units of which only a few hold the events, or most of the rows."""
    ids, scored = partition.ids, sample.models[0]
    if isinstance(scored, ScoredClasses):
        if scored.event_only:
            event = scored.levels[0]
            sides = {f"events ({event!r})": scored.truth == 0, "non-events": scored.truth != 0}
        else:  # a class that few units have is left to the unseen row, unless all are like that
            sides = {"rows outside the commonest class": scored.truth != sample.class_sizes.argmax()}
        for name, rows in sides.items():
            if (count := np.count_nonzero(np.bincount(ids[rows]))) < _MIN_WITH_EVENTS:
                raise TooFewUnitsError(
                    f"Too few {noun} have {name}: {count} of the {partition.label}, and an interval needs "
                    f"{_MIN_WITH_EVENTS}. {remedy}"
                )
    if (worth := effective_count(ids, signals.amounts)) < _MIN_EFFECTIVE:
        largest = np.bincount(ids, signals.amounts).max() / signals.amounts.sum()
        raise TooFewUnitsError(
            f"Too few {noun} hold most of the rows: one of the {partition.label} has {largest:.0%}, so they are "
            f"worth {worth:.1f} of equal size, and an interval needs {_MIN_EFFECTIVE}. Score that one separately."
        )
