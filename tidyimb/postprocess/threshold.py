"""Choosing the probability from which a row is called an event."""

import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import PROPORTION, Number, check_type
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.placeholders import Tune, searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text, format_list, pluralize
from tidyimb.data.frames import snapshot
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import EQUIVOCAL
from tidyimb.data.training import missing_rows
from tidyimb.metrics.columns import read_others
from tidyimb.metrics.definitions.class_metrics import decision_cost
from tidyimb.metrics.definitions.costs import Costs
from tidyimb.metrics.definitions.rates import precision, recall
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ConfusionTables, ScoredClasses, one_vs_rest_levels
from tidyimb.metrics.tables import ScoreTable
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, HeldOut, TailorInputs, require_event

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor

_ROUNDING = 1e-12


def adjust_probability_threshold(
    self: "Tailor",
    threshold: float | None = None,
    *,
    maximize: Metric | None = None,
    minimize: "Metric | Costs | None" = None,
    at_least: Mapping[Metric, float] | None = None,
    at_most: Mapping[Metric, float] | None = None,
) -> "Tailor":
    """Predict the event when its probability is at least `threshold`, or at the best threshold for a goal.

    It changes the predicted classes and leaves the probabilities alone, so try it before any sampler. A search
    tries every distinct held-out probability, and flagging no row. The highest threshold wins a tie. The fit's
    `repr` gives the goal, precision and recall on those rows. They are the best of many, so expect a little less on
    new ones.

    With three or more classes, the event must be named, and a row under the threshold gets its likeliest other
    class. :meth:`adjust_class_thresholds` gives every class a threshold.

    Args:
        threshold: A fixed threshold from 0 to 1. It can be tuned.
        maximize: In place of `threshold`, a class metric to make as high as possible, such as `f_meas`.
        minimize: A class metric to make as low as possible, or costs such as `{"fn": 10, "fp": 1}`. Costs and
            metrics may read other columns, as in `{"fn": "amount", "fp": 5}`. That still gives one threshold for
            all rows, where :meth:`adjust_costs` gives each its own.
        at_least: Lower limits on other metrics, as in `maximize=precision, at_least={recall: 0.8}`.
        at_most: Upper limits on other metrics, in the same form.

    Returns:
        The tailor with the adjustment added.

    >>> scores = pl.DataFrame({"y": [1, 1, 0, 0, 0], ".pred_1": [0.6, 0.3, 0.2, 0.1, 0.1]})
    >>> ti.tailor().adjust_probability_threshold(0.25).fit(scores, "y").predict(scores)[".pred_class"].to_list()
    ['1', '1', '0', '0', '0']
    >>> post = ti.tailor(seed=1).adjust_probability_threshold(maximize=ti.precision, at_least={ti.recall: 0.8})
    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg(), post).fit(ti.datasets.haberman())
    >>> fit.extract_tailor().held_out_metrics["recall"] >= 0.8
    True
    """
    if sum(value is not None for value in (threshold, maximize, minimize)) > 1:
        raise ArgumentError("Pass only one of `threshold`, `maximize` and `minimize`.")
    if maximize is None and minimize is None:
        if at_least or at_most:
            raise ArgumentError("`at_least` and `at_most` need a goal: pass `maximize` or `minimize` too.")
        return self._add(Threshold(threshold=0.5 if threshold is None else threshold))
    if isinstance(minimize, Mapping) or hasattr(minimize, "shape"):  # costs, as a mapping or a frame
        minimize = decision_cost._with_options({"costs": snapshot(minimize)})
    search = Search(maximize=maximize, minimize=minimize, at_least=at_least or {}, at_most=at_most or {})
    if not at_least and not at_most and (blind_to := _blind_spot(search.goal)):
        warn(
            f"{search.goal} takes no account of {blind_to}, so alone it flags "
            f"{'every row that it can' if blind_to == 'false alarms' else 'almost no row'}. "
            "Add a limit with at_least=, or use a metric such as f_meas."
        )
    return self._add(search)


