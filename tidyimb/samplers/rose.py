"""ROSE (Menardi and Torelli, 2014): replace every class by a bootstrap sample with normal noise on it."""

from itertools import pairwise

import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.core.threads import in_threads
from tidyimb.samplers.random_rows import bootstrap
from tidyimb.samplers.sample import ClassLabels, Sample
from tidyimb.samplers.scale import check_no_overflow

_CELLS_IN_A_BLOCK = 1 << 17  # each block of columns has its own seed, so this decides the noise


def rose(x: Floats, labels: ClassLabels, sizes: Ints, smoothness: Floats, stream: Stream) -> Sample:
    if labels.counts.min() < 2:
        raise DataError(f"Class {labels.names[labels.counts.argmin()]!r} has 1 row, so it has no spread.")
    seeds = np.concatenate(
        [bootstrap(rows, size, stream) for rows, size in zip(labels.rows, sizes, strict=True)]
    )
    places = [slice(*ends) for ends in pairwise([0, *sizes.cumsum().tolist()])]
    columns, noise_seed = x.shape[1], stream.library_seed()
    bandwidths = smoothness * (4 / ((columns + 2) * labels.counts)) ** (1 / (columns + 4))
    points = np.empty((columns, len(seeds)))

    @np.errstate(over="ignore", invalid="ignore")
    def fill(block: slice) -> None:
        values, target = x.T[block], points[block]
        noise = _normal(target.size, [noise_seed, block.start]).reshape(target.shape)
        for rows, place, bandwidth in zip(labels.rows, places, bandwidths, strict=True):
            target[:, place] = noise[:, place]
            target[:, place] *= bandwidth * values.take(rows, axis=1).std(axis=1, ddof=1, keepdims=True)
        target += values.take(seeds, axis=1)
        check_no_overflow(target, "Lower the smoothness.")

    in_threads(fill, row_blocks(columns, max(len(seeds), len(x)), _CELLS_IN_A_BLOCK))
    return Sample(np.empty(0, np.int64), seeds, points.T)


def _normal(size: int, seed: list[int]) -> Floats:
    """Standard normal numbers by the Box-Muller method."""
    pairs = -(-size // 2)
    first, second = (
        np.random.SFC64(seed).random_raw(pairs).view(np.int32).astype(np.float32).reshape(2, pairs)
    )
    uniform = (np.abs(first) + 0.5) * 2.0**-31  # above 0 and up to 1
    radii, angles = np.sqrt(-2 * np.log(uniform)), second * (np.pi * 2.0**-31)
    return np.concatenate([radii * np.cos(angles), radii * np.sin(angles)])[:size]
