"""Probabilities from a classifier that gives only decision values.

Each pair of classes gets a sigmoid (Platt, 1999), fitted to the decision values of rows that were held out.
The pairs are then coupled into one probability per class (Wu, Lin and Weng, 2004).
"""

import itertools
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, rows_by_code
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.data.relations import RowRelations
from tidyimb.numerics import irls
from tidyimb.numerics.copies import first_copies
from tidyimb.splits.inner import InnerSplits, inner_splits

FOLDS = 3  # as in kernlab
_REPEATS_IN_DISCRETE_DATA = 4
_LEAST_SLOPE = 1e-3  # in log-odds per standard deviation of the decision values


@saved_as("engine.platt_sigmoid")
@attrs.frozen
class PlattSigmoid:
    intercept: float
    slope: float

    @classmethod
    def learn(cls, decisions: Floats, positive: Bools, weights: Floats, row_ids: Ints) -> Self:
        """`row_ids` is shared by duplicate rows, which count once towards the smoothed targets."""
        ones, zeros = (len(_distinct(row_ids[side])) for side in (positive, ~positive))
        targets = np.where(positive, (ones + 1) / (ones + 2), 1 / (zeros + 2))
        centre, spread = float(np.average(decisions, weights=weights)), float(decisions.std())
        if spread <= 1e-12 * abs(centre):
            spread = 1
        # A soft target is a row of each class, with the row's weight split between them.
        x = np.array([np.ones(2 * len(decisions)), np.tile((decisions - centre) / spread, 2)]).T
        solution = irls.solve(
            x,
            np.repeat([1.0, 0.0], len(decisions)),
            np.concatenate([weights * targets, weights * (1 - targets)]),
            maxit=100,
            epsilon=1e-10,
        )
        intercept, slope = solution.coefficients if solution.kept.all() else (0, 0)
        # On few or noisy rows the best slope can be negative, which would reverse the ranking.
        if slope < _LEAST_SLOPE:
            share = np.average(targets, weights=weights)
            intercept, slope = np.log(share / (1 - share)), _LEAST_SLOPE
        return cls(float(intercept - slope * centre / spread), float(slope / spread))

    def probability(self, decisions: Floats) -> Floats:
        return irls.probability(self.intercept + self.slope * decisions)


def duplicate_ids(x: Floats, codes: Ints) -> Ints:
    """A number for each row, from 0, which it shares with its duplicates.

    A sampler repeats the rare classes. If every class repeats its rows many times, the predictors just have few
    values: new rows will match training rows too, so each row keeps its own number.
    """
    row_ids = np.unique(first_copies(x), return_inverse=True)[1]
    repeats = [
        len(members) / len(_distinct(row_ids[members])) for members in rows_by_code(codes, codes.max() + 1)
    ]
    return np.arange(len(x)) if min(repeats) >= _REPEATS_IN_DISCRETE_DATA else row_ids


def splits_keeping_duplicates(row_ids: Ints, codes: Ints, stream: Stream) -> InnerSplits:
    """Duplicates that are in several classes are stratified with the smallest of those."""
    members = [_distinct(row_ids[rows]) for rows in rows_by_code(codes, codes.max() + 1)]
    strata = np.empty(row_ids.max() + 1, np.int64)
    for stratum, ids in enumerate(sorted(members, key=len, reverse=True)):
        strata[ids] = stratum
    return inner_splits(strata[row_ids], RowRelations(source_row_ids=row_ids), stream, folds=FOLDS)


def _distinct(row_ids: Ints) -> Ints:
    return np.flatnonzero(np.bincount(row_ids))


def class_pairs(count: int) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(count), 2))


def couple(pairwise: Floats, count: int) -> Floats:
    """A column per class, from a column per `class_pairs` that holds the probability of its second class."""
    if count == 2:
        return np.column_stack([1 - pairwise[:, 0], pairwise[:, 0]])
    # Minimise the sum of (r * p_first - (1 - r) * p_second) ** 2. The last equation makes the p sum to 1.
    system = np.zeros((len(pairwise), count + 1, count + 1))
    for (first, second), r in zip(class_pairs(count), pairwise.T, strict=True):
        system[:, first, first] += r**2
        system[:, second, second] += (1 - r) ** 2
        system[:, first, second] = system[:, second, first] = -r * (1 - r)
    system[:, -1, :-1] = system[:, :-1, -1] = 1
    solved = np.maximum(np.linalg.solve(system, np.eye(count + 1)[None, :, -1:])[:, :-1, 0], 0)
    coupled: Floats = solved / solved.sum(axis=1, keepdims=True)
    return coupled