@saved_as("adjusted.threshold")
@attrs.frozen
class FittedThreshold(FittedAdjustment):
    name = "probability_threshold"

    threshold: float
    reached: dict[str, float] = attrs.field(factory=dict)  # on the held-out rows

    def describe(self) -> str:
        reached = ", ".join(f"{name} {value:.4g}" for name, value in self.reached.items())
        return f"Threshold: {self.threshold:.4g}" + (f", with held-out {reached}" if reached else "")


@attrs.frozen(kw_only=True, repr=False)
class ThresholdAdjustment(Adjustment):
    name = "adjust_probability_threshold"
    stage = 3

    def check(self, classes: Classes) -> None:
        require_event(classes, "A threshold")


@saved_as("adjustment.threshold")
@attrs.frozen(kw_only=True, repr=False)
class Threshold(ThresholdAdjustment):
    threshold: float = attrs.field(validator=PROPORTION, metadata=searched(0, 1))

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        return FittedThreshold(float(self.threshold))


@saved_as("adjustment.threshold_search")
@attrs.frozen(kw_only=True, repr=False)
class Search(ThresholdAdjustment):
    maximize: Metric | None
    minimize: Any
    at_least: Mapping[Metric, float]
    at_most: Mapping[Metric, float]

    def __attrs_post_init__(self) -> None:
        for argument, limits in (("at_least", self.at_least), ("at_most", self.at_most)):
            check_type(argument, limits, Mapping, "a mapping such as {recall: 0.8}")
            for metric, limit in limits.items():
                _check_metric(f"each key of {argument}", metric)
                if not isinstance(limit, Tune):
                    Number(at_least=metric.range[0], at_most=metric.range[1]).check(
                        f"{argument}[{metric}]", limit
                    )
        check_goal(self.goal, "minimize" if self.maximize is None else "maximize")

    @property
    def held_out_columns(self) -> list[str]:
        metrics = [self.goal, *self.at_least, *self.at_most]
        return list(dict.fromkeys(name for metric in metrics for name in metric._columns))

    @property
    def goal(self) -> Metric:
        goal: Metric = self.minimize if self.maximize is None else self.maximize
        return goal

    def __repr__(self) -> str:
        costs = self.goal.options.get("costs")
        goal = (
            {"maximize": self.maximize}
            if self.maximize
            else {"minimize": costs if isinstance(costs, Mapping) else self.minimize}
        )
        limits = {
            name: limits
            for name, limits in (("at_least", self.at_least), ("at_most", self.at_most))
            if limits
        }
        return call_text(self.name, **goal, **limits)

    def needs_rows(self, follows_shares: bool) -> bool:
        return True

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        rows, classes = _complete(inputs.rows(), self.held_out_columns), inputs.classes
        event = classes.event_index
        table = ScoreTable.of(
            rows.probabilities[:, event], rows.truth == event, rows.frequencies, every_score=True
        )
        table = table.with_origin()
        tables = ConfusionTables(
            table.confusion_tables(),
            *one_vs_rest_levels(classes.event_first, classes.levels),
            sums=_sums_at(rows, self.held_out_columns, table.thresholds),
        )
        metrics = dict.fromkeys([self.goal, *self.at_least, *self.at_most, precision, recall])
        if classes.is_named and (of_all := [metric for metric in metrics if metric._needs_every_class]):
            raise ArgumentError(
                f"{of_all[0]} is about every class, but a threshold only sets {classes.event!r} against the rest. "
                'Use a metric such as f_meas, or costs such as {"fn": 10, "fp": 1}.'
            )
        values = {metric: metric._compute(tables, metric.fixed_estimator or "binary") for metric in metrics}
        gains = self._feasible(values[self.goal] * (1 if self.maximize else -1), values)
        best = int(np.argmax(gains >= gains.max() - _ROUNDING * max(abs(gains.max()), 1)))
        if best in (0, len(gains) - 1) and not _blind_spot(self.goal):
            warn(
                f"On held-out rows, the best threshold for {self.goal} flags {'every' if best else 'no'} row."
            )
        reached = {
            metric.name: float(each[best]) for metric, each in values.items() if not np.isnan(each[best])
        }
        return FittedThreshold(float(table.thresholds[best]), reached)

    def _feasible(self, gains: Floats, values: Mapping[Metric, Floats]) -> Floats:
        allowed = ~np.isnan(gains)
        for limits, meets, slack in (
            (self.at_least, operator.ge, -_ROUNDING),
            (self.at_most, operator.le, _ROUNDING),
        ):
            for metric, limit in limits.items():
                if not (narrowed := allowed & meets(values[metric], limit + slack)).any():
                    closest = (np.fmax if meets is operator.ge else np.fmin).reduce(
                        values[metric][allowed], initial=np.nan
                    )
                    raise DataError(
                        f"No threshold brings {metric} to {limit} on held-out rows. The closest is {closest:.4g}."
                    )
                allowed = narrowed
        if not allowed.any():
            raise DataError(
                f"{self.goal} is undefined at every threshold, because {self.goal.undefined_when}."
            )
        return np.where(allowed, gains, -np.inf)


