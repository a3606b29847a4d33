"""A threshold for each of several classes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, check_each, check_type
from tidyimb.core.errors import ArgumentError, DataError, without_warnings
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Classes
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ConfusionTables
from tidyimb.postprocess.adjustment import (
    Adjustment,
    FittedAdjustment,
    HeldOut,
    TailorInputs,
    for_each_class,
)
from tidyimb.postprocess.decisions import Decisions, best_classes
from tidyimb.postprocess.threshold import check_goal

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor

_MOST_CLASSES = 50
_MOST_ROUNDS = 10
_QUANTILES = np.linspace(0, 1, 101)
_ROUNDING = 1e-12


def adjust_class_thresholds(
    self: "Tailor",
    thresholds: Mapping[Any, float] | None = None,
    *,
    maximize: Metric | None = None,
    minimize: Metric | None = None,
) -> "Tailor":
    """Give each row the class whose probability is the largest multiple of that class's threshold.

    A class with a lower threshold is predicted more often, and only the thresholds' ratios matter. For two classes,
    0.2 and 0.8 are the same as a threshold of 0.2.

    Args:
        thresholds: A mapping from every class to its threshold, which may be `tune()`.
        maximize: In place of `thresholds`, a class metric such as `f_meas`, for which they are searched on held-out
            rows. The search moves one class at a time until none gains, so it may miss the very best.
        minimize: The same, for a metric that should be low.

    Returns:
        The tailor with the adjustment added.

    >>> jobs = ti.datasets.hpc_data().select("class", "compounds", "input_fields", "iterations")
    >>> post = ti.tailor(seed=1).adjust_class_thresholds(maximize=ti.f_meas)
    >>> list(ti.workflow("class ~ .", ti.multinom_reg(), post).fit(jobs).extract_tailor().held_out_metrics)
    ['f_meas']
    """
    if sum(value is not None for value in (thresholds, maximize, minimize)) != 1:
        raise ArgumentError("Pass one of `thresholds`, `maximize` and `minimize`.")
    if thresholds is not None:
        check_type("thresholds", thresholds, Mapping, "a mapping from each class to its threshold")
        return self._add(ClassThresholds(thresholds=dict(thresholds)))
    if isinstance(minimize, Mapping):
        raise ArgumentError("For costs, use adjust_costs().")
    return self._add(ClassSearch(maximize=maximize, minimize=minimize))


@saved_as("adjustment.class_thresholds")
@attrs.frozen(kw_only=True, repr=False)
class ClassThresholds(Adjustment):
    name = "adjust_class_thresholds"
    stage = 3
    has_threshold = False

    thresholds: dict[Any, float] = attrs.field(
        validator=check_each(Number(above=0, at_most=1)), metadata=searched(0.01, 1)
    )

    def check(self, classes: Classes) -> None:
        for_each_class("thresholds", self.thresholds, classes)

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        values = for_each_class("thresholds", self.thresholds, inputs.classes)
        return FittedClassThresholds(dict(zip(inputs.classes.levels, map(float, values), strict=True)))


@saved_as("adjustment.class_threshold_search")
@attrs.frozen(kw_only=True, repr=False)
class ClassSearch(Adjustment):
    name = "adjust_class_thresholds"
    stage = 3
    has_threshold = False

    maximize: Metric | None
    minimize: Metric | None

    def __attrs_post_init__(self) -> None:
        check_goal(self.goal, "minimize" if self.maximize is None else "maximize")
        if self.goal._columns:
            raise ArgumentError(
                f"{self.goal} reads other columns, which this search does not. Use adjust_costs()."
            )

    @property
    def goal(self) -> Metric:
        goal: Any = self.minimize if self.maximize is None else self.maximize
        return goal  # type: ignore[no-any-return]

    def needs_rows(self, follows_shares: bool) -> bool:
        return True

    def check(self, classes: Classes) -> None:
        if classes.is_named and not self.goal._needs_every_class:
            raise ArgumentError(
                f"With the event {classes.event!r} named, {self.goal} says nothing about the other classes' "
                'thresholds. Use adjust_probability_threshold(), or metric_tweak() with estimator="macro".'
            )
        if len(classes.levels) > _MOST_CLASSES:
            raise ArgumentError(
                f"A search takes at most {_MOST_CLASSES} classes, not {len(classes.levels):,}. Pass `thresholds`."
            )

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        rows = inputs.rows()
        # From the likeliest class, and from the shares that suit a balanced goal.
        starts = np.ones(len(rows.counts)), rows.counts
        gain, thresholds = max((self._climb(rows, start) for start in starts), key=lambda found: found[0])
        if not np.isfinite(gain):
            raise DataError(
                f"{self.goal} is undefined at every threshold, because {self.goal.undefined_when}."
            )
        by_class = dict(zip(rows.classes.levels, (thresholds / thresholds.sum()).tolist(), strict=True))
        return FittedClassThresholds(by_class, {self.goal.name: gain if self.maximize else -gain})

    def _climb(self, rows: HeldOut, start: Floats) -> tuple[float, Floats]:
        thresholds, gain = start.copy(), -np.inf
        for _ in range(_MOST_ROUNDS):
            before = gain
            for code in range(len(thresholds)):
                tried, tables = _tables_as_one_moves(rows, thresholds, code)
                gains = self._gains(tables, rows.classes)
                if gains.max() > gains[tried == thresholds[code]].max() + _ROUNDING:
                    thresholds[code] = tried[gains.argmax()]
                gain = float(gains[tried == thresholds[code]].max())
            if gain <= before + _ROUNDING:
                break
        return gain, thresholds

    def _gains(self, counts: Floats, classes: Classes) -> Floats:
        order, goal = [classes.levels.index(level) for level in classes.event_first], self.goal
        tables = ConfusionTables(counts[:, order][:, :, order], classes.event_first, classes.levels)
        with without_warnings():
            values = goal._compute(
                tables, goal.fixed_estimator or ("binary" if len(order) == 2 else goal.estimators[0])
            )
        return np.nan_to_num(values if self.maximize else -values, nan=-np.inf, neginf=-np.inf)


def _tables_as_one_moves(rows: HeldOut, thresholds: Floats, code: int) -> tuple[Floats, Floats]:
    """Thresholds to try for one class, among them its present one, and the confusion table at each."""
    ratios, classes = rows.probabilities / thresholds, len(thresholds)
    ratios[:, code] = -1
    rival = best_classes(ratios, rows.classes.event_index)
    with np.errstate(divide="ignore"):  # a row gets the class up to this threshold
        limits = rows.probabilities[:, code] / ratios.max(axis=1)
    # The class's own rows show where a rare class gains. Cuts lie between rows, so that rounding moves none.
    distinct = np.unique(limits[np.isfinite(limits)])
    cuts = np.concatenate([distinct[:1] / 2, (distinct[1:] + distinct[:-1]) / 2, distinct[-1:] * 2])
    marks = [np.quantile(each, _QUANTILES, method="lower") for each in (limits, limits[rows.truth == code])]
    places = np.append(distinct.searchsorted(np.concatenate(marks)), len(distinct))
    tried = np.unique(np.append(cuts[places] if len(cuts) else [], thresholds[code]))
    tried = tried[tried > 0]
    reached = tried.searchsorted(limits, "right" if code == rows.classes.event_index else "left")
    cells = (reached * classes + rival) * classes + rows.truth
    by_step = np.bincount(cells, rows.weights, (len(tried) + 1) * classes**2).reshape(-1, classes, classes)
    lost = by_step.cumsum(axis=0)  # to their rivals, by the rows under each threshold
    tables = lost[:-1].copy()
    tables[:, code] = (lost[-1] - lost[:-1]).sum(axis=1)
    return tried, tables


@saved_as("adjusted.class_thresholds")
@attrs.frozen
class FittedClassThresholds(FittedAdjustment):
    name = "class_thresholds"
    has_threshold = False

    thresholds: dict[str, float] = attrs.field(validator=check_each(Number(above=0)))
    reached: dict[str, float] = attrs.field(factory=dict)  # on the held-out rows

    def decide(self, decisions: Decisions, frame: pl.DataFrame) -> Decisions:
        thresholds: Floats = np.array([self.thresholds[level] for level in decisions.classes.levels])
        ratios = decisions.probabilities / thresholds
        return attrs.evolve(decisions, chosen=best_classes(ratios, decisions.classes.event_index))

    def describe(self) -> str:
        values = ", ".join(f"{level!r} {value:.4g}" for level, value in self.thresholds.items())
        reached = "".join(f", with held-out {name} {value:.4g}" for name, value in self.reached.items())
        return f"Thresholds: {values}{reached}"
