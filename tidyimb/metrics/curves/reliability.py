"""How often the event happens in each range of predicted probability."""

from statistics import NormalDist
from typing import Literal, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import Number, OneOf
from tidyimb.metrics.scored import ScoredClasses

Binning = Literal["auto", "width", "count"]

_MAX_BINS = 10_000


@attrs.frozen(eq=False)
class CalibrationBins:
    """Ranges between 0 and 1: of the probability, or for "count" of a row's place in the ranking."""

    lower: Floats
    upper: Floats
    overlap: bool
    binning: Binning = attrs.field(validator=OneOf("auto", "width", "count"))

    @classmethod
    def breaks(cls, num_breaks: int, binning: Binning) -> Self:
        Number(at_least=1, at_most=_MAX_BINS, whole=True).check("num_breaks", num_breaks)
        edges = np.arange(num_breaks + 1) / num_breaks
        return cls(edges[:-1], edges[1:], False, binning)

    @classmethod
    def windows(cls, window_size: float, step_size: float | None, binning: Binning) -> Self:
        Number(at_least=2 / _MAX_BINS, at_most=1).check("window_size", window_size)
        step_size = window_size / 2 if step_size is None else step_size
        Number(at_least=1 / _MAX_BINS, at_most=1).check("step_size", step_size)
        centres = np.arange(int(1 / step_size + 1e-9) + 1) * step_size
        lower, upper = ((centres + side * window_size / 2).round(12).clip(0, 1) for side in (-1, 1))
        return cls(lower, upper, True, binning)

    def suited_to(self, scores: Floats, weights: Floats | None) -> Self:
        """With "auto" settled: equal widths, unless over half of the rows lie in one tenth of the range."""
        if self.binning != "auto":
            return self
        tenths = np.bincount((scores * 10).astype(np.intp).clip(max=9), weights)
        return attrs.evolve(self, binning="count" if tenths.max() > tenths.sum() / 2 else "width")

    def spans(self, places: Floats) -> tuple[Ints, Ints]:
        """Where each bin starts and stops among ascending places. Bins that do not overlap share no edge."""
        starts = places.searchsorted(self.lower)
        stops = (
            places.searchsorted(self.upper, "right") if self.overlap else np.append(starts[1:], len(places))
        )
        return starts, stops


def reliability_table(
    scored: ScoredClasses, level: int, bins: CalibrationBins, conf_level: float, *, is_frequency: bool
) -> pl.DataFrame:
    """A row for each bin that holds any rows."""
    scores, events, rows = scored.every_threshold(level).counts_by_score()
    places = scores if bins.binning == "width" else (rows.cumsum() - rows / 2) / rows.sum()
    starts, stops = bins.spans(places)
    filled = stops > starts
    starts, stops = starts[filled], stops[filled]

    def in_bins(values: Floats) -> Floats:
        return np.add.reduceat(np.append(values, 0), np.column_stack([starts, stops]).ravel())[::2]

    size = total = in_bins(rows)
    if scored.weights is not None and not is_frequency:
        # Kish's effective size, so that the scale of the weights does not change the intervals.
        own = scores.searchsorted(scored.probabilities[level]).clip(max=len(scores) - 1)
        size = total**2 / in_bins(np.bincount(own, scored.weights**2, len(scores)).astype(np.float64))
    ends = (
        (bins.lower + bins.upper)[filled] if bins.binning == "width" else scores[starts] + scores[stops - 1]
    )
    rate = in_bins(events) / total
    lower, upper = _wilson(rate, size, conf_level)
    return pl.DataFrame(
        {
            "predicted_midpoint": ends / 2,
            "predicted_mean": in_bins(scores * rows) / total,
            "event_rate": rate,
            "events": in_bins(events),
            "total": total,
            "lower": lower,
            "upper": upper,
        }
    )


def _wilson(rate: Floats, size: Floats, conf_level: float) -> tuple[Floats, Floats]:
    """Wilson's interval, with the continuity correction of R's prop.test."""
    z = NormalDist().inv_cdf((1 + conf_level) / 2)
    correction = np.minimum(0.5 / size, np.abs(rate - 0.5))

    def bound(side: int) -> Floats:
        p = (rate + side * correction).clip(0, 1)
        half_width = z * np.sqrt(p * (1 - p) * size + z**2 / 4)
        found: Floats = ((p * size + z**2 / 2 + side * half_width) / (size + z**2)).clip(0, 1)
        return found

    return bound(-1), bound(1)
