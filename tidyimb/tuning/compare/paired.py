"""Intervals for the difference between two workflows that were run on the same resamples."""

from collections.abc import Mapping

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.metric import Metric
from tidyimb.splits.resamples import APPARENT, Resamples


def overlap_of(resamples: Resamples) -> float:
    """The mean ratio of assessment rows to distinct analysis rows."""
    splits = (split for split, name in zip(resamples, resamples.ids["id"], strict=True) if name != APPARENT)
    return float(
        np.mean([len(split.assessment_rows) / len(np.unique(split.analysis_rows)) for split in splits])
    )


def paired_interval(
    differences: Floats, overlap: float, level: float, comparisons: int
) -> tuple[float, float, float]:
    """The mean of the differences by resample, with its lower and upper limit; NaN where there are too few.

    Resamples share most of their analysis rows, so their results are more alike than those of new samples would be.
    Nadeau and Bengio (2003) allow for that by adding `overlap` to the usual 1 / n. Bonferroni's correction makes
    `level` hold for all `comparisons` at once.
    """
    from scipy.special import stdtrit

    known = differences[np.isfinite(differences)]
    if len(known) < 2:
        return float(known[0]) if len(known) else np.nan, np.nan, np.nan
    error = np.sqrt(known.var(ddof=1) * (1 / len(known) + overlap))
    mean, margin = known.mean(), error * stdtrit(len(known) - 1, 1 - (1 - level) / (2 * comparisons))
    return float(mean), float(mean - margin), float(mean + margin)


def range_of(metric: Metric) -> tuple[float, float]:
    """The values that the metric can take. A mean cost is declared without limits, but its costs give it some."""
    costs = metric.options.get("costs")
    if metric.name == "decision_cost" and isinstance(costs, Mapping) and set(costs) == {"fn", "fp"}:
        return min(0, *costs.values()), max(0, *costs.values())
    return metric.range
