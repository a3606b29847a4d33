"""The count bootstrap for related rows: draw whole groups or blocks, and add up their rows in each cell."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self, TypeVar

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.metrics.bootstrap.cells import Cells
from tidyimb.metrics.bootstrap.units import Units, dense_ranks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Counts = TypeVar("Counts", Ints, Floats)


@attrs.frozen(eq=False)
class UnitCells(Cells):
    """Units with the same rows are interchangeable, so they are pooled and drawn as the cells of rows are.

    With groups and blocks, each is drawn on its own, and a row counts as often as the product of its two draws.
    """

    pools: Sequence[Cells]  # for each partition
    pieces: Sequence[Ints]  # for each partition, the pool of each piece: the rows of one unit, or of one pair
    contents: "csr_array"  # by cell and piece

    @classmethod
    def of_units(
        cls, strata: Ints, keys: Sequence[Ints | Floats], sizes: Ints, weights: Floats | None, units: Units
    ) -> Self:
        from scipy.sparse import csr_array

        cells, rows = _combinations(keys)
        totals, amounts, means = np.bincount(cells, sizes).astype(np.int64), sizes, None
        if weights is not None:  # a cell's rows may differ in weight, so count them in units of its mean
            means = np.bincount(cells, weights) / totals
            amounts = weights / means[cells]

        first, *others = (partition.ids for partition in units.partitions)
        places = _combinations([cells, *others])[0]
        pools = [_pooled(_fingerprints(first, places, amounts), first, strata)]
        pools += [_pooled(np.arange(ids.max() + 1), ids, strata) for ids in others]
        pool_of_unit = np.full(first.max() + 1, -1)
        pool_of_unit[pools[0].rows] = np.arange(len(pools[0].rows))
        kept = np.flatnonzero(pool_of_unit[first] >= 0)  # one unit stands for its pool
        positions = [pool_of_unit[first[kept]], *(ids[kept] for ids in others)]
        pieces, examples = _combinations(positions)
        contents = csr_array((amounts[kept], (cells[kept], pieces)), (len(rows), len(examples)))
        return cls(rows, totals, strata[rows], means, pools, [own[examples] for own in positions], contents)

    def draws(self, times: int, rng: np.random.Generator, width: int) -> Iterator[Ints]:
        width = max(width, *self.contents.shape)
        for drawn in zip(*(pool.draws(times, rng, width) for pool in self.pools), strict=True):
            yield self._counts(drawn)

    def dirichlet_draws(self, times: int, rng: np.random.Generator, width: int) -> Iterator[Floats]:
        width = max(width, *self.contents.shape)
        for drawn in zip(*(pool.dirichlet_draws(times, rng, width) for pool in self.pools), strict=True):
            yield self._counts(drawn)

    def _counts(self, drawn: Sequence[Counts]) -> Counts:
        copies = math.prod(own.T[pools] for own, pools in zip(drawn, self.pieces, strict=True))
        return np.ascontiguousarray((self.contents @ copies).T)


def _combinations(keys: Sequence[Ints | Floats]) -> tuple[Ints, Ints]:
    """Each row's position among the sorted combinations of the keys, and a row of each combination."""
    ids = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        ranks = dense_ranks(key)
        ids = dense_ranks(ids * (ranks.max() + 1) + ranks) if ids.any() else ranks
    examples = np.empty(ids.max() + 1, np.int64)
    examples[ids] = np.arange(len(ids))
    return ids, examples


def _fingerprints(ids: Ints, places: Ints, amounts: Ints | Floats) -> Floats:
    """A number for each unit, which two share only if they have the same amount in every place."""
    from scipy.sparse import csr_array

    found: Floats = csr_array((amounts, (ids, places))) @ np.random.default_rng(0).random(places.max() + 1)
    return found


def _pooled(fingerprints: Floats | Ints, ids: Ints, row_strata: Ints) -> Cells:
    strata = np.empty(len(fingerprints), np.int64)
    strata[ids] = row_strata
    return Cells.of(strata, [fingerprints], np.ones(len(strata), np.int64), None)
