"""Choosing how many blocks to cut a stretch of time into."""

import math
from collections.abc import Iterable

import numpy as np

from tidyimb.core.arrays import Floats

_QUIET_LAGS = 5


def block_length(series: Floats) -> float:
    """The rule of Politis and White (2004), as corrected by Patton, Politis and White (2009), for fixed lengths."""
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
    return float(1.5 * count * (bias / variance) ** 2) ** (1 / 3) if min(bias, variance) > 0 else 0


def block_count(series: Iterable[Floats]) -> float:
    """How many blocks fit into the series that needs the longest."""
    return min((len(own) / max(block_length(own), 1) for own in series), default=math.inf)
