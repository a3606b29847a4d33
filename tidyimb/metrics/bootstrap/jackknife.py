"""The delete-a-block jackknife: a metric of the same rows without each block of them in turn."""

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import without_warnings
from tidyimb.metrics.bootstrap.resamplers import ConfusionResampler, ScoreResampler, resampler_type
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.metrics.tables import ScoreTable


def without_each_block(
    metric: Metric, estimator: str, scored: ScoredClasses, blocks: Ints, count: int
) -> Floats:
    """`blocks` numbers each row's block, from 0 to below `count`. NaN where the rest leave the metric undefined."""

    def totals(cells: Ints, width: int) -> Floats:
        by_block = np.bincount(blocks * width + cells, scored.weights, count * width).reshape(count, width)
        return np.asarray(by_block.sum(axis=0) - by_block, np.float64)

    def of_rows(rows: Ints) -> Floats | float:
        if np.unique(scored.truth[rows]).size < 2:  # a user's metric may fail on one class
            return np.nan
        rest = scored.take(rows, None if scored.weights is None else scored.weights[rows])
        return metric._compute(rest, estimator)

    kind = None if metric.by else resampler_type(metric, estimator, is_related=False)
    with np.errstate(all="ignore"), without_warnings():
        if kind is ConfusionResampler:
            observed = scored.confusion
            counts = totals(scored.confusion_cells(), observed.counts.size).reshape(
                count, *observed.counts.shape
            )
            return metric._compute(attrs.evolve(observed, counts=counts), estimator)
        if kind is ScoreResampler:
            resampler, thresholds = ScoreResampler(scored), scored.score_table().thresholds
            cells = 2 * resampler._steps + (scored.truth != 0)
            reached = totals(cells, resampler.width).reshape(count, -1, 2).cumsum(axis=1)
            return resampler.measure(
                metric, estimator, ScoreTable(thresholds, reached[..., 0], reached[..., 1])
            )
        return np.array([of_rows(np.flatnonzero(blocks != block)) for block in range(count)])
