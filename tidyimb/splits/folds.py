"""Dealing rows into folds."""

import numpy as np

from tidyimb.core.arrays import Ints, rows_by_code
from tidyimb.core.random import Stream
from tidyimb.splits.raw import classes_of_families


def assign_folds(groups: list[Ints], folds: int, stream: Stream) -> Ints:
    """Each row's fold, from 0. The rows of every group are spread evenly over the folds."""
    dealt = np.empty(sum(map(len, groups)), np.int64)
    for rows in groups:
        places = stream.distinct(len(rows), len(rows))
        dealt[rows] = places - places // folds * folds  # NumPy's % is several times slower
    return dealt


def deal_by_class(codes: Ints, families: Ints | None, folds: int, stream: Stream) -> Ints:
    """Folds for use inside a fit, stratified by `codes`. The rows of a family share a fold."""
    codes, family = classes_of_families(codes, families)
    return assign_folds(rows_by_code(codes, codes.max() + 1), folds, stream)[family]


def classes_too_small(codes: Ints, families: Ints | None, classes: int) -> Ints:
    """The codes of which no row can be held out, because one family has them all."""
    distinct = codes if families is None else np.unique(families * classes + codes) % classes
    return np.flatnonzero(np.bincount(distinct, minlength=classes) < 2)
