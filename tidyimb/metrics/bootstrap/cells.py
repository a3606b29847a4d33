"""The count bootstrap: group rows that a metric cannot tell apart, and resample the groups' counts."""

from collections.abc import Iterator, Sequence
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints

# Changing either constant changes the draws that a seed gives.
_BATCH_VALUES = 2**17  # bounds the memory of a batch
_ROWS_PER_BINOMIAL = 10  # drawing a cell's count takes about as long as drawing this many rows


@attrs.frozen(eq=False)
class Cells:
    """Groups of equivalent rows. They are sorted, so that draws do not depend on the order of the rows."""

    rows: Ints  # one row of each cell
    sizes: Ints
    strata: Ints
    weights: Floats | None  # the importance of each of a cell's rows

    @classmethod
    def of(cls, strata: Ints, keys: Sequence[Ints | Floats], sizes: Ints, weights: Floats | None) -> Self:
        key_columns = [strata, *keys] if weights is None else [strata, *keys, weights]
        columns = {str(position): values for position, values in enumerate(key_columns)}
        cells = (
            pl.DataFrame({**columns, "size": sizes})
            .with_row_index()
            .group_by(*columns)
            .agg(pl.col("index").min().cast(pl.Int64), pl.col("size").sum())
            .sort(*columns)
        )
        rows = cells["index"].to_numpy()
        return cls(rows, cells["size"].to_numpy(), strata[rows], None if weights is None else weights[rows])

    def draws(self, times: int, rng: np.random.Generator, width: int) -> Iterator[Ints]:
        """Batches with a row of counts per resample. `width` is the caller's memory need for each."""
        for batch in self._batches(times, width):
            yield np.hstack([_draw_counts(sizes, batch, rng) for sizes in self._by_stratum()])

    def dirichlet_draws(self, times: int, rng: np.random.Generator, width: int) -> Iterator[Floats]:
        """Like `draws`, with Dirichlet weights for counts (Rubin's Bayesian bootstrap), so no cell vanishes."""
        for batch in self._batches(times, width):
            yield np.hstack([rng.dirichlet(sizes, batch) * sizes.sum() for sizes in self._by_stratum()])

    def _by_stratum(self) -> list[Ints]:
        return np.split(self.sizes, np.flatnonzero(np.diff(self.strata)) + 1)

    def _batches(self, times: int, width: int) -> list[int]:
        batch = max(1, _BATCH_VALUES // max(width, len(self.sizes)))
        return [min(batch, times - done) for done in range(0, times, batch)]

    def weighted(self, counts: Ints | Floats) -> Ints | Floats:
        return counts if self.weights is None else counts * self.weights


def _draw_counts(sizes: Ints, times: int, rng: np.random.Generator) -> Ints:
    """Multinomial counts. Where cells hold few rows each, it is faster to draw the rows."""
    total = int(sizes.sum())
    if total > _ROWS_PER_BINOMIAL * len(sizes):
        return rng.multinomial(total, sizes / total, times)
    drawn = np.repeat(np.arange(len(sizes)), sizes).take(rng.integers(total, size=(times, total)))
    return bincount_rows(drawn, len(sizes)).astype(np.int64, copy=False)


def bincount_rows(slots: Ints, width: int, weights: Ints | Floats | None = None) -> Ints | Floats:
    """`np.bincount` for each row of a matrix."""
    spread = slots + width * np.arange(len(slots))[:, None]
    flat = None if weights is None else weights.ravel()
    return np.bincount(spread.ravel(), flat, minlength=len(slots) * width).reshape(-1, width)
