"""Groups and blocks of time as the units of resampling, and what they cost in information."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints

_ROUNDING = 1e-10


class Partition(NamedTuple):
    """One way to divide the rows: into groups, or into blocks of time."""

    ids: Ints  # from 0, without gaps
    label: str  # such as "40 groups of 'patient'"


@attrs.frozen(eq=False)
class Signals:
    """What metrics are made of. Where these run alike in a group or a period, its rows are not independent."""

    predictions: Sequence[Floats]
    sizes: Ints  # how many cases each row stands for
    weights: Floats  # of each of those cases, at most 1

    @cached_property
    def amounts(self) -> Floats:
        return self.sizes * self.weights

    def residuals(self, codes: Ints) -> list[Floats]:
        """Each prediction, less its mean among the rows with the same code."""
        totals = np.bincount(codes, self.amounts)[codes]
        found = []
        for values in self.predictions:
            residuals = values - np.bincount(codes, self.amounts * values)[codes] / totals
            found.append(np.where(np.abs(residuals) > _ROUNDING * np.abs(values), residuals, 0))
        return found


@attrs.frozen(eq=False)
class Units:
    partitions: Sequence[Partition]
    signals: Signals

    @property
    def label(self) -> str:
        return " and ".join(partition.label for partition in self.partitions)

    def stretch(self, tail: float) -> float:
        """Percentiles are too narrow for few units: by Student's t over z, and by the bias of a resample's variance."""
        from scipy.special import ndtri, stdtrit

        count = min(effective_count(partition.ids, self.signals.amounts) for partition in self.partitions)
        return float(stdtrit(count - 1, tail) / ndtri(tail)) * math.sqrt(count / (count - 1))

    def design_effects(self, codes: Ints, count: int) -> Floats:
        """For each code, how many of its rows tell as much as one independent row would.

        That is the largest of Kish's design effects, for the code's share of the rows and for its mean predictions.
        """
        from scipy.sparse import csr_array

        signals, amounts = self.signals, self.signals.amounts
        shares, squares = np.bincount(codes, amounts, count) / amounts.sum(), amounts * signals.weights
        own_squares, residuals = np.bincount(codes, squares, count), signals.residuals(codes)
        independent = np.array(
            [
                (own_squares * (1 - shares) ** 2 + (squares.sum() - own_squares) * shares**2)
                * (shares < 1 - _ROUNDING),
                *(np.bincount(codes, squares * own**2, count) for own in residuals),
            ]
        )

        def excess(ids: Ints) -> Floats:
            totals = np.bincount(ids, amounts)
            tables = [
                csr_array((amounts * own, (codes, ids)), (count, len(totals))) for own in (1, *residuals)
            ]
            variances = np.array([table.power(2).sum(axis=1) for table in tables])
            variances[0] += shares**2 * (totals @ totals) - 2 * shares * (tables[0] @ totals)
            ratios = np.divide(variances, independent, out=np.ones(variances.shape), where=independent > 0)
            found: Floats = (ratios - 1).clip(0)
            return found

        effects: Floats = 1 + np.sum([excess(partition.ids) for partition in self.partitions], axis=0).max(
            axis=0
        )
        return effects


def dense_ranks(values: Floats | Ints) -> Ints:
    """From 0, and equal for equal values."""
    return pl.Series(values).rank("dense").cast(pl.Int64).to_numpy() - 1


def effective_count(ids: Ints, amounts: Floats) -> float:
    """The number of units of equal size that would give as steady a mean."""
    totals = np.bincount(ids, amounts)
    return float(totals.sum() ** 2 / (totals @ totals))
