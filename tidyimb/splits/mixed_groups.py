"""Stratifying whole groups whose rows differ in class, such as patients with an event at some of their visits."""

import heapq
from collections.abc import Iterator

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Ints, rows_by_code
from tidyimb.core.random import Stream
from tidyimb.splits.groups import Groups
from tidyimb.splits.strata import Strata


@attrs.frozen(eq=False)
class _Stratum:
    groups: Ints  # those with any of its rows
    counts: Ints  # how many each of them has


@attrs.frozen(eq=False)
class MixedGroups:
    """Each group is placed for the sake of its rarest stratum, on the side that is shortest of that stratum."""

    sizes: Ints
    strata: list[_Stratum]  # the rarest first

    @classmethod
    def count(cls, groups: Groups, strata: Strata) -> "MixedGroups":
        codes, count = strata.codes()
        # Missing and pooled values count as the commonest, so that none passes for a rare event.
        codes[codes < 0] = np.bincount(codes[codes >= 0], minlength=1).argmax()
        rarest_first = sorted(filter(len, rows_by_code(codes, max(count, 1))), key=len)
        found = [_Stratum(*np.unique(groups.of_row[rows], return_counts=True)) for rows in rarest_first]
        return cls(groups.sizes, found)

    @property
    def fewest_groups(self) -> int:
        return min(len(stratum.groups) for stratum in self.strata)

    def folds(self, v: int, by_rows: bool, stream: Stream) -> Ints:
        """Each group's fold. The commonest stratum evens out the folds' numbers of rows, or else of groups."""
        loads = self.sizes if by_rows else np.ones_like(self.sizes)
        strata = [*self.strata[:-1], _Stratum(np.arange(len(loads)), loads)]
        folds, fold_loads = np.full(len(loads), -1), [0] * v
        for groups, counts, totals in _in_turn(strata, folds, v, stream):
            heap = sorted(zip(totals, fold_loads, range(v), strict=True))
            chosen = []
            for count, load in zip(counts, loads[groups].tolist(), strict=True):
                total, _, fold = heap[0]
                fold_loads[fold] += load
                heapq.heapreplace(heap, (total + count, fold_loads[fold], fold))
                chosen.append(fold)
            folds[groups] = chosen
        return stream.distinct(v, v).take(folds)

    def draw(self, prop: float, stream: Stream) -> Bools:
        """Whether each group is drawn, such that about the share `prop` of each stratum's rows is."""
        sides = np.full(len(self.sizes), -1)
        for groups, counts, totals in _in_turn(self.strata, sides, 2, stream):
            chosen = []
            for position, count in enumerate(counts, start=1):
                side = int((totals[1] + count / 2) * (1 - prop) <= (totals[0] + count / 2) * prop)
                if position == len(counts) and totals[side] and not totals[1 - side]:
                    side = 1 - side  # the last chance for both sides to have the stratum
                totals[side] += count
                chosen.append(side)
            sides[groups] = chosen
        drawn: Bools = sides == 1
        return drawn


def _in_turn(
    strata: list[_Stratum], parts: Ints, count: int, stream: Stream
) -> Iterator[tuple[Ints, list[int], list[int]]]:
    """For each stratum: its groups that have no part yet, their rows of it, and each part's rows of it so far.

    Large groups come first, so that small ones can even out what they leave. The order is blurred, or else groups
    that all differ in size would be placed alike whatever the seed.
    """
    for stratum in strata:
        is_placed = parts[stratum.groups] >= 0
        totals = np.bincount(parts[stratum.groups[is_placed]], stratum.counts[is_placed], count)
        groups, counts = stratum.groups[~is_placed], stratum.counts[~is_placed]
        order = np.argsort(-counts * (2 + stream.uniform(len(groups))), kind="stable")
        yield groups[order], counts[order].tolist(), totals.astype(np.int64).tolist()
