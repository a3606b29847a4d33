"""Random over- and undersampling, with the draws of themis."""

import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.core.random import Stream
from tidyimb.samplers.sample import ClassLabels, Sample


def upsample(
    labels: ClassLabels, targets: Ints, keep_original: bool, stream: Stream, resample_larger: bool = False
) -> Sample:
    parts = []
    for rows, target in zip(labels.rows, targets.tolist(), strict=True):
        if len(rows) > target:
            drawn = stream.weighted_integers(len(rows), len(rows))  # in any case, to keep to R's stream
            parts.append(rows[drawn] if resample_larger else rows)
        elif len(rows) == target:
            parts.append(rows)
        elif keep_original:
            parts += [rows, rows[stream.weighted_integers(len(rows), target - len(rows))]]
        else:
            parts.append(rows[stream.weighted_integers(len(rows), target)])
    return Sample(np.concatenate(parts))


def downsample(labels: ClassLabels, targets: Ints, stream: Stream) -> Sample:
    # As in R, a class under the target is shuffled, and one exactly at it is not.
    parts = [
        rows if len(rows) == target else rows[stream.weighted_distinct(len(rows), min(target, len(rows)))]
        for rows, target in zip(labels.rows, targets.tolist(), strict=True)
    ]
    return Sample(np.concatenate(parts))


def bootstrap(rows: Ints, size: int, stream: Stream) -> Ints:
    return rows.take(stream.integers(len(rows), int(size)))
