"""Which of several equally distant rows vote in kknn, and in what order.

kknn passes over the training rows in order. It gathers those that beat the last of its neighbours so far in a short
buffer, which it Shell-sorts whenever it is full. That sort is not stable, and rounding tells apart distances that are
equal on paper, so the only way to its answer is to do the same sums and sorts. Here many queries do them together.
"""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, row_blocks
from tidyimb.core.saved import saved_as
from tidyimb.models.coordinates import Coordinates
from tidyimb.models.engine import Problem
from tidyimb.numerics.copies import first_copies
from tidyimb.numerics.moments import mean, variance

_SAME_DISTANCE = 1e-9
_SMALLEST_BUFFER = 20
_ROWS_IN_A_PASS = 256
_CELLS_IN_A_BLOCK = 1 << 17


def may_tie(distances: Floats, outcomes: Floats) -> Bools:
    """The queries whose vote may depend on a tie, given their k + 1 nearest rows."""
    tied = np.diff(distances, axis=1) <= _SAME_DISTANCE * distances[:, 1:]
    # The rows beyond the last may be just as near, and their outcomes are not known.
    return np.asarray(tied[:, -1] | (tied & (np.diff(outcomes, axis=1) != 0)).any(axis=1))


@saved_as("engine.kknn_scan")
@attrs.frozen(eq=False)
class KknnScan:
    """The training rows with kknn's rounding: not centred, and with the columns in the order of its sums."""

    coordinates: Coordinates
    weights: Floats
    points: Floats

    @classmethod
    def of(cls, problem: Problem, layout: Coordinates, *, scaled: bool) -> Self:
        count = len(layout.columns)
        values = attrs.evolve(layout, centre=np.zeros(count), spread=np.ones(count)).of(problem.x)
        variances = np.array([variance(column) for column in values.T])
        spreads = np.sqrt([mean(variances[layout.columns == j]) for j in range(problem.x.shape[1])])
        weights = ((spreads > 0) / np.bincount(layout.columns))[layout.columns]
        spread = np.where(scaled & (spreads > 0), spreads, 1)[layout.columns]
        points = values / spread
        order = np.argsort(-weights * np.sqrt([variance(column) for column in points.T]), kind="stable")
        order = order[weights[order] > 0] if weights.any() else order
        ordered = Coordinates(layout.columns[order], layout.codes[order], np.zeros(len(order)), spread[order])
        return cls(ordered, weights[order], points[:, order])

    def nearest(self, x: Floats, counts: Sequence[int], power: float) -> list[Ints]:
        """For each of `counts`, that many training rows for each row of `x`, nearest first."""
        queries = self.coordinates.of(x)
        distinct, positions = np.unique(first_copies(queries), return_inverse=True)
        blocks = row_blocks(len(distinct), max(_ROWS_IN_A_PASS, 2 * max(counts)), _CELLS_IN_A_BLOCK)
        found = [self._scan(queries[distinct[block]], counts, power) for block in blocks]
        return [np.concatenate(parts)[positions] for parts in zip(*found, strict=True)]

    def _scan(self, queries: Floats, counts: Sequence[int], power: float) -> list[Ints]:
        buffers = [_Buffers(len(queries), count, len(self.points)) for count in counts]
        for start in range(0, len(self.points), _ROWS_IN_A_PASS):
            rows = self.points[start : start + _ROWS_IN_A_PASS]
            sums = np.zeros((len(queries), len(rows)))
            for theirs, ours, weight in zip(rows.T.copy(), queries.T, self.weights, strict=True):
                gaps = theirs - ours[:, None]
                sums += (gaps * gaps if power == 2 else np.abs(gaps) ** power) * weight
            for each in buffers:
                each.offer(sums, start)
        return [each.result() for each in buffers]


class _Buffers:
    """For each query, the rows that are still in the running. The last place always stays empty."""

    def __init__(self, queries: int, count: int, rows: int) -> None:
        size = max(min(max(2 * count, _SMALLEST_BUFFER), rows), count + 1)
        self.count = count
        self.sums, self.rows = np.full((queries, size), np.inf), np.zeros((queries, size), np.int64)
        self.used, self.bar = np.zeros(queries, np.int64), np.full(queries, np.inf)

    def offer(self, sums: Floats, first_row: int) -> None:
        """Take in the next training rows, whose distances to the power are `sums`."""
        capacity = self.sums.shape[1] - 1
        queries, rows = np.nonzero(sums < self.bar[:, None])
        while len(queries):
            places = self.used[queries] + np.arange(len(queries)) - np.searchsorted(queries, queries)
            fits = places < capacity
            taken = queries[fits], places[fits]
            self.sums[taken], self.rows[taken] = sums[queries[fits], rows[fits]], first_row + rows[fits]
            self.used += np.bincount(taken[0], minlength=len(self.used))
            full = np.flatnonzero(self.used == capacity)
            self._sort(full)
            self.used[full], self.bar[full] = self.count - 1, self.sums[full, self.count - 1]
            waiting = ~fits & (sums[queries, rows] < self.bar[queries])
            queries, rows = queries[waiting], rows[waiting]

    def result(self) -> Ints:
        self._sort(np.arange(len(self.used)))
        return self.rows[:, : self.count]

    def _sort(self, queries: Ints) -> None:
        """Shell's sort with Knuth's gaps. A pass is a stable sort of every gap-th place."""
        sums, rows, gap = self.sums[queries], self.rows[queries], 1
        each = np.arange(len(queries))[:, None]
        while gap <= sums.shape[1] // 9:
            gap = 3 * gap + 1
        while gap:
            for first in range(gap):
                order = first + gap * sums[:, first::gap].argsort(axis=1, kind="stable")
                sums[:, first::gap], rows[:, first::gap] = sums[each, order], rows[each, order]
            gap //= 3
        self.sums[queries], self.rows[queries] = sums, rows
