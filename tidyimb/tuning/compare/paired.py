"""Intervals for the difference between two workflows that were run on the same resamples."""

from collections.abc import Mapping, Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.metric import Metric
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.compare.fold_scores import MOST_BLOCKS, FoldScores

_SIMULATIONS, _FEWEST_IN_TAIL = 2000, 20
# The jackknife does not refit. With this factor, intervals had about their level in simulations.
_FOR_TRAINING = 1.25


def overlap_of(resamples: Resamples) -> float:
    """The mean ratio of assessment rows to distinct analysis rows."""
    ratios = [
        len(split.assessment_rows) / np.count_nonzero(np.bincount(split.analysis_rows))
        for split in resamples._held_out
    ]
    return float(np.mean(ratios))


@attrs.frozen(eq=False)
class Difference:
    """One workflow's metric less another's, on the folds where both have it."""

    by_fold: Floats
    jackknife: Floats | None  # by fold and by the block that is left out
    baseline: float  # the second workflow's mean

    @classmethod
    def of(cls, first: FoldScores, second: FoldScores, metric: int) -> Self:
        folds = min(len(first.estimates), len(second.estimates))
        with np.errstate(invalid="ignore"):  # a metric can be infinite
            by_fold = first.estimates[:folds, metric] - second.estimates[:folds, metric]
        known, jackknife = np.flatnonzero(np.isfinite(by_fold)), None
        if metric in first.jackknife:
            jackknife = first.jackknife[metric][known] - second.jackknife[metric][known]
        return cls(
            by_fold[known], jackknife, second.estimates[known, metric].mean() if len(known) else np.nan
        )

    @property
    def mean(self) -> float:
        return float(self.by_fold.mean()) if len(self.by_fold) else np.nan

    def margin(self, overlap: float, alpha: float) -> float:
        """Half the width of an interval that misses with probability `alpha`. NaN for fewer than two folds.

        Its variance has two parts. The jackknife measures how much the mean owes to the rows that were scored. Whatever
        spread between folds the rows do not explain is treated as by Nadeau and Bengio (2003), who add `overlap` to the
        usual 1 / n because folds share their training rows.
        """
        from scipy.special import stdtrit

        if (folds := len(self.by_fold)) < 2:
            return np.nan
        spread, of_rows, blocks = self.by_fold.var(ddof=1), 0.0, 2
        if self.jackknife is not None:
            blocks = self.jackknife.shape[1]
            of_rows = _FOR_TRAINING * (blocks - 1) * self.jackknife.mean(axis=0).var()
            spread = max(spread - (blocks - 1) * self.jackknife.var(axis=1).mean(), 0)
        of_folds = spread * (1 / folds + overlap)
        if not (variance := of_rows + of_folds):
            return 0
        # Satterthwaite's degrees of freedom.
        freedom = 1 / ((of_rows / variance) ** 2 / (blocks - 1) + (of_folds / variance) ** 2 / (folds - 1))
        return float(np.sqrt(variance) * stdtrit(freedom, 1 - alpha / 2))

    @property
    def replicates(self) -> Floats:
        """Values whose correlation with another difference's shows how alike the two are."""
        return (
            self.by_fold if self.jackknife is None or not len(self.by_fold) else self.jackknife.mean(axis=0)
        )


def joint_alpha(differences: Sequence[Difference], looks: Sequence[int], level: float) -> float:
    """How often each interval may miss, if all are to hold together at `level`, after each of `looks` repeats.

    It comes from the largest t statistic in simulated comparisons that are as correlated as these. Repeats are
    simulated as independent, which is cautious, since they share their rows.
    """
    from scipy.special import stdtr

    alpha, count = 1 - level, len(differences)
    bonferroni, size = alpha / (count * len(looks)), max(len(each.replicates) for each in differences)
    if size < 2 or alpha * _SIMULATIONS < _FEWEST_IN_TAIL:
        return bonferroni
    root, rows = np.linalg.cholesky(_correlation(differences, size)), min(size, MOST_BLOCKS)
    random = np.random.default_rng(0)
    totals, largest = np.zeros((rows, _SIMULATIONS, count)), np.zeros(_SIMULATIONS)
    for added in np.diff(looks, prepend=0):
        totals += np.sqrt(added) * random.standard_normal(totals.shape) @ root.T
        t = np.sqrt(rows) * totals.mean(axis=0) / totals.std(axis=0, ddof=1)
        largest = np.maximum(largest, np.abs(t).max(axis=1))
    return float(np.clip(2 * stdtr(rows - 1, -np.quantile(largest, level)), bonferroni, alpha))


def _correlation(differences: Sequence[Difference], size: int) -> Floats:
    """Shrunk towards independence, since a few replicates look alike by chance."""
    values = np.array([d.replicates if len(d.replicates) == size else np.zeros(size) for d in differences])
    values -= values.mean(axis=1, keepdims=True)
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), np.finfo(float).tiny)
    correlation: Floats = values @ values.T * (1 - 1 / (size - 1))
    np.fill_diagonal(correlation, 1)
    return correlation


def range_of(metric: Metric) -> tuple[float, float]:
    """The values that the metric can take. A mean cost is declared without limits, but its costs give it some."""
    costs = metric.options.get("costs")
    if metric.name == "decision_cost" and isinstance(costs, Mapping) and set(costs) == {"fn", "fp"}:
        return min(0, *costs.values()), max(0, *costs.values())
    return metric.range
