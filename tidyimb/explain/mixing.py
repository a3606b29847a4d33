"""Shapley values of any fit, from its predictions for mixes of a row and the background rows.

They are the mean of the Shapley values against each single background row. So each background row can have orders of
the variables of its own, which averages over a hundred orders for the price of one. Each order is also walked
backwards, which makes the result exact for interactions of two variables.
"""

import math
from typing import Self

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import Stream
from tidyimb.core.threads import stop_if_asked
from tidyimb.data.frames import frame_of, values_of
from tidyimb.explain.rows import batches, stacked
from tidyimb.explain.scales import Target
from tidyimb.models.predictor import Predictor

_MOST_MIXES = 10_000_000  # for one row


@attrs.frozen(eq=False)
class Mixes:
    """Each mix takes a variable from the row if its rank in the mix's order is below the mix's size."""

    ranks: NDArray[np.int32]  # by variable and order
    orders: Ints
    sizes: Ints
    partners: Ints  # the background row of each mix
    weights: csr_matrix  # by variable and mix
    row_weights: Floats  # by variable: of the prediction for the row itself
    partner_weights: Floats  # by variable and background row

    @classmethod
    def every(cls, players: int, partners: int) -> Self:
        """Every set of variables but none and all. Each has an order of its own, in which its members rank 0."""
        _check_count(partners * 2**players * (players // 2), 'Leave out method="exact"')
        sets = np.arange(1, 2**players - 1)
        is_in = (sets >> np.arange(players)[:, None]) & 1
        shares = (
            np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)]) / partners
        )
        counts = is_in.sum(axis=0)
        weights = np.where(is_in, shares[counts - 1], -shares[counts])
        orders, partner = np.tile(np.arange(len(sets)), partners), np.arange(partners).repeat(len(sets))
        return cls(
            (1 - is_in).astype(np.int32),
            orders,
            np.ones(len(orders), np.int64),
            partner,
            csr_matrix(np.tile(weights, partners)),
            np.ones(players) / players,
            -np.ones((players, partners)) / (players * partners),
        )

    @classmethod
    def sampled(cls, players: int, partners: int, times: int, stream: Stream) -> Self:
        """Walks from each background row to the row, in which each variable gets the change that it makes."""
        _check_count(2 * partners * times * players, "Lower nsim")
        forward = stream.uniform(times * partners * players).reshape(-1, players).argsort(axis=1)
        turns = np.vstack([forward, forward[:, ::-1]])  # by walk and step: the variable that changes
        walks, steps = len(turns), players - 1
        partner, mixes = np.arange(walks) % partners, np.arange(walks * steps)
        cells = np.concatenate([turns[:, :-1].ravel(), turns[:, 1:].ravel()]), np.tile(mixes, 2)
        firsts = np.bincount(turns[:, 0] * partners + partner, minlength=players * partners)
        return cls(
            np.ascontiguousarray(turns.argsort(axis=1).T, np.int32),
            np.arange(walks).repeat(steps),
            np.tile(np.arange(1, players), walks),
            partner.repeat(steps),
            csr_matrix((np.repeat([1 / walks, -1 / walks], len(mixes)), cells), (players, len(mixes))),
            np.bincount(turns[:, -1], minlength=players) / walks,
            -firsts.reshape(players, partners) / walks,
        )


def _check_count(count: int, remedy: str) -> None:
    if count > _MOST_MIXES:
        raise ArgumentError(
            f"Explaining one row would take too many predictions. {remedy}, or use a smaller max_background."
        )


@attrs.frozen(eq=False)
class MixingGame:
    fit: Predictor
    target: Target
    background: pl.DataFrame
    of_background: Floats  # its explained values
    mixes: Mixes
    is_exact: bool

    @property
    def baseline(self) -> Floats:
        return np.asarray(self.of_background.mean(axis=0))

    def contributions(self, frame: pl.DataFrame) -> Floats:
        """By row, player and level, for rows that can be scored. NaN for a row with a mix that cannot."""
        blocks = batches(self.fit, frame.height, len(self.mixes.orders))
        return np.concatenate([self._of_block(frame[rows]) for rows in blocks])

    def _of_block(self, frame: pl.DataFrame) -> Floats:
        mixes, height, width = self.mixes, frame.height, self.target.width
        pooled = {
            name: stacked(self.fit, name, [values_of(frame, name), values_of(self.background, name)])
            for name in self.fit.predictors
        }
        found = mixes.row_weights[:, None, None] * self._values(frame)
        found += (mixes.partner_weights @ self.of_background)[:, None]
        values = np.empty((len(mixes.orders), height, width))
        for part in batches(self.fit, len(values), height):
            stop_if_asked()
            values[part] = self._values(self._mixed(frame, pooled, part)).reshape(-1, height, width)
        found += (mixes.weights @ values.reshape(len(values), height * width)).reshape(found.shape)
        found[:, np.isnan(values).any(axis=(0, 2))] = np.nan
        return found.transpose(1, 0, 2)

    def _mixed(self, frame: pl.DataFrame, pooled: dict[str, pl.Series], part: slice) -> pl.DataFrame:
        """These mixes of each row. `pooled` has each variable's values in the rows, and then in the background."""
        mixes, own = self.mixes, np.arange(frame.height, dtype=np.uint32)
        orders, sizes = mixes.orders[part], mixes.sizes[part]
        partners = (frame.height + mixes.partners[part, None]).astype(np.uint32)
        columns = [
            values.gather(np.where((ranks[orders] < sizes)[:, None], own, partners).ravel()).alias(name)
            for (name, values), ranks in zip(pooled.items(), mixes.ranks, strict=True)
        ]
        # The recipe may want columns that the model does not.
        others = [name for name in frame.columns if name not in pooled]
        columns += [values_of(frame, name).gather(np.tile(own, len(orders))).alias(name) for name in others]
        return frame_of(columns, len(orders) * frame.height)

    def _values(self, frame: pl.DataFrame) -> Floats:
        return self.target.values(self.fit._scores(frame).values)
