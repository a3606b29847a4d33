"""Bootstrap intervals for the metrics of one model, or for their differences between two.

A resample holds only kinds of row that were seen, so plain percentiles are too narrow when events or mistakes are
few. Each resample therefore gets one unseen row: the worst for the lower limit, and the best for the upper. Related
rows are drawn as whole groups or blocks, and their unseen row counts for as many rows as move together.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, Number, OneOf
from tidyimb.core.errors import ArgumentError, warn, without_warnings
from tidyimb.metrics.bootstrap.cells import Cells
from tidyimb.metrics.bootstrap.resamplers import ConfusionResampler, LossResampler, Resampler, resampler_type
from tidyimb.metrics.bootstrap.sample import ScoredSample
from tidyimb.metrics.bootstrap.unit_cells import UnitCells
from tidyimb.metrics.bootstrap.unseen_cells import UnseenCells, UnseenDraws
from tidyimb.metrics.bootstrap.unseen_rows import UnseenRows
from tidyimb.metrics.fairness.gaps import Gap
from tidyimb.metrics.metric import Metric, Plan

_TIMES = Number(at_least=1, at_most=1_000_000, whole=True)
_ROUNDING = 1e-12


class Interval(NamedTuple):
    lower: float | None = None
    upper: float | None = None
    method: str | None = None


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

    def intervals(
        self, sample: ScoredSample, plan: Plan, estimates: Sequence[float], seed: Sequence[int]
    ) -> list[Interval]:
        """For metrics with the same `resampler_type`, which share their resamples. With two models, of differences."""
        kind: Any = resampler_type(*plan[0], sample.units is not None)
        resamplers, rng = [kind(scored) for scored in sample.models], np.random.default_rng(seed)
        with np.errstate(all="ignore"), without_warnings():
            if kind is not ConfusionResampler:
                draws = self._row_draws(sample, resamplers, plan, estimates, rng)
            elif isinstance(gap := plan[0][0].scorer, Gap):
                draws = [self._gap_draws(sample, resamplers, gap, plan[0][1], rng)]
            else:
                batches = self._class_draws(sample, resamplers, plan, rng)
                draws = list(np.concatenate([_differences(batch) for batch in batches], axis=-1))
        return [
            self._interval(metric, estimate, own, sample)
            for (metric, _), estimate, own in zip(plan, estimates, draws, strict=True)
        ]

    def _cells(self, sample: ScoredSample, resamplers: Sequence[Resampler]) -> Cells:
        strata = sample.classes if self.stratify else np.zeros_like(sample.classes)
        keys = [key for resampler in resamplers for key in resampler.keys]
        if sample.units is not None:
            return UnitCells.of_units(strata, keys, sample.sizes, sample.importance, sample.units)
        return Cells.of(strata, keys, sample.sizes, sample.importance)

    def _uniform(self) -> Floats:
        """Evenly spaced uniform numbers, exact at the limit's rank, so that a recall of 0 or 1 has no noise."""
        spread, rank = np.linspace(0, 1, int(self.times)), max(self.tail * (self.times + 1) - 1, 0)
        spread[0] = spread[1] / 2
        spread[[math.floor(rank), math.ceil(rank)]] = self.tail
        return spread

    def _class_draws(
        self,
        sample: ScoredSample,
        resamplers: Sequence[ConfusionResampler],
        plan: Plan,
        rng: np.random.Generator,
    ) -> Iterator[Floats]:
        """Batches of class metrics, by model, metric, limit and resample, and then by any groups."""
        cells, unseen = self._cells(sample, resamplers), UnseenCells.of(sample, bool(self.stratify))
        observed = [resampler.scored.confusion for resampler in resamplers]
        chosen = [unseen.extremes(observed, metric, estimator, self.tail) for metric, estimator in plan]
        builders = [resampler.prepare(cells) for resampler in resamplers]
        groups, uniform = observed[0].counts.shape[:-2], self._uniform()

        def values(model: int, counts: Floats, amounts: UnseenDraws) -> list[list[Floats]]:
            tables = builders[model](counts)
            with_row = functools.cache(lambda cell: unseen.add(tables, cell, amounts))
            return [
                [metric._compute(with_row(limit[model]), estimator) for limit in limits]
                for (metric, estimator), limits in zip(plan, chosen, strict=True)
            ]

        for counts in cells.dirichlet_draws(int(self.times), rng, resamplers[0].width):
            own, uniform = uniform[: len(counts)], uniform[len(counts) :]
            drawn = 1 - rng.random((2, len(counts), *groups))
            amounts = UnseenDraws(drawn[0] if groups else own, drawn[1])
            yield np.array([values(model, counts, amounts) for model in range(len(resamplers))])

    def _gap_draws(
        self,
        sample: ScoredSample,
        resamplers: Sequence[ConfusionResampler],
        gap: Gap,
        estimator: str,
        rng: np.random.Generator,
    ) -> Floats:
        observed = [gap.by_group(resampler.scored.confusion, estimator) for resampler in resamplers]
        plan = [(rate, estimator) for rate in gap.rates_for(resamplers[0].scored.confusion, estimator)]

        def errors(slacks: Floats) -> Floats:
            """By model, direction and resample. The sort puts each model's low rates first."""
            batches = [
                [gap.errors(*own) for own in zip(observed, np.sort(batch, axis=2), slacks, strict=True)]
                for batch in self._class_draws(sample, resamplers, plan, rng)
            ]
            return np.concatenate(batches, axis=-1)

        # A first pass bounds the error of all differences at once, which shows which of them may be the widest.
        margins = np.nanquantile(errors(np.full(len(resamplers), np.inf))[:, 1], self.level, axis=-1)
        gaps = np.array([gap(resampler.scored.confusion, estimator) for resampler in resamplers])
        own, *other = (gaps[:, None, None] + errors(2 * margins)).clip(0, 1)
        draws: Floats = own - other[0][::-1] if other else own
        return draws

    def _row_draws(
        self,
        sample: ScoredSample,
        resamplers: Sequence[Any],
        plan: Plan,
        estimates: Sequence[float],
        rng: np.random.Generator,
    ) -> list[Floats]:
        """To score each resample only once, the unseen row's effect is measured on the sample, and added."""
        unseen, copies, found = UnseenRows(sample), -np.log(self._uniform()), []
        for job, estimate, draws in zip(
            plan, estimates, self._values(sample, resamplers, plan, rng), strict=True
        ):
            is_constant = _are_equal(_nanquantile(draws, self.tail), _nanquantile(draws, 1 - self.tail))
            changes = unseen.changes(*job, copies, is_constant)
            is_custom = job[0].range == (-math.inf, math.inf)
            moved = self._correct_bias(draws, estimate, changes, is_custom)
            # A user's metric declares no range, but most are never negative.
            is_positive = len(resamplers) == 1 and np.nanmin(np.append(draws, estimate + changes)) >= 0
            found.append(moved.clip(0) if is_positive else moved)
        return found

    def _values(
        self, sample: ScoredSample, resamplers: Sequence[Any], plan: Plan, rng: np.random.Generator
    ) -> Floats:
        """By metric and resample."""
        cells = self._cells(sample, resamplers)
        if isinstance(resamplers[0], LossResampler):
            assert isinstance(cells, UnitCells)
            losses = np.array([[r.losses(*job)[cells.rows] for job in plan] for r in resamplers])
            return cells.mean_draws(_differences(losses), int(self.times), rng)
        builders, batches = [resampler.prepare(cells) for resampler in resamplers], []
        for counts in cells.draws(int(self.times), rng, max(resampler.width for resampler in resamplers)):
            drawn = [build(counts) for build in builders]
            values = [[r.measure(*job, x) for job in plan] for r, x in zip(resamplers, drawn, strict=True)]
            batches.append(_differences(np.array(values)))
        return np.hstack(batches)

    def _correct_bias(self, draws: Floats, estimate: float, changes: Floats, is_custom: bool) -> Floats:
        """The resamples add a metric's bias a second time, so shift them by twice the estimated bias."""
        if not math.isfinite(bias := _nanquantile(draws, 0.5) - estimate):
            return draws + changes
        shifts = -np.array([[max(bias, 0)], [min(bias, 0)]])
        moved: Floats = draws + changes + 2 * shifts
        if is_custom:
            # It may have a kink, as an absolute error has at 0. Noise then only raises it, so reflect the draws
            # about the estimate (the basic bootstrap). Its bias grows with the root of the noise's variance.
            mirrored = 2 * estimate - draws + changes + math.sqrt(2) * shifts
            for limit, (share, sign) in enumerate([(self.tail, -1), (1 - self.tail, 1)]):
                if sign * _nanquantile(mirrored[limit], share) > sign * _nanquantile(moved[limit], share):
                    moved[limit] = mirrored[limit]
        return moved

    def _interval(self, metric: Metric, estimate: float, draws: Floats, sample: ScoredSample) -> Interval:
        """`draws` has a row for each limit."""
        lower, upper = _nanquantile(draws[0], self.tail), _nanquantile(draws[1], 1 - self.tail)
        if math.isnan(lower) or math.isnan(upper):
            warn(f"{metric} has no interval, because it is undefined in every resample.")
            return Interval()
        if _are_equal(lower, upper):
            warn(
                f"{metric} has no interval, because the resamples all give {lower:.4g}, which proves no certainty."
            )
            return Interval()
        least, most = metric.range
        if len(sample.models) == 2:
            least, most = least - most, most - least
        method = "widened"
        if sample.units is not None:
            if len(sample.models) == 1 and np.nanmin(draws) >= 0:  # a user's metric declares no range
                least = max(least, 0)
            if math.isfinite(estimate):
                stretch = sample.units.stretch(self.tail)
                lower, upper = (estimate + stretch * (limit - estimate) for limit in (lower, upper))
            method += f", {sample.units.label}"
        return Interval(min(max(lower, least), estimate), max(min(upper, most), estimate), method)


def _differences(by_model: Floats) -> Floats:
    values: Floats = by_model[0] if len(by_model) == 1 else by_model[0] - by_model[1]
    return values


def _nanquantile(draws: Floats, share: float) -> float:
    """The quantile of the resamples in which the metric is defined."""
    if not len(draws := draws[~np.isnan(draws)]):
        return math.nan
    return float(np.quantile(draws, share, method="weibull" if np.isfinite(draws).all() else "nearest"))


def _are_equal(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=_ROUNDING)
