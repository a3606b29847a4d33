"""Assigning rows to folds."""

import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.core.random import Stream


def assign_folds(strata: list[Ints], folds: int, stream: Stream) -> Ints:
    """Each row's fold, from 0. The rows of every stratum are spread evenly over the folds."""
    assigned = np.empty(sum(map(len, strata)), np.int64)
    for rows in strata:
        places = stream.distinct(len(rows), len(rows))
        assigned[rows] = places - places // folds * folds  # NumPy's % is several times slower
    return assigned
