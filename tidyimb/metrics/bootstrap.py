"""Bootstrap intervals for the metrics of one model, or for their differences between two."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import OPEN_PROPORTION, Number, OneOf
from tidyimb.core.errors import ArgumentError, DataError, warn, without_warnings
from tidyimb.core.text import counted
from tidyimb.metrics.cells import Cells
from tidyimb.metrics.fairness import Gap
from tidyimb.metrics.metric import Metric, Plan
from tidyimb.metrics.readers import OfRows, OfScores, Reader, Rows, reader_type
from tidyimb.metrics.scored import ScoredClasses

_TIMES = Number(at_least=1, at_most=1_000_000, whole=True)
_MOST_ROWS = 2**53  # past this, counts are no longer exact
_FEW_ROWS = 10
_OFTEN_UNDEFINED = 0.05
_ROUNDING = 1e-12


class Interval(NamedTuple):
    lower: float | None = None
    upper: float | None = None
    method: str | None = None


def interval_columns(intervals: Sequence[Interval]) -> pl.DataFrame:
    return pl.DataFrame(
        intervals, {".lower": pl.Float64, ".upper": pl.Float64, ".method": pl.String}, orient="row"
    )


@attrs.frozen(eq=False)
class Sample:
    """The same rows, as scored by one model or two."""

    models: Sequence[Rows]
    has_frequencies: bool

    @property
    def sizes(self) -> Ints:
        """How many cases each row stands for."""
        first = self.models[0]
        if first.weights is None or not self.has_frequencies:
            return np.ones(len(first.truth), np.int64)
        if (total := first.weights.sum()) > _MOST_ROWS:
            raise DataError(
                f"The frequency weights add up to {total:.3g}, which is too many rows to resample."
            )
        return first.weights.astype(np.int64)

    @property
    def importance(self) -> Floats | None:
        return None if self.has_frequencies else self.models[0].weights

    @property
    def class_sizes(self) -> Floats:
        """One size in all for a regression."""
        first = self.models[0]
        if not isinstance(first, ScoredClasses):
            return np.array([self.sizes.sum()], np.float64)
        return np.bincount(first.truth, self.sizes, minlength=len(first.levels)).astype(np.float64)

    def effective_size(self, rows: Ints) -> float:
        """Kish's: uneven importance weights make rows worth fewer."""
        if self.importance is None:
            return float(self.sizes[rows].sum())
        shares = self.importance[rows] / self.importance[rows].sum()
        return float(1 / np.square(shares).sum())


@attrs.frozen
class Bootstrap:
    times: int
    level: float
    stratify: bool | None

    def __attrs_post_init__(self) -> None:
        _TIMES.check("times", self.times)
        OPEN_PROPORTION.check("level", self.level)
        OneOf(None, True, False).check("stratify", self.stratify)
        if self.times < (fewest := math.ceil(round(1 / self.tail, 6))):
            raise ArgumentError(
                f"With level={self.level}, `times` must be at least {fewest:,}, not {self.times}."
            )

    @property
    def tail(self) -> float:
        return (1 - self.level) / 2

    def stratifies(self, metric: Metric) -> bool:
        """A mean loss varies mostly with the number of events, so fixing that would hide most of its error."""
        return not metric.needs.probabilities if self.stratify is None else self.stratify

    def intervals(self, sample: Sample, plan: Plan, seed: Sequence[int]) -> list[Interval]:
        """For metrics with the same `reader_type` and strata, which share their resamples."""
        kind: Any = reader_type(*plan[0])
        readers: list[Reader] = [kind(scored) for scored in sample.models]
        with np.errstate(all="ignore"), without_warnings():
            draws = self._draws(sample, readers, plan, np.random.default_rng(seed))
            plausible = self._plausible(sample, readers, plan)
        if kind is OfRows and (fewest := min(filter(None, sample.class_sizes))) < _FEW_ROWS:
            warn(
                f"The interval of {plan[0][0]} may be too narrow, since it rests on {counted(fewest, 'row')}."
            )
        # Two rankings that agree on every row seen do not put an unseen one at opposite ends.
        always_widen = len(readers) == 1 or kind is not OfScores
        return [
            self._interval(metric, own_draws, own_plausible, always_widen)
            for (metric, _), own_draws, own_plausible in zip(plan, draws, plausible, strict=True)
        ]

    def _draws(self, sample: Sample, readers: list[Reader], plan: Plan, rng: np.random.Generator) -> Floats:
        first = sample.models[0]
        by_class = self.stratifies(plan[0][0]) and isinstance(first, ScoredClasses)
        strata = first.truth.astype(np.int64) if by_class else np.zeros(len(first.truth), np.int64)
        cells = Cells.of(
            strata, [key for reader in readers for key in reader.keys], sample.sizes, sample.importance
        )
        resamplers = [reader.resampler(cells) for reader in readers]

        def values(metric: Metric, estimator: str, resamples: list[Any]) -> Floats:
            if isinstance(metric.scorer, Gap) and isinstance(first, ScoredClasses) and len(readers) == 1:
                return metric.scorer.margins(first.confusion, resamples[0], estimator)
            own, *other = (r.measure(metric, estimator, x) for r, x in zip(readers, resamples, strict=True))
            return own - other[0] if other else own

        batches = []
        for counts in cells.draws(int(self.times), rng, max(reader.width for reader in readers)):
            resamples = [resample(counts) for resample in resamplers]
            batches.append([values(metric, estimator, resamples) for metric, estimator in plan])
        return np.hstack(batches)

    def _plausible(self, sample: Sample, readers: list[Reader], plan: Plan) -> list[list[float]]:
        """Each metric's values in populations that could well have given this sample.

        A resample holds only kinds of row that were seen. But n rows miss a kind whose share is s with chance
        (1 - s)^n, so shares up to the one that makes this chance `tail` cannot be ruled out.
        """

        def unseen(rows: Ints) -> float:
            return -math.expm1(math.log(self.tail) / sample.effective_size(rows))

        found: list[list[float]] = [[] for _ in plan]
        for tables in zip(*(reader.alternatives(unseen) for reader in readers), strict=True):
            for values, (metric, estimator) in zip(found, plan, strict=True):
                own, *other = (r.measure(metric, estimator, x) for r, x in zip(readers, tables, strict=True))
                values.extend(np.subtract.outer(own, other[0]).ravel() if other else own)
        return found

    def _interval(
        self, metric: Metric, draws: Floats, plausible: list[float], always_widen: bool
    ) -> Interval:
        if (undefined := np.isnan(draws)).mean() > _OFTEN_UNDEFINED:
            warn(
                f"{metric} is undefined in {undefined.mean():.0%} of the resamples, which its interval leaves out."
            )
        if not len(draws := draws[~undefined]):
            return Interval()
        tails = [self.tail, 1 - self.tail]
        lower, upper = np.quantile(draws, tails, method="linear" if np.isfinite(draws).all() else "nearest")
        interval = Interval(lower, upper, "percentile")
        if always_widen or _are_equal(lower, upper):
            lowest, highest = np.nanmin([lower, *plausible]), np.nanmax([upper, *plausible])
            if not (_are_equal(lowest, lower) and _are_equal(highest, upper)):
                return Interval(lowest, highest, "widened")
        if _are_equal(lower, upper):
            warn(
                f"{metric} has no interval, because the resamples all give {lower:.4g}, which proves no certainty."
            )
            return Interval()
        return interval


def _are_equal(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=_ROUNDING)