def _complete(rows: HeldOut, names: list[str]) -> HeldOut:
    """Those with a value in each of these columns."""
    if not names:
        return rows
    assert rows.raw is not None  # out-of-bag predictions are not used for such a search
    if not (is_missing := missing_rows(rows.raw.read(names))).any():
        return rows
    warn(f"Dropped {pluralize(is_missing.sum(), 'held-out row')} with no value in {format_list(names)}.")
    truth = np.where(is_missing, -1, rows.truth)
    return HeldOut.of(rows.classes, truth, rows.probabilities, rows.frequencies, rows.source, rows.raw)


def _sums_at(rows: HeldOut, names: list[str], thresholds: Floats) -> dict[str, Floats]:
    if not names or rows.raw is None:
        return {}
    event, levels = rows.classes.event_index, rows.classes.event_first
    truth, columns = (rows.truth != event).astype(np.int64), read_others(rows.raw.read(names), names)
    scored = ScoredClasses(
        levels,
        levels,
        truth,
        truth[:0],
        [rows.probabilities[:, event]],
        True,
        weights=rows.frequencies,
        columns=columns,
    )
    return scored.sums_at(thresholds)


def check_goal(goal: Metric, direction: str) -> None:
    _check_metric(direction, goal)
    if goal._ideal is not None:
        raise ArgumentError(
            f"{goal} is best at {goal._ideal}, so a search cannot {direction} it. Minimize its distance from that."
        )
    if goal.direction != direction:
        raise ArgumentError(f"To {direction} {goal} finds the worst threshold. Use {goal.direction}=.")


def _check_metric(argument: str, metric: Any) -> None:
    check_type(argument, metric, Metric, "a metric such as f_meas")
    if metric.by:
        raise ArgumentError(
            f"{metric} compares groups, which a threshold search does not see. "
            "Choose the threshold with a metric such as f_meas, then measure the gap on the predictions."
        )
    if metric.needs.sets or EQUIVOCAL in metric._columns:
        raise ArgumentError(
            f"{metric} measures a later adjustment, so it cannot choose a threshold. Tune by it."
        )
    if not metric.needs.classes:
        hint = (
            "Pass the costs themselves, or decision_cost"
            if "costs" in metric.options
            else "Use a class metric such as f_meas"
        )
        raise ArgumentError(f"{metric} is the same at every threshold, so it cannot choose one. {hint}.")


def _blind_spot(metric: Metric) -> str | None:
    """The kind of mistake that does not make a metric worse."""
    if "costs" in metric.options or metric._columns:  # the classes and rows are not known yet
        return None
    counts = np.array([[[7, 3], [5, 20]], [[7, 6], [5, 20]], [[7, 3], [9, 20]]], np.float64)
    values = metric._compute(ConfusionTables(counts, ("", ""), ("", "")), metric.fixed_estimator or "binary")
    base, more_false_alarms, more_misses = values * (1 if metric.direction == "maximize" else -1)
    return "false alarms" if more_false_alarms >= base else "missed events" if more_misses >= base else None
