"""SMOTE (Chawla et al., 2002) with the draws of themis, and the frame into which its variants fit."""

from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, rows_of
from tidyimb.core.random import Stream
from tidyimb.core.threads import in_threads
from tidyimb.numerics.neighbors.search import nearest_others
from tidyimb.samplers.sample import Labels, Sample

_CELLS_IN_A_BLOCK = 1 << 16
_CELLS_WORTH_THREADS = 1_000_000


class Lines(NamedTuple):
    """Each new row lies the fraction `gaps` of the way from its start row to its end row."""

    starts: Ints
    ends: Ints
    gaps: Floats
    rows: Ints  # all that may be a start or an end, perhaps with repeats


Plan = Callable[[int, int], Lines]  # from a class and the number of rows that it lacks


def smote(x: Floats, labels: Labels, target: int, neighbors: int, stream: Stream) -> Sample:
    def plan(code: int, needed: int) -> Lines:
        return lines_within(x, labels.rows[code], needed, neighbors, stream)

    grown = interpolate(x, plan_classes(labels, target, neighbors, plan))
    return attrs.evolve(grown, sizes=np.maximum(labels.counts, target))


def plan_classes(labels: Labels, target: int, neighbors: int, plan: Plan) -> Lines:
    short = np.flatnonzero(labels.counts < target).tolist()
    for code in short:
        labels.check_size(code, neighbors)
    return joined([plan(code, target - int(labels.counts[code])) for code in short])


def joined(parts: list[Lines]) -> Lines:
    if len(parts) == 1:
        return parts[0]
    no_rows = np.empty(0, np.int64)
    nothing = Lines(no_rows, no_rows, np.empty(0), no_rows)
    return Lines(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def lines_within(x: Floats, rows: Ints, needed: int, neighbors: int, stream: Stream) -> Lines:
    """Plain SMOTE among `rows`."""
    times = spread_evenly(len(rows), needed, stream)
    used = np.flatnonzero(times)
    return draw_lines(
        rows[used], times[used], rows[nearest_others(rows_of(x, rows), neighbors, used)], stream
    )


def draw_lines(seeds: Ints, times: Ints, partners: Ints, stream: Stream) -> Lines:
    """Start so many `times` from each seed, towards a random one of its `partners`."""
    choices = np.arange(0, partners.size, partners.shape[1]).repeat(times)
    choices += stream.integers(partners.shape[1], len(choices))
    rows = np.concatenate([seeds, partners.ravel()])
    return Lines(seeds.repeat(times), partners.take(choices), stream.uniform(len(choices)), rows)


def spread_evenly(count: int, needed: int, stream: Stream) -> Ints:
    """`count` shares of `needed` that are equal, give or take one at random."""
    times = np.full(count, needed // count)
    times[stream.first_of_shuffle(count, needed % count)] += 1
    return times


def interpolate(x: Floats, lines: Lines, donors: Ints | None = None) -> Sample:
    # Few rows are ends of lines, and gathering from just those stays in cache.
    used = np.zeros(len(x), bool)
    used[lines.rows] = True
    rows, position = used.nonzero()[0], np.empty(len(x), np.int64)
    position[rows] = np.arange(len(rows))
    values, points = (
        np.ascontiguousarray(rows_of(x, rows).T),
        np.empty((len(lines.starts), x.shape[1]), order="F"),
    )

    def fill(block: slice) -> None:
        """A block that stays in cache for all three operations."""
        start, target = (
            values.take(position.take(side[block]), axis=1) for side in (lines.starts, lines.ends)
        )
        target -= start
        target *= lines.gaps[block]
        np.add(target, start, out=points[block].T)

    size = max(_CELLS_IN_A_BLOCK // max(x.shape[1], 1), 256)
    blocks = [slice(first, first + size) for first in range(0, len(points), size)]
    in_threads(fill, blocks, worthwhile=points.size > _CELLS_WORTH_THREADS)
    return Sample(seeds=lines.starts, synthetic=points, donors=donors)
