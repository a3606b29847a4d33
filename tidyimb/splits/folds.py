"""Dealing rows into folds."""

import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.core.random import Stream


def deal_folds(groups: list[Ints], folds: int, stream: Stream) -> Ints:
    """Each row's fold, from 0. The rows of every group are spread evenly over the folds."""
    dealt = np.empty(sum(map(len, groups)), np.int64)
    for rows in groups:
        dealt[rows] = stream.distinct(len(rows), len(rows)) % folds
    return dealt
