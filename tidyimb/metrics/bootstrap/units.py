"""Groups and blocks of time as the units of resampling, and what they cost in information."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints

MIN_UNITS = 10
ROUNDING = 1e-10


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
            found.append(np.where(np.abs(residuals) > ROUNDING * np.abs(values), residuals, 0))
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
        effects = [self._effects(codes, count, own) for own in self.signals.residuals(codes)]
        largest: Floats = np.max([self._effects(codes, count), *effects], axis=0)
        return largest

    def extreme_effect(self, is_member: Bools) -> float:
        """The design effect of the members with the most extreme predictions, which cluster less than the rest."""
        if not is_member.any():
            return 1
        sizes = self.signals.sizes[is_member]
        together = self.design_effects(is_member.astype(np.int64), 2)[1]
        share = min(max(math.sqrt(sizes.sum()), together) / sizes.sum(), 0.5)
        tails = []
        for values in self.signals.predictions:
            low, high = np.quantile(
                values[is_member], [share, 1 - share], weights=sizes, method="inverted_cdf"
            )
            tails += [is_member & (values <= low), is_member & (values >= high)]
        return float(max(self._effects(tail.astype(np.int64), 2)[1] for tail in tails))

    def _effects(self, codes: Ints, count: int, residuals: Floats | None = None) -> Floats:
        """The variance of each code's sum of `residuals`, or else of its share, over that for independent rows."""
        from scipy.sparse import csr_array

        amounts, squares = self.signals.amounts, self.signals.amounts * self.signals.weights
        values = np.ones(len(codes)) if residuals is None else residuals
        shares = np.bincount(codes, amounts, count) / amounts.sum() * (residuals is None)
        independent = (
            np.bincount(codes, squares * values**2, count) * (1 - 2 * shares) + squares.sum() * shares**2
        )
        varies, effects = (independent > 0) & (shares < 1 - ROUNDING), np.ones(count)
        for ids, _ in self.partitions:
            totals = np.bincount(ids, amounts)
            sums = csr_array((amounts * values, (codes, ids)), (count, len(totals)))
            related = sums.power(2).sum(axis=1) - 2 * shares * (sums @ totals) + shares**2 * (totals @ totals)
            effects[varies] += (related[varies] / independent[varies] - 1).clip(0)
        return effects


def dense_ranks(values: Floats | Ints) -> Ints:
    """From 0, and equal for equal values."""
    ranks: Ints = pl.Series(values).rank("dense").cast(pl.Int64).to_numpy() - 1
    return ranks


def effective_count(ids: Ints, amounts: Floats) -> float:
    """The number of units of equal size that would give as steady a mean."""
    totals = np.bincount(ids, amounts)
    return float(totals.sum() ** 2 / (totals @ totals))
