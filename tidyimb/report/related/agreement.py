"""How much more alike than chance the two rows of a pair are."""

from typing import NamedTuple, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.data.frames import kind_of


class Pairs(NamedTuple):
    first: Ints
    second: Ints


class Agreement(NamedTuple):
    """For each column."""

    level: Floats  # 1 if it never differs within a pair, and 0 if it differs as much as by chance
    error: Floats  # the standard error of `level`, if rows are paired by chance


@attrs.frozen(eq=False)
class RankedColumns:
    """Ranks make an amount's skew and outliers harmless. For text, they only tell the values apart."""

    ranks: Floats  # by row and column; NaN if missing
    is_nominal: Bools

    @classmethod
    def of(cls, columns: list[pl.Series]) -> Self:
        is_nominal = np.array([kind_of(values.dtype) == "nominal" for values in columns])
        ranks = [
            (values.cast(pl.String) if nominal else values.to_physical()).rank().cast(pl.Float32).to_numpy()
            for values, nominal in zip(columns, is_nominal, strict=True)
        ]
        return cls(np.column_stack(ranks), is_nominal)

    def agreement(self, pairs: Pairs, columns: Ints | slice = slice(None)) -> Agreement:
        """Cohen's kappa for text, and the intraclass correlation of ranks for the rest.

        Chance is the same rows paired anew, so it is no evidence that the rows which have a partner are of one kind.
        """
        first, second = (self.ranks[rows][:, columns] for rows in pairs)
        is_nominal, anew = self.is_nominal[columns], np.random.default_rng(0).permutation(len(first))
        within, chance = (_distances(first, other, is_nominal) for other in (second, second[anew]))
        with np.errstate(invalid="ignore", divide="ignore"):
            (observed, count), (expected, _) = _means(within), _means(chance)
            spread = np.sqrt(np.maximum(_means(chance**2)[0] / expected**2 - 1, 0))
            # Where nearly all rows differ, the spread is near 0, and a pair or two must not count as proof.
            level, error = 1 - observed / expected, np.maximum(spread, 1) / np.sqrt(count)
        is_known = np.isfinite(level)
        return Agreement(np.where(is_known, level, 0), np.where(is_known, error, np.inf))


def _distances(first: Floats, second: Floats, is_nominal: Bools) -> Floats:
    squares: Floats = (first - second) ** 2
    squares[:, is_nominal] = np.sign(squares[:, is_nominal])
    return squares


def _means(distances: Floats) -> tuple[Floats, Ints]:
    is_known = distances == distances
    count = is_known.sum(axis=0)
    return distances.sum(axis=0, where=is_known) / count, count
