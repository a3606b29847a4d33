"""SMOTE (Chawla et al., 2002), with the draws of themis."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.core.text import counted
from tidyimb.samplers.neighbors import nearest_others
from tidyimb.samplers.sample import Labels, Sample


def smote(x: Floats, labels: Labels, target: int, neighbors: int, stream: Stream) -> Sample:
    seeds, partners, gaps = [], [], []
    for name, rows in zip(labels.names, labels.rows, strict=True):
        if (needed := target - len(rows)) <= 0:
            continue
        check_class_size(name, len(rows), neighbors)
        starts = spread_evenly(len(rows), needed, stream)
        seeds.append(rows[starts])
        partners.append(rows[nearest_others(x[rows], neighbors)[starts, stream.integers(neighbors, needed)]])
        gaps.append(stream.uniform(needed))
    if not seeds:
        return Sample()
    seed_rows = np.concatenate(seeds)
    return Sample(
        seeds=seed_rows, synthetic=interpolate(x, seed_rows, np.concatenate(partners), np.concatenate(gaps))
    )


def check_class_size(name: str, size: int, neighbors: int) -> None:
    if size <= neighbors:
        remedy = f"Set neighbors={size - 1} or less, or use" if size > 1 else "Use"
        raise DataError(
            f"Class {name!r} has {counted(size, 'row')}, but neighbors={neighbors} needs {neighbors + 1}. "
            f"{remedy} step_upsample()."
        )


def spread_evenly(count: int, needed: int, stream: Stream) -> Ints:
    """`needed` sorted numbers below `count`, each as often as the others, give or take one at random."""
    times = np.full(count, needed // count)
    times[stream.distinct(count, count)[: needed % count]] += 1
    return np.repeat(np.arange(count), times)


def interpolate(x: Floats, starts: Ints, ends: Ints, gaps: Floats) -> Floats:
    """The points that lie the fraction `gaps` of the way from each start row to its end row."""
    points = np.empty((len(starts), x.shape[1]), order="F")
    for column, target in zip(x.T, points.T, strict=True):
        start = column[starts]
        np.subtract(column[ends], start, out=target)
        target *= gaps
        target += start
    return points
