"""The count bootstrap for related rows: draw whole groups or blocks, and add up their rows in each cell."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.metrics.bootstrap.cells import Cells
from tidyimb.metrics.bootstrap.units import Units, dense_ranks

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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
        totals, means = np.bincount(cells, sizes).astype(np.int64), None
        amounts: Ints | Floats = sizes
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
        return self._sums(self.contents, Cells.draws, times, rng, max(width, len(self.rows)))

    def dirichlet_draws(self, times: int, rng: np.random.Generator, width: int) -> Iterator[Floats]:
        return self._sums(self.contents, Cells.dirichlet_draws, times, rng, max(width, len(self.rows)))

    def mean_draws(self, values: Floats, times: int, rng: np.random.Generator) -> Floats:
        """The mean in each resample of each row of `values`, which has a column for each cell."""
        from scipy.sparse import csr_array

        terms = self.weighted(np.vstack([np.ones(len(self.rows)), values]))
        sums = np.vstack([*self._sums(csr_array(terms @ self.contents), Cells.draws, times, rng, 1)]).T
        means: Floats = sums[1:] / sums[0]
        return means

    def _sums(
        self,
        by_piece: "csr_array",
        draw: Callable[..., Any],
        times: int,
        rng: np.random.Generator,
        width: int,
    ) -> Iterator[Any]:
        width = max(width, by_piece.shape[1])  # no partition has more pools, so all get batches of one size
        for drawn in zip(*(draw(pool, times, rng, width) for pool in self.pools), strict=True):
            copies = reduce(
                np.multiply, (own.T[pools] for own, pools in zip(drawn, self.pieces, strict=True))
            )
            yield np.ascontiguousarray((by_piece @ copies).T)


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
