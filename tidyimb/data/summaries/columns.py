"""The distribution of one column, as counts from which no single row can be read."""

import math
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import kind_of
from tidyimb.data.levels import label_of
from tidyimb.data.times import TICKS_IN_A_DAY, as_time_type, local_times

MIN_ROWS = 10  # a value or a level is kept only if this many rows share it

_TAILS = np.array([0, 0.003, 0.01, 0.025])
_QUANTILES = np.concatenate([_TAILS, np.arange(1, 20) / 20, 1 - _TAILS[::-1]])
# If training reaches at most this many spans beyond its outer cut, then so many spans are far outside it.
_MARGINS = ((0.5, 3), (4, 50), (100, 1000))


@saved_as("summary.numbers")
@attrs.frozen
class NumberSummary:
    """Of numbers, or of dates, times and durations in days. Infinite values count as missing."""

    dtype: pl.DataType
    rows: int
    missing: int
    cuts: list[float]  # rising: values that many rows share, and round numbers near the other quantiles
    below: list[int]  # the rows below each cut
    equal: list[int]  # and at it, or 0 if they are few
    limits: tuple[float, float] = (-math.inf, math.inf)  # beyond these, a value is far outside

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        known = sorted_numbers(values)
        cuts = _cuts(known)
        below = np.searchsorted(known, cuts)
        equal = np.searchsorted(known, cuts, "right") - below
        equal[equal < MIN_ROWS] = 0
        missing = len(values) - len(known)
        return cls(values.dtype, len(values), missing, cuts.tolist(), below.tolist(), equal.tolist())

    def with_limits(self, every_row: pl.Series) -> Self:
        """The extremes only choose among a few margins, so that a long tail gets room and stays unknown."""
        if len(self.cuts) < 2 or not self.dtype.is_numeric():
            return self
        first, last = self.cuts[0], self.cuts[-1]
        least, most = (float(end) for end in (every_row.min(), every_row.max()))  # type: ignore[arg-type]
        span = last - first
        return attrs.evolve(
            self, limits=(first - _margin(first - least, span), last + _margin(most - last, span))
        )

    def quantiles(self, shares: Floats) -> Floats:
        """Of the known values, by interpolation. They stop at the outer cuts."""
        if not self.cuts:
            return np.full(len(shares), np.nan)
        return np.interp(shares * (self.rows - self.missing), self._ranks, np.repeat(self.cuts, 2))

    def at(self, shares: Floats) -> pl.Series:
        """The known values at these quantiles, in the column's type."""
        return from_numbers(self.quantiles(shares), self.dtype)

    @property
    def is_known(self) -> bool:
        return bool(self.cuts)

    @property
    def is_consistent(self) -> bool:
        if not len(self.cuts) == len(self.below) == len(self.equal):
            return False
        ranks = np.array([0, *self._ranks, self.rows - self.missing, self.rows])
        return self.rows > 0 and bool((np.diff(ranks) >= 0).all() and (np.diff(self.cuts) > 0).all())

    @property
    def _ranks(self) -> Ints:
        """Where the rows at each cut start and end."""
        return np.column_stack([self.below, np.add(self.below, self.equal)]).ravel()


@saved_as("summary.levels")
@attrs.frozen
class LevelSummary:
    """Of a nominal or Boolean column. Rare levels are counted together, and not named."""

    dtype: pl.DataType
    rows: int
    missing: int
    counts: dict[str, int]  # the commonest first
    distinct: int  # levels, with the rare ones

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        counts = count_levels(values)
        common = sorted((pair for pair in counts.items() if pair[1] >= MIN_ROWS), key=lambda p: (-p[1], p[0]))
        return cls(values.dtype, len(values), values.null_count(), dict(common), len(counts))

    @property
    def rare(self) -> int:
        return self.rows - self.missing - sum(self.counts.values())

    def at(self, shares: Floats) -> pl.Series:
        """The common levels at these quantiles, in the column's type."""
        ends = np.cumsum(list(self.counts.values()))
        labels = pl.Series(list(self.counts)).gather(np.searchsorted(ends, shares * ends[-1], "right"))
        return labels == "True" if self.dtype == pl.Boolean else labels.cast(self.dtype)

    @property
    def is_known(self) -> bool:
        return bool(self.counts)

    @property
    def is_consistent(self) -> bool:
        return self.rows > 0 and min(self.missing, self.rare, self.distinct, *self.counts.values()) >= 0


