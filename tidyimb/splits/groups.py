"""Drawing whole groups of rows, as rsample does. Groups are numbered from 0 in order of appearance."""

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Ints, rows_by_code
from tidyimb.core.random import Stream
from tidyimb.data.frames import values_of
from tidyimb.data.relations import group_ids_of
from tidyimb.splits.folds import assign_folds
from tidyimb.splits.strata import Strata, rows_by_stratum


@attrs.frozen(eq=False)
class Groups:
    of_row: Ints
    first_rows: Ints
    sizes: Ints

    @classmethod
    def find(cls, frame: pl.DataFrame, group: str) -> "Groups":
        of_row = group_ids_of(frame, group)
        is_first = np.diff(np.maximum.accumulate(of_row), prepend=-1) > 0
        return cls(of_row, np.flatnonzero(is_first), np.bincount(of_row))

    def vary_in(self, strata: Strata) -> bool:
        values = values_of(strata.frame, strata.column)
        return values.ne_missing(values.gather(self.first_rows[self.of_row])).any()

    def __len__(self) -> int:
        return len(self.sizes)

    def by_stratum(self, frame: pl.DataFrame, strata: Strata | None, stream: Stream) -> list[Ints]:
        """The groups of each stratum. Where a pooled class is scattered, a group follows its first row."""
        stratum = np.empty(frame.height, np.int64)
        for code, rows in enumerate(found := rows_by_stratum(frame, strata, stream)):
            stratum[rows] = code
        return [members for members in rows_by_code(stratum[self.first_rows], len(found)) if len(members)]


def folds_by_group_count(by_stratum: list[Ints], v: int, stream: Stream) -> Ints:
    """Each group's fold. Each stratum continues where the last ended, so that the folds' sizes stay even."""
    counts = np.array([len(members) for members in by_stratum])
    order = np.argsort([members[0] for members in by_stratum])[stream.distinct(len(counts), len(counts))]
    starts = np.empty_like(counts)
    starts[order] = counts[order].cumsum() - counts[order]
    folds = np.empty(counts.sum(), np.int64)
    for members, start in zip(by_stratum, starts, strict=True):
        folds[members] = (start + stream.distinct(len(members), len(members))) % v
    return folds


def folds_by_row_count(by_stratum: list[Ints], sizes: Ints, v: int, stream: Stream) -> Ints:
    """Each group's fold, such that the folds have about as many rows of each stratum."""
    bins = np.empty(len(sizes), np.int64)
    for members in by_stratum:
        shuffled = members[stream.distinct(len(members), len(members))]
        bins[shuffled] = _balance_sizes(sizes[shuffled], v)
    # The bins, in order of appearance, are shuffled once more.
    used, first_seen = np.unique(bins, return_index=True)
    folds = np.empty(v, np.int64)
    folds[used[np.argsort(first_seen)]] = assign_folds([np.arange(len(used))], v, stream)
    return folds[bins]


def _balance_sizes(sizes: Ints, v: int) -> Ints:
    """Start `v` bins, then add each size to the bin that it brings closest to an equal share.

    Most choices are ties that rounding settles, so this arithmetic must stay as it is to give R's folds.
    """
    bins, totals = np.arange(len(sizes)), sizes[:v].astype(np.float64)
    total, share = float(sizes.sum()), 1 / v
    errors = np.abs(totals / total - share)
    for position, size in enumerate(sizes[v:].tolist(), start=v):
        errors_after = np.abs((totals + size) / total - share)
        bins[position] = best = (errors_after - errors).argmin()
        totals[best] += size
        errors[best] = errors_after[best]
    return bins


def draw_groups(by_stratum: list[Ints], sizes: Ints, prop: float, stream: Stream) -> Bools:
    """Whether each group is drawn. Every stratum gives one or more, until its rows are nearest to `prop`."""
    drawn = np.zeros(len(sizes), bool)
    for members in by_stratum:
        shuffled = members[stream.distinct(len(members), len(members))]
        shares = sizes[shuffled].cumsum() / sizes[shuffled].sum()
        under = int(np.searchsorted(shares, prop, side="right"))
        stops_short = under > 0 and prop - shares[under - 1] < shares[under] - prop
        drawn[shuffled[: under + (not stops_short)]] = True
    stream.distinct(1, 1)  # R shuffles its one fold, which takes a random number
    return drawn
