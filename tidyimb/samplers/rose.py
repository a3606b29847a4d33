"""ROSE (Menardi and Torelli, 2014): replace every class by a bootstrap sample with normal noise on it."""

from itertools import pairwise

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.core.threads import map_in_threads, thread_count
from tidyimb.samplers.random_rows import bootstrap
from tidyimb.samplers.sample import Labels, Sample
from tidyimb.samplers.scale import check_no_overflow

_CELLS_IN_A_BLOCK = 1 << 17


def rose(x: Floats, labels: Labels, sizes: Ints, smoothness: Floats, stream: Stream) -> Sample:
    if labels.counts.min() < 2:
        raise DataError(f"Class {labels.names[labels.counts.argmin()]!r} has 1 row, so it has no spread.")
    seeds = np.concatenate(
        [bootstrap(rows, size, stream) for rows, size in zip(labels.rows, sizes, strict=True)]
    )
    places = [slice(*ends) for ends in pairwise([0, *sizes.cumsum().tolist()])]
    columns, noise_seed = x.shape[1], stream.library_seed()
    bandwidths = smoothness * (4 / ((columns + 2) * labels.counts)) ** (1 / (columns + 4))
    points = np.empty((columns, len(seeds)))
    width = max(_CELLS_IN_A_BLOCK // max(len(seeds), len(x)), 1)

    @np.errstate(over="ignore", invalid="ignore")
    def fill(first: int) -> None:
        values, target = x.T[first : first + width], points[first : first + width]
        noise = _normal(target.size, [noise_seed, first]).reshape(target.shape)
        for rows, place, bandwidth in zip(labels.rows, places, bandwidths, strict=True):
            target[:, place] = noise[:, place]
            target[:, place] *= bandwidth * _spreads(values.take(rows, axis=1))[:, None]
        target += values.take(seeds, axis=1)
        check_no_overflow(target, "Lower the smoothness.")

    map_in_threads(fill, range(0, columns, width), thread_count())
    return Sample(np.empty(0, np.int64), seeds, points.T, sizes=sizes)


def _spreads(values: Floats) -> Floats:
    """The standard deviation of each row. Spoils `values`."""
    count = values.shape[1]
    values -= values.sum(axis=1, keepdims=True) / count
    spreads: Floats = np.sqrt(np.einsum("ij,ij->i", values, values) / (count - 1))
    return spreads


def _normal(size: int, seed: list[int]) -> Floats:
    """By Box and Muller's method, which on whole arrays is three times quicker than NumPy's own."""
    pairs = -(-size // 2)
    radii, angles = (
        np.random.SFC64(seed).random_raw(pairs).view(np.int32).astype(np.float32).reshape(2, pairs)
    )
    np.abs(radii, out=radii)
    radii += 0.5
    radii *= 2.0**-31  # uniform, above 0 and up to 1
    np.log(radii, out=radii)
    radii *= -2
    np.sqrt(radii, out=radii)
    angles *= np.pi * 2.0**-31
    noise = np.empty((2, pairs), np.float32)
    np.cos(angles, out=noise[0])
    np.sin(angles, out=noise[1])
    noise *= radii
    return noise.ravel()[:size]
