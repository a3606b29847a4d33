"""SMOTE (Chawla et al., 2002) with the random draws of themis, and the parts that its variants share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.random import Stream
from tidyimb.numerics.neighbors.search import nearest_others
from tidyimb.samplers.sample import ClassLabels, Sample


class Segments(NamedTuple):
    """Each new row lies the fraction `gaps` of the way from its start row to its end row."""

    starts: Ints
    ends: Ints
    gaps: Floats


SegmentPlanner = Callable[[int, int], Segments]  # from a class and the number of rows that it lacks


def smote(x: Floats, labels: ClassLabels, targets: Ints, neighbors: int, stream: Stream) -> Sample:
    def plan(code: int, needed: int) -> Segments:
        return segments_within(x, labels.rows[code], needed, neighbors, stream)

    return synthesize(x, plan_classes(labels, targets, neighbors, plan))


def plan_classes(labels: ClassLabels, targets: Ints, neighbors: int, plan: SegmentPlanner) -> Segments:
    short = np.flatnonzero(labels.counts < targets).tolist()
    for code in short:
        labels.check_size(code, neighbors)
    return concat_segments([plan(code, int(targets[code] - labels.counts[code])) for code in short])


def concat_segments(parts: list[Segments]) -> Segments:
    no_rows = np.empty(0, np.int64)
    nothing = Segments(no_rows, no_rows, np.empty(0))
    return Segments(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def segments_within(x: Floats, rows: Ints, needed: int, neighbors: int, stream: Stream) -> Segments:
    """Plain SMOTE among `rows`."""
    times = spread_evenly(len(rows), needed, stream)
    used = np.flatnonzero(times)
    return draw_segments(rows[used], times[used], rows[nearest_others(x[rows], neighbors, used)], stream)


def draw_segments(seeds: Ints, times: Ints, partners: Ints, stream: Stream) -> Segments:
    """`times` segments from each seed row, each towards a random one of its `partners`."""
    choices = np.arange(0, partners.size, partners.shape[1]).repeat(times)
    choices += stream.integers(partners.shape[1], len(choices))
    return Segments(seeds.repeat(times), partners.take(choices), stream.uniform(len(choices)))


def spread_evenly(count: int, needed: int, stream: Stream) -> Ints:
    """`count` shares of `needed` that are equal, give or take one at random."""
    times = np.full(count, needed // count)
    times[stream.first_of_shuffle(count, needed % count)] += 1
    return times


def synthesize(x: Floats, segments: Segments, donors: Ints | None = None) -> Sample:
    points = np.empty((len(segments.starts), x.shape[1]), order="F")
    for values, target in zip(x.T, points.T, strict=True):
        starts = values.take(segments.starts)
        target[:] = starts + (values.take(segments.ends) - starts) * segments.gaps
    return Sample(seeds=segments.starts, synthetic=points, donors=donors)
