"""Cutting time into blocks that are long enough to be nearly independent."""

import math
from collections.abc import Iterator

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.metrics.bootstrap.sample import ScoredSample
from tidyimb.metrics.bootstrap.units import MIN_UNITS, ROUNDING, Signals, dense_ranks

_QUIET_LAGS = 5
# The rule trades the bias of a variance against its noise. An interval pays for the noise with Student's t, but
# nothing pays for the bias, so it needs longer blocks.
_LENGTHENING = 2
_MAX_BLOCKS = 20  # more would narrow an interval by under a tenth, and risk missing a faint dependence
_MAX_PERIODS = 200  # the rule reads sums over so many periods, in which a faint dependence stands out
_STRONG_CORRELATION = 0.5


def chosen_blocks(times: Floats, sample: ScoredSample, signals: Signals) -> Ints:
    """Each row's block. The blocks hold equal numbers of different times, as nearly as can be."""
    ranks = dense_ranks(times)
    periods = _cut(ranks, _MAX_PERIODS)
    length = _LENGTHENING * max(map(politis_white_length, _sums(periods, sample, signals)))
    return _cut(ranks, int(np.clip((periods.max() + 1) / max(length, 1), MIN_UNITS, _MAX_BLOCKS)))


def blocks_of_length(times: Floats, length: float) -> Ints:
    """Each row's block, counted from the earliest time. A stretch without rows is no block."""
    # Rounded, or 0.3 would fall short of three blocks of 0.1.
    return dense_ranks(np.floor(np.round((times - times.min()) / length, 11)))


def neighbors_are_alike(blocks: Ints, sample: ScoredSample, signals: Signals) -> bool:
    """Whether the correlation of each block with the next is strong, and more than noise."""
    least = max(_STRONG_CORRELATION, 2 / math.sqrt(blocks.max() + 1))
    return any(sums[1:] @ sums[:-1] > least * (sums @ sums) for sums in _sums(blocks, sample, signals))


def politis_white_length(series: Floats) -> float:
    """Politis and White's (2004) length for blocks of fixed size, as corrected by Patton and both (2009)."""
    count, centred = len(series), series - series.mean()
    covariances = np.correlate(centred, centred, "full")[count - 1 :]
    if not covariances[0]:
        return 0
    # The window ends at twice the first lag from which a few correlations in a row could be noise.
    widest = min(math.ceil(math.sqrt(count)) + _QUIET_LAGS, count - 1)
    is_quiet = np.abs(covariances / covariances[0]) < 2 * math.sqrt(math.log10(count) / count)
    quiet_from = (lag for lag in range(1, widest) if is_quiet[lag : lag + _QUIET_LAGS].all())
    lags = np.arange(1, min(2 * next(quiet_from, widest), widest) + 1)
    tapered = 2 * np.minimum(2 * (1 - lags / lags[-1]), 1) * covariances[lags]
    bias, variance = lags @ tapered, covariances[0] + tapered.sum()
    # Negative correlations make short blocks cautious, so they call for no longer ones.
    return math.cbrt(1.5 * count * (bias / variance) ** 2) if min(bias, variance) > 0 else 0


def _cut(ranks: Ints, count: int) -> Ints:
    times = int(ranks.max()) + 1
    return ranks * min(count, times) // times


def _sums(periods: Ints, sample: ScoredSample, signals: Signals) -> Iterator[Floats]:
    """By period, how far each class's share and its predictions are from their means."""
    residuals = signals.residuals(sample.classes)
    for level in sample.rare_classes:
        is_own = sample.classes == level
        share = is_own - np.average(is_own, weights=signals.amounts)
        for values in (share, *(own * is_own for own in residuals)):
            sums = np.bincount(periods, terms := values * signals.amounts)
            yield np.where(np.abs(sums) > ROUNDING * np.bincount(periods, np.abs(terms)), sums, 0)