ColumnSummary = NumberSummary | LevelSummary


def summarise_column(values: pl.Series) -> ColumnSummary | None:
    """None for a type that has no order and no levels, such as a list."""
    if kind_of(values.dtype) in ("nominal", "logical"):
        return LevelSummary.of(values)
    return NumberSummary.of(values) if values.dtype.is_numeric() or values.dtype.is_temporal() else None


def count_levels(values: pl.Series) -> dict[str, int]:
    counts = values.alias("level").drop_nulls().value_counts()
    return dict(zip(map(label_of, counts["level"].to_list()), counts["count"].to_list(), strict=True))


def sorted_numbers(values: pl.Series) -> Floats:
    """The finite values."""
    numbers = as_numbers(values)
    return np.sort(numbers[np.isfinite(numbers)])


def as_numbers(values: pl.Series) -> Floats:
    """With NaN for null. Dates count days since 1970, by their own clocks."""
    if not values.dtype.is_temporal():
        return values.cast(pl.Float64).to_numpy()
    days: Floats = local_times(values).to_physical().cast(pl.Float64).to_numpy() / _ticks_in_a_day(
        values.dtype
    )
    return days


def from_numbers(numbers: Floats, dtype: pl.DataType) -> pl.Series:
    if not dtype.is_temporal():
        rounded = np.round(numbers) if dtype.is_integer() else numbers
        return pl.Series(rounded, nan_to_null=True).cast(dtype, strict=False)
    ticks = pl.Series(np.round(numbers * _ticks_in_a_day(dtype)), nan_to_null=True).cast(
        pl.Int64, strict=False
    )
    if isinstance(dtype, pl.Datetime):
        return as_time_type(ticks.cast(pl.Datetime(dtype.time_unit)), dtype)
    return ticks.cast(dtype, strict=False)


def _ticks_in_a_day(dtype: pl.DataType) -> int:
    return 1 if dtype == pl.Date else TICKS_IN_A_DAY[getattr(dtype, "time_unit", "ns")]


def _cuts(known: Floats) -> Floats:
    """Each rests on a run of rows around a quantile, and the five most extreme at each end are in no run."""
    count, half = len(known), MIN_ROWS // 2
    if count <= 2 * MIN_ROWS:
        return np.empty(0)
    ranks = (np.round(_QUANTILES * count / MIN_ROWS).astype(np.int64) * MIN_ROWS).clip(
        MIN_ROWS, count - 1 - MIN_ROWS
    )
    middle, low, high = known[ranks], known[ranks - half], known[ranks + half]
    is_shared = np.searchsorted(known, middle, "right") - np.searchsorted(known, middle) >= MIN_ROWS
    with np.errstate(all="ignore"):
        # A run is at least one step wide, so it holds a round number.
        digits = -np.floor(np.log10(np.where(is_shared, 1, high - low)))
        up, down = 10 ** digits.clip(0), 10 ** (-digits).clip(0)  # unlike 0.1, these are exact
        steps = np.round(middle * up / down).clip(np.ceil(low * up / down), np.floor(high * up / down))
        cuts = np.where(is_shared, middle, steps * down / up) + 0.0  # which has no -0
    return np.unique(cuts[np.isfinite(cuts)])


def _margin(reach: float, span: float) -> float:
    return next((spans * span for most, spans in _MARGINS if reach <= most * span), math.inf)
